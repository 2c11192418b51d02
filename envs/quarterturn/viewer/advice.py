"""What agents, networks and the solver make of a position."""

import numpy as np

from quarterturn.agents.search import evaluate
from quarterturn.core.defining.options import options_as_text
from quarterturn.core.game import State
from quarterturn.core.record import Record
from quarterturn.core.states import States
from quarterturn.networks.network import Network
from quarterturn.solving.solve import solve
from quarterturn.solving.tablebase import store
from quarterturn.viewer.insight import SECONDS, table_command
from quarterturn.viewer.opponents import ADVISER, Opponents
from quarterturn.viewer.questions import Json, Names


def act(state: State, agent: str, opponents: Opponents) -> Json:
    return {"move": state.move(opponents.choose(agent, state))}


def hint(state: State, opponents: Opponents, exact: bool = False) -> Json:
    """A sentence and its move. It is a proven one where there is a table, or if `exact` and the solver finds one."""
    proven = opponents.proven_action(state) if exact or store.find_for(States([state])) else None
    move = state.move(opponents.choose(ADVISER, state) if proven is None else proven)
    return {"text": f"{ADVISER if proven is None else 'A perfect player'} would play {move}.", "moves": [move]}


def policy(state: State, agent: str, opponents: Opponents) -> Json:
    with opponents.network(agent, state.game) as network:
        priors = evaluate(States([state]), network)[0][0]
    return {"probabilities": {state.move(action): round(float(priors[action]), 4) for action in state.legal_actions()}}


def values(record: Record, agent: str, opponents: Opponents) -> Json:
    """For each position, the return that each seat can expect. A finished game has its true result."""
    with opponents.network(agent, game := record.game) as network:
        if isinstance(network, Network):
            if not network.has_values:
                return {"values": [], "note": "This network gives no values."}
            game = network.game or game  # its values are in the rewards that it was trained on
        states = States(game.parse(str(state)) for state in record.states())
        expected, playing = states.returns, states[~states.is_over]
        if len(playing):
            to_come = evaluate(playing, network)[1]
            expected[~states.is_over] += list(map(np.roll, to_come, playing.movers))
    trained, played = (options_as_text(each.options) for each in (game, record.game))
    unlike = [f"{name}={text}" for name, text in trained.items() if text != played.get(name)]
    return {"values": expected.round(3).tolist(), "note": f"Trained with {', '.join(unlike)}." if unlike else ""}


def exact_value(state: State, names: Names = None) -> Json:
    """A sentence about the position under perfect play, and the moves that keep its value."""
    solution = solve(state, seconds=SECONDS)
    if solution.value is None:
        command = table_command(state.game)
        remedy = f", or build the table with: {command}" if command else "."
        return {"text": f"The solver proved nothing in {SECONDS} seconds. Ask again later in the game{remedy}"}
    outcome = "it is a draw"
    if solution.value:
        (seats,) = (team for team in state.game.teams if (state.mover in team) == (solution.value > 0))
        winners = [dict(enumerate(names or ())).get(seat, f"player_{seat}") for seat in seats]
        outcome = " and ".join(winners) + (" win" if len(winners) > 1 or winners == ["you"] else " wins")
        if solution.margin:
            outcome += f" by {abs(solution.margin)}"
        elif solution.turns:
            outcome += f" in {solution.turns} turn{'s' * (solution.turns > 1)}"
    moves = list(map(state.move, solution.actions))
    best = " or ".join([*moves[:4], *[f"{len(moves) - 4} more"] * (len(moves) > 4)])
    return {"text": f"With perfect play {outcome}." + (f" Best: {best}." if best else ""), "moves": moves}
