"""One learner at a table of opponents: what Gymnasium's single and vector environments have in common."""

from __future__ import annotations

import copy
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode
from numpy.typing import ArrayLike, DTypeLike

from quarterturn.adapters.rendered import Rendered
from quarterturn.agents.agent import Agent, recipe_of
from quarterturn.agents.pool import Opponents, Pool
from quarterturn.agents.table import CALLER, MAX_OPENING, Table
from quarterturn.core.errors import OptionError, as_integer, no_episode, quote, whole_number
from quarterturn.core.game import State
from quarterturn.core.rows import OwnsArrays, board_dtype, views
from quarterturn.core.states import States
from quarterturn.core.steps import FINISHED, FORFEITED, TRUNCATED
from quarterturn.jit.arrays import Array, Bytes, Flags, Integers, Tables
from quarterturn.jit.compiler import kernel


@kernel
def _collect(
    tables: Tables, owed: Array, endings: Bytes, seats: Integers, rewards: Array, terminated: Array, truncated: Array
) -> None:
    for row in range(len(owed)):
        rewards[row], owed[row, seats[row]] = owed[row, seats[row]], 0
        terminated[row], truncated[row] = endings[row] >= FINISHED, endings[row] == TRUNCATED


class Learner(OwnsArrays, Rendered):
    """Between calls each game either waits for the learner, or has ended and waits for `_begin`."""

    np_random: np.random.Generator
    _spec: EnvSpec | None = None
    _source: np.random.Generator | None = None  # what the table's seed came from
    _problem: str | None = "no episode has begun"

    def __init__(self, table: Table, seat: int | str, opening: int, flat: bool, dtype: DTypeLike) -> None:
        self.game, self._table, self._flat, self._dtype = table.game, table, flat, board_dtype(dtype)
        self._seat, self._seats = _read_seat(seat, table.game.players), np.zeros(table.size, np.int64)
        self._opening = whole_number("opening", opening, 0, MAX_OPENING)

    @property
    def spec(self) -> EnvSpec | None:
        """What `gymnasium.make` was given. Named agents, paths and positions are kept as text, for Minari."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        """Minari and others store a spec as JSON, so whatever has a text that means the same is kept as that."""
        self._spec = spec and copy.copy(spec)
        if self._spec:
            self._spec.kwargs = {name: _plain(value) for name, value in self._spec.kwargs.items()}

    @property
    def opponent(self) -> Agent | tuple[Agent, ...]:
        """The `Agent` that plays the other seats, or a tuple of those in a pool."""
        return self._pool.as_given

    def set_opponent(self, opponent: Opponents, weights: ArrayLike | None = None) -> None:
        """Play against this `opponent`, or a list drawn by its `weights`, from now on and in games under way too."""
        table = self._table
        pool = Pool(table, self._seat, opponent, weights, self._dtype)
        for player in pool.players:
            player.admit(table.starts, self._opening)
        table.seats = self._pool = pool
        table.seating[:] = np.where(table.seating == CALLER, CALLER, pool.opponents(table.size))

    def _follow_np_random(self) -> None:
        """Gymnasium replaces the generator at a seeded reset, and a user may assign one at any time."""
        if self._source is not self.np_random:
            self._table.reseed(int(self.np_random.integers(2**63)))
            self._source = self.np_random

    def _begin(self, where: Array, positions: Mapping[int, State] | None = None) -> None:
        self._problem = "the last reset failed"
        self._table.begin(where, self._opening, positions)
        self._seats[where] = self._table.seating[where].argmin(axis=1)
        self._problem = None

    def _play(self, actions: Integers, live: Array) -> tuple[Array, Array, Array]:
        """Rewards, `terminated` and `truncated`, up to the learner's next turn. Whatever is not legal forfeits."""
        table = self._table
        self._problem = "the last step failed halfway"  # it stays if an opponent raises
        table.play(actions, live)
        table.play_on()
        self._problem = None
        outcome = np.empty(table.size), np.empty(table.size, np.bool_), np.empty(table.size, np.bool_)
        self.game.engine.run_unchecked(_collect, table.owed, table.endings, self._seats, *outcome)
        return outcome

    def _view(self, rows: Array | slice = slice(None)) -> tuple[Array, Flags]:
        """The learner's boards and masks. A game that has ended is shown where it ended."""
        self._expect_episode()
        boards, masks = views(self.game, self._table.states[rows], self._seats[rows])
        if np.count_nonzero(endings := self._table.endings[rows]):
            masks[endings == FORFEITED] = 0  # a forfeit leaves a position that could go on
        return boards.astype(self._dtype, copy=False), masks

    def _observation(self, boards: Array, masks: Flags) -> Any:
        """For one game or for many."""
        if self._flat:
            return boards.reshape(*masks.shape[:-1], -1).astype(np.float32, copy=False)
        return {"observation": boards, "action_mask": masks}

    def _expect_episode(self) -> None:
        if self._problem:
            raise no_episode(self._problem)

    def _expect_turn(self) -> None:
        self._expect_episode()
        if np.count_nonzero(self._table.endings):
            raise no_episode("the episode has ended")


def _read_seat(seat: object, players: int) -> int | None:
    if isinstance(seat, str) and seat == "random":
        return None
    if as_integer(seat) not in range(players):
        raise OptionError(f"seat must be 'random' or a whole number from 0 to {players - 1}, not {quote(seat)}")
    return as_integer(seat)


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple | States):
        return (tuple if isinstance(value, tuple) else list)(map(_plain, value))
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, np.dtype) or value is np.int8 or value is np.float32:
        return np.dtype(value).name
    if isinstance(value, AutoresetMode):
        return value.value
    if isinstance(value, Agent):
        return recipe_of(value).text or value
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value) if isinstance(value, State) else value
