"""The opponents of a single learner."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from quarterturn.agents.making import AgentLike, agent, bind
from quarterturn.agents.table import CALLER, Table
from quarterturn.core.errors import OptionError, quote
from quarterturn.jit.arrays import Array, Integers

Opponents: TypeAlias = AgentLike | Sequence[AgentLike]


class Pool:
    """Seats the learner at its `seat`, or with None at any, and draws an opponent for each other seat."""

    def __init__(
        self, table: Table, seat: int | None, given: Opponents, weights: ArrayLike | None, dtype: DTypeLike
    ) -> None:
        specs: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
        if not specs:
            raise OptionError("a list of opponents needs at least one")
        self._chances = _read_weights([1] * len(specs) if weights is None else weights, len(specs))
        self._random, self._seat, self._seats = table.random, seat, table.game.players
        agents = tuple(agent(spec, dtype=dtype) for spec in specs)
        self.as_given = agents if specs is given else agents[0]
        self.players = [bind(each, table.game, table.players_random) for each in agents]

    def draw(self, rows: Integers) -> Integers:
        seating = self.opponents(len(rows))
        seats = self._random.integers(self._seats, size=len(rows)) if self._seat is None else self._seat
        seating[np.arange(len(rows)), seats] = CALLER
        return seating

    def opponents(self, games: int) -> Integers:
        """games x seats, with no learner."""
        if len(self.players) == 1:  # quicker than a draw
            return np.zeros((games, self._seats), np.int64)
        return self._random.choice(len(self.players), (games, self._seats), p=self._chances)


def _read_weights(weights: ArrayLike, count: int) -> Array:
    need = f"opponent weights must be {count} numbers of at least 0, one for each opponent and not all 0"
    try:
        values = np.asarray(weights, np.float64)
    except (TypeError, ValueError, OverflowError):
        values = np.zeros(0)
    if values.shape != (count,) or not (values.min() >= 0 and 0 < values.max() < np.inf):
        raise OptionError(f"{need}, not {quote(weights)}")
    values = values / values.max()  # their sum could overflow
    chances: Array = values / values.sum()
    return chances
