"""The house as plain arrays. Cells are numbered rank by rank from a1, and sides N E S W from 0 to 3."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from quarterturn.authoring import Array, Integers, grid

KINDS = 12  # of action at a cell, so that an id is cell * KINDS + kind; an observation has as many planes
NO_CELL = -1  # what lies beyond the rim
NO_EDGE = -1

# For each kind of action, the side that it starts from and the side that a swinging door lands on.
KIND_SIDES = [(side, None if turn is None else (side + turn) % 4) for turn in (None, 1, -1) for side in range(4)]


def opposite(side: int) -> int:
    return side ^ 2


def way_out(kind: int, push: str) -> int:
    """The side through which an action moves the token in its cell."""
    side, landing = KIND_SIDES[kind]
    if landing is None:
        return side
    return landing if push == "sweep" else opposite(side)


@dataclass(frozen=True, eq=False)
class Geometry:
    neighbours: Integers  # [cell, side]: a cell, or NO_CELL
    edges: Integers  # [cell, side]: the edge's number, which is the same from the cell beyond it
    edge_names: list[tuple[int, int]]  # [edge]: the lower of its cells, and its side there


def geometry_of(size: int) -> Geometry:
    neighbours, edges = np.full((size * size, 4), NO_CELL), np.empty((size * size, 4), np.int64)
    names: list[tuple[int, int]] = []
    for cell, side in itertools.product(range(size * size), range(4)):
        file, rank = grid.SQUARE.neighbour((cell % size, cell // size), side)
        if 0 <= file < size and 0 <= rank < size:
            neighbours[cell, side] = rank * size + file
        if NO_CELL < neighbours[cell, side] < cell:
            edges[cell, side] = edges[neighbours[cell, side], opposite(side)]
        else:
            edges[cell, side] = len(names)
            names.append((cell, side))
    return Geometry(neighbours, edges, names)


def effects(geometry: Geometry, push: str) -> Integers:
    """[action]: where a token in its cell goes, and the edges that its door leaves and lands on, or NO_EDGE."""
    table = np.full((len(geometry.neighbours), KINDS, 3), NO_EDGE)
    for kind, (side, landing) in enumerate(KIND_SIDES):
        table[:, kind, 0] = geometry.neighbours[:, way_out(kind, push)]
        if landing is not None:
            table[:, kind, 1:] = geometry.edges[:, [side, landing]]
    return table.reshape(-1, 3)


def sides_where(table: Integers) -> Array:
    """[number, cell]: a bit for each side at which a table of [cell, side] holds that number. The last is -1."""
    numbers = np.append(np.arange(table.max() + 1), -1)
    sides: Array = (table == numbers[:, None, None]) @ (1 << np.arange(4, dtype=np.uint16))
    return sides


def symmetries(size: int) -> Iterator[tuple[Integers, Integers]]:
    """The seven rotations and mirror images besides the identity."""
    index = np.arange(size * size * KINDS).reshape(size, size, KINDS)
    for mirrored, notches in list(itertools.product((False, True), range(4)))[1:]:
        cells = np.rot90(index[:, ::-1] if mirrored else index, notches)  # clockwise, as ranks count upwards
        sides = [(notches - side if mirrored else side - notches) % 4 for side in range(4)]
        planes = [0, 1, 2, 3, *(first + side for first in (4, 8) for side in sides)]
        kinds = [first + side for first in ((0, 8, 4) if mirrored else (0, 4, 8)) for side in sides]
        yield cells[..., planes].ravel(), cells[..., kinds].ravel()
