"""Many positions of one game, as one value."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from typing import Any, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike

from quarterturn.core import batch_kernels
from quarterturn.core.errors import QuarterturnError, as_integer, quote
from quarterturn.core.game import Game, State, bytes_of, playable, state_of
from quarterturn.core.hooks import MOVER, OVER, PHASE, play_many
from quarterturn.core.rows import check_actions, one_per_row, seat_per_row
from quarterturn.jit.arrays import Array, Bytes, Flags, Integers

Starts: TypeAlias = Iterable[State | str] | State | str | None


@dataclass(frozen=True, init=False, repr=False, eq=False)
class States(Sequence[State]):
    """Many positions of one game, which answer together in one compiled call. It never changes.

    It is a sequence of `State` objects. A slice, or a list of numbers or of booleans, picks a new `States` from it.
    Every array that it gives is new, with a row for each position.

    Args:
        states: one or more `State` objects of the same game.

    Attributes:
        game: the `Game` that they belong to.

    Raises:
        QuarterturnError: if there are none, or they are of several games.

    Example:
        >>> game = qt.game("turning_points", board="3x3")
        >>> states = qt.States([game.start(), game.parse("a1N")])
        >>> after = states.play(states.action_masks().argmax(axis=1))
        >>> after.movers.tolist(), after[after.movers == 1].observations().shape
        ([1, 0], (1, 3, 3, 8))
    """

    game: Game
    _rows: Bytes

    def __init__(self, states: Iterable[State]) -> None:
        if not isinstance(states, States):
            listed = _listed("States", states)
            if not isinstance(first := listed[0], State):
                raise QuarterturnError(
                    f"row 0: States takes State objects, such as game.parse(text), not {quote(first)}"
                )
            states = as_states(listed, first.game, unfinished=False)
        vars(self).update(vars(states))

    @property
    def movers(self) -> Integers:
        """The seat that is to move in each position, as int64."""
        return self._rows[:, MOVER].astype(np.int64)

    @property
    def is_over(self) -> Array:
        """Whether each game has ended, as booleans."""
        over: Array = self._rows[:, PHASE] == OVER
        return over

    @property
    def returns(self) -> Array:
        """Each seat's return, as float64, positions x seats."""
        returns = np.empty((len(self), self.game.players))
        self.game.engine.run(batch_kernels.payoff_rows, self._rows, returns)
        return returns

    def observations(self, seats: ArrayLike | None = None) -> Flags:
        """What `seats` see, as int8, positions x height x width x planes.

        Give one seat, or one for each position. By default they are the movers.
        """
        seats = self.movers if seats is None else seat_per_row(self.game, seats, len(self))
        height, width, planes = self.game.observation_shape
        observations = np.empty((len(self), height * width * planes), np.int8)
        self.game.engine.run(batch_kernels.observe_rows, self._rows, seats, observations)
        return observations.reshape(-1, height, width, planes)

    def action_masks(self) -> Flags:
        """The movers' legal actions, as int8, positions x actions. A row is all zeros where the game is over."""
        masks = np.zeros((len(self), self.game.num_actions), np.int8)
        self.game.engine.run(batch_kernels.mask_rows, self._rows, masks)
        return masks

    def play(self, actions: ArrayLike) -> States:
        """A new `States`, after one id of `actions` in each position. `IllegalMove` names a row that is illegal."""
        actions, everyone = one_per_row("actions", actions, len(self)), np.ones(len(self), np.bool_)
        check_actions(self.game, self._rows, actions, everyone)
        self.game.engine.run(play_many, rows := self._rows.copy(), actions, everyone, np.empty_like(actions))
        return states_of(self.game, rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[State]:
        return (state_of(self.game, row) for row in self._rows)

    @overload
    def __getitem__(self, rows: int) -> State: ...
    @overload
    def __getitem__(self, rows: slice | Sequence[int] | Array) -> States: ...
    def __getitem__(self, rows: Any) -> State | States:
        if not isinstance(rows, slice) and (row := as_integer(rows)) is not None:
            return state_of(self.game, self._rows[row])
        if not isinstance(rows, slice):
            index = np.asarray(rows)
            if isinstance(rows, tuple) or index.ndim != 1 or (index.size and index.dtype.kind not in "biu"):
                raise IndexError(f"States takes a number, a slice, or a list of numbers or booleans, not {quote(rows)}")
            rows = index if index.size else index.astype(np.int64)
        return states_of(self.game, np.ascontiguousarray(self._rows[rows]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, States) and self.game == other.game and np.array_equal(self._rows, other._rows)

    def __hash__(self) -> int:
        return hash((self.game, self._rows.tobytes()))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.game, list(map(str, self)))

    def __deepcopy__(self, memo: object) -> States:
        return self

    def __repr__(self) -> str:
        return f"<{len(self):,} positions of {self.game}>"


def states_of(game: Game, rows: Bytes) -> States:
    """Only for contiguous bytes that the game's own code wrote, and that nobody will change."""
    states = object.__new__(States)
    states.__dict__["game"], states.__dict__["_rows"] = game, rows
    return states


def rows_of(states: States) -> Bytes:
    """For kernels that only read them."""
    return states._rows  # noqa: SLF001


def as_states(positions: Iterable[State | str], game: Game, unfinished: bool = True) -> States:
    """A user's positions, checked to be this game's, and by default not to be over."""
    if isinstance(positions, States) and positions.game == game and not (unfinished and positions.is_over.any()):
        return positions
    packed = bytearray()
    for row, position in enumerate(positions):
        try:
            packed += bytes_of(playable(game, position, unfinished))
        except QuarterturnError as error:
            raise type(error)(f"row {row}: {error}") from None
    return states_of(game, np.frombuffer(packed, np.uint8).reshape(-1, game.definition.state_size))


def under_rules_of(game: Game, positions: Iterable[State | str]) -> States:
    """The same, where they may be over, and may all be of a game that differs only in how it starts."""
    listed: Sequence[Any] = positions if isinstance(positions, States | list) else _listed("this call", positions)
    theirs = listed[0].game if len(listed) and isinstance(listed[0], State) else game
    return as_states(listed, theirs if theirs.engine.rules() == game.engine.rules() else game, unfinished=False)


def start_rows_of(game: Game, starts: Starts) -> Bytes:
    """The same, for `steps.begin`."""
    return rows_of(starts_of(game, starts))


def starts_of(game: Game, starts: Starts) -> States:
    """A user's `starts=`. No positions stand for the game's own start."""
    given = () if starts is None else [starts] if isinstance(starts, State | str) else _listed("starts", starts)
    try:
        return as_states(given, game)
    except QuarterturnError as error:
        raise type(error)(f"starts, {error}") from None


def _listed(name: str, positions: Any) -> Sequence[Any]:
    if isinstance(positions, str | bytes | Set) or not isinstance(positions, Iterable):  # a set's order varies
        raise QuarterturnError(f"{name} takes a list of positions, not {quote(positions)}")
    if not len(listed := positions if isinstance(positions, States) else list(positions)):
        raise QuarterturnError(f"{name} needs at least one position")
    return listed


def _unpickle(game: Game, texts: list[str]) -> States:
    return as_states(texts, game, unfinished=False)
