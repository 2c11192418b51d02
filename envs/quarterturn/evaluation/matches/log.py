"""Games that have ended, kept as arrays."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields

import numpy as np

from quarterturn.jit.arrays import Array, Bytes, Integers

ACTION = np.int32  # as a Log keeps one
NOBODY = -1


@dataclass(frozen=True, eq=False)
class Log:
    """Each array but the last has a row for each game."""

    seatings: Integers  # games x seats: which agent sat there
    starts: Bytes
    returns: Array  # games x seats
    shares: Array  # games x seats: of the win; none in a truncated game
    forfeits: Integers  # the seat that played an illegal action, or NOBODY
    lengths: Integers
    actions: Array  # those of one game after another

    def __len__(self) -> int:
        return len(self.lengths)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Log) and all(map(np.array_equal, vars(self).values(), vars(other).values()))

    @property
    def truncated(self) -> Array:
        return np.logical_not(self.shares.any(axis=1))

    def plays(self) -> Iterator[tuple[bytes, bytes]]:
        """The bytes of each game's start and of its actions."""
        starts, size, actions = self.starts.tobytes(), self.starts.shape[1], self.actions.tobytes()
        ends = (self.lengths.cumsum() * self.actions.itemsize).tolist()
        for row, (first, last) in enumerate(itertools.pairwise([0, *ends])):
            yield starts[row * size : (row + 1) * size], actions[first:last]

    def by_agent(self, by_seat: Array) -> Array:
        """From games x seats to games x agents. An agent that has a team has the value of one of its seats."""
        team_size = np.count_nonzero(self.seatings[0] == 0)
        return np.take_along_axis(by_seat, self.seatings.argsort(axis=1)[:, ::team_size], axis=1)

    def first(self, count: int) -> "Log":
        *by_game, actions = vars(self).values()
        return Log(*(column[:count] for column in by_game), actions[: self.lengths[:count].sum()])  # type: ignore[call-arg]


def joined(logs: Sequence[Log]) -> Log:
    return Log(*(np.concatenate([getattr(log, column.name) for log in logs]) for column in fields(Log)))
