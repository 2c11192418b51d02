"""Tree search guided by an evaluator, after "Policy improvement by planning with Gumbel" (Danihelka et al., 2022).

Each game has a tree, and each simulation adds at most one node to it. Values are final returns, one for
each seat. Only actions that were tried have a node; all others share their parent's estimate.
"""

import math
from typing import NamedTuple

import numpy as np

from quarterturn.core.hooks import MOVER, OVER, PHASE, copy_state, payoff, play
from quarterturn.jit.arrays import Array, Bytes, Integers, Tables
from quarterturn.jit.bits import signed
from quarterturn.jit.compiler import kernel

ROOT = NONE = 0  # the root is nobody's child, so its number also ends a list of children
VISIT_OFFSET = 50  # the paper's c_visit

NODE = np.dtype(
    [(name, np.int32) for name in ("parent", "child", "sibling", "action", "visits")]
    + [(name, np.float64) for name in ("prior", "gain", "weight")],  # see `_weigh` for the last two
    align=True,
)


class Forest(NamedTuple):
    nodes: Array  # games x nodes
    states: Bytes  # games x nodes x position
    untried: Array  # games x nodes x actions: the priors of legal actions that have no node yet, else 0
    estimates: Array  # games x nodes x seats: the evaluator's own
    totals: Array  # games x nodes x seats: summed over the visits
    sizes: Integers  # the nodes in each tree
    noise: Array  # games x actions: Gumbel noise at the root
    value_scale: float  # the paper's c_scale, for values stretched to 0..1


@kernel
def _mean(forest: Forest, game: int, node: int, seat: int) -> float:
    return float(forest.totals[game, node, seat] / forest.nodes[game, node].visits)


@kernel
def _untried_value(forest: Forest, game: int, node: int, seat: int) -> float:
    """The node's own estimate, mixed with what its children have shown."""
    nodes, weighted, mass = forest.nodes[game], 0.0, 1e-30
    child = signed(nodes[node].child)
    while child != NONE:
        weighted += nodes[child].prior * _mean(forest, game, child, seat)
        mass += nodes[child].prior
        child = nodes[child].sibling
    visits = nodes[node].visits
    return float((forest.estimates[game, node, seat] + (visits - 1) * weighted / mass) / visits)


@kernel
def _weigh(forest: Forest, game: int, node: int) -> float:
    """Give each child the `gain` that its value adds to its logit, and its `weight` in the improved policy.

    Returns the factor that turns an untried action's prior into its weight.
    """
    nodes, seat = forest.nodes[game], signed(forest.states[game, node, MOVER])
    low = high = rest = _untried_value(forest, game, node, seat)
    most, child = 0, signed(nodes[node].child)
    while child != NONE:
        value = nodes[child].gain = _mean(forest, game, child, seat)
        low, high, most = min(low, value), max(high, value), max(most, nodes[child].visits)
        child = nodes[child].sibling
    scale = (VISIT_OFFSET + most) * forest.value_scale / max(high - low, 1e-6)

    factor = math.exp(max(scale * (rest - high), -300.0))
    total, child = 0.0, signed(nodes[node].child)
    for prior in forest.untried[game, node]:
        total += prior
    total *= factor
    while child != NONE:
        nodes[child].gain = scale * (nodes[child].gain - high)
        nodes[child].weight = nodes[child].prior * math.exp(max(nodes[child].gain, -300.0))
        total += nodes[child].weight
        child = nodes[child].sibling
    child = signed(nodes[node].child)
    while child != NONE:
        nodes[child].weight /= total
        child = nodes[child].sibling
    return factor / total


@kernel
def _best_at_root(forest: Forest, game: int, visits: int) -> tuple[int, int]:
    """Among the root's actions with this many visits, the best with its noise: its node, if any, and its id."""
    nodes, untried, noise = forest.nodes[game], forest.untried[game, ROOT], forest.noise[game]
    best, action, highest = NONE, 0, -np.inf
    if visits == 0:
        for other in range(len(untried)):
            merit = noise[other] + math.log(untried[other]) if untried[other] > 0 else -np.inf
            if merit > highest:
                action, highest = other, merit
        return best, action
    _weigh(forest, game, signed(ROOT))
    child = signed(nodes[ROOT].child)
    while child != NONE:
        entry = nodes[child]
        merit = noise[entry.action] + math.log(entry.prior) + entry.gain
        if entry.visits == visits and merit > highest:
            best, action, highest = child, signed(entry.action), merit
        child = entry.sibling
    return best, action


