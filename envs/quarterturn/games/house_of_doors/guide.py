"""How to play House of Doors."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from quarterturn.authoring import MID_TURN, MOVER, PHASE, Bytes, Figure, Guide, Lesson, grid
from quarterturn.games.house_of_doors.notation import Notation

_ROOMY = "a1 c3 b2N c1S second"
_WAYS_OUT = {
    "sweep": "through the side on which the door lands, so that the door shuts behind it",
    "straight": "straight away from the side on which the door stood",
}
_PUSHED_TO = {"sweep": "west, to a2", "straight": "south, to b1"}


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
        game = self._game
        return {
            "The board": (
                f"A cell is named by its file, a letter from a in the west to {grid.FILES[game.size - 1]} in the east, "
                f"and its rank, a number from 1 in the south to {game.size} in the north. Its sides are N, E, S and W. "
                "A door stands on an edge, which is named by a cell and a side. An edge between two cells has two "
                "names: b2N is also b3S. An edge holds one door at most, and is free if it has none. A cell holds one "
                "token at most."
            ),
            "The players": f"player_0 has token 0 and player_1 has token 1. They take turns. {_start(game)}",
            "Swings": (
                "A swing takes a door from one side of a cell to either of the two adjacent sides of that cell, never "
                "to the opposite side. A door between two cells may swing through either of them, and one on the rim "
                "only through its one cell. It pushes only a token in the cell that it sweeps: b2N-W pushes a token "
                f"on b2 {_PUSHED_TO[game.push]}. The swinging door itself is never in that token's way."
            ),
            "The second action": (
                "You must take it, and it may undo the first. A step always moves your own token. A swing need not "
                "push a token, or be near one. The door that you swung first is locked where it landed, until this "
                "turn ends. If no second action is legal, the turn ends without one. Being shut in does not lose in "
                "the middle of your turn, or during the other player's."
            ),
            "Rewards": "At the end the winner gets 1 and the loser -1.",
            "Notation": (
                "A move is one action, so you are asked twice in a turn. A step is your token's cell and a direction: "
                "b2N goes north from b2. A swing is the swept cell, the side on which the door stands, a hyphen, and "
                "the side on which it lands: b2N-W. A position lists the cell of token 0, the cell of token 1, and "
                "each door's edge under one of its names. Then comes turn=1 if it is player_1's turn. Last comes "
                "second if the second action is due, or second=b2W if it is due and the door now on b2W is locked. In "
                "a diagram north is up, 0 and 1 are the tokens, | and --- are doors, and # marks the locked door."
            ),
        }

    def due(self, state: Bytes) -> str:
        if state[PHASE] != MID_TURN:
            return "Action 1 of 2: move your token, by a step or by a swing that pushes it."
        lock = " but the locked one" if self._game.doors(state, locked=True) else ""
        return f"Action 2 of 2: step, or swing any door{lock}."

    def why_over(self, state: Bytes) -> str:
        return f"Token {state[MOVER]} is trapped: it cannot step, and no swing can push it."


def _start(game: Notation) -> str:
    if not game.random_start:
        first = game.tables.start[MOVER]
        return f"The game starts from the position {game.options['start']}, with player_{first} to move."
    return (
        f"The game starts with the tokens on random cells and {game.options['doors']} doors on random edges, such "
        "that neither token is trapped. player_0 moves first."
    )
