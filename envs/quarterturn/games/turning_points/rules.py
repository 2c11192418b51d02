"""The rules of Turning Points.

A position keeps the board once for each seat, already turned to that seat's view, so that an observation is
a straight run over bytes. In a view, a cell is the bit of its arrow's direction, or the next bit up if it is
empty; holes and padding are 0. Seat 0's view is the board's own frame.

    byte 0, 1      2         8            16               view_at[0]      view_at[1]
    mover, phase | zero... | cells left | a bit for each | seat 0's view | seat 1's view ...
                                          empty cell

Cells are numbered rank by rank from a1, without the holes. A view's squares are numbered the same way, with them.
"""

from quarterturn.core.hooks import MOVER, OVER, PHASE, copy_state, win_payoff
from quarterturn.jit.arrays import Bytes, Flags, Stream, Tables
from quarterturn.jit.bits import EVERY_BYTE, load, nth_bit_from, popcount, quadruple, signed, spread, store
from quarterturn.jit.compiler import kernel

NOWHERE = 2  # a byte that is always 0: what lies off the board
CELLS_LEFT = 8
EMPTY_CELLS = 16
NO_ARROW = 255


@kernel
def start(tables: Tables, state: Bytes, stream: Stream) -> None:
    copy_state(tables.start, state)


@kernel
def _split(tables: Tables, number: int) -> tuple[int, int]:
    """divmod by the number of directions. Dividing by a constant is several times faster."""
    if tables.directions == 4:
        return number >> 2, number & 3
    return number // 6, number % 6


@kernel
def is_legal(tables: Tables, state: Bytes, action: int) -> bool:
    square, _ = _split(tables, action)
    return bool(state[tables.view_at[state[MOVER]] + square] == 1 << tables.directions)


@kernel
def place(tables: Tables, state: Bytes, cell: int, direction: int) -> None:
    """Put an arrow on an empty cell and pass the turn. Nothing else turns."""
    word = EMPTY_CELLS + 8 * (cell >> 6)
    store(state, word, load(state, word) ^ 1 << (cell & 63))
    left = load(state, CELLS_LEFT) - 1
    store(state, CELLS_LEFT, left)
    state[MOVER] = tables.next_seat[state[MOVER]]
    if left == 0:
        state[PHASE] = OVER
    _point(tables, state, cell, direction)


@kernel
def _point(tables: Tables, state: Bytes, cell: int, direction: int) -> None:
    # There are always two seats; spelling them out keeps a loop out of the commonest game.
    state[tables.byte_of[cell, 0]] = tables.looks_like[direction, 0]
    state[tables.byte_of[cell, 1]] = tables.looks_like[direction, 1]
    for seat in range(2, tables.players):
        state[tables.byte_of[cell, seat]] = tables.looks_like[direction, seat]


@kernel
def turn_next(tables: Tables, state: Bytes, cell: int, direction: int) -> tuple[int, int]:
    """Turn the arrow that this one faces. Gives its cell and new direction: NO_ARROW where the chain ends."""
    faced = tables.neighbour[cell, direction]
    turned = tables.clockwise[state[tables.faced_byte[cell, direction]]]
    if turned != NO_ARROW:
        _point(tables, state, faced, turned)
    return faced, turned


@kernel
def play(tables: Tables, state: Bytes, action: int) -> None:
    square, facing = _split(tables, action)
    cell = tables.cell_at[state[MOVER], square]
    direction = tables.true_direction[state[MOVER], facing]
    place(tables, state, cell, direction)
    while direction != NO_ARROW:
        cell, direction = turn_next(tables, state, cell, direction)


@kernel
def score(tables: Tables, state: Bytes, seat: int) -> int:
    points = 0
    for at in range(tables.view_at[seat], tables.view_at[seat + 1], 8):
        points += popcount(load(state, at) & EVERY_BYTE << tables.home)
    return points


@kernel
def heuristic(tables: Tables, state: Bytes, seat: int) -> int:
    """The lead over the best of the others."""
    rival = 0
    for other in range(tables.players):
        if other != seat:
            rival = max(rival, score(tables, state, other))
    return score(tables, state, seat) - rival


@kernel
def winners(tables: Tables, state: Bytes) -> int:
    best, winning = -1, 0
    for seat in range(tables.players):
        points = score(tables, state, seat)
        if points > best:
            best, winning = points, 0
        if points == best:
            winning |= 1 << seat
    return winning


@kernel
def payoff(tables: Tables, state: Bytes, seat: int) -> float:
    if not tables.pays_margin:
        return win_payoff(tables, state, seat)
    lead = tables.players * score(tables, state, seat)
    for other in range(tables.players):
        lead -= score(tables, state, other)
    return float(lead / ((tables.players - 1) * tables.cells))


@kernel
def count_actions(tables: Tables, state: Bytes) -> int:
    return signed(load(state, CELLS_LEFT) * tables.directions)


@kernel
def nth_action(tables: Tables, state: Bytes, n: int) -> int:
    nth_empty, facing = _split(tables, n)
    cell = nth_bit_from(state, signed(EMPTY_CELLS), signed(tables.view_at[0]), nth_empty)
    return signed(tables.first_action[state[MOVER], cell]) + facing


@kernel
def observe(tables: Tables, state: Bytes, seat: int, out: Flags) -> None:
    view, squares, planes = signed(tables.view_at[seat]), tables.squares, tables.planes
    backdrop = tables.backdrop[seat, state[MOVER]]  # the planes that are the same all over
    if planes == 8:  # a cell's byte is its planes, so a word is eight cells
        for square in range(0, squares, 8):
            spread(out, 8 * square, load(state, view + square) | backdrop, 64)
    else:
        for square in range(squares):
            spread(out, planes * square, state[view + square] | backdrop, planes)


@kernel
def write_mask(tables: Tables, state: Bytes, out: Flags) -> None:
    view, squares, directions = signed(tables.view_at[state[MOVER]]), tables.squares, tables.directions
    done = squares & -16 if directions == 4 else 0
    for square in range(0, done, 16):
        quadruple(out, 4 * square, state, view + square, 4)
    for square in range(done, squares):
        spread(out, directions * square, -signed(state[view + square] >> directions), directions)
