"""Pictures as pixels, through Pillow."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from quarterturn.core.arrays import Array
from quarterturn.core.drawing.shapes import Disc, Line, Picture, Point, Polygon, Text
from quarterturn.core.errors import require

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


def write_gif(file: BinaryIO, frames: Iterable[tuple[Picture, float]], sample: Picture, scale: float = 1) -> None:
    """Pictures, each with its seconds, in the colours of the sample. Only one is in memory at a time."""
    gif, chops, plain = pillow("GifImagePlugin"), pillow("ImageChops"), pillow("Image").Dither.NONE
    # Frames that share their colours differ only where something moved, and only that is stored.
    colours = image(sample, scale).quantize(128, pillow("Image").Quantize.MAXCOVERAGE, dither=plain)
    shown = None
    for picture, seconds in frames:
        pixels = image(picture, scale)
        changed = (chops.difference(pixels, shown).getbbox() or (0, 0, 1, 1)) if shown else (0, 0, *pixels.size)
        patch = pixels.crop(changed).quantize(palette=colours, dither=plain)
        if shown is None:
            file.writelines(gif.getheader(patch, info={"loop": 0, "optimize": False})[0])
        file.writelines(gif.getdata(patch, changed[:2], duration=round(1000 * seconds), disposal=1))
        shown = pixels
    file.write(b";")


@functools.lru_cache(maxsize=64)
def _font(size: int) -> Any:
    return pillow("ImageFont").load_default(size)
