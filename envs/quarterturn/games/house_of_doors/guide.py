"""How to play House of Doors."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from quarterturn.authoring import MID_TURN, MOVER, PHASE, Bytes, Figure, Guide, Lesson
from quarterturn.games.house_of_doors.fine_print import fine_print
from quarterturn.games.house_of_doors.notation import Notation

_ROOMY = "a1 c3 b2N c1S second"
_WAYS_OUT = {
    "sweep": "through the side on which the door lands, so that the door shuts behind it",
    "straight": "straight away from the side on which the door stood",
}


class HouseOfDoorsGuide(Guide):
    boards: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "Standard": {},
        "Random start": {"start": "random"},
        "Sweeping push": {"push": "sweep"},
        "Straight push": {"push": "straight"},
        "3x3": {"size": 3},
        "4x4": {"size": 4},
        "5x5": {"size": 5},
        "6x6": {"size": 6},
    }
    compass_joiner = "-"

    def __init__(self, game: Notation) -> None:
        self._game = game

    def lessons(self) -> Iterator[Lesson]:
        options = {"size": 3, "push": self._game.push}
        yield Lesson(
            "Trap the other token",
            "You have one token, and the doors belong to nobody. You lose if, at the start of your turn, your token "
            "cannot step and no door can push it. Nothing else ends a game, so one that neither player can force to "
            "an end counts as a draw.",
            (Figure("Token 1 is trapped by two doors and the rim.", "b2 a1 a1N a1E c3W turn=1"),),
            options,
        )
        yield Lesson(
            "Step, or swing a door",
            "A step takes your token one cell north, east, south or west, unless a door, the other token or the rim "
            "is in the way. A swing gives a door a quarter turn about either end, through one cell and onto a free "
            "edge. That may be on the rim, from where the door can swing back in.",
            (
                Figure("Dots are steps, and curved arrows are swings.", _ROOMY, show_legal=True),
                Figure("a1E: from a1, step east.", _ROOMY, "a1E"),
                Figure("c1S-W: c1's south door swings from the rim to its west.", _ROOMY, "c1S-W"),
            ),
            options,
        )
        yield Lesson(
            "A swing pushes a token",
            f"A token in the cell that the door sweeps is pushed one cell, {_WAYS_OUT[self._game.push]}. The swing "
            "is not allowed if a door, the other token or the rim is in the token's way.",
            (Figure("Before.", "b2 c3 b2N"), Figure("b2N-W pushes token 0.", "b2 c3 b2N second", "b2N-W")),
            options,
        )
        yield Lesson(
            "A turn is two actions",
            "The first must move your own token: a step, or a swing that pushes it. The second is a step, or a swing "
            "of any door on the board but the one that you have just swung. It may push either token.",
            (
                Figure("Token 0 can win in this turn.", "c1 a1 a1N b1N"),
                Figure("First it must move: c1N.", "c1 a1 a1N b1N", "c1N"),
                Figure("Then b1N-W shuts token 1 in.", "c1 a1 a1N b1N", "c1N b1N-W"),
            ),
            options,
        )

    def fine_print(self) -> dict[str, str]:
        return fine_print(self._game)

    def due(self, state: Bytes) -> str:
        if state[PHASE] != MID_TURN:
            return "Action 1 of 2: move your token, by a step or by a swing that pushes it."
        lock = " but the locked one" if self._game.doors(state, locked=True) else ""
        return f"Action 2 of 2: step, or swing any door{lock}."

    def why_over(self, state: Bytes) -> str:
        return f"Token {state[MOVER]} is trapped: it cannot step, and no swing can push it."
