"""What a game's author writes to give it a picture."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from quarterturn.drawing.palette import on, seat_colour
from quarterturn.drawing.shapes import Disc, Point, Shape, Text
from quarterturn.jit.arrays import Bytes


@dataclass(frozen=True)
class Target:
    """Where a person points to play a move.

    Attributes:
        outline: a polygon that overlaps no other legal move's.
        marks: shapes that show that the move is legal.
        preview: shapes that are shown while it is pointed at.
        group: a tap offers all moves of the same group as buttons.
        spot: where its probability or result is written; by default, the outline's middle.
    """

    outline: tuple[Point, ...]
    marks: tuple[Shape, ...] = ()
    preview: tuple[Shape, ...] = ()
    group: str = ""
    spot: Point | None = None


class Painter(ABC):
    """Draws a game's board. The mover, the scores and the last move's text are added below it.

    Attributes:
        width: of the board with its margins, in pixels. About 560 suits most screens.
        height: likewise.
    """

    width: float
    height: float

    @abstractmethod
    def position(self, state: Bytes) -> Iterable[Shape]:
        """The board of a `state`, from back to front."""

    def move(self, before: Bytes, action: int, after: Bytes, progress: float) -> Iterable[Shape]:
        """The board while a legal `action` leads from `before` to `after`.

        At a `progress` of 1 it is `after`, with marks of what happened.
        """
        return self.position(after)

    def seconds(self, before: Bytes, action: int) -> float:
        """How long an `action` from `before` takes to watch."""
        return 0

    def target(self, state: Bytes, action: int) -> Target | None:
        """Where to point for a legal `action` in a `state`. One without a target gets a button."""
        return None

    def badge(self, seat: int, centre: Point, radius: float) -> Iterable[Shape]:
        """What stands for a `seat` beside its name, with this `centre` and `radius`."""
        return plain_badge(seat, centre, radius)

    def legend(self) -> Mapping[str, Sequence[Shape]]:
        """What each mark means, with a sample of it at any place and size."""
        return {}


def plain_badge(seat: int, centre: Point, radius: float) -> Iterable[Shape]:
    """A disc with the seat's number."""
    colour = seat_colour(seat)
    return Disc(centre, radius, colour), Text(centre, str(seat), 1.2 * radius, on(colour))
