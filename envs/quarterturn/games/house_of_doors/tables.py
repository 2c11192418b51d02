"""The house's geometry in terms of a position's bytes, as the kernels need it."""

import numpy as np

from quarterturn.authoring import TableBlock, Tables
from quarterturn.games.house_of_doors.encoding import DOORS
from quarterturn.games.house_of_doors.geometry import KIND_SIDES, KINDS, NO_CELL, Geometry, way_out

MAX_SIZE = 8
_CELLS = MAX_SIZE**2
_ACTIONS = _CELLS * KINDS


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


def build_tables(geometry: Geometry, push: str) -> Tables:
    """All but the start."""
    tables, cells = _blank(), len(geometry.neighbours)
    tables.players, tables.num_actions, tables.cells = 2, cells * KINDS, cells
    width = -(-cells // 8) * 8  # whole words
    tables.swings_at, tables.steps_at = DOORS + width, DOORS + 2 * width
    tables.pushes[:] = [
        sum(1 << kind - 4 for kind in range(4, KINDS) if exits >> way_out(kind, push) & 1) for exits in range(16)
    ]
    everywhere, inside, sides = np.arange(cells), geometry.neighbours != NO_CELL, np.arange(4)
    neighbour, far_side = tables.neighbour, tables.far_side
    neighbour[:cells] = np.where(inside, geometry.neighbours, everywhere[:, None])
    far_side[:cells] = inside << (sides ^ 2)
    is_free = inside[:, None] & (geometry.neighbours[:, None] != everywhere[:, None])  # cell, the other token's, side
    tables.ways_out[:cells, :cells] = is_free @ (1 << sides)
    tables.edges = edges = len(geometry.edge_names)
    tables.edge_cell[:edges], tables.edge_side[:edges] = zip(*geometry.edge_names, strict=True)

    for kind, (side, landing) in enumerate(KIND_SIDES):
        actions = everywhere * KINDS + kind
        tables.cell_of[actions], tables.kind_of[actions] = everywhere, kind
        tables.stride[actions] = neighbour[:cells, way_out(kind, push)] - everywhere
        if landing is not None:
            changed = everywhere, neighbour[:cells, side], neighbour[:cells, landing]
            bits = (
                np.full(cells, 1 << side | 0x11 << landing),
                far_side[:cells, side],
                0x11 * far_side[:cells, landing],
            )
            tables.changed_cell[actions, :3] = np.transpose(changed)
            tables.changed_sides[actions, :3] = np.transpose(bits)
    return tables
