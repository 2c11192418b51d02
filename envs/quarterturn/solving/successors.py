"""Every position one action on from many."""

from typing import NamedTuple

import numpy as np

from quarterturn.core.hooks import OVER, PHASE, copy_state, count_actions, nth_action, play
from quarterturn.core.states import States, rows_of
from quarterturn.jit.arrays import Bytes, Integers, Tables
from quarterturn.jit.compiler import kernel


class Successors(NamedTuple):
    states: Bytes
    actions: Integers
    first: Integers  # where the successors of each position begin, and then where the last end


@kernel
def _count_rows(tables: Tables, states: Bytes, first: Integers) -> None:
    for row in range(len(states)):
        first[row + 1] = first[row] + (0 if states[row, PHASE] == OVER else count_actions(tables, states[row]))


@kernel
def _play_rows(tables: Tables, states: Bytes, first: Integers, successors: Bytes, actions: Integers) -> None:
    for row in range(len(states)):
        for at in range(first[row], first[row + 1]):
            actions[at] = nth_action(tables, states[row], at - first[row])
            copy_state(states[row], successors[at])
            play(tables, successors[at], actions[at])


def first_successors(states: States) -> Integers:
    """`Successors.first` alone."""
    first = np.zeros(len(states) + 1, np.int64)
    states.game.engine.run(_count_rows, rows_of(states), first)
    return first


def successors(states: States) -> Successors:
    first, rows = first_successors(states), rows_of(states)
    found = Successors(np.empty((first[-1], rows.shape[1]), np.uint8), np.empty(first[-1], np.int64), first)
    states.game.engine.run(_play_rows, rows, first, found.states, found.actions)
    return found
