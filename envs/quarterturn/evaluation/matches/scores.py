"""The figures that a match and a tournament share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from quarterturn.agents.table import NOBODY
from quarterturn.evaluation.matches.log import Log
from quarterturn.evaluation.statistics import Rounds, estimate
from quarterturn.jit.arrays import Array, Integers


class Scores(ABC):
    @property
    @abstractmethod
    def _logs(self) -> Sequence[Log]: ...

    @property
    @abstractmethod
    def _tables(self) -> Integers:
        """matches x places: the number of the agent that took each."""

    @property
    def scores(self) -> tuple[float, ...]:
        """The mean share of the win. Each of k winning seats or teams gets 1/k, and a truncated game is a draw."""
        return tuple(self._overall[0].tolist())

    @property
    def intervals(self) -> tuple[tuple[float, float], ...]:
        """The 95% interval of each score, as `(low, high)`."""
        return tuple(tuples(self._overall[1]))

    @property
    def seat_scores(self) -> tuple[tuple[float, ...], ...]:
        """The agent's score in each seat; NaN in a seat that it never took."""
        return tuple(tuples(self._by_seat[0]))

    @property
    def seat_intervals(self) -> tuple[tuple[tuple[float, float], ...], ...]:
        """The 95% interval of each entry of `seat_scores`."""
        return tuple(tuple(tuples(own)) for own in self._by_seat[1])

    @cached_property
    def forfeits(self) -> tuple[int, ...]:
        """How many games the agent lost by an illegal action."""
        counts = np.zeros(self._tables.max() + 1, np.int64)
        for table, log in zip(self._tables, self._logs, strict=True):
            rows = np.flatnonzero(log.forfeits != NOBODY)
            np.add.at(counts, table[log.seatings[rows, log.forfeits[rows]]], 1)
        return tuple(counts.tolist())

    @property
    def truncated(self) -> int:
        """How many games were cut off by `max_cycles`."""
        return sum(int(log.truncated.sum()) for log in self._logs)

    @property
    def opening(self) -> int:
        """How many random actions began each game."""
        return self._logs[0].setting.opening

    @property
    def notes(self) -> tuple[str, ...]:
        """A sentence for each agent whose network was trained on another board."""
        return tuple(dict.fromkeys(note for log in self._logs for note in log.setting.notes))

    @property
    def summary(self) -> str:
        """A line that says how many games were played, and with what opening."""
        opening = f", opening {self.opening}" * bool(self.opening)
        return f"{sum(map(len, self._logs)):,} games, {self.truncated:,} truncated{opening}; 95% intervals"

    @cached_property
    def _overall(self) -> tuple[Array, Array]:
        def rounds(table: Integers, log: Log) -> Rounds:
            agents, places = np.unique(table, return_counts=True)
            size, points = log.setting.round_size, log.by_round(log.by_agent(log.shares)) @ (table[:, None] == agents)
            return Rounds(agents, points / (size * places), size * places, size, log.samples, log.worth)

        return estimate((self._tables.max() + 1,), map(rounds, self._tables, self._logs))

    @cached_property
    def _by_seat(self) -> tuple[Array, Array]:
        def rounds() -> Iterator[Rounds]:
            for table, log in zip(self._tables, self._logs, strict=True):
                for agent in np.unique(table):
                    sits = (table == agent)[log.seatings]
                    points, games = log.by_round(sits * log.shares), log.by_round(sits)[0]
                    seats, games = games.nonzero()[0], games[games > 0]
                    samples = np.minimum(games * len(points) * log.worth, log.samples)
                    yield Rounds((agent, seats), points[:, seats] / games, games, games, samples, log.worth)

        return estimate((self._tables.max() + 1, self._logs[0].setting.game.players), rounds())


class Pooled(Scores):
    """Several matches of one agent, which is the first in each. All its opponents count as the second."""

    def __init__(self, logs: Sequence[Log]) -> None:
        self._given = logs

    @property
    def _logs(self) -> Sequence[Log]:
        return self._given

    @property
    def _tables(self) -> Integers:
        return np.array([np.arange(len(log.setting.names)).clip(max=1) for log in self._given])


def tuples(table: Array) -> Iterator[tuple[Any, ...]]:
    """Each row. A list for each, on the way, would keep the garbage collector busy."""
    return zip(*table.T.tolist(), strict=True)
