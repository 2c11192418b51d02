"""The house as the tablebase sees it: a set of doors is one word, with a bit for each edge.

A swing is named by a *corner*, cell * 4 + side, which lies between that side of the cell and the next one
clockwise. It can be made when just one of the two has a door, and the swing back has the same corner.
"""

import math

import numpy as np

from quarterturn.authoring import Integers, TableBlock, Tables
from quarterturn.games.house_of_doors.geometry import KIND_SIDES, KINDS, NO_CELL, Geometry, symmetries, way_out

CELLS, EDGES, CORNERS, SYMMETRIES = 16, 40, 64, 8  # of the largest house that has a tablebase
RIM = 1 << EDGES  # a door that is always there, and shuts every way off the board


def _blank() -> Tables:
    return TableBlock(
        cells=np.int64,
        edges=np.int64,
        doors=np.int64,
        choose=(np.int64, (EDGES + 1, EDGES + 1)),  # binomial coefficients
        others=(np.uint16, CELLS),  # [cell]: a bit for every other cell
        elsewhere=(np.int64, (CELLS, 4)),  # [cell]: a matrix, in words, of the placings with no token on it
        neighbour=(np.uint8, (CELLS, 4)),  # [cell, side]
        edge=(np.int64, (CELLS, 4)),  # [cell, side]: its bit
        blockers=(np.int64, (CELLS, 4)),  # [cell, side]: the bits that shut this way out
        cell_doors=(np.int64, (CELLS, 16)),  # [cell, the sides that have a door]: those doors
        corner_edges=(np.int64, CORNERS),
        way_out=(np.uint8, (CORNERS, 2)),  # [corner, whether the swing is clockwise]: the side that it pushes through
        cell_image=(np.uint8, (SYMMETRIES, CELLS)),
        corner_image=(np.uint8, (SYMMETRIES, CORNERS)),
        doors_image=(np.int64, (EDGES // 8, 256, SYMMETRIES)),  # [nth byte of a set of doors, its value, symmetry]
        row_source=(np.uint16, (SYMMETRIES, 1 << CELLS)),  # [symmetry, a set of cells]: the set whose image it is
    )


def build_house(geometry: Geometry, size: int, push: str, doors: int) -> Tables:
    house, cells, edges = _blank(), size * size, len(geometry.edge_names)
    house.cells, house.edges, house.doors = cells, edges, doors
    house.choose[:] = [[math.comb(n, k) for k in range(EDGES + 1)] for n in range(EDGES + 1)]
    house.others[:cells] = (1 << cells) - 1 ^ 1 << np.arange(cells)
    house.elsewhere[:] = (house.others[:, None] * (1 - np.eye(CELLS, dtype=np.uint16))).view(np.int64)

    (cell, side), inside = np.transpose(geometry.edge_names), geometry.neighbours != NO_CELL
    house.neighbour[:cells] = np.where(inside, geometry.neighbours, np.arange(cells)[:, None])
    house.edge[:cells], house.blockers[:] = 1 << geometry.edges, RIM
    house.blockers[:cells][inside] = house.edge[:cells][inside]
    house.cell_doors[:] = house.edge @ _bits(4).T
    house.corner_edges[:] = (house.edge | np.roll(house.edge, -1, axis=1)).ravel()
    for first, second in ((0, 1), (1, 2), (2, 3), (3, 0)):
        swings = (second, first), (first, second)
        house.way_out[first::4] = [way_out(KIND_SIDES.index(swing), push) for swing in swings]

    identity = np.arange(cells * KINDS)
    for symmetry, actions in enumerate([identity, *(actions for _, actions in symmetries(size))]):
        to_cell, to_kind = np.divmod(actions.reshape(cells, KINDS), KINDS)
        house.cell_image[symmetry] = [*to_cell[:, 0], *range(cells, CELLS)]
        corners = 4 * to_cell[:, 4:8] + (to_kind[:, 4:8] - (to_kind[:, 4:8] >= 8)) % 4
        house.corner_image[symmetry, : 4 * cells] = corners.ravel()
        to_edge = np.zeros(EDGES, np.int64)
        to_edge[:edges] = house.edge[to_cell[cell, side], to_kind[cell, side]]
        house.doors_image[..., symmetry] = to_edge.reshape(-1, 8) @ _bits(8).T
        low, high = 1 << np.argsort(house.cell_image[symmetry]).reshape(2, 8)
        house.row_source[symmetry] = np.add.outer(_bits(8) @ high, _bits(8) @ low).ravel()
    house.freeze()
    return house


def _bits(count: int) -> Integers:
    """Row n is the binary digits of n, the lowest first."""
    return np.arange(1 << count)[:, None] >> np.arange(count) & 1
