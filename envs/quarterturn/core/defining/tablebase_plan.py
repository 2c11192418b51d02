"""The plans for a tablebase: any `Plan`, and one for games that are lost by the player who is to move at their end.

In such a game a position needs one byte: in how many whole turns it ends, if the winner hurries and the loser delays.
An odd number is a win for the mover, and an even one a loss. Only the starts of turns are stored.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from quarterturn.core.defining.plan import HORIZON, Count, Entries, Plan, Spread
from quarterturn.jit.arrays import Array, Bytes, Integers

__all__ = ["DRAW", "HORIZON", "LONGEST", "UNUSED", "Count", "Entries", "Plan", "Solved", "Spread", "TablebasePlan"]

LONGEST, UNUSED, DRAW = 253, 254, 255  # what an entry holds: turns up to the first, no position at all, or a draw

_MERIT = np.array([(HORIZON - turns) * (1 if turns % 2 else -1) for turns in range(DRAW)] + [0])  # by entry
_AT_ONCE = 1 << 20  # entries
_SCANNED_FOR_A_GUESS = 40  # entries that can be read in order, in the time that one takes at random


@dataclass(frozen=True)
class Solved:
    """What `TablebasePlan.solve` gives.

    Attributes:
        index: whatever the plan needs to find an entry.
        ends_in: the entries.
        census: how many positions with seat 0 to move end in 0, 1, 2 ... turns.
    """

    index: Integers
    ends_in: Bytes
    census: tuple[int, ...]


class TablebasePlan(Plan):
    """A `Plan` that stores distances. Its `positions` are those with seat 0 to move, at the start of a turn.

    Attributes:
        images: an entry stands for at most this many positions.
    """

    images: int

    @abstractmethod
    def solve(self, spread: Spread) -> Solved:
        """Solve the game, and hand the work to `spread`. Raises OptionError if one lasts over LONGEST turns."""

    @abstractmethod
    def locate(self, index: Integers, states: Bytes) -> Integers:
        """By the `index`, the entry of each of the `states`, in which no turn is under way; -1 if there is none."""

    @abstractmethod
    def place(self, index: Integers, entries: Integers, images: Integers, mover: int) -> Bytes:
        """By the `index`, the positions with this `mover` that are those `images` of those `entries`.

        It leaves out any that a lower image gives too.
        """

    def build(self, spread: Spread) -> Entries:
        """What `solve` makes of the `spread`."""
        solved = self.solve(spread)
        return Entries(solved.index, solved.ends_in, solved.census)

    def counts(self, entries: Entries) -> list[Count]:
        """What the census of the `entries` says."""
        decided = [Count(1 if turns % 2 else -1, turns, count) for turns, count in enumerate(entries.census)]
        return [*decided, Count(0, None, self.positions - sum(entries.census))]

    def covers(self, entries: Entries, states: Bytes) -> Array:
        """Whether `locate` finds each of the `states` in the `entries`."""
        return self.locate(entries.index, states) >= 0

    def merits(self, entries: Entries, states: Bytes) -> Integers:
        """Those of the `states`, from the distances in the `entries`."""
        places = self.locate(entries.index, states)
        if places.min(initial=0) < 0:
            raise LookupError
        merits: Integers = _MERIT.take(entries.read(places))
        return merits

    def draw(self, entries: Entries, kinds: list[Count], count: int, mover: int, random: np.random.Generator) -> Bytes:
        """So many (`count`) positions with this `mover`, by `random`, from the `kinds` of the `entries`.

        Common results are found by guessing, and rare ones by reading the whole table.
        """
        wanted = np.isin(np.arange(DRAW + 1), [DRAW if kind.ends_in is None else kind.ends_in for kind in kinds])
        size, guesses = len(entries.unchecked), self.positions / sum(kind.positions for kind in kinds)
        pool = _find_all(entries.read_all(), wanted) if count * guesses * _SCANNED_FOR_A_GUESS > size else None
        found, missing = [], count
        while missing > 0:
            if pool is None:
                places = random.integers(size, size=min(_AT_ONCE, math.ceil(1.2 * guesses * missing)))
                places = places[wanted[entries.unchecked[places]]]
                entries.read(places)
            else:
                places = random.choice(pool, min(_AT_ONCE, missing))
            found.append(self.place(entries.index, places, random.integers(self.images, size=len(places)), mover))
            missing -= len(found[-1])
        return np.concatenate(found)[:count]

    def draw_for_checking(self, entries: Entries, most: int, random: np.random.Generator) -> Bytes:
        """At `most` so many positions, by `random`, from all `entries`. A wrong one may not be in the census."""
        uncounted = [Count(0, turns, 0) for turns in range(len(entries.census), LONGEST + 1)]
        return self.draw(entries, self.counts(entries) + uncounted, min(most, self.positions), 0, random)


def _find_all(ends_in: Bytes, wanted: Array) -> Integers:
    low, high = np.flatnonzero(wanted)[[0, -1]].astype(np.uint8)
    found = []
    for start in range(0, len(ends_in), _AT_ONCE):
        near = start + np.flatnonzero(ends_in[start : start + _AT_ONCE] - low <= high - low)  # lower ones wrap round
        found.append(near[wanted[ends_in[near]]])
    return np.concatenate(found)
