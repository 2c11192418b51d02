"""What one of any number of teams can force against all the others together, found by searching to the end."""

import numpy as np

from quarterturn.core.game import State, row_of
from quarterturn.core.hooks import (
    MOVER,
    OVER,
    PHASE,
    allies,
    are_allies,
    copy_state,
    count_actions,
    nth_action,
    play,
    winners,
)
from quarterturn.jit.arrays import Bytes, Integers, Tables
from quarterturn.jit.compiler import kernel

NOTHING, A_SHARE, THE_WIN = range(3)  # what a seat ends with
_MAX_NODES = 10_000_000  # for one position, so that Ctrl-C never waits long
_MAX_PLIES = 256


@kernel
def _can_force(tables: Tables, stack: Bytes, nodes_left: Integers, ply: int, seat: int, goal: int) -> bool:
    """Whether `seat` gets `goal` or more from stack[ply]. It means nothing once no nodes are left."""
    state = stack[ply]
    if state[PHASE] == OVER:
        winning = winners(tables, state)
        return (winning >> seat & 1) + (winning == allies(tables, seat)) >= goal
    nodes_left[0] = 0 if ply + 1 == len(stack) else nodes_left[0] - count_actions(tables, state)
    is_mine = are_allies(tables, seat, state[MOVER])
    for nth in range(count_actions(tables, state)):
        if nodes_left[0] <= 0:
            break
        copy_state(state, stack[ply + 1])
        play(tables, stack[ply + 1], nth_action(tables, state, nth))
        if _can_force(tables, stack, nodes_left, ply + 1, seat, goal) == is_mine:
            return is_mine
    return not is_mine


def action_losses(state: State) -> dict[int, int]:
    """How much less each legal action forces than the best one does. Empty if the search is too large."""
    engine, nodes_left, forced = state.game.engine, np.array([_MAX_NODES]), {}
    stack = np.empty((_MAX_PLIES, engine.definition.state_size), np.uint8)
    for action in state.legal_actions():
        stack[0], forced[action] = row_of(state.play(action)), NOTHING
        while forced[action] < THE_WIN and engine.run(
            _can_force, stack, nodes_left, 0, state.mover, forced[action] + 1
        ):
            forced[action] += 1
    return {action: max(forced.values()) - forced[action] for action in forced} if nodes_left[0] > 0 else {}
