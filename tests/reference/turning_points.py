"""Turning Points, with a dict of arrows."""

from dataclasses import dataclass, replace

SQUARE = {"N": (0, 1), "E": (1, 0), "S": (0, -1), "W": (-1, 0)}  # both clockwise
HEX = {"NE": (1, 1), "E": (1, 0), "SE": (0, -1), "SW": (-1, -1), "W": (-1, 0), "NW": (0, 1)}


def read_arrow(word):
    facing = word[1:].lstrip("0123456789")
    return (ord(word[0].lower()) - ord("a"), int(word[1 : -len(facing)]) - 1), facing.upper()


def write_arrow(cell, facing):
    return f"{chr(ord('a') + cell[0])}{cell[1] + 1}{facing}"


def read_board(board):
    """Whether the tiles are hexagons, and the cells."""
    kind, _, shape = board.rpartition(":")
    if kind == "hexagon":
        span = range(2 * int(shape) - 1)
        return True, [(file, rank) for file in span for rank in span if abs(file - rank) < int(shape)]
    if kind == "rhombus" or "x" in shape:
        files, ranks = (shape, shape) if kind else shape.split("x")
        return bool(kind), [(file, rank) for file in range(int(files)) for rank in range(int(ranks))]
    rows = shape.split("/")[::-1]
    return bool(kind), [(file, rank) for rank, row in enumerate(rows) for file, mark in enumerate(row) if mark == "."]


@dataclass(frozen=True)
class Position:
    hexagonal: bool
    cells: tuple
    seats: tuple
    reward: str
    arrows: frozenset  # of (cell, direction)
    teams: int = 0  # none: each seat plays alone
    holes: frozenset = frozenset()  # of the cells
    alone: int | None = None

    @property
    def compass(self):
        return HEX if self.hexagonal else SQUARE

    @property
    def mover(self):
        return len(self.arrows) % len(self.seats)

    @property
    def is_over(self):
        return len(self.arrows) + len(self.holes) == len(self.cells)

    @property
    def scores(self):
        return tuple(sum(facing == side for _, facing in self.arrows) for side in self.seats)

    @property
    def totals(self):
        """Each team's score."""
        teams = self.teams or len(self.seats)
        return [sum(self.scores[team::teams]) for team in range(teams)]

    @property
    def winners(self):
        totals = self.totals
        best = [seat for seat in range(len(self.seats)) if totals[seat % len(totals)] == max(totals)]
        if self.alone is not None and best != [self.alone]:
            best = [seat for seat in range(len(self.seats)) if seat != self.alone or seat in best]
        return tuple(best) if self.is_over else ()

    @property
    def returns(self):
        totals, teams = self.totals, len(self.totals)
        if self.reward == "margin":
            returns = [(own - (sum(totals) - own) / (teams - 1)) / len(self.cells) for own in totals]
        elif self.is_over:
            best = totals.count(max(totals))
            returns = [(teams / best - 1 if own == max(totals) else -1) / (teams - 1) for own in totals]
        else:
            returns = [0.0] * teams
        if self.alone is not None:
            own = returns[self.alone]
            if self.reward == "win" and self.is_over:
                own = 1.0 if self.winners == (self.alone,) else 0.0 if self.alone in self.winners else -1.0
            returns = [own if seat == self.alone else -own / (teams - 1) for seat in range(teams)]
        return tuple(returns[seat % teams] for seat in range(len(self.seats)))

    def moves(self):
        taken = dict(self.arrows).keys() | self.holes
        return [write_arrow(cell, facing) for cell in self.cells if cell not in taken for facing in self.compass]

    def play(self, move):
        arrows, names = dict(self.arrows), list(self.compass)
        cell, facing = read_arrow(move)
        assert cell in self.cells
        assert cell not in arrows.keys() | self.holes
        arrows[cell] = facing
        while True:
            files, ranks = self.compass[arrows[cell]]
            cell = cell[0] + files, cell[1] + ranks
            if cell not in arrows:
                return replace(self, arrows=frozenset(arrows.items()))
            arrows[cell] = names[(names.index(arrows[cell]) + 1) % len(names)]

    def __str__(self):
        marks = [*self.arrows, *((cell, "#") for cell in self.holes)]
        return " ".join(write_arrow(*mark) for mark in sorted(marks)) or "-"


def position(text=None, players=2, board=None, seats=None, reward="win", teams=None, holes=None, alone=None):
    hexagonal, cells = read_board(board or ("8x8" if players in (2, 4) else "hexagon:4"))
    names = list(HEX if hexagonal else SQUARE)
    first = names.index("SW" if hexagonal else "S")
    seats = seats or [names[(first + seat * len(names) // players) % len(names)] for seat in range(players)]
    marks = [read_arrow(word) for word in (text or "-").split() if word != "-"]
    arrows, holes = frozenset(mark for mark in marks if mark[1] != "#"), {cell for cell, sign in marks if sign == "#"}
    return Position(hexagonal, tuple(sorted(cells)), tuple(seats), reward, arrows, teams or 0, frozenset(holes), alone)
