"""A board with its seats, as plain arrays. Cells are numbered as in `Board.cells`, and directions clockwise."""

from dataclasses import dataclass

import numpy as np

from quarterturn.authoring import Array, Integers
from quarterturn.games.turning_points.board import Board

NO_CELL = -1  # a hole, or what lies beyond the rim
EMPTY, HOLE = 6, 7  # marks, which say what a cell holds; a lower one is the direction of its arrow


@dataclass(frozen=True, eq=False)
class Geometry:
    """Each seat sees the board turned until its side lies where seat 0's does, on a canvas that fits every view."""

    height: int
    width: int
    sides: Integers  # [seat]: the direction that it owns
    neighbours: Integers  # [cell, direction]: a cell, or NO_CELL
    squares: Integers  # [seat, cell]: where the seat sees it, as row * width + column
    facings: Integers  # [seat, direction]: the direction that the seat sees it as
    actions: Integers  # [seat, cell, direction]: the id with which the seat places that arrow


def geometry_of(board: Board, sides: list[int]) -> Geometry:
    ways, numbers = range(len(board.tiling.directions)), {cell: number for number, cell in enumerate(board.cells)}
    neighbours = np.array([[numbers.get(board.tiling.neighbour(at, way), NO_CELL) for way in ways] for at in numbers])
    turns = [sides[0] - side for side in sides]
    views = np.array([board.turned(notches) for notches in turns])  # seat, cell, (file, rank)
    width, height = (views.max(axis=(0, 1)) + 1).tolist()
    squares, facings = views[..., 1] * width + views[..., 0], np.add.outer(turns, ways) % len(ways)
    actions = squares[:, :, None] * len(ways) + facings[:, None]
    return Geometry(height, width, np.array(sides), neighbours, squares, facings, actions)


def cells_seen(geometry: Geometry) -> Integers:
    """[seat, square]: the cell that the seat sees there, or NO_CELL."""
    cells = np.full((len(geometry.sides), geometry.height * geometry.width), NO_CELL)
    np.put_along_axis(cells, geometry.squares, np.arange(len(geometry.neighbours)), axis=1)
    return cells


def planes_of_marks(geometry: Geometry) -> Array:
    """[seat, mover, mark, plane]: what an observation shows at a square."""
    players, directions = geometry.facings.shape
    planes = np.zeros((players, players, HOLE + 1, directions + 2 * players), np.bool_)
    for seat, mover in np.ndindex(players, players):
        shown = planes[seat, mover]
        shown[range(directions), geometry.facings[seat]] = shown[EMPTY, directions] = True
        shown[:, directions + 1 :] = [*np.eye(players)[(mover - seat) % players, :-1], *np.eye(players)[seat]]
    return planes
