"""What one of any number of teams can force against all the others together, found by searching to the end."""

import numpy as np

from quarterturn.core.game import State, row_of
from quarterturn.core.hooks import (
    MOVER,
    OVER,
    PHASE,
    are_allies,
    copy_state,
    count_actions,
    nth_action,
    play,
    share,
    winners,
)
from quarterturn.jit.arrays import Bytes, Integers, Tables
from quarterturn.jit.compiler import kernel

_MAX_NODES = 10_000_000  # for one position, so that Ctrl-C never waits long
_MAX_PLIES = 256


@kernel
def _forced(tables: Tables, stack: Bytes, nodes_left: Integers, ply: int, seat: int, low: float, high: float) -> float:
    """The seat's share of the win from stack[ply], by alpha-beta. It means nothing once no nodes are left."""
    state = stack[ply]
    if state[PHASE] == OVER:
        return share(tables, winners(tables, state), seat)
    nodes_left[0] = 0 if ply + 1 == len(stack) else nodes_left[0] - count_actions(tables, state)
    is_mine = are_allies(tables, seat, state[MOVER])
    for nth in range(count_actions(tables, state)):
        if nodes_left[0] <= 0 or low >= high:
            break
        copy_state(state, stack[ply + 1])
        play(tables, stack[ply + 1], nth_action(tables, state, nth))
        value = _forced(tables, stack, nodes_left, ply + 1, seat, low, high)
        low, high = (max(low, value), high) if is_mine else (low, min(high, value))
    return low if is_mine else high


def action_losses(state: State) -> dict[int, float]:
    """Twice the share of the win that each legal action gives away, so 2 for a whole one. Empty if it is too large."""
    engine, nodes_left, forced = state.game.engine, np.array([_MAX_NODES]), {}
    stack = np.empty((_MAX_PLIES, engine.definition.state_size), np.uint8)
    for action in state.legal_actions():
        stack[0] = row_of(state.play(action))
        forced[action] = engine.run(_forced, stack, nodes_left, 0, state.mover, 0.0, 1.0)
    return {action: 2 * (max(forced.values()) - forced[action]) for action in forced} if nodes_left[0] > 0 else {}
