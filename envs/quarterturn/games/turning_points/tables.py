"""Precomputes a board's geometry for the kernels."""

import math

import numpy as np

from quarterturn.authoring import Integers, TableBlock, Tables
from quarterturn.games.turning_points.board import MAX_SIDE, Board
from quarterturn.games.turning_points.encoding import CELLS_LEFT, COUNT_BITS, COUNTS, NO_ARROW, NOWHERE, PATTERN

MAX_PLAYERS = 6
_SQUARES = (2 * MAX_SIDE) ** 2  # a turned hex board can be nearly twice as wide
_CELLS = 128 + _SQUARES  # a cell's number is its byte in a position
_MARKS = 65  # the values of a square's byte


def _blank() -> Tables:
    """Sized for the largest board, so that all boards share one compiled copy of the rules."""
    return TableBlock(
        players=np.int64,
        num_actions=np.int64,
        directions=np.int64,
        per_direction=np.int64,  # 2**16 / directions, as multiplying is faster than dividing
        cells=np.int64,
        squares=np.int64,  # on the canvas
        planes=np.int64,
        pays_margin=np.bool_,
        is_face_to_face=np.bool_,
        empty=np.uint8,  # an empty cell's mark
        next_seat=(np.uint8, MAX_PLAYERS),
        side=(np.uint8, MAX_PLAYERS),  # the direction that each seat owns
        board_at=np.int64,
        empties_at=(np.uint16, MAX_PLAYERS + 1),  # after the last seat's, the position ends
        zeros_then_ones=(np.int8, 8),
        turned=(np.uint8, _MARKS),  # these three say what a clockwise turn makes of a mark
        next_direction=(np.uint8, _MARKS),
        count_change=(np.int64, _MARKS),
        backdrop=(np.int64, (2, 2)),  # [viewer, mover]: the planes that are the same all over, for eight squares
        neighbour=(np.uint16, (_CELLS, 8)),  # [cell, direction]
        empty_bit=(np.uint16, (_CELLS, 8)),  # [cell, seat], counted from the position's first bit
        first_action=(np.uint16, (MAX_PLAYERS, _SQUARES)),  # [seat, square as seat 0 sees it]
        placements=(np.uint16, (MAX_PLAYERS, 6 * _SQUARES)),  # [seat, action]: 8 * cell + direction
        shown_cell=(np.uint16, (MAX_PLAYERS, _SQUARES)),  # [seat, square]
        patterns=(np.int8, (MAX_PLAYERS, MAX_PLAYERS, _MARKS * PATTERN)),  # [viewer, mover]: each mark's planes
        empty_board=(np.uint8, _CELLS + _SQUARES),
    )


def build_tables(board: Board, seats: list[int], pays_margin: bool) -> tuple[Tables, tuple[int, int, int], list[int]]:
    """For seats that own these directions: the tables, the observation's shape, and the number of each cell."""
    players, directions = len(seats), len(board.tiling.directions)
    views = np.array([board.turned(seats[0] - own) for own in seats])  # seat, cell, (file, rank)
    width, height = (views.max(axis=(0, 1)) + 1).tolist()
    places = views[..., 1] * width + views[..., 0]  # [seat, cell]: its square
    squares, planes = height * width, directions + 2 * players

    tables = _blank()
    tables.players, tables.cells, tables.directions, tables.planes = players, len(board.cells), directions, planes
    tables.squares, tables.num_actions, tables.per_direction = squares, squares * directions, -(-(2**16) // directions)
    tables.side[:players], tables.pays_margin, tables.empty = seats, pays_margin, 1 << directions
    tables.next_seat[:players], tables.zeros_then_ones[4:] = np.roll(range(players), -1), 1
    tables.is_face_to_face = (
        planes == 8 and squares >= 8 and seats[0] ^ seats[1] == 2 and all(sum(places) == squares - 1)
    )

    # Pickles of the first release are read from their marks, so the board stays where they have it.
    tables.board_at = COUNTS + _whole_words(len(board.cells) / 8)
    tables.empties_at[:] = (
        tables.board_at + _whole_words(squares) + _whole_words(squares / 8) * np.arange(MAX_PLAYERS + 1)
    )
    cells = tables.board_at + places[0]
    numbers = dict(zip(board.cells, cells.tolist(), strict=True))
    tables.neighbour[cells, :directions] = [
        [numbers.get(board.tiling.neighbour(cell, way), NOWHERE) for way in range(directions)] for cell in numbers
    ]
    tables.empty_board[cells] = tables.empty
    tables.empty_board[CELLS_LEFT:COUNTS].view(np.int64)[0] = len(cells)

    ways = np.arange(directions)
    marks, turned = 1 << ways, np.roll(ways, -1)
    tables.turned[:], tables.next_direction[:] = np.arange(_MARKS), NO_ARROW
    tables.turned[marks], tables.next_direction[marks] = 1 << turned, turned
    tables.count_change[marks] = (1 << COUNT_BITS * turned) - (1 << COUNT_BITS * ways)
    for seat, own in enumerate(seats):
        _add_seat(tables, seat, cells, places[seat], (ways + seats[0] - own) % directions)
    return tables, (height, width, planes), cells.tolist()


def _whole_words(size: float) -> int:
    return 8 * math.ceil(size / 8)


def _add_seat(tables: Tables, seat: int, cells: Integers, squares: Integers, facings: Integers) -> None:
    """The seat sees these cells on these squares, and each direction as one of these."""
    players, directions = tables.players, tables.directions
    ways = np.arange(directions)
    tables.empty_bit[cells, seat] = 8 * int(tables.empties_at[seat]) + squares
    np.add.at(tables.empty_board, tables.empties_at[seat] + squares // 8, (1 << squares % 8).astype(np.uint8))
    tables.shown_cell[seat, : tables.squares], tables.placements[seat, : tables.num_actions] = NOWHERE, 8 * NOWHERE
    tables.shown_cell[seat, squares] = cells
    tables.placements[seat, squares[:, None] * directions + facings] = 8 * cells[:, None] + ways
    tables.first_action[seat, cells - tables.board_at] = squares * directions
    for mover in range(players):
        patterns = tables.patterns[seat, mover].reshape(_MARKS, PATTERN)
        patterns[1 << ways, facings] = patterns[tables.empty, directions] = 1
        whose_turn, who_looks = np.eye(players)[(mover - seat) % players, :-1], np.eye(players)[seat]
        patterns[:, directions + 1 : tables.planes] = [*whose_turn, *who_looks]
        if tables.is_face_to_face:
            tables.backdrop[seat, mover] = np.packbits(np.tile(patterns[0, :8], 8), bitorder="little").view(np.int64)[0]
