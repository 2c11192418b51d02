"""Many games of one kind, stepped together in compiled code."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from quarterturn.core import batch_kernels, registry
from quarterturn.core.chance import new_streams
from quarterturn.core.errors import QuarterturnError, whole_number
from quarterturn.core.game import Game, State, state_of
from quarterturn.core.rows import OwnsArrays, board_dtype, check_actions, one_per_row, plan_rows, seat_per_row, views
from quarterturn.core.states import Starts, States, as_states, rows_of, start_rows_of, states_of
from quarterturn.core.steps import MaxCycles, turn_limit
from quarterturn.jit.arrays import Array, Bytes, Flags, Integers, aligned


class Step(NamedTuple):
    """What a `Batch` shows after a step, with a row for each game.

    A game that has ended restarts in the same step. So the first three may be of a new game, and no mask is empty.

    Attributes:
        observation: for whoever moves next, games x height x width x planes.
        action_mask: that seat's legal actions, int8, games x actions.
        mover: that seat, int64.
        rewards: what the step paid, float32, games x seats. Column 0 is seat 0, whoever moved.
        terminated: whether the game ended by its rules.
        truncated: whether `max_cycles` cut it off.
    """

    observation: Array
    action_mask: Flags
    mover: Integers
    rewards: Array  # games x seats, float32
    terminated: Array
    truncated: Array


class Batch(OwnsArrays):
    """Many games that one compiled call steps together. Make one with `quarterturn.batch`.

    `len(batch)` is the number of games. It survives `fork`, `spawn` and pickling. Give each thread its own.
    """

    def __init__(
        self,
        game: Game,
        size: int,
        seed: int | None,
        threads: int,
        dtype: DTypeLike,
        max_cycles: MaxCycles,
        starts: Starts = None,
    ) -> None:
        self._game = game
        self._dtype = board_dtype(dtype)
        size, self._workers = plan_rows(game, size, threads, self._dtype.itemsize)
        self._size = size
        self._turn_limit = turn_limit(game, max_cycles)
        self._starts = start_rows_of(game, starts)
        self._streams = new_streams(seed, size)
        self._states = np.zeros((size, game.definition.state_size), np.uint8)
        self._finals = np.zeros_like(self._states)
        self._ended = np.zeros(size, np.bool_)
        self._turns_left = np.zeros(size, np.int64)
        self._paid = np.zeros((size, game.players))
        self._everyone = np.ones(size, np.bool_)
        self._started = False
        self._layout: list[tuple[tuple[int, ...], np.dtype[Any]]] = [
            ((size, *game.observation_shape), self._dtype),
            ((size, game.num_actions), np.dtype(np.int8)),
            ((size,), np.dtype(np.int64)),
            ((size, game.players), np.dtype(np.float32)),
            ((size,), np.dtype(np.bool_)),
            ((size,), np.dtype(np.bool_)),
        ]

    @property
    def game(self) -> Game:
        """The `Game` that is played."""
        return self._game

    def __len__(self) -> int:
        return self._size

    def reset(self, states: Sequence[State | str] | None = None, seed: int | None = None) -> Step:
        """Start every game anew.

        Args:
            states: a `State` or its text for each game, to begin from this once. Later restarts use the batch's
                `starts`.
            seed: reseeds every game's random stream.

        Returns:
            The first `Step`, with no rewards.
        """
        packed = None if states is None else self._pack(states)
        if seed is not None:
            self._streams = new_streams(seed, self._size)
        self._started = True
        self._ended[:] = False
        if packed is None:
            self._game.engine.run(batch_kernels.start_rows, self._starts, self._states, self._streams, self._everyone)
        else:
            self._states[:] = packed
        self._turns_left[:] = self._turn_limit
        self._game.engine.run(batch_kernels.payoff_rows, self._states, self._paid)
        return self.step(self._turns_left, where=~self._everyone)

    def step(self, actions: ArrayLike, where: ArrayLike | None = None, out: Step | None = None) -> Step:
        """Play one action in each game. A game that ends restarts at once.

        Args:
            actions: an id for each game.
            where: a boolean for each game. Those that are False wait, with reward 0.
            out: an earlier `Step` of this batch to overwrite, which is faster. Without it, returned arrays never
                change.

        Returns:
            The `Step`.

        Raises:
            IllegalMove: naming the first row with an illegal action. No game has changed then.
        """
        states = self._rows()
        actions = one_per_row("actions", actions, self._size)
        where = self._everyone if where is None else one_per_row("where", where, self._size, np.bool_)
        step = Step(*[aligned(*array) for array in self._layout]) if out is None else self._reusable(out)
        run = self._game.engine.run_unchecked
        if max(self._workers.run(run, (batch_kernels.first_illegal_row,), (states, actions, where))) >= 0:
            check_actions(self._game, states, actions, where)
        boards = step.observation if self._dtype.itemsize == 1 else np.empty(step.observation.shape, np.int8)
        games = states, self._finals, self._ended, self._turns_left, self._paid, self._streams
        self._workers.run(
            run,
            (batch_kernels.step_rows, self._turn_limit, self._starts),
            (*games, actions, where, boards.reshape(self._size, -1), *step[1:]),
        )
        if boards is not step.observation:
            step.observation[:] = boards
        return step

    def observe(self, seats: ArrayLike, final: bool = False) -> tuple[Array, Flags]:
        """What any seats see, and not only the movers.

        Args:
            seats: one seat, or one for each game.
            final: whether the games that ended in the last step are shown where they ended.

        Returns:
            `(observations, masks)`, shaped as in a `Step`. Only a mover's mask has ones.
        """
        seats = seat_per_row(self._game, seats, self._size)
        states = np.where(self._ended[:, None], self._finals, self._rows()) if final else self._rows()
        observations, masks = views(self._game, states, seats)
        return observations.astype(self._dtype, copy=False), masks

    def random_actions(self) -> Integers:
        """A uniformly random legal action for each game, as int64, from that game's own stream."""
        actions = np.empty(self._size, np.int64)
        self._workers.run(
            self._game.engine.run_unchecked, (batch_kernels.random_rows,), (self._rows(), self._streams, actions)
        )
        return actions

    def position(self, row: int, final: bool = False) -> State:
        """The `State` of the game in this `row`. With `final`, a game that ended in the last step is shown there."""
        row = whole_number("row", row, 0, self._size - 1)
        states = self._finals if final and self._ended[row] else self._rows()
        return state_of(self._game, states[row])

    def states(self, final: bool = False) -> States:
        """All the games, as a `States`. With `final`, those that ended in the last step are shown where they ended."""
        return states_of(self._game, np.where(final & self._ended[:, None], self._finals, self._rows()))

    def _rows(self) -> Bytes:
        """The live positions, for kernels that only read them."""
        if not self._started:
            raise QuarterturnError("the batch has no games yet: call reset() first")
        return self._states

    def _pack(self, states: Sequence[State | str]) -> Bytes:
        if isinstance(states, str) or not hasattr(states, "__len__") or len(states) != self._size:
            raise QuarterturnError(f"states must be a list of {self._size} positions, one for each game")
        return rows_of(as_states(states, self._game))

    def _reusable(self, out: Step) -> Step:
        if not isinstance(out, Step):
            raise QuarterturnError(f"out must be a Step that this batch returned, not a {type(out).__name__}")
        for name, array, (shape, dtype) in zip(out._fields, out, self._layout):  # noqa: B905  (strict is slow)
            if not (
                isinstance(array, np.ndarray) and array.shape == shape and array.dtype == dtype and array.flags.carray
            ):
                raise QuarterturnError(
                    f"out.{name} must be a writable, contiguous {dtype} array of shape {shape}; "
                    "pass a Step that this batch returned"
                )
        return out


