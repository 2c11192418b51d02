"""The rules of House of Doors.

    byte 0, 1      2, 3     8                 swings_at          steps_at
    mover, phase | tokens | a byte of doors | a byte of swings | a byte of steps
                            for each cell     for each cell

Cells are numbered rank by rank from a1, and sides N E S W are bits 0 to 3. A door is marked in the cells on both
sides of it, and again four bits higher while it is locked. The steps and swings are the legal ones, worked out
once after each action. An action is cell * 12 + kind:

    kind   0  1  2  3    4    5    6    7      8    9    10   11
           N  E  S  W    N-E  E-S  S-W  W-N    N-W  E-N  S-E  W-S
"""

from quarterturn.core.chance import roll
from quarterturn.core.hooks import MID_TURN, MOVER, NEW_TURN, OVER, PHASE, copy_state
from quarterturn.jit.arrays import Bytes, Flags, Stream, Tables
from quarterturn.jit.bits import (
    EVERY_BYTE,
    load,
    nth_bit_from,
    popcount,
    signed,
    spread,
    spread16,
    spread32,
    store,
)
from quarterturn.jit.compiler import kernel

TOKENS, DOORS = 2, 8
KINDS = 12  # of action at a cell; an observation has as many planes
MINE, THEIRS, MY_TURN, SECOND_ACTION = range(4)  # planes; the doors and the locked door follow
_SIDES = 0x0F * EVERY_BYTE


@kernel
def _exits(tables: Tables, state: Bytes, seat: int) -> int:
    """The sides through which a seat's token can leave its cell."""
    cell, other = state[TOKENS + seat], state[TOKENS + (seat ^ 1)]
    return signed(tables.ways_out[cell, other] & ~state[DOORS + cell])


@kernel
def _swings(doors: int) -> int:
    """For up to eight cells at once: the swings of an unlocked door to a free side, whatever tokens there are."""
    free = ~doors & _SIDES
    movable = doors & ~(doors >> 4) & _SIDES
    free |= free << 4  # a second copy, so that a shift wraps round the cell
    return movable & free >> 1 | (movable & free >> 3) << 4


@kernel
def _first_actions(tables: Tables, state: Bytes, seat: int) -> tuple[int, int]:
    """The steps and the swings that would move a seat's own token."""
    exits = _exits(tables, state, seat)
    return exits, _swings(signed(state[DOORS + state[TOKENS + seat]] & 0x0F)) & tables.pushes[exits]


@kernel
def _begin_turn(tables: Tables, state: Bytes, seat: int) -> None:
    steps, swings = _first_actions(tables, state, seat)
    swings_at = signed(tables.swings_at)
    for at in range(0, swings_at - DOORS, 8):
        store(state, DOORS + at, load(state, DOORS + at) & _SIDES)
        store(state, swings_at + at, 0)
    state[swings_at + state[TOKENS + seat]] = swings
    store(state, tables.steps_at, steps)
    state[MOVER], state[PHASE] = seat, NEW_TURN if steps | swings else OVER


@kernel
def _begin_second_action(tables: Tables, state: Bytes, seat: int) -> None:
    steps, swings_at = _exits(tables, state, seat), signed(tables.swings_at)
    for at in range(0, swings_at - DOORS, 8):
        store(state, swings_at + at, _swings(load(state, DOORS + at)))
    state[swings_at + state[TOKENS + seat]] &= tables.pushes[steps]
    state[swings_at + state[TOKENS + (seat ^ 1)]] &= tables.pushes[_exits(tables, state, seat ^ 1)]
    store(state, tables.steps_at, steps)
    state[MOVER], state[PHASE] = seat, MID_TURN
    if steps == 0 and count_actions(tables, state) == 0:
        _begin_turn(tables, state, seat ^ 1)


@kernel
def settle(tables: Tables, state: Bytes, seat: int, second: bool) -> None:
    """Complete a position of which only the tokens and doors are set."""
    if second:
        _begin_second_action(tables, state, seat)
    else:
        _begin_turn(tables, state, seat)


