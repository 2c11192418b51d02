"""Precomputes the house's geometry for the kernels."""

import itertools
from collections.abc import Iterator

import numpy as np

from quarterturn.authoring import Integers, TableBlock, Tables, grid
from quarterturn.games.house_of_doors.encoding import DOORS, KINDS

MAX_SIZE = 8
_CELLS = MAX_SIZE**2
_ACTIONS = _CELLS * KINDS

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


def _blank() -> Tables:
    """Sized for the largest house, so that all sizes share one compiled copy of the rules."""
    return TableBlock(
        players=np.int64,
        num_actions=np.int64,
        cells=np.int64,
        swings_at=np.uint8,
        steps_at=np.uint8,
        edges=np.int64,
        doors=np.int64,  # in a random start
        random_start=np.bool_,
        start=(np.uint8, DOORS + 2 * _CELLS + 8),
        pushes=(np.uint8, 16),  # [a token's exits]: the swings that can push it
        neighbour=(np.uint8, (_CELLS, 4)),  # [cell, side]; at the rim, the cell itself
        far_side=(np.uint8, (_CELLS, 4)),  # [cell, side]: that edge's bit in the neighbour; at the rim, 0
        ways_out=(np.uint8, (_CELLS, _CELLS)),  # [cell, the other token's]: sides free of it and of the rim
        edge_cell=(np.uint8, 4 * _CELLS),
        edge_side=(np.uint8, 4 * _CELLS),
        cell_of=(np.uint8, _ACTIONS),
        kind_of=(np.uint8, _ACTIONS),
        stride=(np.int8, _ACTIONS),  # what the action adds to the number of a token's cell
        changed_cell=(np.uint8, (_ACTIONS, 4)),
        changed_sides=(np.uint8, (_ACTIONS, 4)),
    )


def build_tables(size: int, push: str) -> Tables:
    """All but the start."""
    tables, cells = _blank(), size * size
    tables.players, tables.num_actions, tables.cells = 2, cells * KINDS, cells
    width = -(-cells // 8) * 8  # whole words
    tables.swings_at, tables.steps_at = DOORS + width, DOORS + 2 * width
    tables.pushes[:] = [
        sum(1 << kind - 4 for kind in range(4, KINDS) if exits >> way_out(kind, push) & 1) for exits in range(16)
    ]
    neighbour, far_side, ways_out, edges = tables.neighbour, tables.far_side, tables.ways_out, []
    for cell, side in itertools.product(range(cells), range(4)):
        file, rank = grid.SQUARE.neighbour((cell % size, cell // size), side)
        inside = 0 <= file < size and 0 <= rank < size
        neighbour[cell, side] = beyond = rank * size + file if inside else cell
        far_side[cell, side] = inside << opposite(side)
        ways_out[cell] |= inside << side
        ways_out[cell, beyond] &= 0x0F ^ 1 << side
        if beyond >= cell:
            edges.append((cell, side))
    tables.edges = len(edges)
    tables.edge_cell[: len(edges)], tables.edge_side[: len(edges)] = zip(*edges, strict=True)

    everywhere = np.arange(cells)
    for kind, (side, landing) in enumerate(KIND_SIDES):
        actions = everywhere * KINDS + kind
        files, ranks = grid.SQUARE.offsets[way_out(kind, push)]
        tables.cell_of[actions], tables.kind_of[actions] = everywhere, kind
        tables.stride[actions] = ranks * size + files
        if landing is not None:
            changed = everywhere, neighbour[:cells, side], neighbour[:cells, landing]
            sides = (
                np.full(cells, 1 << side | 0x11 << landing),
                far_side[:cells, side],
                0x11 * far_side[:cells, landing],
            )
            tables.changed_cell[actions, :3] = np.transpose(changed)
            tables.changed_sides[actions, :3] = np.transpose(sides)
    return tables


def symmetries(size: int) -> Iterator[tuple[Integers, Integers]]:
    """The seven rotations and mirror images besides the identity."""
    index = np.arange(size * size * KINDS).reshape(size, size, KINDS)
    for mirrored, notches in list(itertools.product((False, True), range(4)))[1:]:
        cells = np.rot90(index[:, ::-1] if mirrored else index, notches)  # clockwise, as ranks count upwards
        sides = [(notches - side if mirrored else side - notches) % 4 for side in range(4)]
        planes = [0, 1, 2, 3, *(first + side for first in (4, 8) for side in sides)]
        kinds = [first + side for first in ((0, 8, 4) if mirrored else (0, 4, 8)) for side in sides]
        yield cells[..., planes].ravel(), cells[..., kinds].ravel()
