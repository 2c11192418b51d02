"""How a position of House of Doors lies in bytes, and becomes observations and masks.

    byte 0, 1      2, 3     8                 swings_at          steps_at
    mover, phase | tokens | a byte of doors | a byte of swings | a byte of steps
                            for each cell     for each cell

Cells are numbered rank by rank from a1, and sides N E S W are bits 0 to 3. A door is marked in the cells on both
sides of it, and again four bits higher while it is locked. The steps and swings are the legal ones, worked out
once after each action. An action is cell * 12 + kind:

    kind   0  1  2  3    4    5    6    7      8    9    10   11
           N  E  S  W    N-E  E-S  S-W  W-N    N-W  E-N  S-E  W-S
"""

from quarterturn.authoring import MID_TURN, MOVER, PHASE, Bytes, Flags, Tables, bits, kernel
from quarterturn.games.house_of_doors.geometry import KINDS

TOKENS, DOORS = 2, 8
MOST_WORDS = 8  # of cells, in the largest house; the smallest has two
LOCKED = 4  # how many bits above a door its lock is
MINE, THEIRS, MY_TURN, SECOND_ACTION = range(4)  # planes; the doors and the locked door follow
_SIDES = 0x0F * bits.EVERY_BYTE
_flags_of_8_cells = bits.unpacker(bit for cell in range(8) for bit in (*[None] * 4, *range(8 * cell, 8 * cell + 8)))


@kernel
def _is_past(tables: Tables, word: int) -> bool:
    """Whether the cells end before this word. Loops over a fixed range that stop here compile to no loop at all."""
    return word >= 2 and bool(8 * word >= tables.cells)


@kernel
def token(state: Bytes, seat: int) -> int:
    return int(state[TOKENS + seat])


@kernel
def doors_around(state: Bytes, cell: int) -> int:
    return bits.signed(state[DOORS + cell] & 0x0F)


@kernel
def add_door(tables: Tables, state: Bytes, edge: int) -> bool:
    """False if the edge had one."""
    cell, side = tables.edge_cell[edge], tables.edge_side[edge]
    is_new = not state[DOORS + cell] >> side & 1
    state[DOORS + cell] |= 1 << side
    state[DOORS + tables.neighbour[cell, side]] |= tables.far_side[cell, side]
    return is_new


@kernel
def move_token_in_cell(tables: Tables, state: Bytes, action: int) -> None:
    cell = tables.cell_of[action]
    for at in range(TOKENS, TOKENS + 2):
        state[at] += tables.stride[action] * (state[at] == cell)


@kernel
def swing_and_lock(tables: Tables, state: Bytes, action: int) -> None:
    """A door leaves one edge and lands, locked, on another. That changes three cells; a step changes none."""
    for change in range(3):
        state[DOORS + tables.changed_cell[action, change]] ^= tables.changed_sides[action, change]


@kernel
def unlock_doors(tables: Tables, state: Bytes) -> None:
    for word in range(MOST_WORDS):
        if _is_past(tables, word):
            break
        bits.store(state, DOORS + 8 * word, bits.load(state, DOORS + 8 * word) & _SIDES)


@kernel
def swings_to_free_sides(doors: int) -> int:
    """For up to eight cells at once: the swings of an unlocked door to a free side, whatever tokens there are."""
    free = ~doors & _SIDES
    movable = doors & ~(doors >> LOCKED) & _SIDES
    free |= free << 4  # a second copy, so that a shift wraps round the cell
    return movable & free >> 1 | (movable & free >> 3) << 4


@kernel
def allow_only(tables: Tables, state: Bytes, cell: int, steps: int, swings: int) -> None:
    for word in range(MOST_WORDS):
        if _is_past(tables, word):
            break
        bits.store(state, tables.swings_at + 8 * word, 0)
    state[tables.swings_at + cell] = swings
    bits.store(state, tables.steps_at, steps)


@kernel
def allow_all_unlocked(tables: Tables, state: Bytes, steps: int) -> None:
    for word in range(MOST_WORDS):
        if _is_past(tables, word):
            break
        bits.store(state, tables.swings_at + 8 * word, swings_to_free_sides(bits.load(state, DOORS + 8 * word)))
    bits.store(state, tables.steps_at, steps)


@kernel
def limit_swings(tables: Tables, state: Bytes, cell: int, swings: int) -> None:
    state[tables.swings_at + cell] &= swings


@kernel
def is_legal(tables: Tables, state: Bytes, action: int) -> bool:
    cell, kind = tables.cell_of[action], tables.kind_of[action]
    steps = state[tables.steps_at] * (cell == state[TOKENS + state[MOVER]])
    return bool((state[tables.swings_at + cell] << 4 | steps) >> kind & 1)


@kernel
def count_actions(tables: Tables, state: Bytes) -> int:
    swings_at, count = bits.signed(tables.swings_at), bits.popcount(bits.signed(state[tables.steps_at]))
    for word in range(MOST_WORDS):
        if _is_past(tables, word):
            break
        count += bits.popcount(bits.load(state, swings_at + 8 * word))
    return count


@kernel
def nth_action(tables: Tables, state: Bytes, n: int) -> int:
    bit = bits.nth_bit_from(state, bits.signed(tables.swings_at), state.size, n)
    is_step = bit >> 3 >= tables.cells
    return KINDS * (bits.signed(state[TOKENS + state[MOVER]]) if is_step else bit >> 3) + (bit & 7) + 4 * (not is_step)


@kernel
def _unpack_cells(state: Bytes, at: int, cells: int, backdrop: int, out: Flags) -> None:
    """Write twelve flags for each cell: the four bytes of `backdrop`, then the eight bits of the cell's byte."""
    _flags_of_8_cells(out, 0, bits.load(state, at), backdrop)
    _flags_of_8_cells(out, KINDS * (cells - 8), bits.load(state, at + cells - 8), backdrop)  # runs may overlap
    for run in range(1, (cells - 1) >> 3):
        _flags_of_8_cells(out, 8 * KINDS * run, bits.load(state, at + 8 * run), backdrop)


@kernel
def observe(tables: Tables, state: Bytes, seat: int, out: Flags) -> None:
    backdrop = (state[MOVER] == seat) << 8 * MY_TURN | (state[PHASE] == MID_TURN) << 8 * SECOND_ACTION
    _unpack_cells(state, DOORS, tables.cells, backdrop, out)
    out[KINDS * state[TOKENS + seat] + MINE] = 1
    out[KINDS * state[TOKENS + (seat ^ 1)] + THEIRS] = 1


@kernel
def write_mask(tables: Tables, state: Bytes, out: Flags) -> None:
    _unpack_cells(state, bits.signed(tables.swings_at), tables.cells, 0, out)
    token, steps = state[TOKENS + state[MOVER]], state[tables.steps_at]
    for side in range(4):
        out[KINDS * token + side] = steps >> side & 1
