"""Pictures as pixels, through Pillow."""

from __future__ import annotations

import functools
import itertools
from typing import TYPE_CHECKING, Any

import numpy as np

from quarterturn.core.errors import require
from quarterturn.drawing.shapes import Disc, Line, Picture, Point, Polygon, Text
from quarterturn.jit.arrays import Array

if TYPE_CHECKING:
    from PIL.Image import Image


def pillow(module: str) -> Any:
    return require(f"PIL.{module}", "pictures")


def image(picture: Picture, scale: float = 1) -> Image:
    """Pillow draws hard edges, so this draws larger and averages down."""
    width, height = round(picture.width * scale), round(picture.height * scale)
    samples = 3 if width * height < 500_000 else 2
    zoom = samples * scale
    canvas: Image = pillow("Image").new("RGB", (width * samples, height * samples), "white")
    pen = pillow("ImageDraw").Draw(canvas)

    def disc(centre: Point, radius: float, colour: str) -> None:
        x, y, reach = centre[0] * zoom, centre[1] * zoom, max(0, radius * zoom - 0.5)
        pen.ellipse((x - reach, y - reach, x + reach, y + reach), colour)

    def stroke(points: tuple[Point, ...], radius: float, colour: str) -> None:
        for start, end in itertools.pairwise(points):  # Pillow's own wide lines are a little lopsided
            along = complex(*end) - complex(*start)
            across = along * 1j * max(0, radius - 0.5 / zoom) / (abs(along) or 1)
            corners = (
                complex(*point) + side * across for point, side in ((start, 1), (end, 1), (end, -1), (start, -1))
            )
            pen.polygon([(corner.real * zoom, corner.imag * zoom) for corner in corners], colour)
        for point in points:
            disc(point, radius, colour)

    for shape in picture.shapes:
        match shape:
            case Polygon(points, colour, rounding):
                pen.polygon([(x * zoom, y * zoom) for x, y in points], colour)
                if rounding:
                    stroke((*points, points[0]), rounding, colour)
            case Line(points, colour, thickness):
                stroke(points, thickness / 2, colour)
            case Disc(centre, radius, colour):
                disc(centre, radius, colour)
            case Text((x, _), text, size, colour, align):
                anchor = {"start": "ls", "middle": "ms", "end": "rs"}[align]
                font, weight = _font(max(1, round(size * zoom))), round(size * zoom / 70)
                pen.text((x * zoom, shape.baseline * zoom), text, colour, font, anchor, stroke_width=weight)
    return canvas.reduce(samples)


def rgb_array(picture: Picture) -> Array:
    return np.array(image(picture))


@functools.lru_cache(maxsize=64)
def _font(size: int) -> Any:
    return pillow("ImageFont").load_default(size)
