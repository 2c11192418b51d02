"""What a network thinks of a game, and what is known of it exactly."""

import numpy as np

from quarterturn.agents.base import Evaluator
from quarterturn.agents.search import evaluate
from quarterturn.core.defining.options import options_as_text
from quarterturn.core.game import State, row_of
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
    options = options_as_text(game.options).items()
    unlike = ", ".join(f"{name}={text}" for name, text in options if game.options[name] != record.game.options[name])
    return {"values": expected.round(3).tolist(), "note": unlike and f"Trained with {unlike}."}


def has_table(state: State) -> bool:
    return store.find_for(state.game, row_of(state)[None]) is not None


def results(state: State) -> dict[str, int]:
    """For each move of which it is proven, 1, 0 or -1 for the mover."""
    solutions = solve_actions(state, SECONDS)
    return {state.move(action): found.value for action, found in solutions.items() if found.value is not None}


def review(record: Record) -> Json:
    """By its index, each move that gave up a result, with that result; and how many moves could be judged."""
    states = record.states()
    proven = [solution.value for solution in solve_each(states, SECONDS)]
    judged = {
        index: (had, left if state.mover == after.mover else -left)
        for index, (state, after, had, left) in enumerate(zip(states, states[1:], proven, proven[1:], strict=False))
        if had is not None and left is not None
    }
    return {"blunders": {index: had for index, (had, kept) in judged.items() if kept < had}, "judged": len(judged)}
