"""How a position of Turning Points lies in bytes, and becomes observations and masks.

A position keeps the board once for each seat, already turned to that seat's view, so that an observation is
a straight run over bytes. In a view, a cell is the bit of its arrow's direction, or the next bit up if it is
empty; holes and padding are 0. Seat 0's view is the board's own frame.

    byte 0, 1      2         8            16               view_at[0]      view_at[1]
    mover, phase | zero... | cells left | a bit for each | seat 0's view | seat 1's view ...
                                          empty cell

A view's squares are numbered as cells are, but with the holes.
"""

from quarterturn.authoring import MOVER, Bytes, Flags, Tables, bits, kernel

NOWHERE = 2  # a byte that is always 0: what lies off the board
CELLS_LEFT = 8
EMPTY_CELLS = 16
NO_ARROW = 255


@kernel
def _split(tables: Tables, number: int) -> tuple[int, int]:
    """divmod by the number of directions. Dividing by a constant is several times faster."""
    return (number >> 2, number & 3) if tables.directions == 4 else (number // 6, number % 6)


@kernel
def placement(tables: Tables, state: Bytes, action: int) -> tuple[int, int]:
    """The cell and direction of the mover's action."""
    square, facing = _split(tables, action)
    return tables.cell_at[state[MOVER], square], tables.true_direction[state[MOVER], facing]


@kernel
def is_empty(tables: Tables, state: Bytes, cell: int) -> bool:
    return bool(state[tables.byte_of[cell, 0]] == 1 << tables.directions)


@kernel
def faced_arrow(tables: Tables, state: Bytes, cell: int, direction: int) -> int:
    return int(state[tables.faced_byte[cell, direction]])


@kernel
def cells_left(state: Bytes) -> int:
    return bits.load(state, CELLS_LEFT)


@kernel
def fill(state: Bytes, cell: int) -> None:
    word = EMPTY_CELLS + 8 * (cell >> 6)
    bits.store(state, word, bits.load(state, word) ^ 1 << (cell & 63))
    bits.store(state, CELLS_LEFT, cells_left(state) - 1)


@kernel
def point(tables: Tables, state: Bytes, cell: int, direction: int) -> None:
    # There are always two seats; spelling them out keeps a loop out of the commonest game.
    state[tables.byte_of[cell, 0]] = tables.looks_like[direction, 0]
    state[tables.byte_of[cell, 1]] = tables.looks_like[direction, 1]
    for seat in range(2, tables.players):
        state[tables.byte_of[cell, seat]] = tables.looks_like[direction, seat]


@kernel
def arrows_facing_home(tables: Tables, state: Bytes, seat: int) -> int:
    count = 0
    for at in range(tables.view_at[seat], tables.view_at[seat + 1], 8):
        count += bits.popcount(bits.load(state, at) & bits.EVERY_BYTE << tables.home)
    return count


@kernel
def count_actions(tables: Tables, state: Bytes) -> int:
    return bits.signed(bits.load(state, CELLS_LEFT) * tables.directions)


@kernel
def nth_action(tables: Tables, state: Bytes, n: int) -> int:
    nth_empty, facing = _split(tables, n)
    cell = bits.nth_bit_from(state, bits.signed(EMPTY_CELLS), bits.signed(tables.view_at[0]), nth_empty)
    return bits.signed(tables.first_action[state[MOVER], cell]) + facing


@kernel
def observe(tables: Tables, state: Bytes, seat: int, out: Flags) -> None:
    view, squares, planes = bits.signed(tables.view_at[seat]), tables.squares, tables.planes
    backdrop = tables.backdrop[seat, state[MOVER]]  # the planes that are the same all over
    if planes == 8:  # a cell's byte is its planes, so a word is eight cells
        for square in range(0, squares, 8):
            bits.spread(out, 8 * square, bits.load(state, view + square) | backdrop, 64)
    else:
        for square in range(squares):
            bits.spread(out, planes * square, state[view + square] | backdrop, planes)


@kernel
def write_mask(tables: Tables, state: Bytes, out: Flags) -> None:
    view, squares, directions = bits.signed(tables.view_at[state[MOVER]]), tables.squares, tables.directions
    done = squares & -16 if directions == 4 else 0
    for square in range(0, done, 16):
        bits.quadruple(out, 4 * square, state, view + square, 4)
    for square in range(done, squares):
        bits.spread(out, directions * square, -bits.signed(state[view + square] >> directions), directions)
