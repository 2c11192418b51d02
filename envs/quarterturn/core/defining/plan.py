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
    def __call__(self, stage: str, job: Callable[[int, int], int | None], count: int, piece: int = ..., /) -> int:
        """Call `job(start, stop)` on pieces of `range(count)`, several at once, and sum the results."""


class Entries:
    """A solved game. Read from a file, it checks each part the first time that it is read."""

    def __init__(self, index: Integers, content: Bytes, census: Sequence[Any]) -> None:
        self.index = index  # whatever the plan needs to find an entry
        self.unchecked = content
        self.census = census  # the plan's counts of results, in a form that JSON can hold

    def read(self, places: Integers) -> Bytes:
        return self.unchecked.take(places)

    def read_all(self) -> Bytes:
        return self.unchecked


class Count(NamedTuple):
    """How many positions at the start of a turn have one result."""

    value: int  # 1, 0 or -1, for the mover
    ends_in: int | None  # whole turns; None if play goes on for ever
    positions: int
    mover: int | None = None  # None if the table holds for either seat, and counts them for seat 0


class Plan(ABC):
    """Making one raises OptionError if the variant is too large. Its methods take and give a row for each position."""

    label: str  # the rules that the table holds for, fit for a file's name
    scope: str  # which of the game's positions it holds, to end the words "only positions"
    positions: int  # how many its counts add up to
    index_size: int
    memory: int  # about how many bytes `build` needs
    disk: int  # and how many its result takes

    @abstractmethod
    def build(self, spread: Spread) -> Entries:
        """Solve the game."""

    @abstractmethod
    def counts(self, entries: Entries) -> list[Count]:
        """What the census says."""

    @abstractmethod
    def merits(self, entries: Entries, states: Bytes) -> Integers:
        """Of positions in which no turn is under way. Raises LookupError unless it covers them all."""

    @abstractmethod
    def draw(self, entries: Entries, kinds: list[Count], count: int, mover: int, random: np.random.Generator) -> Bytes:
        """So many positions with this mover, uniformly and with replacement, from those that some `counts` count."""

    def covers(self, entries: Entries, states: Bytes) -> Array:
        """Whether the table has each position's value."""
        return np.ones(len(states), np.bool_)

    def draw_for_checking(self, entries: Entries, most: int, random: np.random.Generator) -> Bytes:
        """Positions whose stored values are to be compared with the game's own rules."""
        return self.draw(entries, self.counts(entries), min(most, self.positions), 0, random)