@kernel
def start(tables: Tables, state: Bytes, stream: Stream) -> None:
    copy_state(tables.start, state)
    while tables.random_start:
        state[TOKENS] = roll(stream, tables.cells)
        state[TOKENS + 1] = (state[TOKENS] + 1 + roll(stream, tables.cells - 1)) % tables.cells
        doors = 0
        while doors < tables.doors:
            edge = roll(stream, tables.edges)
            cell, side = tables.edge_cell[edge], tables.edge_side[edge]
            if not state[DOORS + cell] >> side & 1:
                state[DOORS + cell] |= 1 << side
                state[DOORS + tables.neighbour[cell, side]] |= tables.far_side[cell, side]
                doors += 1
        if _mobility(tables, state, 0) and _mobility(tables, state, 1):
            break
        copy_state(tables.start, state)
    settle(tables, state, signed(state[MOVER]), state[PHASE] == MID_TURN)


@kernel
def is_legal(tables: Tables, state: Bytes, action: int) -> bool:
    cell, kind = tables.cell_of[action], tables.kind_of[action]
    steps = state[tables.steps_at] * (cell == state[TOKENS + state[MOVER]])
    return bool((state[tables.swings_at + cell] << 4 | steps) >> kind & 1)


@kernel
def play(tables: Tables, state: Bytes, action: int) -> None:
    seat, first = signed(state[MOVER]), state[PHASE] == NEW_TURN
    cell = tables.cell_of[action]
    for token in range(TOKENS, TOKENS + 2):  # a step and a push both move whoever stands in the cell
        state[token] += tables.stride[action] * (state[token] == cell)
    # A door leaves one edge and lands, locked, on another. That changes three cells; a step changes none.
    for change in range(3):
        state[DOORS + tables.changed_cell[action, change]] ^= tables.changed_sides[action, change]
    settle(tables, state, seat if first else seat ^ 1, first)


@kernel
def winners(tables: Tables, state: Bytes) -> int:
    return 2 >> signed(state[MOVER])


@kernel
def _mobility(tables: Tables, state: Bytes, seat: int) -> int:
    steps, swings = _first_actions(tables, state, seat)
    return popcount(swings << 4 | steps)


@kernel
def heuristic(tables: Tables, state: Bytes, seat: int) -> int:
    """How many more first actions the seat has than the other."""
    return _mobility(tables, state, seat) - _mobility(tables, state, seat ^ 1)


@kernel
def count_actions(tables: Tables, state: Bytes) -> int:
    count = 0
    for at in range(signed(tables.swings_at), state.size, 8):
        count += popcount(load(state, at))
    return count


@kernel
def nth_action(tables: Tables, state: Bytes, n: int) -> int:
    bit = nth_bit_from(state, signed(tables.swings_at), state.size, n)
    is_step = bit >> 3 >= tables.cells
    return KINDS * (signed(state[TOKENS + state[MOVER]]) if is_step else bit >> 3) + (bit & 7) + 4 * (not is_step)


@kernel
def _spread_cells(state: Bytes, at: int, cells: int, backdrop: int, out: Flags) -> None:
    """Write twelve flags for each cell: the four of `backdrop`, then the eight of the cell's byte."""
    backdrop *= 0x001001001001
    for cell in range(0, cells, 4):
        four = load(state, at + cell - 4) >> 32  # the word that ends with these cells is always in the array
        four = four & 0xFFFF | (four & 0xFFFF0000) << 8
        four = (four & 0x0000FF0000FF) << 4 | (four & 0x00FF0000FF00) << 8 | backdrop
        if cell + 4 <= cells:
            spread32(out, KINDS * cell, four)
            spread16(out, KINDS * cell + 32, four >> 32)
        else:
            spread(out, KINDS * cell, four, 4 * KINDS)


@kernel
def observe(tables: Tables, state: Bytes, seat: int, out: Flags) -> None:
    backdrop = (state[MOVER] == seat) << MY_TURN | (state[PHASE] == MID_TURN) << SECOND_ACTION
    _spread_cells(state, DOORS, tables.cells, backdrop, out)
    out[KINDS * state[TOKENS + seat] + MINE] = 1
    out[KINDS * state[TOKENS + (seat ^ 1)] + THEIRS] = 1


@kernel
def write_mask(tables: Tables, state: Bytes, out: Flags) -> None:
    _spread_cells(state, signed(tables.swings_at), tables.cells, 0, out)
    token, steps = state[TOKENS + state[MOVER]], state[tables.steps_at]
    for side in range(4):
        out[KINDS * token + side] = steps >> side & 1
