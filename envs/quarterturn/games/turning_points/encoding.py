"""How a position of Turning Points lies in bytes, and becomes observations and masks.

    byte 0, 1      2         8            16                  24             empties_at[seat]
    mover, phase | zero... | cells left | how many arrows   | a mark for   | a bit for each square
                                          face each way       each square    that the seat sees empty

Squares are numbered rank by rank from a1, with the holes, and a cell is known by the place of its mark. A mark is
the bit of its arrow's direction, or the next bit up if the cell is empty. Holes and padding are 0.

An observation is painted a square at a time. But for two players who face each other over square tiles, a mark's
bits are just its planes, so there it is unpacked eight squares at a time: forwards for seat 0, backwards for seat 1.
"""

from quarterturn.authoring import MOVER, Bytes, Flags, Tables, bits, kernel

NOWHERE = 2  # a byte that is always 0: what lies off the board
CELLS_LEFT, COUNTS, BOARD = 8, 16, 24
COUNT_BITS = 10  # for each direction
_ONES = sum(1 << COUNT_BITS * way for way in range(6))
NO_ARROW = 7
PATTERN = 32  # bytes of a square's planes, padded

_planes_of_8_squares = bits.unpacker(range(64))
_planes_turned_round = bits.unpacker(
    8 * square + bit for square in range(7, -1, -1) for bit in (2, 3, 0, 1, 4, 5, 6, 7)
)
_mask_of_16_squares = bits.unpacker(action // 4 for action in range(16 * 4))
_mask_of_16_hexes = bits.unpacker(action // 6 for action in range(16 * 6))


@kernel
def placement(tables: Tables, state: Bytes, action: int) -> tuple[int, int]:
    """The cell and direction of the mover's action."""
    entry = tables.placements[state[MOVER], bits.unsigned(action)]
    return bits.unsigned(entry >> 3), bits.unsigned(entry & 7)


@kernel
def is_empty(tables: Tables, state: Bytes, cell: int) -> bool:
    return bool(state[cell] == tables.empty)


@kernel
def direction_at(state: Bytes, cell: int) -> int:
    """Of the cell's arrow. If it is empty, the number of directions."""
    return bits.popcount(state[cell] - 1)


@kernel
def cells_left(state: Bytes) -> int:
    return bits.load(state, CELLS_LEFT)


@kernel
def arrows_facing(state: Bytes, direction: int) -> int:
    return bits.load(state, COUNTS) >> COUNT_BITS * direction & (1 << COUNT_BITS) - 1


@kernel
def arrows_facing_any(state: Bytes, counts: int) -> int:
    """`counts` masks those of some directions. Multiplying adds them all into the last."""
    return bits.signed((bits.load(state, COUNTS) & counts) * _ONES >> 5 * COUNT_BITS & (1 << COUNT_BITS) - 1)


@kernel
def _add(state: Bytes, at: int, change: int) -> None:
    bits.store(state, at, bits.load(state, at) + change)


@kernel
def _fill(state: Bytes, bit: int) -> None:
    _add(state, bit >> 6 << 3, -1 << (bit & 63))


@kernel
def put_arrow(tables: Tables, state: Bytes, cell: int, direction: int) -> None:
    _use_up(tables, state, cell, 1 << direction)
    _add(state, COUNTS, 1 << COUNT_BITS * direction)


@kernel
def make_hole(tables: Tables, state: Bytes, cell: int) -> None:
    _use_up(tables, state, cell, 0)


@kernel
def _use_up(tables: Tables, state: Bytes, cell: int, mark: int) -> None:
    state[cell] = mark
    _add(state, CELLS_LEFT, -1)
    for seat in range(6):  # a fixed range, which compiles to no loop at all
        if seat >= 2 and seat >= tables.players:
            break
        _fill(state, tables.empty_bit[cell, seat])


@kernel
def turn_clockwise(tables: Tables, state: Bytes, cell: int) -> int:
    """Gives the arrow's new direction. An empty cell or a hole stays as it is, and gives NO_ARROW."""
    mark = state[cell]
    state[cell] = tables.turned[mark]
    _add(state, COUNTS, tables.count_change[mark])
    return bits.unsigned(tables.next_direction[mark])


@kernel
def count_actions(tables: Tables, state: Bytes) -> int:
    return bits.signed(cells_left(state) * tables.directions)


@kernel
def nth_empty(tables: Tables, state: Bytes, n: int) -> int:
    return BOARD + bits.nth_bit_from(state, bits.signed(tables.empties_at[0]), bits.signed(tables.empties_at[1]), n)


@kernel
def nth_action(tables: Tables, state: Bytes, n: int) -> int:
    nth = n * tables.per_direction >> 16
    square = bits.unsigned(nth_empty(tables, state, nth) - BOARD)
    return bits.signed(tables.first_action[state[MOVER], square] + n - nth * tables.directions)


@kernel
def observe(tables: Tables, state: Bytes, seat: int, out: Flags) -> None:
    if not tables.is_face_to_face:
        _paint(tables, state, bits.unsigned(seat), out)
        return
    last = tables.squares - 8  # the last run may overlap the one before
    backdrop = tables.backdrop[bits.unsigned(seat), state[MOVER]]
    if seat == 0:
        for run in range((last + 7) >> 3):
            _planes_of_8_squares(out, 64 * run, bits.load(state, BOARD + 8 * run) | backdrop, 0)
        _planes_of_8_squares(out, 8 * last, bits.load(state, BOARD + last) | backdrop, 0)
    else:
        for run in range((last + 7) >> 3):
            _planes_turned_round(out, 64 * run, bits.load(state, BOARD + last - 8 * run) | backdrop, 0)
        _planes_turned_round(out, 8 * last, bits.load(state, BOARD) | backdrop, 0)


@kernel
def _paint(tables: Tables, state: Bytes, seat: int, out: Flags) -> None:
    """Copy the pattern for each square's mark. Its padding spills into the next square, so the last takes care."""
    cells, patterns = tables.shown_cell[seat], tables.patterns[seat, state[MOVER]]
    planes, last = tables.planes, tables.squares - 1
    if planes <= 16:
        for square in range(last):
            bits.copy16(out, planes * square, patterns, PATTERN * state[cells[square]])
    else:
        for square in range(last):
            bits.copy32(out, planes * square, patterns, PATTERN * state[cells[square]])
    pattern = PATTERN * state[cells[bits.unsigned(last)]]
    for at in (0, (planes - 8) >> 1, planes - 8):
        bits.store(out, planes * last + at, bits.load(patterns, pattern + at))


@kernel
def write_mask(tables: Tables, state: Bytes, out: Flags) -> None:
    empties, runs = bits.signed(tables.empties_at[state[MOVER]]), tables.squares >> 4
    for run in range(runs):
        sixteen = bits.load(state, empties + 2 * run - 6) >> 48  # the word that ends with them is always in the array
        if tables.directions == 4:
            _mask_of_16_squares(out, 64 * run, sixteen, 0)
        else:
            _mask_of_16_hexes(out, 96 * run, sixteen, 0)
    for square in range(16 * runs, tables.squares):
        flags = 4 * (state[bits.unsigned(empties + (square >> 3))] >> (square & 7) & 1)
        bits.copy4(out, tables.directions * square, tables.zeros_then_ones, flags)
        bits.copy4(out, tables.directions * (square + 1) - 4, tables.zeros_then_ones, flags)
