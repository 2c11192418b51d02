"""The compiled loops behind exploitability."""

from typing import NamedTuple

import numpy as np

from quarterturn.core.chance import scramble
from quarterturn.core.hooks import allies, are_allies, copy_state
from quarterturn.jit.arrays import Array, Bytes, Integers, Tables
from quarterturn.jit.bits import load, signed
from quarterturn.jit.compiler import kernel
from quarterturn.solving.successors import Successors

AS_IT_PLAYS, AT_BEST = 0, 1  # the two values of a position for a seat
_UNREACHED = -1  # where a move leads that no single team can bring about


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
    straying: Integers  # a bit for each seat whose team can get here while the others follow the agent
    slots: Array  # a hash table of positions, counted from 1
    size: Integers


@kernel
def _find_or_keep(following: Following, state: Bytes) -> int:
    """The position's number in the next layer."""
    size, hashed, last_slot = following.size[0], np.uint64(0), len(following.slots) - 1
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
    copy_state(state, following.states[size])
    following.slots[slot] = following.size[0] = size + 1
    return signed(size)


@kernel
def link(
    tables: Tables,
    layer: Layer,
    following: Following,
    begin: int,
    found: Successors,
    straying: Integers,
    chances: Array,
) -> None:
    """Enter the moves of the layer's positions from `begin` on."""
    for row in range(len(straying)):
        for at in range(found.first[row], found.first[row + 1]):
            move, chance = layer.first[begin] + at, chances[row, found.actions[at]]
            layer.chances[move], layer.leads_to[move] = chance, _UNREACHED
            seats = straying[row] if chance > 0 else straying[row] & allies(tables, signed(layer.movers[begin + row]))
            if seats:
                layer.leads_to[move] = _find_or_keep(following, found.states[at])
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
            values[row, AT_BEST, seat] = best if are_allies(tables, seat, layer.movers[row]) else expected
