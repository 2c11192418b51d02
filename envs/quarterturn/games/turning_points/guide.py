"""How to play Turning Points."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, NamedTuple

from quarterturn.authoring import MOVER, Bytes, Figure, Guide, Lesson, grid
from quarterturn.games.turning_points.notation import Notation

_COMPASS = {"N": "north", "E": "east", "S": "south", "W": "west"}


class _Examples(NamedTuple):
    options: Mapping[str, Any]
    full: Figure
    neighbour: str  # the position in which a2E turns b2
    chain: str  # the one in which b2 then turns others


_SQUARE = _Examples(
    {"board": "3x3"},
    Figure("Five arrows face south and three north, so player_0 wins.", "a1S b1S c1E a2N b2S c2S a3N b3S c3N"),
    "b2N",
    "b2N c2E c1N",
)
_HEX = _Examples(
    {"board": "hexagon:2", "players": 3},
    Figure("Three arrows face south-west, the most, so player_0 wins.", "a1SW b1SW a2NW b2SW c2E b3SE c3E"),
    "b2NW",
    "b2NE c2SE b1E",
)
_TEAM_WIN = "a1S b1S c1W a2N b2W c2W a3N b3N c3W"


class TurningPointsGuide(Guide):
    boards: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "3x3": {"board": "3x3"},
        "4x4": {"board": "4x4"},
        "6x6": {"board": "6x6"},
        "8x8": {"board": "8x8"},
        "With holes": {"board": "#...#/...../..#../...../#...#"},
        "Small hexagon": {"board": "hexagon:3"},
        "Hexagon": {"board": "hexagon:4"},
        "Drawn hex tiles": {"board": "hex:##.../#..../..#../....#/...##"},
        "2 players": {"players": 2},
        "3 players": {"players": 3},
        "4 players": {"players": 4},
        "5 players": {"players": 5},
        "6 players": {"players": 6},
        "2 against 2": {"players": 4, "teams": 2},
        "3 against 3": {"players": 6, "teams": 2},
        "1 against 2": {"players": 3, "alone": 0},
        "4 random holes": {"holes": 4},
    }
    labels: ClassVar[Mapping[str, str]] = {"seats": "directions"}
    compass_joiner = ""

    def __init__(self, game: Notation) -> None:
        self._game = game

    def lessons(self) -> Iterator[Lesson]:
        options, full, neighbour, chain = _HEX if self._game.board.tiling == grid.HEX else _SQUARE
        yield Lesson(
            "Make the most arrows face your way",
            "Each player owns one direction. When the board is full, the game ends, and you score every arrow that "
            "faces your direction, whoever placed it. The highest score wins, and equal top scores share the win.",
            (full,),
            options,
        )
        yield Lesson(
            "Place an arrow, and it turns its neighbour",
            f"On your turn, put one arrow on any empty cell, facing any of the {len(self._game.directions)} "
            "directions. If it faces another arrow, that one turns one notch clockwise. A move is written as its "
            "cell and direction.",
            (
                Figure("Each small chevron is a move.", neighbour, show_legal=True),
                Figure("a2E faces b2, so b2 turns.", neighbour, "a2E"),
            ),
            options,
        )
        yield Lesson(
            "One turn can set off a chain",
            "An arrow that has turned does the same to the arrow that it now faces, and so on. The chain stops when "
            "an arrow turns to face an empty cell, a hole or the rim. It may turn the same arrow many times.",
            (Figure("Before.", chain), Figure("a2E turns b2, which turns c2, and so on.", chain, "a2E")),
            options,
        )
        if self._game.teams < len(self._game.seats):
            yield self._lesson_on_teams()
        if (alone := self._game.alone) is not None:
            yield Lesson(
                "Our variant: one against all",
                f"All the others play together against player_{alone}. It wins with the sole top score, draws if it "
                "shares the top score, and otherwise loses. So the others need only one of them to score more.",
                (),
                options,
            )
        if self._game.random_start:
            fewest, most = self._game.holes
            count = f"{fewest} to {most}" if fewest < most else most
            yield Lesson(
                "Our variant: random holes",
                f"At the start of each game, holes take the place of {count} of the cells, chosen at random. A hole "
                "takes no arrow, and stops a chain. The board is full when no empty cell is left.",
                (Figure("b2 turns to face a hole, so the chain stops.", f"c2# {chain.split()[0]}", "a2E"),),
                {**options, "holes": 1},
            )

    def fine_print(self) -> dict[str, str]:
        return {
            "The board": _board(self._game),
            "The players": _players(self._game),
            "Chains": (
                "An arrow faces only the next cell in its direction. The new arrow is on the board before its chain "
                "begins, so the chain may come back and turn it too. Every chain ends."
            ),
            "Rewards": _rewards(self._game),
            "Notation": _notation(self._game),
        }

    def due(self, state: Bytes) -> str:
        sides = " or ".join(map(self._side, self._team_of(int(state[MOVER]))))
        if self._game.alone not in (None, state[MOVER]):
            return f"Place an arrow on an empty cell. Aim for any other side to beat {self._side(self._game.alone)}."
        return f"Place an arrow on an empty cell. Aim for the most facing {sides}."

    def why_over(self, state: Bytes) -> str:
        ways = list(self._game.arrows(state).values())
        counts = [f"{ways.count(way)} {self._side(seat)}" for seat, way in enumerate(self._game.seats)]
        by_team = (" + ".join(counts[seat] for seat in self._team_of(first)) for first in range(self._game.teams))
        return f"The board is full. Arrows that score: {', '.join(by_team)}."

    def _lesson_on_teams(self) -> Lesson:
        teams = (" with ".join(f"player_{seat}" for seat in self._team_of(first)) for first in range(self._game.teams))
        return Lesson(
            "Our variant: teams",
            f"There are {self._game.teams} teams: {', and '.join(teams)}. A team scores the arrows of all its "
            "players, and only the teams' scores decide the game. The best team wins, with all its players, and equal "
            "top teams share the win.",
            (Figure("Four arrows face west, but the team of south and north has five, and wins.", _TEAM_WIN),),
            {"board": "3x3", "players": 4, "teams": 2},
        )

    def _team_of(self, seat: int) -> range:
        return range(seat % self._game.teams, len(self._game.seats), self._game.teams)

    def _side(self, seat: int) -> str:
        return "-".join(_COMPASS[letter] for letter in self._game.directions[self._game.seats[seat]])


def _board(game: Notation) -> str:
    board, names = game.board, game.directions
    steps = (f"{name} ({x:+}, {y:+})" for name, (x, y) in zip(names, board.tiling.offsets, strict=True))
    text = (
        f"The tiles are {'hexagons' if board.tiling == grid.HEX else 'squares'}. A cell is named by its file, a letter "
        f"from a to {grid.FILES[board.files - 1]}, and its rank, a number from 1 to {board.ranks}. The directions, "
        f"each with its step in files and ranks, are {', '.join(steps)}. They are listed clockwise: one notch turns "
        f"an arrow to the next, and {names[-1]} to {names[0]}."
    )
    if len(board.cells) == board.files * board.ranks:
        return text
    cells = " ".join(map(grid.cell_name, board.cells))
    return (
        f"{text} The board has only these cells: {cells}. Any other place acts as the rim does. It is blank in a "
        "diagram, and a position does not list it."
    )


def _players(game: Notation) -> str:
    owners = (f"player_{seat} owns {side}" for seat, side in enumerate(game.options["seats"]))
    return (
        f"There are {len(game.seats)}: {', '.join(owners)}. The board starts without arrows. player_0 moves first, "
        "and they take turns in that order, round and round. Nobody may pass."
    )


def _rewards(game: Notation) -> str:
    if game.alone is not None:
        own = "gets 1 for a win, 0 for a draw and -1 for a loss, at the end"
        if game.options["reward"] == "margin":
            lead = f"its score minus the mean score of the others, divided by {len(game.board.cells)}"
            own = f"is paid after every move the change in its lead, which is {lead}"
        return f"player_{game.alone} {own}. The others share the opposite equally."
    count, side = game.teams, "team" if game.teams < len(game.seats) else "player"
    shared = " Each member of a team gets the team's whole reward." * (side == "team")
    if game.options["reward"] == "margin":
        holes = ", however many holes there are" * game.random_start
        return (
            f"A {side}'s lead is its score minus the mean score of the other {side}s, divided by "
            f"{len(game.board.cells)}{holes}. After every move, each {side} is paid the change in its lead. So the "
            f"payments add up to its final lead, and nothing more is paid for winning.{shared}"
        )
    if count == 2:
        return f"At the end the winning {side} gets 1 and the other -1. In a tie both get 0.{shared}"
    return (
        f"At the end, if k {side}s share the win, each of them gets ({count}/k - 1)/{count - 1}. Every other {side} "
        f"gets -1/{count - 1}.{shared}"
    )


def _notation(game: Notation) -> str:
    first, last = grid.cell_name(game.board.cells[0]), grid.cell_name(game.board.cells[-1])
    lean = ", and each rank is drawn half a cell to the left of the one below" * (game.board.tiling == grid.HEX)
    return (
        f"A move is a cell and a direction in one word, as in {first}{game.directions[0]}. A position lists its arrows "
        f"in the same way, parted by spaces, after any cells that are holes in this game, each written as in {last}#. "
        "A position with nothing to list is written as -. The number of arrows says whose turn it is. Names and "
        f"directions are the same for every player. In a diagram rank 1 is at the bottom{lean}. A dot is an empty "
        "cell, and a hole is blank."
    )
