"""The positions and moves of Turning Points, as text."""

import itertools
import re

from quarterturn.authoring import MOVER, Bytes, Definition, IllegalMove, NotationError, grid, quote
from quarterturn.games.turning_points import encoding, rules
from quarterturn.games.turning_points.board import Board
from quarterturn.games.turning_points.encoding import NO_ARROW
from quarterturn.games.turning_points.geometry import Geometry

_HOLE = re.compile(f"{grid.CELL}#")
_GLYPHS = dict(zip(("N", "NE", "E", "SE", "S", "SW", "W", "NW"), "↑↗→↘↓↙←↖", strict=True))


class Notation(Definition):
    board: Board
    geometry: Geometry
    seats: list[int]  # the direction that each owns
    teams: int  # as many as there are seats, if there are no partners
    alone: int | None  # the seat that all the others are against
    holes: tuple[int, int]  # the fewest and the most that a start draws
    directions: tuple[str, ...]
    _numbers: dict[grid.Cell, int]  # as the kernels know the cells
    _cells: dict[int, grid.Cell]

    def arrows(self, state: Bytes) -> dict[grid.Cell, int]:
        """The direction of each arrow on the board."""
        marks = state[list(self._cells)].tolist()
        ways = (mark.bit_length() - 1 for mark in marks)
        return {cell: way for cell, way in zip(self._numbers, ways, strict=True) if 0 <= way < len(self.directions)}

    def holes_in(self, state: Bytes) -> tuple[grid.Cell, ...]:
        """The cells of the board that are holes in this position."""
        return tuple(itertools.compress(self._numbers, (state[list(self._cells)] == 0).tolist()))

    def placement(self, state: Bytes, action: int) -> tuple[grid.Cell, int]:
        """The cell and direction of the mover's action, in the board's own frame."""
        number, direction = self.compiled(encoding.placement)(self.tables, state, action)
        if number not in self._cells:
            raise IllegalMove(f"action {action} is on a hole or off the board; the action mask shows what is legal")
        return self._cells[number], direction

    def chain(self, state: Bytes, action: int) -> list[tuple[grid.Cell, int]]:
        """The arrow that a legal action places, and then each that turns, with the direction that it turns to."""
        state = state.copy()
        cell, direction = self.placement(state, action)
        number, links = self._numbers[cell], []
        self.compiled(rules.place)(self.tables, state, number, direction)
        while direction != NO_ARROW:
            links.append((self._cells[number], direction))
            number, direction = self.compiled(rules.turn_next)(self.tables, state, number, direction)
        return links

    def read_position(self, words: list[str]) -> Bytes:
        if not words:
            raise NotationError("the position is blank; write - for the empty board")
        state: Bytes = self.tables.empty_board[: self.state_size].copy()
        holes = self._read_holes([word for word in words if _HOLE.fullmatch(word)])
        for cell in holes:
            self.compiled(encoding.make_hole)(self.tables, state, self._numbers[cell])
        place, taken = self.compiled(rules.place), set()
        arrows = [] if words == ["-"] else [word for word in words if not _HOLE.fullmatch(word)]
        for cell, direction in map(self._read_arrow, arrows):
            if cell in holes:
                raise NotationError(f"{grid.cell_name(cell)} is a hole, so it cannot hold an arrow")
            if cell in taken:
                raise NotationError(f"{grid.cell_name(cell)} has two arrows; a cell holds one")
            taken.add(cell)
            place(self.tables, state, self._numbers[cell], direction)
        return state

    def write_position(self, state: Bytes) -> str:
        holes = (f"{grid.cell_name(cell)}#" for cell in self.holes_in(state))
        return " ".join([*holes, *itertools.starmap(self._write_arrow, self.arrows(state).items())]) or "-"

    def read_move(self, state: Bytes, word: str) -> int:
        cell, direction = self._read_arrow(word)
        return int(self.geometry.actions[state[MOVER], self.board.cells.index(cell), direction])

    def write_move(self, state: Bytes, action: int) -> str:
        return self._write_arrow(*self.placement(state, action))

    def why_illegal(self, state: Bytes, action: int) -> str:
        cell, _ = self.placement(state, action)
        return f"{grid.cell_name(cell)} is {'a hole' if cell in self.holes_in(state) else 'occupied'}"

    def diagram(self, state: Bytes) -> str:
        board, arrows = self.board, self.arrows(state)
        marks = dict.fromkeys(board.cells, "·") | {at: _GLYPHS[self.directions[way]] for at, way in arrows.items()}
        marks |= dict.fromkeys(self.holes_in(state), " ")
        # Hex ranks lean left as they rise, so that a file runs to the north-west.
        gap, lean = ("   ", "  ") if board.tiling == grid.HEX else (" ", "")
        lines = [
            f"{lean * (board.ranks - 1 - rank)}{rank + 1:>2}{gap}"
            + gap.join(marks.get((file, rank), " ") for file in range(board.files))
            for rank in reversed(range(board.ranks))
        ]
        lines.append(f"{lean * board.ranks}  {gap}{gap.join(grid.FILES[: board.files])}")
        score = self.compiled(rules.score)
        for seat, side in enumerate(self.options["seats"]):
            lines.append(f"player_{seat} owns {side} {_GLYPHS[side]} and has {score(self.tables, state, seat)}")
        lines.append(f"a move is a cell and one of {' '.join(self.directions)}")
        return "\n".join(line.rstrip() for line in lines)

    def read_pickled_bytes(self, packed: bytes) -> str:
        """After two words and a bit for each cell, it has a byte for each square: the bit of its arrow's direction."""
        first, arrows = 16 + 8 * -(-len(self.board.cells) // 64), []
        for cell, square in zip(self.board.cells, self.geometry.squares[0].tolist(), strict=True):
            if (way := packed[first + square].bit_length() - 1) < len(self.directions):
                arrows.append(self._write_arrow(cell, way))
        return " ".join(arrows) or "-"

    def _read_holes(self, words: list[str]) -> set[grid.Cell]:
        holes: set[grid.Cell] = set()
        for cell in (self._read_cell(word[:-1]) for word in words):
            if cell in holes:
                raise NotationError(f"the hole {grid.cell_name(cell)} is named twice")
            holes.add(cell)
        if len(self._cells) - len(holes) < len(self.seats):
            raise NotationError(f"{len(holes)} holes do not leave a cell for each of {len(self.seats)} players")
        return holes

    def _read_arrow(self, word: str) -> tuple[grid.Cell, int]:
        match = re.fullmatch(f"({grid.CELL})([a-z]+)", word)
        if not match or match[2].upper() not in self.directions:
            example = self._write_arrow(self.board.cells[0], 0)
            raise NotationError(
                f"{quote(word)} is not an arrow; write a cell and one of {' '.join(self.directions)}, as in {example}"
            )
        return self._read_cell(match[1]), self.directions.index(match[2].upper())

    def _read_cell(self, name: str) -> grid.Cell:
        cell = grid.read_cell(name, self.board.files, self.board.ranks)
        if cell not in self._numbers:
            raise NotationError(f"{name} is a hole, not a cell of the board {quote(self.options['board'])}")
        return cell

    def _write_arrow(self, cell: grid.Cell, direction: int) -> str:
        return grid.cell_name(cell) + self.directions[direction]
