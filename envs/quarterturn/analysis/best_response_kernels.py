"""The compiled loops behind exploitability."""

from typing import NamedTuple

import numpy as np

from quarterturn.core.chance import scramble
from quarterturn.core.hooks import MOVER, OVER, PHASE, copy_state, count_actions, nth_action, play
from quarterturn.jit.arrays import Array, Bytes, Integers, Tables
from quarterturn.jit.bits import load, signed
from quarterturn.jit.compiler import kernel

AS_IT_PLAYS, AT_BEST = 0, 1  # the two values of a position for a seat
_UNREACHED = -1  # where a move leads that no single seat can bring about


class Layer(NamedTuple):
    """The positions after so many actions, and their moves."""

    movers: Bytes
    returns: Array  # positions x seats
    first: Integers  # a position's moves run from here to the next position's
    leads_to: Array  # for each move, a position of the next layer
    chances: Array  # for each move, how likely the agent is to play it


class Following(NamedTuple):
    """The next layer's positions, as they are found."""

    states: Bytes
    straying: Integers  # a bit for each seat that can get here while all the others follow the agent
    slots: Array  # a hash table of positions, counted from 1
    size: Integers


@kernel
def count_moves(tables: Tables, states: Bytes, first: Integers) -> None:
    for row in range(len(states)):
        first[row + 1] = first[row] + (0 if states[row, PHASE] == OVER else count_actions(tables, states[row]))


@kernel
def _find_or_keep(following: Following) -> int:
    """The number of the position that has just been written after the last."""
    size, hashed = following.size[0], np.uint64(0)
    state, last_slot = following.states[size], len(following.slots) - 1
    for at in range(0, state.size, 8):
        hashed = scramble(hashed + np.uint64(load(state, at)))
    slot = signed(hashed) & last_slot
    while following.slots[slot]:
        known, difference = following.slots[slot] - 1, 0
        for at in range(0, state.size, 8):
            difference |= load(state, at) ^ load(following.states[known], at)
        if not difference:
            return signed(known)
        slot = slot + 1 & last_slot
    following.slots[slot] = following.size[0] = size + 1
    return signed(size)


@kernel
def expand(
    tables: Tables, layer: Layer, following: Following, begin: int, states: Bytes, straying: Integers, chances: Array
) -> None:
    """List the moves of the layer's positions from `begin` on."""
    for row in range(len(states)):
        state, first = states[row], layer.first[begin + row]
        for move in range(first, layer.first[begin + row + 1]):
            action = nth_action(tables, state, move - first)
            layer.chances[move], layer.leads_to[move] = chances[row, action], _UNREACHED
            seats = straying[row] if chances[row, action] > 0 else straying[row] & 1 << signed(state[MOVER])
            if seats:
                child = following.states[following.size[0]]
                copy_state(state, child)
                play(tables, child, action)
                layer.leads_to[move] = _find_or_keep(following)
                following.straying[layer.leads_to[move]] |= seats


@kernel
def back_up(tables: Tables, layer: Layer, later: Array, values: Array) -> None:
    """Fill positions x 2 x seats from the next layer's. A value is right where its seat, or the agent, can get."""
    for row in range(len(values)):
        first, last = layer.first[row], layer.first[row + 1]
        for seat in range(tables.players):
            own = layer.returns[row, seat] if first == last else 0.0
            expected, best = own, own if first == last else -np.inf
            for move in range(first, last):
                child, chance = layer.leads_to[move], layer.chances[move]
                if child != _UNREACHED:
                    own += chance * later[child, AS_IT_PLAYS, seat]
                    expected += chance * later[child, AT_BEST, seat]
                    best = max(best, later[child, AT_BEST, seat])
            values[row, AS_IT_PLAYS, seat] = own
            values[row, AT_BEST, seat] = best if seat == layer.movers[row] else expected
