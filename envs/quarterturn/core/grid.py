"""Square and hex tilings: their directions, and how they turn."""

from dataclasses import dataclass

from quarterturn.core.notation import Cell


@dataclass(frozen=True)
class Tiling:
    name: str
    directions: tuple[str, ...]  # clockwise
    offsets: tuple[Cell, ...]  # the step in files and ranks, for each direction

    def neighbour(self, cell: Cell, direction: int) -> Cell:
        files, ranks = self.offsets[direction]
        return cell[0] + files, cell[1] + ranks

    def turn(self, cell: Cell, notches: int) -> Cell:
        """Where a cell lands when the plane turns clockwise about a1."""
        (a, b), (c, d) = (
            self.offsets[(self.offsets.index(axis) + notches) % len(self.offsets)] for axis in ((1, 0), (0, 1))
        )
        return a * cell[0] + c * cell[1], b * cell[0] + d * cell[1]


SQUARE = Tiling("square", ("N", "E", "S", "W"), ((0, 1), (1, 0), (0, -1), (-1, 0)))
HEX = Tiling("hex", ("NE", "E", "SE", "SW", "W", "NW"), ((1, 1), (1, 0), (0, -1), (-1, -1), (-1, 0), (0, 1)))
