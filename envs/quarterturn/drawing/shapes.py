"""The shapes that every picture is made of. Units are pixels, from the top left; colours are `#rrggbb`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

Point: TypeAlias = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Polygon:
    """The area within some `points`, in a `colour`. It grows by `rounding` on every side, which rounds its corners."""

    points: tuple[Point, ...]
    colour: str
    rounding: float = 0


@dataclass(frozen=True, slots=True)
class Line:
    """A line through some `points`, with a `colour` and a `width`."""

    points: tuple[Point, ...]
    colour: str
    width: float


@dataclass(frozen=True, slots=True)
class Disc:
    """A filled circle, with a `centre`, a `radius` and a `colour`."""

    centre: Point
    radius: float
    colour: str


@dataclass(frozen=True, slots=True)
class Text:
    """A `text` of a `size` and a `colour`. `at` is half-way up its capitals, and at the end that `align` names."""

    at: Point
    text: str
    size: float
    colour: str
    align: Literal["start", "middle", "end"] = "middle"

    @property
    def baseline(self) -> float:
        """The height at which its letters stand."""
        return self.at[1] + 0.35 * self.size


Shape: TypeAlias = Polygon | Line | Disc | Text


@dataclass(frozen=True)
class Picture:
    """A `width` by `height` of `shapes` from back to front, with a `description` for those who cannot see it."""

    width: int
    height: int
    shapes: tuple[Shape, ...]
    description: str


def bounds(shapes: Iterable[Shape]) -> tuple[float, float, float, float]:
    """The left, top, width and height of a box around the `shapes`."""
    (left, right), (top, bottom) = ((min(axis), max(axis)) for axis in zip(*_extremes(shapes), strict=True))
    return left, top, right - left, bottom - top


def _extremes(shapes: Iterable[Shape]) -> Iterator[Point]:
    for shape in shapes:
        match shape:
            case Polygon(points, _, reach) | Line(points, _, reach):
                pass
            case Disc(centre, reach):
                points = (centre,)
            case Text(centre, text, size):
                points, reach = (centre,), 0.3 * size * max(2, len(text))
        yield from ((x + way * reach, y + way * reach) for x, y in points for way in (-1, 1))


def towards(origin: Point, angle: float, distance: float) -> Point:
    """The point at a `distance` from the `origin`. The `angle` is in degrees, clockwise from straight up."""
    return origin[0] + distance * math.sin(math.radians(angle)), origin[1] - distance * math.cos(math.radians(angle))


def between(start: Point, end: Point, part: float) -> Point:
    """The point that lies this `part` of the way from `start` to `end`."""
    return start[0] + part * (end[0] - start[0]), start[1] + part * (end[1] - start[1])


def arc(centre: Point, radius: float, start: float, end: float, pieces: int = 12) -> tuple[Point, ...]:
    """Points on a circle with this `centre` and `radius`, from the angle `start` to `end`, in so many `pieces`."""
    return tuple(towards(centre, start + (end - start) * piece / pieces, radius) for piece in range(pieces + 1))


def box(left: float, top: float, right: float, bottom: float, colour: str, rounding: float = 0) -> Polygon:
    """A rectangle between `left`, `top`, `right` and `bottom`, with a `colour` and a `rounding` of its corners."""
    left, top, right, bottom = left + rounding, top + rounding, right - rounding, bottom - rounding
    return Polygon(((left, top), (right, top), (right, bottom), (left, bottom)), colour, rounding)


def arrowhead(centre: Point, angle: float, size: float, colour: str) -> Polygon:
    """A triangle of this `size` and `colour` around a `centre`, which points at the `angle`."""
    return Polygon(tuple(towards(centre, angle + turn, size) for turn in (0, 120, 240)), colour, size / 6)


def ease(progress: float) -> float:
    """A motion from 0 to 1 that starts and stops gently, as `progress` goes from 0 to 1."""
    progress = min(1.0, max(0.0, progress))
    return progress * progress * (3 - 2 * progress)