@kernel
def _best_below_root(forest: Forest, game: int, node: int) -> tuple[int, int]:
    """The action whose share of the visits lags furthest behind the improved policy."""
    nodes, untried = forest.nodes[game], forest.untried[game, node]
    best, action = NONE, 0
    for other in range(len(untried)):
        if untried[other] > untried[action]:
            action = other
    factor = _weigh(forest, game, node)
    highest = factor * untried[action] if untried[action] > 0 else -np.inf
    child = signed(nodes[node].child)
    while child != NONE:
        lag = nodes[child].weight - nodes[child].visits / nodes[node].visits
        if lag > highest:
            best, action, highest = child, signed(nodes[child].action), lag
        child = nodes[child].sibling
    return best, action


@kernel
def _back_up(forest: Forest, game: int, leaf: int) -> None:
    node = leaf
    while True:
        forest.nodes[game, node].visits += 1
        for seat in range(forest.totals.shape[2]):
            forest.totals[game, node, seat] += forest.estimates[game, leaf, seat]
        if node == ROOT:
            return
        node = forest.nodes[game, node].parent


@kernel
def descend(tables: Tables, forest: Forest, visits: Integers, leaves: Integers) -> None:
    """One simulation in each game, down to a leaf that needs evaluating, or to the game's end (leaf NONE)."""
    for game in range(len(leaves)):
        nodes, states, parent = forest.nodes[game], forest.states[game], signed(ROOT)
        node, action = _best_at_root(forest, game, visits[game])
        while node != NONE and states[node, PHASE] != OVER:
            parent = node
            node, action = _best_below_root(forest, game, parent)
        if node == NONE:
            node = forest.sizes[game]
            forest.sizes[game] += 1
            entry = nodes[node]
            entry.parent, entry.action, entry.prior = parent, action, forest.untried[game, parent, action]
            entry.sibling, nodes[parent].child = nodes[parent].child, node
            forest.untried[game, parent, action] = 0
            copy_state(states[parent], states[node])
            play(tables, states[node], action)
        leaves[game] = node
        if states[node, PHASE] == OVER:
            for seat in range(tables.players):
                forest.estimates[game, node, seat] = payoff(tables, states[node], seat)
            _back_up(forest, game, node)
            leaves[game] = NONE


@kernel
def absorb(tables: Tables, forest: Forest, games: Integers, leaves: Integers, values: Array) -> None:
    """Back up an evaluator's values: rewards still to come, counted from each leaf's mover."""
    for row in range(len(games)):
        game, leaf = games[row], leaves[row]
        state = forest.states[game, leaf]
        for ahead in range(tables.players):
            seat = (state[MOVER] + ahead) % tables.players
            forest.estimates[game, leaf, seat] = payoff(tables, state, seat) + values[row, ahead]
        _back_up(forest, game, leaf)


@kernel
def conclude(tables: Tables, forest: Forest, actions: Integers, policy: Array, values: Array) -> None:
    """The winner of the halving, the improved policy, and the values that this policy expects."""
    for game in range(len(actions)):
        nodes, root, most = forest.nodes[game], forest.states[game, ROOT], 0
        factor = _weigh(forest, game, signed(ROOT))
        for action in range(tables.num_actions):
            policy[game, action] = factor * forest.untried[game, ROOT, action]
        for ahead in range(tables.players):
            seat = (root[MOVER] + ahead) % tables.players
            value = rest = _untried_value(forest, game, signed(ROOT), seat)
            child = signed(nodes[ROOT].child)
            while child != NONE:
                value += nodes[child].weight * (_mean(forest, game, child, seat) - rest)
                policy[game, nodes[child].action], most = nodes[child].weight, max(most, nodes[child].visits)
                child = nodes[child].sibling
            values[game, ahead] = value - payoff(tables, root, seat)
        actions[game] = _best_at_root(forest, game, most)[1]
