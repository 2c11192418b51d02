"""The games of a match, kept as arrays."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from quarterturn.agents.table import ACTION, NOBODY, Table
from quarterturn.core.game import Game, state_of
from quarterturn.core.record import Record
from quarterturn.core.steps import TRUNCATED, forfeit_rewards
from quarterturn.jit.arrays import Array, Bytes, Integers


class Setting(NamedTuple):
    """What the games of a match share."""

    game: Game
    names: tuple[tuple[str, ...], ...]  # each agent's, in each seat
    notes: tuple[str, ...]
    opening: int
    round_size: int  # games in a row in which each agent has each seat equally often
    sample_size: int  # games in a row that share a start and an opening
    is_forced: bool  # whether a game follows from its start, as far as is known, so that a repeat is no new sample
    allows_forfeits: bool

    def record(self, play: tuple[bytes, bytes], seating: Sequence[int], truncated: bool, forfeit: int | None) -> Record:
        agents = tuple(self.names[index][seat] for seat, index in enumerate(seating))
        actions = tuple(np.frombuffer(play[1], ACTION).tolist())
        return Record(state_of(self.game, play[0]), actions, truncated, forfeit, agents, self.opening)


@dataclass(frozen=True, eq=False)
class Log:
    """Each array but the last has a row for each game. They are whole rounds."""

    setting: Setting
    seatings: Integers  # games x seats: which agent sat there
    starts: Bytes
    returns: Array  # games x seats
    shares: Array  # games x seats: of the win
    truncated: Array
    forfeits: Integers  # the seat that played an illegal action, or NOBODY
    lengths: Integers
    actions: Array  # those of one game after another

    def __len__(self) -> int:
        return len(self.lengths)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Log) or self.setting != other.setting:
            return False
        return all(map(np.array_equal, _arrays(self), _arrays(other)))

    def __hash__(self) -> int:
        return hash(self.setting)

    @functools.cached_property
    def distinct(self) -> int:
        return len(set(self.plays()))

    @property
    def samples(self) -> int:
        return max(1, (self.distinct if self.setting.is_forced else len(self)) // self.setting.sample_size)

    @property
    def worth(self) -> float:
        """The share of the games that are no forced repeat."""
        return self.distinct / len(self) if self.setting.is_forced else 1

    def plays(self) -> Iterator[tuple[bytes, bytes]]:
        """The bytes of each game's start and of its actions."""
        starts, size, actions = self.starts.tobytes(), self.starts.shape[1], self.actions.tobytes()
        ends = (self.lengths.cumsum() * self.actions.itemsize).tolist()
        for row, (first, last) in enumerate(itertools.pairwise([0, *ends])):
            yield starts[row * size : (row + 1) * size], actions[first:last]

    def by_agent(self, by_seat: Array) -> Array:
        """From games x seats to games x agents. An agent that has a team has the value of its first seat."""
        firsts = [team[0] for team in self.setting.game.teams]
        return np.take_along_axis(by_seat[:, firsts], self.seatings[:, firsts].argsort(axis=1), axis=1)

    def by_round(self, by_game: Array) -> Array:
        """The sums over each round's games."""
        sums: Array = by_game.reshape(-1, self.setting.round_size, *by_game.shape[1:]).sum(axis=1)
        return sums


def log_of(setting: Setting, seatings: Integers, table: Table) -> Log:
    """Of a table at which all games have ended."""
    returns, forfeits, lengths = table.positions().returns, table.forfeits(), table.lengths
    for row in np.flatnonzero(forfeits != NOBODY):
        returns[row] = forfeit_rewards(table.game, forfeits[row])
    actions = table.moves[: lengths.max()].T[np.arange(lengths.max()) < lengths[:, None]]
    truncated = table.endings == TRUNCATED
    return Log(setting, seatings, table.firsts, returns, table.shares(), truncated, forfeits, lengths, actions)


def joined(logs: Sequence[Log]) -> Log:
    return Log(logs[0].setting, *map(np.concatenate, zip(*map(_arrays, logs), strict=True)))


def _arrays(log: Log) -> list[Array]:
    return [getattr(log, column.name) for column in fields(Log)[1:]]
