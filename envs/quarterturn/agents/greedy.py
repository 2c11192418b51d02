"""The player that looks one whole turn ahead. It plays all of a position's actions side by side."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from quarterturn.agents.player import Player, normalised
from quarterturn.core.chance import roll
from quarterturn.core.hooks import MOVER, NEW_TURN, PHASE, copy_state, heuristic, nth_action, play_many, write_mask
from quarterturn.core.states import States, rows_of
from quarterturn.jit.arrays import Array, Bytes, Flags, Integers, Stream, Tables
from quarterturn.jit.bits import signed, unsigned
from quarterturn.jit.compiler import kernel
from quarterturn.solving.alphabeta import QUICK_LINES, new_work
from quarterturn.solving.alphabeta_kernels import INFINITY, Work, value_of


class Children(NamedTuple):
    """Room for a row for each action."""

    mask: Flags
    actions: Integers
    states: Bytes
    everyone: Array
    spare: Integers


@kernel
def _judge(tables: Tables, work: Work, children: Children, root: Bytes, values: Array) -> tuple[int, int]:
    """Value each legal action, as `best_rows` does. Gives how many there are, and the best value."""
    write_mask(tables, root, children.mask)
    actions, states, count = children.actions, children.states, 0
    for action in range(len(actions)):
        actions[unsigned(count)] = action
        count += children.mask[action]
    for index in range(count):
        copy_state(root, states[index])
    play_many(tables, states[:count], actions, children.everyone, children.spare)

    copy_state(root, work.stack[0])
    best, seat = -INFINITY + 1, signed(root[MOVER])
    for index in range(count):
        if states[index, PHASE] == NEW_TURN:
            value = heuristic(tables, states[index], seat)
        else:  # the game has ended, or the turn has not
            value = value_of(tables, work, actions[index], signed(1), best - 1, signed(INFINITY))
        values[unsigned(actions[index])], best = value, max(best, value)
    return count, best


@kernel
def _greedy_rows(
    tables: Tables, work: Work, children: Children, roots: Bytes, streams: Stream, values: Array, out: Integers
) -> None:
    """The first of the best actions in a shuffled order. `values` has a row for each root, or one for all."""
    for row in range(len(roots)):
        own, order = values[row % len(values)], children.spare
        count, best = _judge(tables, work, children, roots[row], own)
        for nth in range(count):
            order[nth] = nth
        for left in range(count, 0, -1):
            drawn = roll(streams[row], left)
            out[row], order[drawn] = nth_action(tables, roots[row], order[drawn]), order[left - 1]
            if own[out[row]] == best:
                break


@dataclass(eq=False)
class GreedyPlayer(Player):
    varies = True  # as ties break at random

    def __post_init__(self) -> None:
        if not self.game.engine.provides("heuristic"):
            raise self.error(f"{self.game.name} has no heuristic to judge a position by; use mcts:N")

    def choose(self, states: States) -> Integers:
        return self._search(states, self.streams(len(states)), np.empty((0, self.game.num_actions), np.int16))

    def weigh(self, states: States) -> Array:
        values = np.full((len(states), self.game.num_actions), -INFINITY, np.int16)
        self._search(states, np.zeros((len(states), 1), np.uint64), values)
        return normalised(values == values.max(axis=1, keepdims=True))

    def _search(self, states: States, streams: Stream, values: Array) -> Integers:
        """The actions. If `values` has rows, it gets theirs."""
        game, roots = self.game, rows_of(states)
        width, actions = game.num_actions, np.empty(len(roots), np.int64)
        work = new_work(game, depth=1, table_bytes=0, uses_heuristic=True)
        children = Children(
            mask=np.empty(width, np.int8),
            actions=np.empty(width, np.int64),
            states=np.empty((width, roots.shape[1]), np.uint8),
            everyone=np.ones(width, np.bool_),
            spare=np.empty(width, np.int64),
        )
        part = max(1, 10**QUICK_LINES // width)  # Ctrl-C is heard between two parts
        for rows in (slice(first, first + part) for first in range(0, len(roots), part)):
            own = values[rows] if len(values) else np.empty((1, width), values.dtype)
            game.engine.run_unchecked(_greedy_rows, work, children, roots[rows], streams[rows], own, actions[rows])
        return actions
