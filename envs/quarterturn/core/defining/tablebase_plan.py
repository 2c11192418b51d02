"""What a game provides if it can be solved outright.

It has two players whose turns alternate, and it is lost by the player who is to move when it ends. So a position
needs one byte: in how many whole turns the game ends, if the winner hurries and the loser delays. An odd number is
a win for the mover, and an even one a loss. Only the starts of turns are stored.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from quarterturn.jit.arrays import Bytes, Integers

LONGEST, UNUSED, DRAW = 253, 254, 255  # what an entry holds: turns up to the first, no position at all, or a draw

# spread(stage, job, count) calls job(start, stop) on pieces of range(count), several at once, and sums the results.
Spread: TypeAlias = Callable[[str, Callable[[int, int], int | None], int], int]


@dataclass(frozen=True)
class Solved:
    index: Integers  # whatever the plan needs to find an entry
    ends_in: Bytes  # the entries
    census: tuple[int, ...]  # how many positions with seat 0 to move end in 0, 1, 2 ... turns


class TablebasePlan(ABC):
    """Making one raises OptionError if the variant is too large."""

    label: str  # the rules that the table holds for, fit for a file's name
    scope: str  # which of the game's positions it holds, to end the words "only positions"
    positions: int  # with seat 0 to move, at the start of a turn
    images: int  # an entry stands for at most this many of them
    index_size: int
    memory: int  # about how many bytes `solve` needs
    disk: int  # and how many its result takes

    @abstractmethod
    def solve(self, spread: Spread) -> Solved:
        """Raises OptionError if a game lasts more than LONGEST turns."""

    @abstractmethod
    def locate(self, index: Integers, states: Bytes) -> Integers:
        """The entry of each position in which no turn is under way, or -1 if the table does not cover it."""

    @abstractmethod
    def place(self, index: Integers, entries: Integers, images: Integers, mover: int) -> Bytes:
        """The positions that are those images of those entries. It leaves out any that a lower image gives too."""
