"""What the lessons of Turning Points leave to their pictures, in words."""

from quarterturn.authoring import grid
from quarterturn.games.turning_points.notation import Notation


def fine_print(game: Notation) -> dict[str, str]:
    return {
        "The board": _board(game),
        "The players": _players(game),
        "Chains": (
            "An arrow faces only the next cell in its direction. The new arrow is on the board before its chain "
            "begins, so the chain may come back and turn it too. Every chain ends."
        ),
        "Rewards": _rewards(game),
        "Notation": _notation(game),
    }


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
