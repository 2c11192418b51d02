"""What a network thinks of a game, and what is known of it exactly."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from quarterturn.agents.base import Evaluator
from quarterturn.agents.search import evaluate
from quarterturn.core.defining.options import options_as_text
from quarterturn.core.game import Game, State, row_of
from quarterturn.core.record import Record
from quarterturn.core.states import States, rows_of, states_of
from quarterturn.networks.network import Network
from quarterturn.solving.solve import solve_actions, solve_each
from quarterturn.solving.tablebase import store
from quarterturn.viewer.questions import Json

SECONDS = 3  # for the solver, in each answer
TURNS = 3  # of each player, which it can search in that time in a game that may go on for ever


def probabilities(evaluator: Evaluator, state: State) -> dict[str, float]:
    priors = evaluate(state.game, row_of(state)[None], evaluator, "int8")[0][0]
    return {state.move(action): round(float(priors[action]), 4) for action in state.legal_actions()}


def values(evaluator: Evaluator, record: Record) -> Json:
    """For each position, the return that each seat can expect. A finished game has its true result."""
    game = record.game
    if isinstance(evaluator, Network):
        if not evaluator.has_values:
            return {"values": [], "note": "This network gives no values."}
        game = evaluator.game or game  # its values are in the rewards that it was trained on
    states = states_of(game, rows_of(States(record.states())))
    expected, playing = np.array(states.returns, np.float64), states[~states.is_over]
    if len(playing):
        to_come = evaluate(game, rows_of(playing), evaluator, "int8")[1]
        expected[~states.is_over] += [np.roll(row, mover) for row, mover in zip(to_come, playing.movers, strict=True)]
    return {"values": expected.round(3).tolist(), "note": trained_with(game.options, record.game)}


def trained_with(options: Mapping[str, Any], game: Game) -> str:
    """A sentence about those of a network's options that are not the game's, if there are any."""
    unlike = options_as_text({name: value for name, value in options.items() if value != game.options.get(name)})
    return f"Trained with {', '.join(f'{name}={text}' for name, text in unlike.items())}." if unlike else ""


def table_command(game: Game) -> str:
    """The one that builds the game's table, if it can have one and has none."""
    return store.command_for(game) if store.can_have(game) and not store.find(game) else ""


def has_table(state: State) -> bool:
    return store.find_for(state.game, row_of(state)[None]) is not None


def results(state: State) -> dict[str, int]:
    """For each move of which it is proven, 1, 0 or -1 for the mover."""
    solutions = solve_actions(state, SECONDS)
    return {state.move(action): found.value for action, found in solutions.items() if found.value is not None}


def review(record: Record) -> Json:
    """Judges the moves that were chosen, which those of a random opening were not. They go by their indices.

    `blunders` has the result that each gave up, and `lost` the seats that had lost before they chose any move.
    """
    states = record.states()
    proven = [solution.value for solution in solve_each(states, SECONDS)]

    def result(count: int, seat: int) -> int | None:
        return None if (value := proven[count]) is None else value * record.game.engine.sign(states[count].mover, seat)

    chosen, blunders, unjudged = range(record.opening, len(record.actions)), {}, []
    for index in chosen:
        had, kept = (result(count, states[index].mover) for count in (index, index + 1))
        if had is None or kept is None:
            unjudged += [index] * (had != -1 and kept != 1)  # either shows that nothing was given up
        elif kept < had:
            blunders[index] = had
    firsts = {states[index].mover: index for index in reversed(chosen)}
    return {
        "blunders": blunders,
        "judged": len(chosen) - len(unjudged),
        "unjudged": unjudged,
        "lost": [seat for seat in range(record.game.players) if result(firsts.get(seat, -1), seat) == -1],
        "command": table_command(record.game),
    }
