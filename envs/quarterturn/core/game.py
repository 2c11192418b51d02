"""Rules as values: a Game is a set of rules, and a State is a position under them."""

from __future__ import annotations

import functools
import math
import weakref
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from quarterturn.core import hooks
from quarterturn.core.chance import new_streams
from quarterturn.core.defining.definition import Definition
from quarterturn.core.defining.notation import words
from quarterturn.core.defining.options import typed
from quarterturn.core.engine import Engine
from quarterturn.core.errors import (
    IllegalMove,
    NotationError,
    QuarterturnError,
    as_integer,
    check_keywords,
    quote,
    whole_number,
)
from quarterturn.core.symmetry import Symmetry
from quarterturn.drawing.scene import Legend, scene
from quarterturn.drawing.shapes import Picture, Shape
from quarterturn.drawing.svg import svg
from quarterturn.jit.arrays import Bytes, Flags
from quarterturn.jit.compiler import Kernel, Result

_games = weakref.WeakValueDictionary[object, "Game"]()  # so that equal games are one object


def build(definition: type[Definition], options: Mapping[str, Any]) -> Game:
    """A game from a definition, which need not be registered."""
    defaults = {option.name: option.default for option in definition.known_options}
    check_keywords(definition.name, options, defaults)
    given = {**defaults, **options}
    engine = Engine(
        definition(**{option.name: typed(option, given[option.name]) for option in definition.known_options})
    )
    return _games.setdefault(engine.identity, Game(engine.definition, engine))


def _unpickle(identity: tuple[Any, ...]) -> Game:
    return _games.get(identity) or build(identity[0], dict(identity[1:]))


@dataclass(frozen=True, eq=False, repr=False)
class Game:
    """One game with its options fixed. Make one with `quarterturn.game`. It is immutable, hashable and picklable.

    Attributes:
        definition: the `authoring.Definition` of its rules.
        engine: what runs its kernels. It serves the package's own layers, and may change in any release.
    """

    definition: Definition
    engine: Engine

    @property
    def name(self) -> str:
        """The game's name, such as `"turning_points"`."""
        return self.definition.name

    @property
    def version(self) -> int:
        """The version of its rules, observations and action ids."""
        return self.definition.version

    @property
    def options(self) -> dict[str, Any]:
        """Its options in one spelling, as a new dict. With the name and the version they rebuild the game."""
        return dict(self.definition.options)

    @functools.cached_property
    def players(self) -> int:
        """How many seats there are. They count from 0."""
        return int(self.engine.tables.players)

    @property
    def teams(self) -> tuple[tuple[int, ...], ...]:
        """The seats of each team, the smallest first, such as `((0, 2), (1, 3))`. Without teams, each seat is alone."""
        return self.engine.teams

    @functools.cached_property
    def num_actions(self) -> int:
        """How many action ids there are, which is the length of a mask."""
        return int(self.engine.tables.num_actions)

    @property
    def observation_shape(self) -> tuple[int, int, int]:
        """The height, the width and the number of planes of an observation."""
        return self.definition.observation_shape

    @functools.cached_property
    def symmetries(self) -> tuple[Symmetry, ...]:
        """Each true `Symmetry` of a seat's view, for data augmentation. The identity is first."""
        shape = self.observation_shape
        identity = np.arange(math.prod(shape)), np.arange(self.num_actions)
        sources = identity, *self.definition.symmetries()
        return tuple(Symmetry(cells.reshape(shape), actions) for cells, actions in sources)

    def start(self, seed: int | None = None) -> State:
        """The first position, as a `State`. The `seed` matters only where the start is random."""
        state = np.zeros(self.definition.state_size, np.uint8)
        self.engine.run(hooks.start, state, new_streams(seed, 1)[0])
        return state_of(self, state)

    def parse(self, text: str) -> State:
        """Read a position.

        Args:
            text: what `str(state)` wrote, or what a person typed, in any letter case. It may have 20,000 characters.

        Returns:
            The `State`.

        Raises:
            NotationError: if the text is no position of this game.
        """
        return state_of(self, self.definition.read_position(words(text, "position")))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and self.engine.identity == other.engine.identity

    def __hash__(self) -> int:
        return hash(self.engine.identity)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.engine.identity,)

    def __deepcopy__(self, memo: object) -> Game:
        return self

    def __repr__(self) -> str:
        options = ", ".join(f"{name}={value!r}" for name, value in self.options.items() if value is not None)
        return f"{self.name}_v{self.version}({options})"


