"""What a game for two players whose turns alternate provides, if it can be solved outright.

How a table stores values is the plan's own business. It hands them out as *merits*, which order results for the mover:
0 for a draw, and otherwise plus or minus HORIZON less the whole turns to the end, if the winner hurries and the loser
delays.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from quarterturn.jit.arrays import Array, Bytes, Integers

HORIZON = 255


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
    """

    value: int
    ends_in: int | None
    positions: int
    mover: int | None = None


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
        """So many (`count`) positions with this `mover`, uniformly by `random`, from the `kinds` of the `entries`."""

    def covers(self, entries: Entries, states: Bytes) -> Array:
        """Whether the `entries` have the value of each of the `states`."""
        return np.ones(len(states), np.bool_)

    def draw_for_checking(self, entries: Entries, most: int, random: np.random.Generator) -> Bytes:
        """At `most` so many positions, by `random`, whose `entries` are to be compared with the game's own rules."""
        return self.draw(entries, self.counts(entries), min(most, self.positions), 0, random)

    def search_time(self, states: Bytes) -> Array:
        """For each of the `states`, roughly the microseconds that its actions' answers take, if not stored."""
        return np.zeros(len(states))
