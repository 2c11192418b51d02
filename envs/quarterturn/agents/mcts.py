"""Monte Carlo tree search with random playouts, for any number of players.

A node is the position after one action. It is valued for the seat that chose that action, so double moves,
third players and teams need no special case.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from quarterturn.agents.player import Player
from quarterturn.core.chance import roll
from quarterturn.core.hooks import (
    MOVER,
    OVER,
    PHASE,
    copy_state,
    count_actions,
    nth_action,
    play,
    random_action,
    share,
    winners,
)
from quarterturn.core.states import States, rows_of
from quarterturn.jit.arrays import Array, Bytes, Integers, Stream, Tables
from quarterturn.jit.bits import signed
from quarterturn.jit.compiler import kernel
from quarterturn.jit.interrupt import run_interruptibly

MAX_SIMULATIONS = 1_000_000
MAX_NODES = 2**23  # a full tree stops growing, and playouts start from its leaves
EXPLORATION = 0.6
PLAYOUT_ACTIONS = 1000  # a playout this long counts as a draw
ROOT = 0
LOST = -1e9  # the mean of a proven loss, which keeps it from being chosen

_NODE = np.dtype(
    [
        ("winners", np.int64),  # once the result is proven, else 0
        ("parent", np.int32),
        ("chooser", np.int32),  # the seat that moved into this node
        ("visits", np.int32),
        ("first", np.int32),  # children lie side by side from here
        ("children", np.int32),  # 0 until the node is expanded
        ("tried", np.int32),
    ],
    align=True,
)


class Tree(NamedTuple):
    """What selection reads for every child has an array of its own."""

    nodes: Array
    nth: Array  # which of the parent's legal actions leads here
    mean: Array  # the chooser's share of the win
    doubt: Array  # 1 / sqrt(visits)


@kernel
def _clear(tree: Tree, node: int, parent: int, chooser: int) -> None:
    entry = tree.nodes[node]
    entry.winners, entry.parent, entry.chooser = 0, parent, chooser
    entry.visits, entry.children, entry.tried = 0, 0, 0
    tree.mean[node] = 0


@kernel
def _select(tree: Tree, node: int, mover: int, stream: Stream) -> int:
    """A child not yet tried, at random; after that, the one with the highest upper confidence bound."""
    entry = tree.nodes[node]
    best = signed(entry.first)
    if entry.tried < entry.children:
        best += signed(entry.tried)
        drawn = best + roll(stream, entry.children - entry.tried)
        tree.nth[best], tree.nth[drawn] = tree.nth[drawn], tree.nth[best]
        entry.tried += 1
        _clear(tree, best, node, mover)
        return best
    weight, highest = np.float32(EXPLORATION * math.sqrt(math.log(entry.visits + 1))), np.float32(-np.inf)
    for child in range(np.uint32(entry.first), np.uint32(entry.first + entry.children)):
        bound = tree.mean[child] + weight * tree.doubt[child]
        if bound > highest:
            best, highest = signed(child), bound
    return best


@kernel
def _playout(tables: Tables, state: Bytes, stream: Stream) -> int:
    for _ in range(PLAYOUT_ACTIONS):
        play(tables, state, random_action(tables, state, stream))
        if state[PHASE] == OVER:
            return winners(tables, state)
    return signed((1 << tables.players) - 1)


@kernel
def _proven_winners(tables: Tables, tree: Tree, node: int) -> int:
    """The result that the mover can force, or 0 while it is open or depends on whom the mover favours."""
    entry = tree.nodes[node]
    best, best_share, is_open = 0, -1.0, entry.tried < entry.children
    for index in range(entry.first, entry.first + entry.tried):
        child = tree.nodes[index]
        if child.winners == 0:
            is_open = True
            continue
        own = share(tables, child.winners, child.chooser)
        if own == 1:
            return signed(child.winners)
        if own == best_share and child.winners != best:
            best = 0
        if own > best_share:
            best, best_share = child.winners, own
    return 0 if is_open else best


@kernel
def _back_up(tables: Tables, tree: Tree, node: int, winning: int) -> None:
    while node != ROOT:
        entry = tree.nodes[node]
        entry.visits += 1
        own = share(tables, winning, entry.chooser)
        if entry.winners:
            tree.mean[node], tree.doubt[node] = own if own else LOST, 0
            tree.nodes[entry.parent].winners = _proven_winners(tables, tree, entry.parent)
        else:
            tree.mean[node] += (own - tree.mean[node]) / entry.visits
            tree.doubt[node] = 1 / math.sqrt(entry.visits)
        node = entry.parent
    tree.nodes[ROOT].visits += 1


@kernel
def _best_child(tree: Tree) -> int:
    """The child that proves the root's result, or else the most visited one that is not a proven loss."""
    root = tree.nodes[ROOT]
    best, highest = 0, -np.inf
    for index in range(root.first, root.first + root.tried):  # in random order, which breaks ties
        child = tree.nodes[index]
        merit = child.visits + np.float64(tree.mean[index]) / 2
        if root.winners and child.winners == root.winners:
            merit -= LOST
        if merit > highest:
            best, highest = index, merit
    return best


@kernel
def _search_rows(
    tables: Tables,
    tree: Tree,
    simulations: int,
    stop: Array,
    state: Bytes,
    roots: Bytes,
    streams: Stream,
    out: Integers,
) -> None:
    for row in range(len(roots)):
        _clear(tree, ROOT, ROOT, 0)
        used = 1
        for _ in range(simulations if count_actions(tables, roots[row]) > 1 else 1):
            copy_state(roots[row], state)
            node, entry = ROOT, tree.nodes[ROOT]
            while node == ROOT or (entry.visits > 0 and not entry.winners):
                if entry.children == 0:
                    count = count_actions(tables, state)
                    if used + count > len(tree.nodes):
                        break
                    entry.first, entry.children = used, count
                    for nth in range(count):
                        tree.nth[used + nth] = nth
                    used += count
                node = _select(tree, node, signed(state[MOVER]), streams[row])
                play(tables, state, nth_action(tables, state, signed(tree.nth[node])))
                entry = tree.nodes[node]
                if state[PHASE] == OVER:
                    entry.winners = winners(tables, state)
            _back_up(tables, tree, node, entry.winners or _playout(tables, state, streams[row]))
            if stop[0]:
                return
            if tree.nodes[ROOT].winners:
                break
        out[row] = nth_action(tables, roots[row], signed(tree.nth[_best_child(tree)]))


@dataclass(eq=False)
class MctsPlayer(Player):
    simulations: int
    varies = True

    def choose(self, states: States) -> Integers:
        size = min(MAX_NODES, 1 + self.simulations * self.game.num_actions)  # only the pages in use take memory
        tree, roots = (
            Tree(*(np.empty(size, dtype) for dtype in (_NODE, np.int32, np.float32, np.float32))),
            rows_of(states),
        )
        stop, scratch = np.zeros(1, np.bool_), np.empty(roots.shape[1], np.uint8)
        streams, actions = self.streams(len(roots)), np.empty(len(roots), np.int64)

        def search(rows: int = len(roots)) -> None:
            self.game.engine.run(_search_rows, tree, self.simulations, stop, scratch, roots[:rows], streams, actions)

        if self.simulations * len(roots) <= 2000:
            search()
        else:
            search(rows=0)
            run_interruptibly(search, stop)
        return actions
