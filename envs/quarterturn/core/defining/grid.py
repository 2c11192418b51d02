"""Square and hex tilings, `SQUARE` and `HEX`, with cells named as in chess. A cell is `(file, rank)`, from 0."""

from __future__ import annotations

from dataclasses import dataclass

from quarterturn.core.errors import NotationError

FILES = "abcdefghijklmnopqrstuvwxyz"
CELL = r"[a-z][0-9]{1,3}"  # a pattern for the lower-case words that `words` returns

Cell = tuple[int, int]  # file and rank, from 0


@dataclass(frozen=True)
class Tiling:
    """Tiles of one shape.

    Attributes:
        name: `"square"` or `"hex"`.
        directions: their names, clockwise.
        offsets: the step in files and ranks, for each direction.
    """

    name: str
    directions: tuple[str, ...]
    offsets: tuple[Cell, ...]

    def neighbour(self, cell: Cell, direction: int) -> Cell:
        """The cell next to this `cell`, in the `direction` with that number."""
        files, ranks = self.offsets[direction]
        return cell[0] + files, cell[1] + ranks

    def turn(self, cell: Cell, notches: int) -> Cell:
        """Where a `cell` lands when the plane turns so many `notches` clockwise about a1."""
        (a, b), (c, d) = (
            self.offsets[(self.offsets.index(axis) + notches) % len(self.offsets)] for axis in ((1, 0), (0, 1))
        )
        return a * cell[0] + c * cell[1], b * cell[0] + d * cell[1]


SQUARE = Tiling("square", ("N", "E", "S", "W"), ((0, 1), (1, 0), (0, -1), (-1, 0)))
HEX = Tiling("hex", ("NE", "E", "SE", "SW", "W", "NW"), ((1, 1), (1, 0), (0, -1), (-1, -1), (-1, 0), (0, 1)))


def cell_name(cell: Cell) -> str:
    """The name of a `cell`, such as `b3`."""
    return f"{FILES[cell[0]]}{cell[1] + 1}"


def read_cell(name: str, files: int, ranks: int) -> Cell:
    """The cell for a `name` that matches `CELL`. Raises NotationError outside so many `files` and `ranks`."""
    file, rank = FILES.index(name[0]), int(name[1:]) - 1
    if file >= files or not 0 <= rank < ranks:
        raise NotationError(f"{name} is off the board, which runs from a1 to {cell_name((files - 1, ranks - 1))}")
    return file, rank
