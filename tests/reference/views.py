"""Observations and action ids, as the rules pages describe them."""

import numpy as np

from tests.reference import house_of_doors, turning_points

KINDS = ["N", "E", "S", "W", "N-E", "E-S", "S-W", "W-N", "N-W", "E-N", "S-E", "W-S"]


def observation(position, seat):
    return (_arrows if isinstance(position, turning_points.Position) else _doors)(position, seat)


def action_ids(position):
    """The id of each legal move."""
    if isinstance(position, house_of_doors.Position):
        cells = {move: house_of_doors.read_cell(move) for move in position.moves()}
        return {move: (r * position.size + f) * 12 + KINDS.index(move[2:]) for move, (f, r) in cells.items()}
    squares, ways, (_, width) = _view(position, position.mover)
    arrows = {move: turning_points.read_arrow(move) for move in position.moves()}
    return {
        move: (squares[cell][0] * width + squares[cell][1]) * len(ways) + ways[facing]
        for move, (cell, facing) in arrows.items()
    }


def _turned(position, seat):
    """Each cell's row and column, and each direction's number, once the seat's side is where seat 0's is."""
    names, cells = list(position.compass), position.cells
    notches = (names.index(position.seats[0]) - names.index(position.seats[seat])) % len(names)
    for _ in range(notches):
        cells = [(rank, rank - file if position.hexagonal else -file) for file, rank in cells]
    left, bottom = min(file for file, _ in cells), min(rank for _, rank in cells)
    squares = {cell: (rank - bottom, file - left) for cell, (file, rank) in zip(position.cells, cells, strict=True)}
    return squares, {name: (number + notches) % len(names) for number, name in enumerate(names)}


def _view(position, seat):
    views = [_turned(position, other) for other in range(len(position.seats))]
    rows, columns = zip(*(square for squares, _ in views for square in squares.values()), strict=True)
    return *views[seat], (max(rows) + 1, max(columns) + 1)


def _arrows(position, seat):
    squares, ways, canvas = _view(position, seat)
    players, arrows, empty = len(position.seats), dict(position.arrows), len(ways)
    planes = np.zeros((*canvas, empty + 2 * players), np.int8)
    for cell, (row, column) in squares.items():
        planes[row, column, ways[arrows[cell]] if cell in arrows else empty] = cell not in position.holes
    if (seats_on := (position.mover - seat) % players) < players - 1:
        planes[..., empty + 1 + seats_on] = 1
    planes[..., empty + players + seat] = 1
    return planes


def _doors(position, seat):
    planes = np.zeros((position.size, position.size, 12), np.int8)
    for cell in position.cells():
        edges = [house_of_doors.edge(cell, side) for side in "NESW"]
        planes[cell[1], cell[0]] = [
            cell == position.tokens[seat],
            cell == position.tokens[1 - seat],
            position.mover == seat,
            position.second,
            *(edge in position.doors for edge in edges),
            *(edge == position.locked for edge in edges),
        ]
    return planes
