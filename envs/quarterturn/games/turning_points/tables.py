"""A board's geometry in terms of a position's bytes, as the kernels need it."""

import math

import numpy as np

from quarterturn.authoring import Integers, TableBlock, Tables
from quarterturn.games.turning_points.board import MAX_SIDE
from quarterturn.games.turning_points.encoding import BOARD, CELLS_LEFT, COUNT_BITS, COUNTS, NO_ARROW, NOWHERE, PATTERN
from quarterturn.games.turning_points.geometry import NO_CELL, Geometry

MAX_PLAYERS = 6
_SQUARES = (2 * MAX_SIDE) ** 2  # a turned hex board can be nearly twice as wide
_CELLS = BOARD + _SQUARES  # a cell's number is its byte in a position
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
        against_lone=np.int64,  # a bit for each seat that is against a lone one
        fewest_holes=np.int64,
        most_holes=np.int64,
        allies=(np.int64, MAX_PLAYERS),
        team_sides=(np.int64, MAX_PLAYERS),  # a mask of the counts that each seat adds up with its partners
        pays_margin=np.bool_,
        is_face_to_face=np.bool_,
        empty=np.uint8,  # an empty cell's mark
        next_seat=(np.uint8, MAX_PLAYERS),
        side=(np.uint8, MAX_PLAYERS),  # the direction that each seat owns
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
        captains=np.int64,
        lead_sides=(np.int64, MAX_PLAYERS),  # the team_sides of those whose lead makes each seat's margin
        lead_unit=(np.int64, MAX_PLAYERS),  # and the lead that makes it 1
        stakes=(np.float64, MAX_PLAYERS),
    )


def cell_bytes(geometry: Geometry) -> Integers:
    """The byte of a position that holds each cell's mark. The kernels know a cell by it."""
    places: Integers = BOARD + geometry.squares[0]
    return places


def build_tables(
    geometry: Geometry, pays_margin: bool, teams: int, alone: int | None, holes: tuple[int, int]
) -> Tables:
    (players, directions), cells, sides = geometry.facings.shape, cell_bytes(geometry), geometry.sides
    squares, planes = geometry.height * geometry.width, directions + 2 * players

    tables = _blank()
    tables.players, tables.cells, tables.directions, tables.planes = players, len(cells), directions, planes
    tables.squares, tables.num_actions, tables.per_direction = squares, squares * directions, -(-(2**16) // directions)
    tables.side[:players], tables.pays_margin, tables.empty = sides, pays_margin, 1 << directions
    tables.next_seat[:players], tables.zeros_then_ones[4:] = np.roll(range(players), -1), 1
    tables.is_face_to_face = (
        planes == 8 and squares >= 8 and sides[0] ^ sides[1] == 2 and all(geometry.squares.sum(axis=0) == squares - 1)
    )
    tables.empties_at[:] = BOARD + _whole_words(squares) + _whole_words(squares / 8) * np.arange(MAX_PLAYERS + 1)
    tables.neighbour[cells, :directions] = np.where(geometry.neighbours == NO_CELL, NOWHERE, cells[geometry.neighbours])
    tables.empty_board[cells] = tables.empty
    tables.empty_board[CELLS_LEFT:COUNTS].view(np.int64)[0] = len(cells)

    ways = np.arange(directions)
    marks, turned = 1 << ways, np.roll(ways, -1)
    tables.turned[:], tables.next_direction[:] = np.arange(_MARKS), NO_ARROW
    tables.turned[marks], tables.next_direction[marks] = 1 << turned, turned
    tables.count_change[marks] = (1 << COUNT_BITS * turned) - (1 << COUNT_BITS * ways)
    tables.fewest_holes, tables.most_holes = holes
    for seat in range(players):
        team = np.arange(seat % teams, players, teams)
        tables.allies[seat], tables.team_sides[seat] = (
            sum(1 << team),
            sum(2**COUNT_BITS - 1 << COUNT_BITS * sides[team]),
        )
        tables.lead_sides[seat], tables.lead_unit[seat] = tables.team_sides[seat], (players - len(team)) * len(cells)
        _add_seat(tables, geometry, seat)
    tables.stakes[:] = 1
    if alone is not None:  # the others are one team, and share the opposite of its margin
        others = np.delete(np.arange(players), alone)
        tables.allies[others] = tables.against_lone = sum(1 << others)
        tables.lead_sides[others], tables.stakes[others] = tables.team_sides[alone], 1 / len(others)
        tables.lead_unit[others] *= -len(others)
    tables.captains = np.bitwise_or.reduce(tables.allies & -tables.allies)
    return tables


def _whole_words(size: float) -> int:
    return 8 * math.ceil(size / 8)


def _add_seat(tables: Tables, geometry: Geometry, seat: int) -> None:
    players, directions = tables.players, tables.directions
    ways, cells, squares = np.arange(directions), cell_bytes(geometry), geometry.squares[seat]
    tables.empty_bit[cells, seat] = 8 * int(tables.empties_at[seat]) + squares
    np.add.at(tables.empty_board, tables.empties_at[seat] + squares // 8, (1 << squares % 8).astype(np.uint8))
    tables.shown_cell[seat, : tables.squares], tables.placements[seat, : tables.num_actions] = NOWHERE, 8 * NOWHERE
    tables.shown_cell[seat, squares] = cells
    tables.placements[seat, geometry.actions[seat]] = 8 * cells[:, None] + ways
    tables.first_action[seat, geometry.squares[0]] = squares * directions
    for mover in range(players):
        patterns = tables.patterns[seat, mover].reshape(_MARKS, PATTERN)
        patterns[1 << ways, geometry.facings[seat]] = patterns[tables.empty, directions] = 1
        whose_turn, who_looks = np.eye(players)[(mover - seat) % players, :-1], np.eye(players)[seat]
        patterns[:, directions + 1 : tables.planes] = [*whose_turn, *who_looks]
        if tables.is_face_to_face:
            tables.backdrop[seat, mover] = np.packbits(np.tile(patterns[0, :8], 8), bitorder="little").view(np.int64)[0]
