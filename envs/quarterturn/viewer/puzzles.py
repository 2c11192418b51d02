"""Puzzles: the won positions of a game's exam."""

import itertools

from quarterturn.core import registry
from quarterturn.core.defining.options import options_as_text
from quarterturn.core.errors import QuarterturnError, quote
from quarterturn.core.game import Game, State, is_mid_turn
from quarterturn.core.record import Record
from quarterturn.solving.exam import find as find_exam
from quarterturn.solving.solve import solve
from quarterturn.solving.tablebase import store
from quarterturn.viewer.description import describe
from quarterturn.viewer.insight import SECONDS, TURNS
from quarterturn.viewer.opponents import Opponents
from quarterturn.viewer.questions import Json

_DEPTHS = (1, 2, 3, 4, 5, 7, 10, 15, 20)


def offers() -> Json:
    """For each game, the puzzles on its default board, or else on the first of its guide's boards that has any."""
    found: list[Json] = []
    for name in (each.name for each in registry.definitions() if each.version == 0):
        guide = registry.game(name).definition.guide()
        boards = guide.boards.values() if guide else ()
        games = itertools.chain([registry.game(name)], (registry.game(name, **options) for options in boards))
        found += itertools.islice((offer for offer in map(_offer, games) if offer["turns"]), 1)
    return {"offers": found}


def _offer(game: Game) -> Json:
    """The numbers of turns for which there are puzzles. The solver can defend only short ones without a table."""
    turns, note = [turns for turns in _DEPTHS if _wins_in(game, turns)], ""
    if turns and not store.find(game):
        turns, note = [n for n in turns if n <= TURNS], f"Longer ones need the tablebase: {store.command_for(game)}"
    return {"game": game.name, "options": options_as_text(game.options), "turns": turns, "note": note}


def puzzle(game: Game, turns: int, opponents: Opponents) -> Json:
    if turns not in _offer(game)["turns"]:
        raise QuarterturnError(f"{game.name} has no puzzle of {quote(turns)} turns")
    wins = _wins_in(game, turns)
    start = wins[int(opponents.random.integers(len(wins)))]
    return describe(Record(start, ()), opponents) | {"puzzle": {"turns": turns, "seat": start.mover}}


def slip(record: Record, turns: int) -> Json:
    """The `index` of the move after which the first mover's side can no longer force its win in `turns`, if any."""
    seat = record.start.mover
    for index, (before, after) in enumerate(itertools.pairwise(record.states())):
        if record.game.engine.sign(before.mover, seat) == 1:
            turns -= not is_mid_turn(after)
            if _is_missed(after, seat, turns):
                return {"index": index}
    return {"index": None}


def _is_missed(state: State, seat: int, turns_left: int) -> bool:
    sign = state.game.engine.sign(state.mover, seat)
    if state.game.definition.always_ends:
        found = solve(state, seconds=SECONDS, megabytes=16)
        return found.value is not None and found.value * sign != 1
    found = solve(state, min(max(turns_left, 1), TURNS), megabytes=16)  # a table sees further
    return (found.value or 0) * sign != 1 or (found.turns or 0) > turns_left


def _wins_in(game: Game, turns: int) -> list[State]:
    if (exam := find_exam(game)) is None:
        return []
    return [state for state in exam.states[(exam.values == 1) & (exam.turns == turns)] if not is_mid_turn(state)]
