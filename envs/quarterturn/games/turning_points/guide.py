"""How to play Turning Points."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, NamedTuple

from quarterturn.authoring import MOVER, Bytes, Figure, Guide, Lesson, grid
from quarterturn.games.turning_points.fine_print import fine_print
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

    def fine_print(self) -> dict[str, str]:
        return fine_print(self._game)

    def due(self, state: Bytes) -> str:
        return f"Place an arrow on an empty cell. Aim for the most facing {self._side(int(state[MOVER]))}."

    def why_over(self, state: Bytes) -> str:
        ways = list(self._game.arrows(state).values())
        counts = (f"{ways.count(way)} {self._side(seat)}" for seat, way in enumerate(self._game.seats))
        return f"The board is full. Arrows that score: {', '.join(counts)}."

    def _side(self, seat: int) -> str:
        return "-".join(_COMPASS[letter] for letter in self._game.directions[self._game.seats[seat]])
