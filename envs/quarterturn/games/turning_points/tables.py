"""Precomputes a board's geometry for the kernels."""

import numpy as np

from quarterturn.authoring import TableBlock, Tables
from quarterturn.games.turning_points.board import MAX_SIDE, Board
from quarterturn.games.turning_points.encoding import CELLS_LEFT, EMPTY_CELLS, NO_ARROW, NOWHERE

MAX_PLAYERS = 6
_CELLS = MAX_SIDE**2 + 1  # the one past a board's last stands for all that is off it
_SQUARES = (2 * MAX_SIDE) ** 2  # a turned hex board can be nearly twice as wide


def _blank() -> Tables:
    """Sized for the largest board, so that all boards share one compiled copy of the rules."""
    return TableBlock(
        players=np.int64,
        num_actions=np.int64,
        directions=np.int64,
        cells=np.int64,
        squares=np.int64,  # on the canvas
        planes=np.int64,
        home=np.int64,  # the viewer's own direction, in any view
        pays_margin=np.bool_,
        next_seat=(np.uint8, MAX_PLAYERS),
        view_at=(np.uint16, MAX_PLAYERS + 1),
        backdrop=(np.int64, (MAX_PLAYERS, MAX_PLAYERS)),  # [viewer, mover]
        true_direction=(np.uint8, (MAX_PLAYERS, 8)),  # [seat, direction in its view]
        looks_like=(np.uint8, (8, 8)),  # [direction, seat]: the byte in that seat's view
        clockwise=(np.uint8, 256),  # [byte in seat 0's view]: the arrow's next direction
        neighbour=(np.uint16, (_CELLS, 8)),  # [cell, direction]
        byte_of=(np.uint16, (_CELLS, 8)),  # [cell, seat]
        faced_byte=(np.uint16, (_CELLS, 8)),  # byte_of[neighbour, 0]: one look-up less in each link of a chain
        first_action=(np.uint16, (MAX_PLAYERS, _CELLS)),  # [seat, cell]
        cell_at=(np.uint16, (MAX_PLAYERS, _SQUARES)),  # [seat, square]
        empty_board=(np.uint8, EMPTY_CELLS + _CELLS + MAX_PLAYERS * _SQUARES),
    )


def build_tables(board: Board, seats: list[int], pays_margin: bool) -> tuple[Tables, tuple[int, int, int]]:
    """The tables and the observation's shape, for seats that own these directions."""
    players, cells, directions = len(seats), len(board.cells), len(board.tiling.directions)
    notches = [seats[0] - own for own in seats]
    views = np.array([board.turned(turn) for turn in notches])  # seat, cell, (file, rank)
    width, height = (views.max(axis=(0, 1)) + 1).tolist()
    planes = directions + 2 * players

    tables = _blank()
    tables.players, tables.cells, tables.directions, tables.planes = players, cells, directions, planes
    tables.squares, tables.num_actions = height * width, height * width * directions
    tables.home, tables.pays_margin = seats[0], pays_margin
    tables.view_at[:] = EMPTY_CELLS + 8 * (-(-cells // 64) + -(-height * width // 8) * np.arange(MAX_PLAYERS + 1))

    numbers = {cell: number for number, cell in enumerate(board.cells)}
    tables.neighbour[:cells, :directions] = [
        [numbers.get(board.tiling.neighbour(cell, way), cells) for way in range(directions)] for cell in numbers
    ]
    ways = np.arange(directions)
    tables.clockwise[:] = NO_ARROW
    tables.clockwise[1 << ways] = (ways + 1) % directions
    tables.byte_of[cells] = NOWHERE
    tables.cell_at[:, : height * width] = cells

    for seat, (view, turn) in enumerate(zip(views, notches, strict=True)):
        squares = view[:, 1] * width + view[:, 0]
        tables.next_seat[seat] = (seat + 1) % players
        tables.true_direction[seat, :directions] = (ways - turn) % directions
        tables.looks_like[:directions, seat] = 1 << (ways + turn) % directions
        tables.byte_of[:cells, seat] = tables.view_at[seat] + squares
        tables.first_action[seat, :cells] = squares * directions
        tables.cell_at[seat, squares] = np.arange(cells)
        for mover in range(players):
            bits = np.zeros(planes, np.uint8)
            bits[directions + 1 :] = [*np.eye(players)[(mover - seat) % players, :-1], *np.eye(players)[seat]]
            word = np.packbits(np.resize(bits, 64), bitorder="little")  # repeated, to cover several cells
            tables.backdrop[seat, mover] = word.view(np.int64)[0]

    tables.faced_byte[:cells] = tables.byte_of[tables.neighbour[:cells], 0]
    tables.empty_board[CELLS_LEFT:EMPTY_CELLS].view(np.int64)[0] = cells
    tables.empty_board[EMPTY_CELLS:][: -(-cells // 8)] = np.packbits(np.ones(cells, np.uint8), bitorder="little")
    tables.empty_board[tables.byte_of[:cells, :players]] = 1 << directions
    return tables, (height, width, planes)
