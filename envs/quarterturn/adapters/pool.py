"""The opponents of a single learner."""

import copy
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from quarterturn.agents import AgentLike, agent
from quarterturn.core.errors import OptionError, quote
from quarterturn.jit.arrays import Array, Integers

Opponents: TypeAlias = AgentLike | Sequence[AgentLike]


class Pool:
    def __init__(self, given: Opponents, weights: ArrayLike | None, dtype: DTypeLike) -> None:
        specs: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
        if not specs:
            raise OptionError("a list of opponents needs at least one")
        self._chances = _read_weights([1] * len(specs) if weights is None else weights, len(specs))
        # Copies, with streams of their own: one Agent may be given to many environments.
        self.agents = tuple(copy.copy(agent(spec, dtype=dtype)) for spec in specs)
        self.as_given = self.agents if specs is given else self.agents[0]

    def reseed(self, random: np.random.Generator) -> None:
        for player in self.agents:
            player.reseed(int(random.integers(2**63)))

    def draw(self, random: np.random.Generator, shape: tuple[int, ...]) -> Integers:
        """Indices into the pool. A pool of one takes nothing from the stream."""
        if len(self.agents) == 1:
            return np.zeros(shape, np.int64)
        return random.choice(len(self.agents), shape, p=self._chances)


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
