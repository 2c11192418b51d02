"""Pictures as pixels, through Pillow."""

from __future__ import annotations

import collections
import dataclasses
import functools
import itertools
from typing import TYPE_CHECKING, Any

import numpy as np

from quarterturn.drawing.shapes import Disc, Line, Picture, Point, Polygon, Shape, Text
from quarterturn.extras import require
from quarterturn.jit.arrays import Array

if TYPE_CHECKING:
    from PIL.Image import Image

_TILE = 48  # pixels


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


class Film:
    """Draws pictures of one size in turn, and of each only the tiles in which its shapes differ from the last's."""

    def __init__(self, scale: float) -> None:
        self._scale = scale
        self._shown: dict[tuple[int, ...], list[Shape]] = {}

    def image(self, picture: Picture) -> Image:
        """The next call overwrites it."""
        tiles = collections.defaultdict(list)
        for shape in picture.shapes:
            for tile in _tiles(shape, self._scale):
                tiles[tile].append(shape)
        changed = [tile for tile in tiles if tiles[tile] != self._shown.get(tile)]
        needed = {id(shape) for tile in changed for shape in tiles[tile]}
        shapes = tuple(shape for shape in picture.shapes if id(shape) in needed)
        fresh = image(dataclasses.replace(picture, shapes=shapes), self._scale)
        if not self._shown:
            self._canvas = fresh
        for left, top in changed:
            self._canvas.paste(fresh.crop((left, top, left + _TILE, top + _TILE)), (left, top))
        self._shown = tiles
        return self._canvas


@functools.lru_cache(maxsize=2**14)
def _tiles(shape: Shape, scale: float) -> list[tuple[int, ...]]:
    """The corner of each tile that a shape may touch."""
    match shape:
        case Polygon(points, _, reach) | Line(points, _, reach):
            pass
        case Disc(centre, reach):
            points = (centre,)
        case Text((x, y), text, reach):
            points = (x - len(text) * reach, y), (x + len(text) * reach, y)
    spans = ((scale * (min(axis) - reach) - 2, scale * (max(axis) + reach) + 2) for axis in zip(*points, strict=True))
    return list(itertools.product(*(range(int(low // _TILE) * _TILE, int(high) + 1, _TILE) for low, high in spans)))


def rgb_array(picture: Picture) -> Array:
    return np.array(image(picture))


@functools.lru_cache(maxsize=64)
def _font(size: int) -> Any:
    return pillow("ImageFont").load_default(size)
