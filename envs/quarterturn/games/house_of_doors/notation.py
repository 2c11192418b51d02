"""The positions and moves of House of Doors, as text."""

import re

import numpy as np

from quarterturn.authoring import MID_TURN, MOVER, OVER, PHASE, Bytes, Definition, NotationError, grid, quote
from quarterturn.games.house_of_doors import rules
from quarterturn.games.house_of_doors.encoding import DOORS, LOCKED, TOKENS
from quarterturn.games.house_of_doors.geometry import KIND_SIDES, KINDS, NO_CELL, Geometry, way_out

SIDES = grid.SQUARE.directions
NORTH, EAST, SOUTH, WEST = range(4)

Edge = tuple[int, int]  # a cell's number and one of its sides


class Notation(Definition):
    size: int
    push: str
    geometry: Geometry

    def doors(self, state: Bytes, locked: bool = False) -> list[Edge]:
        """Each door once, or only the locked one."""
        return [edge for edge in self.geometry.edge_names if _has_door(state, *edge, locked)]

    def read_position(self, words: list[str]) -> Bytes:
        if len(words) < 2 or not all(re.fullmatch(grid.CELL, word) for word in words[:2]):
            raise NotationError(f"a position begins with the two tokens, as in 'a1 c3', not {quote(' '.join(words))}")
        state = np.zeros(self.state_size, np.uint8)
        state[TOKENS : TOKENS + 2] = [self._read_cell(word) for word in words[:2]]
        if state[TOKENS] == state[TOKENS + 1]:
            raise NotationError(f"both tokens are on {words[0]}; a cell holds one")
        marks: dict[str, str] = {}
        for word in words[2:]:
            if match := re.fullmatch(r"(turn)=([01])|(second)(?:=(.+))?", word):
                if (name := match[1] or match[3]) in marks:
                    raise NotationError(f"the position gives {name} twice")
                marks[name] = match[2] or match[4]
            elif _has_door(state, *(edge := self._read_edge(word))):
                raise NotationError(f"there are two doors on {self._write_edge(*edge)}; an edge holds one")
            else:
                self._mark(state, *edge, 0)
        if marks.get("second"):
            if not _has_door(state, *(edge := self._read_edge(marks["second"]))):
                raise NotationError(f"second={self._write_edge(*edge)} names an edge with no door on it")
            self._mark(state, *edge, LOCKED)
        self.compiled(rules.settle)(self.tables, state, int(marks.get("turn", 0)), "second" in marks)
        return state

    def write_position(self, state: Bytes) -> str:
        parts = [self._write_cell(token) for token in state[TOKENS : TOKENS + 2].tolist()]
        parts += sorted(self._write_edge(*edge) for edge in self.doors(state))
        if state[MOVER]:
            parts.append("turn=1")
        if state[PHASE] == MID_TURN:
            parts.append("=".join(["second", *(self._write_edge(*edge) for edge in self.doors(state, True))]))
        return " ".join(parts)

    def read_move(self, state: Bytes, word: str) -> int:
        match = re.fullmatch(f"({grid.CELL})([nesw])(?:-([nesw]))?", word)
        if not match:
            raise NotationError(f"{quote(word)} is not a move; write a step as b2N and a swing as b2N-W")
        sides = SIDES.index(match[2].upper()), SIDES.index(match[3].upper()) if match[3] else None
        if sides not in KIND_SIDES:
            raise NotationError(f"{quote(word)} is not a swing: a door lands on an adjacent side, as in b2N-W")
        return self._read_cell(match[1]) * KINDS + KIND_SIDES.index(sides)

    def write_move(self, state: Bytes, action: int) -> str:
        side, landing = KIND_SIDES[action % KINDS]
        return self._write_edge(action // KINDS, side) + ("" if landing is None else f"-{SIDES[landing]}")

    def why_illegal(self, state: Bytes, action: int) -> str:
        cell, kind = divmod(action, KINDS)
        (side, landing), way = KIND_SIDES[kind], way_out(kind, self.push)
        mine = int(state[TOKENS + state[MOVER]])
        if landing is None and cell != mine:
            return f"the mover's token is on {self._write_cell(mine)}"
        if landing is not None and not _has_door(state, cell, side):
            return f"there is no door on {self._write_edge(cell, side)}"
        if cell != mine and state[PHASE] != MID_TURN:
            return f"the first action must move the mover's own token, on {self._write_cell(mine)}"
        if landing is not None and _has_door(state, cell, side, locked=True):
            return f"the door on {self._write_edge(cell, side)} was swung in the first action"
        for edge in (landing, way):
            if edge is not None and _has_door(state, cell, edge):
                return f"the door on {self._write_edge(cell, edge)} is in the way"
        beyond = int(self.geometry.neighbours[cell, way])
        return "the token would leave the board" if beyond == NO_CELL else f"{self._write_cell(beyond)} is occupied"

    def diagram(self, state: Bytes) -> str:
        size, tokens = self.size, state[TOKENS : TOKENS + 2].tolist()

        def door(cell: int, side: int) -> str:
            look = _has_door(state, cell, side) + _has_door(state, cell, side, locked=True)
            return " |#"[look] if side in (EAST, WEST) else " -#"[look] * 3

        def wall(cells: range, side: int) -> str:
            return "  +" + "".join(f"{door(cell, side)}+" for cell in cells)

        lines = []
        for rank in reversed(range(size)):
            cells = range(rank * size, (rank + 1) * size)
            rooms = (f" {tokens.index(cell) if cell in tokens else ' '} {door(cell, EAST)}" for cell in cells)
            lines += [wall(cells, NORTH), f"{rank + 1} {door(cells[0], WEST)}{''.join(rooms)}"]
        lines += [wall(range(size), SOUTH), "    " + "   ".join(grid.FILES[:size])]
        if state[PHASE] == MID_TURN:
            lock = ", but not of the door marked #" if self.doors(state, locked=True) else ""
            lines.append(f"second action: a step (b2N) or any swing (b2N-W){lock}")
        elif state[PHASE] != OVER:
            lines.append("first action: move your token by a step (b2N) or a swing that pushes it (b2N-W)")
        return "\n".join(line.rstrip() for line in lines)

    def _mark(self, state: Bytes, cell: int, side: int, shift: int) -> None:
        state[DOORS + cell] |= 1 << side + shift
        state[DOORS + self.tables.neighbour[cell, side]] |= self.tables.far_side[cell, side] << shift

    def _read_cell(self, name: str) -> int:
        file, rank = grid.read_cell(name, self.size, self.size)
        return rank * self.size + file

    def _write_cell(self, cell: int) -> str:
        return grid.cell_name((cell % self.size, cell // self.size))

    def _read_edge(self, word: str) -> Edge:
        if match := re.fullmatch(f"({grid.CELL})([nesw])", word):
            return self._read_cell(match[1]), SIDES.index(match[2].upper())
        raise NotationError(f"{quote(word)} is not a door (b2N), turn=1, second or second=b2N")

    def _write_edge(self, cell: int, side: int) -> str:
        return self._write_cell(cell) + SIDES[side]


def _has_door(state: Bytes, cell: int, side: int, locked: bool = False) -> bool:
    return bool(state[DOORS + cell] >> side + LOCKED * locked & 1)
