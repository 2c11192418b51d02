"""What a game's author writes to give it a picture."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from quarterturn.drawing.palette import on, seat_colour
from quarterturn.drawing.shapes import Disc, Point, Shape, Text
from quarterturn.jit.arrays import Bytes


@dataclass(frozen=True)
class Target:
    """Where a person points to play a move."""

    outline: tuple[Point, ...]  # it overlaps no other legal move's
    marks: tuple[Shape, ...] = ()  # show that the move is legal
    preview: tuple[Shape, ...] = ()  # shown while it is pointed at
    group: str = ""  # a tap offers all moves of the group as buttons
    spot: Point | None = None  # where its probability or result is written; by default, the outline's middle


class Painter(ABC):
    """Draws a game's board. The mover, the scores and the last move's text are added below it."""

    width: float  # of the board with its margins; about 560 suits most screens
    height: float

    @abstractmethod
    def position(self, state: Bytes) -> Iterable[Shape]:
        """The board, from back to front."""

    def move(self, before: Bytes, action: int, after: Bytes, progress: float) -> Iterable[Shape]:
        """The board during a legal action. At a progress of 1 it is `after`, with marks of what happened."""
        return self.position(after)

    def seconds(self, before: Bytes, action: int) -> float:
        """How long the action takes to watch."""
        return 0

    def target(self, state: Bytes, action: int) -> Target | None:
        """For a legal action. One without a target gets a button."""
        return None

    def badge(self, seat: int, centre: Point, radius: float) -> Iterable[Shape]:
        """What stands for a seat, beside its name."""
        return plain_badge(seat, centre, radius)

    def legend(self) -> Mapping[str, Sequence[Shape]]:
        """What each mark means, with a sample of it at any place and size."""
        return {}


def plain_badge(seat: int, centre: Point, radius: float) -> Iterable[Shape]:
    colour = seat_colour(seat)
    return Disc(centre, radius, colour), Text(centre, str(seat), 1.2 * radius, on(colour))