def batch(
    game: str | Game,
    size: int,
    /,
    *,
    seed: int | None = None,
    threads: int = 1,
    dtype: DTypeLike = "int8",
    max_cycles: MaxCycles = "default",
    starts: Starts = None,
    **options: Any,
) -> Batch:
    """Make many games that step together in compiled code, which is the fastest way to play.

    Args:
        game: a `Game`, or a game's name.
        size: how many games, up to 4,194,304 and up to 4 GiB of output in a step.
        seed: for the starts and for `Batch.random_actions`. Each game has a stream of its own.
        threads: how many step the games, up to 256. They pay from some thousands of games, and change no result.
        dtype: of the board in an observation, `"int8"` or `"float32"`. Masks are always int8.
        max_cycles: the rounds of whole turns after which an episode is truncated; None for never. By default it is the
            game's own limit, which is 100 in House of Doors and none in Turning Points.
        starts: positions, as states or their texts. Every episode begins at one of them, drawn from the seed.
        **options: the game's, as `game` takes them.

    Returns:
        A `Batch`, which needs a `reset` before its first step.

    Raises:
        OptionError: if a setting is wrong.

    Example:
        >>> games = qt.batch("turning_points", 1024, seed=0, board="4x4")
        >>> step = games.reset()
        >>> for _ in range(16):
        ...     step = games.step(games.random_actions())
        >>> step.observation.shape, step.rewards.shape, bool(step.terminated.all())
        ((1024, 4, 4, 8), (1024, 2), True)
    """
    return Batch(registry.game_for(batch, game, options), size, seed, threads, dtype, max_cycles, starts)
