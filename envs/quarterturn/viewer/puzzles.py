"""Puzzles: the won positions of a game's exam."""

from quarterturn.core.errors import QuarterturnError, quote
from quarterturn.core.game import Game, State
from quarterturn.core.hooks import NEW_TURN, PHASE
from quarterturn.core.states import rows_of
from quarterturn.evaluation.grading.exam import find as find_exam
from quarterturn.solving.tablebase import store
from quarterturn.viewer.insight import TURNS
from quarterturn.viewer.questions import Json

_DEPTHS = (1, 2, 3, 4, 5, 7, 10, 15, 20)


def offer(game: Game) -> Json:
    """The numbers of turns for which there are puzzles. The solver can defend only short ones without a table."""
    shipped = [turns for turns in _DEPTHS if _wins_in(game, turns)]
    if shipped and not store.find(game):
        note = f"Longer ones need the tablebase: {store.command_for(game)}"
        return {"game": game.name, "turns": [turns for turns in shipped if turns <= TURNS], "note": note}
    return {"game": game.name, "turns": shipped, "note": ""}


def positions(game: Game, turns: int) -> list[State]:
    if turns not in offer(game)["turns"]:
        raise QuarterturnError(f"{game.name} has no puzzle of {quote(turns)} turns")
    return _wins_in(game, turns)


def _wins_in(game: Game, turns: int) -> list[State]:
    if (exam := find_exam(game)) is None:
        return []
    begins_turn = rows_of(exam.states)[:, PHASE] == NEW_TURN
    return list(exam.states[begins_turn & (exam.values == 1) & (exam.turns == turns)])
