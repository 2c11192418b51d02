"""Every position one action on from many, and values folded back over them to the end of the turn."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from quarterturn.core.game import Game
from quarterturn.core.hooks import MID_TURN, OVER, PHASE, copy_state, count_actions, nth_action, play
from quarterturn.jit.arrays import Array, Bytes, Integers, Tables
from quarterturn.jit.compiler import kernel

Judge: TypeAlias = Callable[[Bytes], Array]  # a number for each position in which a turn has just ended
_AT_ONCE = 1024  # positions, so that their successors stay in the processor's cache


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


def first_successors(game: Game, states: Bytes) -> Integers:
    """`Successors.first` alone."""
    first = np.zeros(len(states) + 1, np.int64)
    game.engine.run(_count_rows, states, first)
    return first


def successors(game: Game, states: Bytes) -> Successors:
    first = first_successors(game, states)
    found = Successors(np.empty((first[-1], states.shape[1]), np.uint8), np.empty(first[-1], np.int64), first)
    game.engine.run(_play_rows, states, first, found.states, found.actions)
    return found


def over_turn(game: Game, states: Bytes, judge: Judge, fold: np.ufunc = np.maximum) -> Integers:
    """For each unfinished position, the judgements of all the ways to play out its turn, folded into one."""
    folded = np.empty(len(states), np.int64)
    for start in range(0, len(states), _AT_ONCE):
        found = successors(game, states[start : start + _AT_ONCE])
        judged = after_action(game, found.states, judge, fold)
        folded[start : start + _AT_ONCE] = fold.reduceat(judged, found.first[:-1])
    return folded


def by_action(game: Game, states: Bytes, judge: Judge, illegal: int) -> Array:
    """Positions x actions: the best judgement that the turn can reach after that action."""
    best = np.full((len(states), game.num_actions), illegal, np.int32)
    for start in range(0, len(states), _AT_ONCE):
        found = successors(game, states[start : start + _AT_ONCE])
        rows = start + np.repeat(np.arange(len(found.first) - 1), np.diff(found.first))
        best[rows, found.actions] = after_action(game, found.states, judge)
    return best


def after_action(game: Game, states: Bytes, judge: Judge, fold: np.ufunc = np.maximum) -> Integers:
    """As `over_turn`, just after an action, which may have ended the turn."""
    goes_on = states[:, PHASE] == MID_TURN
    if not goes_on.any():
        return judge(states)
    folded = np.empty(len(states), np.int64)
    folded[goes_on], folded[~goes_on] = over_turn(game, states[goes_on], judge, fold), judge(states[~goes_on])
    return folded
