"""Where a board's cells, coordinates and seat markers lie in its picture."""

import itertools
import math
from collections.abc import Sequence

from quarterturn.authoring import Point, grid, shapes
from quarterturn.games.turning_points.board import Board

MARKER = 14  # a seat marker's radius
_WIDTH, _BOARD, _MARGIN = 560, 440, 14


class Layout:
    def __init__(self, board: Board, seats: Sequence[int]) -> None:
        self._is_hex = board.tiling == grid.HEX
        # Holes count as cells here, so that the board is one slab and its coordinates stand in straight lines.
        leans = [file - rank for file, rank in board.cells]
        lean = range(min(leans), max(leans) + 1)
        frame = itertools.product(range(board.files), range(board.ranks))
        self.outline = outline = [(file, rank) for file, rank in frame if not self._is_hex or file - rank in lean]
        extent = max(max(axis) - min(axis) for axis in zip(*map(self._plane, outline), strict=True)) + 1
        self.pitch = min(120.0, max(30.0, _BOARD / extent))  # between neighbours' centres
        self.angles = [math.degrees(math.atan2(x, -y)) for x, y in map(self._plane, board.tiling.offsets)]

        self._origin = 0.0, 0.0
        labels, centres = self._labels(outline), [self.centre(cell) for cell in outline]
        markers = [self._marker(self.angles[way], centres, [*labels.values()]) for way in seats]
        reaches = [(centres, 0.6 * self.pitch + 8), (list(labels.values()), 10), (markers, 1.8 * MARKER)]
        corners = [(x + side * r, y + side * r) for points, r in reaches for x, y in points for side in (-1, 1)]
        (left, right), (top, bottom) = ((min(axis), max(axis)) for axis in zip(*corners, strict=True))
        middle = (min(x for x, _ in centres) + max(x for x, _ in centres)) / 2
        self.width = max(_WIDTH, 2 * (max(middle - left, right - middle) + _MARGIN))
        self.height = bottom - top + 2 * _MARGIN

        self._origin = across, down = self.width / 2 - middle, _MARGIN - top
        self.labels = {text: (x + across, y + down) for text, (x, y) in labels.items()}
        self.markers = [(x + across, y + down) for x, y in markers]

    def centre(self, cell: grid.Cell) -> Point:
        x, y = self._plane(cell)
        return self._origin[0] + x * self.pitch, self._origin[1] + y * self.pitch

    def corners(self, cell: grid.Cell, inset: float = 0) -> tuple[Point, ...]:
        """Clockwise. The side that faces direction n runs from corner n to the next."""
        half = 180 / len(self.angles)
        reach = (self.pitch / 2 - inset) / math.cos(math.radians(half))
        return tuple(shapes.towards(self.centre(cell), angle - half, reach) for angle in self.angles)

    def _plane(self, cell: grid.Cell) -> Point:
        file, rank = cell
        return (file - rank / 2, -rank * math.sqrt(3) / 2) if self._is_hex else (file, -rank)

    def _labels(self, outline: list[grid.Cell]) -> dict[str, Point]:
        """Each file's letter before its lowest cell, and each rank's number before its first."""
        labels, reach = {}, self.pitch / 2 + (17 if self._is_hex else 27)
        for cell in reversed(outline):
            labels[grid.FILES[cell[0]]] = shapes.towards(self.centre(cell), 150 if self._is_hex else 180, reach)
            labels[str(cell[1] + 1)] = shapes.towards(self.centre(cell), 270, reach)
        return labels

    def _marker(self, angle: float, centres: list[Point], labels: list[Point]) -> Point:
        """The first free place on the way out from the middle of the board."""
        x, y = (sum(axis) / len(centres) for axis in zip(*centres, strict=True))
        (east, south), distance = shapes.towards((0, 0), angle, 1), 0.0
        for points, breadth, depth in ((centres, self.pitch / 2, self.pitch / 2 + 16), (labels, 8, 14)):
            for left, top in points:
                if abs((left - x) * south - (top - y) * east) < breadth + MARKER:
                    distance = max(distance, (left - x) * east + (top - y) * south + depth + MARKER)
        return shapes.towards((x, y), angle, distance)
