"""What the lessons of House of Doors leave to their pictures, in words."""

from quarterturn.authoring import MOVER, grid
from quarterturn.games.house_of_doors.notation import Notation

_PUSHED_TO = {"sweep": "west, to a2", "straight": "south, to b1"}


def fine_print(game: Notation) -> dict[str, str]:
    return {
        "The board": (
            f"A cell is named by its file, a letter from a in the west to {grid.FILES[game.size - 1]} in the east, and "
            f"its rank, a number from 1 in the south to {game.size} in the north. Its sides are N, E, S and W. A door "
            "stands on an edge, which is named by a cell and a side. An edge between two cells has two names: b2N is "
            "also b3S. An edge holds one door at most, and is free if it has none. A cell holds one token at most."
        ),
        "The players": f"player_0 has token 0 and player_1 has token 1. They take turns. {_start(game)}",
        "Swings": (
            "A swing takes a door from one side of a cell to either of the two adjacent sides of that cell, never to "
            "the opposite side. A door between two cells may swing through either of them, and one on the rim only "
            "through its one cell. It pushes only a token in the cell that it sweeps: b2N-W pushes a token on b2 "
            f"{_PUSHED_TO[game.push]}. The swinging door itself is never in that token's way."
        ),
        "The second action": (
            "You must take it, and it may undo the first. A step always moves your own token. A swing need not push "
            "a token, or be near one. The door that you swung first is locked where it landed, until this turn ends. "
            "If no second action is legal, the turn ends without one. Being shut in does not lose in the middle of "
            "your turn, or during the other player's."
        ),
        "Rewards": "At the end the winner gets 1 and the loser -1.",
        "Notation": (
            "A move is one action, so you are asked twice in a turn. A step is your token's cell and a direction: b2N "
            "goes north from b2. A swing is the swept cell, the side on which the door stands, a hyphen, and the side "
            "on which it lands: b2N-W. A position lists the cell of token 0, the cell of token 1, and each door's "
            "edge under one of its names. Then comes turn=1 if it is player_1's turn. Last comes second if the second "
            "action is due, or second=b2W if it is due and the door now on b2W is locked. In a diagram north is up, "
            "0 and 1 are the tokens, | and --- are doors, and # marks the locked door."
        ),
    }


def _start(game: Notation) -> str:
    if not game.random_start:
        first = game.tables.start[MOVER]
        return f"The game starts from the position {game.options['start']}, with player_{first} to move."
    return (
        f"The game starts with the tokens on random cells and {game.options['doors']} doors on random edges, such "
        "that neither token is trapped. player_0 moves first."
    )
