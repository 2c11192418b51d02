"""Puzzles: the won positions of a game's exam."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

from quarterturn.core import registry
from quarterturn.core.defining.options import options_as_text
from quarterturn.core.errors import QuarterturnError, quote
from quarterturn.core.game import Game, State, row_of
from quarterturn.core.hooks import MID_TURN, NEW_TURN, PHASE
from quarterturn.core.record import Record
from quarterturn.core.states import rows_of
from quarterturn.evaluation.grading.exam import find as find_exam
from quarterturn.solving.solve import solve
from quarterturn.solving.tablebase import store
from quarterturn.viewer.insight import SECONDS, TURNS
from quarterturn.viewer.questions import Json

_DEPTHS = (1, 2, 3, 4, 5, 7, 10, 15, 20)


def offers() -> Iterator[Json]:
    """For each game, the puzzles on its default board, or else on the first of its guide's boards that has any."""
    for name in (each.name for each in registry.definitions() if each.version == 0):
        guide = registry.game(name).definition.guide()
        boards: list[Mapping[str, Any]] = [{}, *(guide.boards.values() if guide else ())]
        games = (registry.game(name, **options) for options in boards)
        yield from itertools.islice((found for found in map(offer, games) if found["turns"]), 1)


def offer(game: Game) -> Json:
    """The numbers of turns for which there are puzzles. The solver can defend only short ones without a table."""
    turns, note = [turns for turns in _DEPTHS if _wins_in(game, turns)], ""
    if turns and not store.find(game):
        turns, note = [n for n in turns if n <= TURNS], f"Longer ones need the tablebase: {store.command_for(game)}"
    return {"game": game.name, "options": options_as_text(game.options), "turns": turns, "note": note}


def positions(game: Game, turns: int) -> list[State]:
    _check(game, turns)
    return _wins_in(game, turns)


def slip(record: Record, turns: int) -> int | None:
    """The index of the move after which the first mover can no longer force its win in `turns`, if there is one."""
    _check(record.game, turns)
    seat = record.start.mover
    for index, (before, after) in enumerate(itertools.pairwise(record.states())):
        if before.mover == seat:
            turns -= bool(row_of(after)[PHASE] != MID_TURN)
            if _is_missed(after, seat, turns):
                return index
    return None


def _is_missed(state: State, seat: int, turns_left: int) -> bool:
    sign = state.game.engine.sign(state.mover, seat)
    if state.game.definition.always_ends:
        found = solve(state, seconds=SECONDS, megabytes=16)
        return found.value is not None and found.value * sign != 1
    found = solve(state, min(max(turns_left, 1), TURNS), megabytes=16)  # a table sees further
    return (found.value or 0) * sign != 1 or (found.turns or 0) > turns_left


def _check(game: Game, turns: int) -> None:
    if turns not in offer(game)["turns"]:
        raise QuarterturnError(f"{game.name} has no puzzle of {quote(turns)} turns")


def _wins_in(game: Game, turns: int) -> list[State]:
    if (exam := find_exam(game)) is None:
        return []
    begins_turn = rows_of(exam.states)[:, PHASE] == NEW_TURN
    return list(exam.states[begins_turn & (exam.values == 1) & (exam.turns == turns)])