@dataclass(frozen=True, repr=False, init=False)
class State:
    """A position. It never changes: `play` returns a new one.

    It comes from `Game.start` or `Game.parse`. It is hashable, `str(state)` is its text, and it pickles as that text.
    Observations and action ids are relative to the seat, so one network can play every seat. Text is always in the
    board's own frame.

    Attributes:
        game: the `Game` that it belongs to.

    Example:
        >>> state = qt.game("turning_points", board="3x3").start().play("b2N").play("a2E")
        >>> str(state), state.mover, len(state.legal_actions())
        ('a2E b2E', 0, 28)
    """

    __slots__ = ("_packed", "game")
    game: Game
    _packed: bytes

    def __init__(self, *_: object, **__: object) -> None:
        raise QuarterturnError("a State comes from game.start() or game.parse(text), never from bytes")

    @property
    def mover(self) -> int:
        """The seat that is to move."""
        return self._packed[hooks.MOVER]

    @property
    def is_over(self) -> bool:
        """Whether the game has ended by its rules. Truncation is an environment's business, and does not show here."""
        return self._packed[hooks.PHASE] == hooks.OVER

    @property
    def winners(self) -> tuple[int, ...]:
        """The seats that share the win: all of them in a draw, none before the end."""
        winning = self._run(hooks.winners) if self.is_over else 0
        return tuple(seat for seat in range(self.game.players) if winning >> seat & 1)

    @property
    def returns(self) -> tuple[float, ...]:
        """Each seat's sum of rewards from the empty start to here. They add up to 0.

        Unless the game pays along the way, all are 0 until the end. Then a sole winner has 1.
        """
        return tuple(self._run(hooks.payoff, seat) for seat in range(self.game.players))

    @property
    def scores(self) -> tuple[int, ...] | None:
        """Each seat's own points, or None in a game that keeps no score."""
        if not self.game.engine.provides("score"):
            return None
        return tuple(self._run(hooks.score, seat) for seat in range(self.game.players))

    def legal_actions(self) -> list[int]:
        """The ids of the mover's legal actions, ascending. There are none when the game is over."""
        actions: list[int] = np.flatnonzero(self.action_mask()).tolist()
        return actions

    def action_mask(self) -> Flags:
        """An int8 array with a flag for each action id, which is 1 if the mover may play it."""
        mask = np.zeros(self.game.num_actions, np.int8)
        if not self.is_over:
            self._run(hooks.write_mask, mask)
        return mask

    def observation(self, seat: int | None = None) -> Flags:
        """What a `seat` sees, by default the mover: an int8 array of zeros and ones, height x width x planes."""
        seat = self.mover if seat is None else whole_number("seat", seat, 0, self.game.players - 1)
        observation = np.empty(self.game.observation_shape, np.int8)
        self._run(hooks.observe, seat, observation.reshape(-1))
        return observation

    def play(self, action: Any) -> State:
        """The position after an action.

        Args:
            action: an id, or a move's text.

        Returns:
            A new `State`.

        Raises:
            IllegalMove: if the rules do not allow it, or the game is over.
            NotationError: if the text is no move.
        """
        action = action_id(self, action)
        if self.is_over or not self._run(hooks.is_legal, action):
            raise refusal(self, action)
        state = row_of(self)
        self.game.engine.run(hooks.play, state, action)
        return state_of(self.game, state)

    def action(self, move: str) -> int:
        """The mover's action id for the text of a `move`, legal or not. Other text raises `NotationError`."""
        found = words(move, "move")
        if len(found) != 1:
            raise NotationError(f"a move is one word, not {quote(move)}")
        return self.game.definition.read_move(row_of(self), found[0])

    def move(self, action: int) -> str:
        """The text of the mover's `action`, legal or not. An id that stands for no move raises `IllegalMove`."""
        return self.game.definition.write_move(row_of(self), _in_range(self.game, action))

    def diagram(self) -> str:
        """The board and who is to move, as text for a person."""
        if not self.is_over:
            status = f"player_{self.mover} to move"
        elif len(self.winners) == self.game.players:
            status = "game over: a draw"
        else:
            status = f"game over: won by {' and '.join(f'player_{seat}' for seat in self.winners)}"
        return "\n".join([self.game.definition.diagram(row_of(self)), *_team_lines(self), status])

    def svg(self) -> str:
        """The position's picture, as the text of an SVG file."""
        return svg(picture_of(self, self.game.engine.painter.position(row_of(self))))

    def _repr_svg_(self) -> str | None:
        return self.svg() if self.game.engine.has_picture else None

    def _run(self, kernel: Kernel[..., Result], *arguments: object) -> Result:
        return self.game.definition.compiled(kernel)(self.game.engine.tables, row_of(self), *arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.game.parse, (str(self),)

    def __setstate__(self, fields: tuple[Game, bytes]) -> None:
        """Opens a pickle from the first release, which holds bytes."""
        game, packed = fields
        object.__setattr__(self, "game", game)
        object.__setattr__(self, "_packed", bytes_of(game.parse(game.definition.read_pickled_bytes(packed))))

    def __deepcopy__(self, memo: object) -> State:
        return self

    def __str__(self) -> str:
        return self.game.definition.write_position(row_of(self))

    def __repr__(self) -> str:
        return f"<{self.game.name} position {self}>"


# Between the values that users hold and the bytes that kernels take.


def bytes_of(state: State) -> bytes:
    """The position as it is kept."""
    return state._packed  # noqa: SLF001


def row_of(state: State) -> Bytes:
    """A copy of the position."""
    return np.frombuffer(bytearray(bytes_of(state)), np.uint8)


def is_mid_turn(state: State) -> bool:
    """Whether the mover has begun its turn."""
    return bytes_of(state)[hooks.PHASE] == hooks.MID_TURN


def state_of(game: Game, row: Bytes | bytes) -> State:
    """Only for bytes that the game's own code wrote."""
    state = object.__new__(State)
    object.__setattr__(state, "game", game)
    object.__setattr__(state, "_packed", row if isinstance(row, bytes) else row.tobytes())
    return state


def playable(game: Game, position: State | str, unfinished: bool = True) -> State:
    """A user's position, checked to be this game's, and by default not to be over."""
    state = game.parse(position) if isinstance(position, str) else position
    if not isinstance(state, State):
        raise QuarterturnError(f"a position must be a State or its text, not {quote(state)}")
    if state.game != game:
        raise QuarterturnError(f"this position belongs to {state.game}, not to {game}")
    if unfinished and state.is_over:
        raise QuarterturnError(f"the game is already over in {quote(str(state))}; give an earlier position")
    return state


def action_id(state: State, action: object) -> int:
    """A user's action, checked to be in range but not to be legal."""
    return state.action(action) if isinstance(action, str) else _in_range(state.game, action)


def _in_range(game: Game, action: object) -> int:
    number = as_integer(action)
    if number is None or not 0 <= number < game.num_actions:
        raise IllegalMove(f"an action must be a whole number from 0 to {game.num_actions - 1}, not {quote(action)}")
    return number


def refusal(state: State, action: int) -> IllegalMove:
    """The error for an action that is known not to be legal."""
    if state.is_over:
        return IllegalMove(f"action {action} cannot be played: the game is over")
    try:
        move = state.move(action)
    except IllegalMove as error:
        return error
    cause = f"is illegal: {state.game.definition.why_illegal(row_of(state), action)}"
    return IllegalMove(
        f"{move} (action {action}) {cause}; the action mask shows what is legal", plain=f"{move} {cause}"
    )


def describe(state: State) -> str:
    """Who is to move, or who has won."""
    if not state.is_over:
        return f"player_{state.mover} {'moves again' if is_mid_turn(state) else 'to move'}"
    if len(state.winners) == 1:
        return f"player_{state.winners[0]} wins"
    if len(state.winners) == state.game.players:
        return "a draw"
    if state.winners in state.game.teams:
        return f"team {state.game.teams.index(state.winners)} wins: players {', '.join(map(str, state.winners))}"
    return f"players {', '.join(map(str, state.winners))} share the win"


def team_scores(state: State) -> tuple[int, ...] | None:
    """Each team's points, in a game that keeps score."""
    engine = state.game.engine
    return state.scores and tuple(engine.run(hooks.team_score, row_of(state), team[0]) for team in engine.teams)


def _team_lines(state: State) -> Iterator[str]:
    for number, seats in enumerate(state.game.teams):
        if len(seats) > 1:
            points = f", and has {totals[number]}" if (totals := team_scores(state)) else ""
            yield f"team {number} is {' and '.join(f'player_{seat}' for seat in seats)}{points}"


def picture_of(state: State, board: Iterable[Shape], move: str = "", status: str | None = None) -> Picture:
    """A board, with this position's legend below it."""
    game, status, marked = state.game, status or describe(state), state.winners or (state.mover,)
    legend = Legend(game.engine.team_of, marked, state.is_over, state.scores, team_scores(state), status, move)
    return scene(game.engine.painter, board, legend, f"{game.name}: {state}; {status}")
