"""House of Doors, with a set of doors. An edge is its midpoint in doubled coordinates, so it has one name."""

from dataclasses import dataclass, replace

SIDES = {"N": (0, 1), "E": (1, 0), "S": (0, -1), "W": (-1, 0)}
OPPOSITE = {"N": "S", "E": "W", "S": "N", "W": "E"}
DEFAULT_START = "a1 d4 b2S c2S b2W c2E b3W c3E b3N c3N"


def read_cell(word):
    return ord(word[0]) - ord("a"), int(word[1]) - 1


def write_cell(cell):
    return f"{chr(ord('a') + cell[0])}{cell[1] + 1}"


def edge(cell, side):
    return 2 * cell[0] + SIDES[side][0], 2 * cell[1] + SIDES[side][1]


def read_edge(word):
    return edge(read_cell(word), word[2])


@dataclass(frozen=True)
class Position:
    size: int
    push: str
    tokens: tuple
    doors: frozenset
    mover: int = 0
    second: bool = False
    locked: tuple | None = None  # the door that the first action swung

    @property
    def is_over(self):
        return not self.second and not self.moves()

    @property
    def winners(self):
        return (1 - self.mover,) if self.is_over else ()

    @property
    def returns(self):
        return tuple(-1.0 if seat == self.mover else 1.0 for seat in (0, 1)) if self.is_over else (0.0, 0.0)

    def cells(self):
        return [(file, rank) for file in range(self.size) for rank in range(self.size)]

    def moves(self):
        mine = self.tokens[self.mover]
        steps = [write_cell(mine) + side for side in SIDES if self._beyond(mine, side)]
        swings = [
            f"{write_cell(cell)}{side}-{landing}"
            for cell in (self.cells() if self.second else [mine])
            for side in SIDES
            if edge(cell, side) in self.doors and edge(cell, side) != self.locked
            for landing in SIDES
            if landing not in (side, OPPOSITE[side]) and edge(cell, landing) not in self.doors
            if cell not in self.tokens or self._beyond(cell, self._pushed(side, landing))
        ]
        return steps + swings

    def play(self, move):
        cell, side, landing = read_cell(move), move[2], move[4:]
        way = self._pushed(side, landing) if landing else side
        tokens = tuple(self._beyond(cell, way) if token == cell else token for token in self.tokens)
        assert None not in tokens
        locked = edge(cell, landing) if landing else None
        doors = self.doors - {edge(cell, side)} | {locked} if landing else self.doors
        after = replace(self, tokens=tokens, doors=doors)
        return after.end_turn() if self.second else after.second_action(locked)

    def second_action(self, locked):
        due = replace(self, second=True, locked=locked)
        return due if due.moves() else due.end_turn()

    def end_turn(self):
        return replace(self, mover=1 - self.mover, second=False, locked=None)

    def _pushed(self, side, landing):
        return landing if self.push == "sweep" else OPPOSITE[side]

    def _beyond(self, cell, side):
        """Where a token that leaves through this side arrives, or None if it cannot."""
        target = cell[0] + SIDES[side][0], cell[1] + SIDES[side][1]
        inside = all(0 <= coordinate < self.size for coordinate in target)
        return target if inside and target not in self.tokens and edge(cell, side) not in self.doors else None

    def __str__(self):
        names = {edge(cell, side): write_cell(cell) + side for cell in self.cells() for side in SIDES}
        words = [*map(write_cell, self.tokens), *sorted(names[door] for door in self.doors)]
        if self.mover:
            words.append("turn=1")
        if self.second:
            words.append(f"second={names[self.locked]}" if self.locked else "second")
        return " ".join(words)


def position(text=None, push="sweep", start=DEFAULT_START, size=4, doors=None):
    """A random start needs `text`."""
    first, other, *rest = (text or start).split()
    edges = frozenset(read_edge(word) for word in rest if word[1].isdigit())
    found = Position(size, push, (read_cell(first), read_cell(other)), edges, mover=int("turn=1" in rest))
    for word in rest:
        if word.startswith("second"):
            return found.second_action(read_edge(word[7:]) if word[7:] else None)
    return found
