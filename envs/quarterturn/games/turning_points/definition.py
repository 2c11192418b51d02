"""The options and notation of Turning Points."""

import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

from quarterturn.core.definition import Definition
from quarterturn.core.errors import IllegalMove, NotationError, OptionError, one_of, quote, whole_number
from quarterturn.core.game import compiler_for
from quarterturn.core.grid import HEX, Tiling
from quarterturn.core.hooks import MOVER
from quarterturn.core.notation import CELL, FILES, Cell, cell_name, read_cell
from quarterturn.games.turning_points import rules
from quarterturn.games.turning_points.board import read_board
from quarterturn.games.turning_points.picture import TurningPointsPainter
from quarterturn.games.turning_points.tables import MAX_PLAYERS, build_tables
from quarterturn.jit.arrays import Bytes

_GLYPHS = dict(zip(("N", "NE", "E", "SE", "S", "SW", "W", "NW"), "↑↗→↘↓↙←↖", strict=True))


class TurningPoints(Definition):
    name = "turning_points"
    kernels: ClassVar[object] = rules
    variants = tuple({"players": players} for players in range(2, MAX_PLAYERS + 1))
    free_options = ("reward",)
    option_help: ClassVar[Mapping[str, str]] = {
        "players": "2 to 6.",
        "board": "8x8, hexagon:4, rhombus:4, or a drawing: .../.#. has a hole.",
        "seats": "a direction for each player, such as W,E.",
        "reward": "win or margin.",
    }

    def __init__(
        self,
        players: int = 2,
        board: str | None = None,
        seats: Sequence[str] | None = None,
        reward: str = "win",
    ) -> None:
        players = whole_number("players", players, 2, MAX_PLAYERS)
        self.board = read_board(("8x8" if players in (2, 4) else "hexagon:4") if board is None else board)
        self.directions = self.board.tiling.directions
        if players > len(self.directions):
            raise OptionError(f"square tiles have 4 sides, too few for {players} players; try board='hexagon:4'")
        if players > len(self.board.cells):
            raise OptionError(f"{players} players need as many cells, but the board has {len(self.board.cells)}")
        self.seats = _read_seats(seats, players, self.board.tiling)
        self.options = {
            "players": players,
            "board": str(self.board),
            "seats": tuple(self.directions[direction] for direction in self.seats),
            "reward": one_of("reward", reward, ("win", "margin")),
        }
        self.tables, self.observation_shape = build_tables(self.board, self.seats, reward == "margin")
        self.state_size = int(self.tables.view_at[players])
        self._numbers = {cell: number for number, cell in enumerate(self.board.cells)}

    def arrows(self, state: Bytes) -> dict[Cell, int]:
        """The direction of each arrow on the board."""
        marks = state[self.tables.byte_of[: len(self._numbers), 0]].tolist()
        ways = (mark.bit_length() - 1 for mark in marks)
        return {cell: way for cell, way in zip(self._numbers, ways, strict=True) if way < len(self.directions)}

    def placement(self, state: Bytes, action: int) -> tuple[Cell, int]:
        """The cell and direction of the mover's action, in the board's own frame."""
        square, facing = divmod(action, len(self.directions))
        number = self.tables.cell_at[state[MOVER], square]
        if number == len(self._numbers):
            raise IllegalMove(f"action {action} is on a hole or off the board; the action mask shows what is legal")
        return self.board.cells[number], int(self.tables.true_direction[state[MOVER], facing])

    def chain(self, state: Bytes, action: int) -> list[tuple[Cell, int]]:
        """The arrow that a legal action places, and then each that turns, with the direction that it turns to."""
        compiled, state = compiler_for(type(self)), state.copy()
        cell, direction = self.placement(state, action)
        number, links = self._numbers[cell], []
        compiled(rules.place)(self.tables, state, number, direction)
        while direction != rules.NO_ARROW:
            links.append((self.board.cells[number], direction))
            number, direction = compiled(rules.turn_next)(self.tables, state, number, direction)
        return links

    def read_position(self, words: list[str]) -> Bytes:
        if not words:
            raise NotationError("the position is blank; write - for the empty board")
        state: Bytes = self.tables.start[: self.state_size].copy()
        place, taken = compiler_for(type(self))(rules.place), set()
        for cell, direction in map(self._read_arrow, () if words == ["-"] else words):
            if cell in taken:
                raise NotationError(f"{cell_name(cell)} has two arrows; a cell holds one")
            taken.add(cell)
            place(self.tables, state, self._numbers[cell], direction)
        return state

    def write_position(self, state: Bytes) -> str:
        return " ".join(self._write_arrow(*arrow) for arrow in self.arrows(state).items()) or "-"

    def read_move(self, state: Bytes, word: str) -> int:
        cell, direction = self._read_arrow(word)
        facing = int(self.tables.looks_like[direction, state[MOVER]]).bit_length() - 1
        return int(self.tables.first_action[state[MOVER], self._numbers[cell]]) + facing

    def write_move(self, state: Bytes, action: int) -> str:
        return self._write_arrow(*self.placement(state, action))

    def why_illegal(self, state: Bytes, action: int) -> str:
        return f"{cell_name(self.placement(state, action)[0])} is occupied"

    def diagram(self, state: Bytes) -> str:
        board, arrows = self.board, self.arrows(state)
        marks = dict.fromkeys(board.cells, "·") | {at: _GLYPHS[self.directions[way]] for at, way in arrows.items()}
        # Hex ranks lean left as they rise, so that a file runs to the north-west.
        gap, lean = ("   ", "  ") if board.tiling == HEX else (" ", "")
        lines = [
            f"{lean * (board.ranks - 1 - rank)}{rank + 1:>2}{gap}"
            + gap.join(marks.get((file, rank), " ") for file in range(board.files))
            for rank in reversed(range(board.ranks))
        ]
        lines.append(f"{lean * board.ranks}  {gap}{gap.join(FILES[: board.files])}")
        score = compiler_for(type(self))(rules.score)
        for seat, side in enumerate(self.options["seats"]):
            lines.append(f"player_{seat} owns {side} {_GLYPHS[side]} and has {score(self.tables, state, seat)}")
        lines.append(f"a move is a cell and one of {' '.join(self.directions)}")
        return "\n".join(line.rstrip() for line in lines)

    def max_actions(self, turns: int) -> int:
        return min(turns, len(self.board.cells))

    def painter(self) -> TurningPointsPainter:
        return TurningPointsPainter(self)

    def _read_arrow(self, word: str) -> tuple[Cell, int]:
        match = re.fullmatch(f"({CELL})([a-z]+)", word)
        if not match or match[2].upper() not in self.directions:
            example = self._write_arrow(self.board.cells[0], 0)
            raise NotationError(
                f"{quote(word)} is not an arrow; write a cell and one of {' '.join(self.directions)}, as in {example}"
            )
        cell = read_cell(match[1], self.board.files, self.board.ranks)
        if cell not in self._numbers:
            raise NotationError(f"{match[1]} is a hole, not a cell of the board {quote(self.options['board'])}")
        return cell, self.directions.index(match[2].upper())

    def _write_arrow(self, cell: Cell, direction: int) -> str:
        return cell_name(cell) + self.directions[direction]


def _read_seats(seats: object, players: int, tiling: Tiling) -> list[int]:
    names = tiling.directions
    if seats is None:
        first = names.index("SW" if tiling == HEX else "S")
        return [(first + seat * len(names) // players) % len(names) for seat in range(players)]
    given = seats.replace(",", " ").split(maxsplit=players) if isinstance(seats, str) else seats
    if isinstance(given, Sequence) and len(given) == players:
        sides = [side.upper() for side in given if isinstance(side, str)]
        if len(set(sides) & set(names)) == players:
            return [names.index(side) for side in sides]
    raise OptionError(f"seats must give each of the {players} players another of {' '.join(names)}, not {quote(seats)}")
