"""Goes through a file's games, a few for each question, and finds their damage and their mistakes."""

import time

from quarterturn.core.errors import QuarterturnError
from quarterturn.core.record import Record
from quarterturn.core.states import States
from quarterturn.solving.alphabeta import is_two_sided
from quarterturn.solving.tablebase import store
from quarterturn.viewer.advice import policy
from quarterturn.viewer.insight import review
from quarterturn.viewer.opponents import Opponents
from quarterturn.viewer.questions import Json
from quarterturn.viewer.uploads import RecordFile

SLICE = 0.25  # seconds, after which no other game is begun


def survey(file: RecordFile, numbers: list[int], opponents: Opponents, search: bool = False) -> Json:
    """The first of these games. One that no table holds is judged only by `search`, which takes seconds."""
    games, deadline = list[Json](), time.monotonic() + SLICE
    for number in numbers:
        try:
            record = file.record(number, "")
        except QuarterturnError:
            games.append({"number": number, "isDamaged": True})
        else:
            games.append({"number": number, **_judged(record, opponents, search)})
        if time.monotonic() > deadline:
            break
    return {"games": games}


def _judged(record: Record, opponents: Opponents, search: bool) -> Json:
    if not is_two_sided(record.game):
        return {"hasManySides": True}
    states = record.states()
    if not search and not store.find_for(States(states)):
        return {"needsSearch": True}
    found, mistakes = review(record), []
    for index, change in found["blunders"].items():
        state, move = states[index], states[index].move(record.actions[index])
        agent = (record.agents and record.agents[state.mover]) or f"player_{state.mover}"
        network = opponents.network_of(agent, record.game)
        sure = policy(state, network, opponents)["probabilities"][move] if network else None
        mistakes.append({"index": index, "move": move, "agent": agent, "network": network, "sure": sure, **change})
    return {"mistakes": mistakes, "unjudged": len(found["unjudged"]), "command": found["command"]}
