"""What a game for two sides whose turns alternate provides, if it can be solved outright.

How a table stores values is the plan's own business. It hands them out as *merits*, which order results for the mover:
0 for a draw, and otherwise plus or minus HORIZON less the whole turns to the end, if the winner hurries and the loser
delays.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from quarterturn.jit.arrays import Array, Bytes, Integers

__all__ = ["DRAW", "HORIZON", "LONGEST", "UNUSED", "Count", "Entries", "Plan", "Spread", "TablebasePlan"]

HORIZON = 255
LONGEST, UNUSED, DRAW = 253, 254, 255  # in a TablebasePlan's entry: turns up to the first, no position, or a draw

_MERIT = np.array([(HORIZON - turns) * (1 if turns % 2 else -1) for turns in range(DRAW)] + [0])  # by entry
_AT_ONCE = 1 << 20  # entries
_SCANNED_FOR_A_GUESS = 40  # entries that can be read in order, in the time that one takes at random


class Spread(Protocol):
    """Runs a job on several threads, and reports its progress."""

    def __call__(self, stage: str, job: Callable[[int, int], int | None], count: int, piece: int = ..., /) -> int:
        """Call `job(start, stop)` on pieces of `range(count)`, several at once, and sum the results."""


class Entries:
    """A solved game. Read from a file, it checks each part the first time that it is read.

    Args:
        index: whatever the plan needs to find an entry.
        content: the entries, as bytes.
        census: the plan's counts of results, in a form that JSON can hold.
    """

    def __init__(self, index: Integers, content: Bytes, census: Sequence[Any]) -> None:
        self.index = index
        self.unchecked = content
        self.census = census

    def read(self, places: Integers) -> Bytes:
        """The bytes at these `places`."""
        return self.unchecked.take(places)

    def read_all(self) -> Bytes:
        """All the bytes."""
        return self.unchecked


class Count(NamedTuple):
    """How many positions at the start of a turn have one result.

    Attributes:
        value: 1, 0 or -1, for the mover.
        ends_in: whole turns; None if play goes on for ever.
        positions: how many.
        mover: None if the table holds for either seat, and counts them for seat 0.
        stage: the whole turns since the start; None if a position does not show them.
    """

    value: int
    ends_in: int | None
    positions: int
    mover: int | None = None
    stage: int | None = None


class Plan(ABC):
    """How a game's table is built and read. Making one raises OptionError if the variant is too large.

    Its methods take and give a row of bytes for each position.

    Attributes:
        label: the rules that the table holds for, fit for a file's name.
        scope: which of the game's positions it holds, to end the words "only positions".
        positions: how many its counts add up to.
        index_size: the words in its index.
        memory: about how many bytes `build` needs.
        disk: how many its result takes.
    """

    label: str
    scope: str
    positions: int
    index_size: int
    memory: int
    disk: int

    @abstractmethod
    def build(self, spread: Spread) -> Entries:
        """Solve the game, and hand the work to `spread`."""

    @abstractmethod
    def counts(self, entries: Entries) -> list[Count]:
        """What the census of the `entries` says."""

    @abstractmethod
    def merits(self, entries: Entries, states: Bytes) -> Integers:
        """Those of `states` in which no turn is under way. Raises LookupError unless the `entries` cover all."""

    @abstractmethod
    def draw(self, entries: Entries, kinds: list[Count], count: int, mover: int, random: np.random.Generator) -> Bytes:
        """So many (`count`) positions, uniformly by `random`, from the `kinds` of the `entries`.

        The `mover` is for kinds that name none.
        """

    def covers(self, entries: Entries, states: Bytes) -> Array:
        """Whether the `entries` have the value of each of the `states`."""
        return np.ones(len(states), np.bool_)

    def draw_for_checking(self, entries: Entries, most: int, random: np.random.Generator) -> Bytes:
        """At `most` so many positions, by `random`, whose `entries` are to be compared with the game's own rules."""
        return self.draw(entries, self.counts(entries), min(most, self.positions), 0, random)

    def search_time(self, states: Bytes) -> Array:
        """For each of the `states`, roughly the microseconds that its actions' answers take, if not stored."""
        return np.zeros(len(states))


class TablebasePlan(Plan):
    """A `Plan` that stores distances, for a game that is lost by the player who is to move at its end.

    An entry says in how many whole turns a position ends, which is odd if the mover wins. Its `positions` are those
    with seat 0 to move, at the start of a turn, and its census says how many of them end in 0, 1, 2 ... turns.
    `build` raises OptionError if one lasts over LONGEST turns.

    Attributes:
        images: an entry stands for at most this many positions.
    """

    images: int

    @abstractmethod
    def locate(self, index: Integers, states: Bytes) -> Integers:
        """By the `index`, the entry of each of the `states`, in which no turn is under way; -1 if there is none."""

    @abstractmethod
    def place(self, index: Integers, entries: Integers, images: Integers, mover: int) -> Bytes:
        """By the `index`, the positions with this `mover` that are those `images` of those `entries`.

        It leaves out any that a lower image gives too.
        """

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
