"""Reads merits from a table, in any part of a turn and for each action."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from quarterturn.core.defining.tablebase_plan import HORIZON, Entries, Plan
from quarterturn.core.errors import quote
from quarterturn.core.hooks import MID_TURN, PHASE
from quarterturn.core.states import States, rows_of, states_of
from quarterturn.jit.arrays import Array, Integers
from quarterturn.solving.successors import successors
from quarterturn.solving.tablebase.file import TablebaseError

Judge: TypeAlias = Callable[[States], Array]  # a number for each position in which a turn has just ended

ILLEGAL = -2  # the value of an action that is not legal
NO_MERIT = -HORIZON - 1  # and its merit
_MOST_TRAPS = 1 << 20
_AT_ONCE = 1024  # positions, so that their successors stay in the processor's cache


def winners_turns(value: int, ends_in: int) -> int:
    """How many of the turns to the end are the winner's."""
    return (ends_in + (value > 0)) // 2


# By merit. The negative ones count from the end.
_MERITS = np.roll(np.arange(NO_MERIT, HORIZON + 1), NO_MERIT)
_A_TURN_AGO = np.sign(_MERITS) - _MERITS
_VALUE = np.where(_MERITS == NO_MERIT, ILLEGAL, np.sign(_MERITS)).astype(np.int8)
_TURNS = np.array(
    [winners_turns(m, HORIZON - abs(m)) if 0 < abs(m) <= HORIZON else -1 for m in _MERITS.tolist()], np.int16
)


def values_and_turns(merits: Integers) -> tuple[Array, Array]:
    return _VALUE.take(merits), _TURNS.take(merits)


class Probe:
    """It raises TablebaseError for a position that the table does not cover."""

    def __init__(self, plan: Plan, entries: Entries) -> None:
        self.plan, self.entries, self.counts = plan, entries, plan.counts(entries)

    @property
    def longest_win(self) -> int:
        """In the winner's turns."""
        decided = (kind for kind in self.counts if kind.value and kind.positions)
        return max((winners_turns(kind.value, kind.ends_in or 0) for kind in decided), default=0)

    def covers(self, states: States) -> Array:
        return self.plan.covers(self.entries, rows_of(states))

    def merits(self, states: States) -> Integers:
        merits, in_turn = self._stored(states), _is_mid_turn(states)
        merits[in_turn] = self.merits_by_looking_ahead(states[in_turn])
        return merits

    def merits_by_looking_ahead(self, states: States) -> Integers:
        return _over_turn(states, self._merits_of_turns)

    def action_merits(self, states: States) -> Array:
        """Positions x actions: the best merit that the turn can reach after that action."""
        if not self.covers(states).all():
            raise self._outside(states)
        merits = np.full((len(states), states.game.num_actions), NO_MERIT, np.int32)
        for start in range(0, len(states), _AT_ONCE):
            found = successors(states[start : start + _AT_ONCE])
            rows = start + np.repeat(np.arange(len(found.first) - 1), np.diff(found.first))
            merits[rows, found.actions] = _after_action(states_of(states.game, found.states), self._merits_of_turns)
        return merits

    def best_actions(self, states: States) -> Array:
        """Positions x actions: of those with the highest merit, the ones that set the most traps."""
        merits = self.action_merits(states)
        best: Array = merits == merits.max(axis=1, keepdims=True)
        # An opponent who is lost has no way to go wrong.
        rows, actions = np.nonzero(best & (merits <= 0) & (best.sum(axis=1, keepdims=True) > 1))
        ranks = np.zeros(merits.shape, np.int64)
        ranks[rows, actions] = _after_action(states[rows].play(actions), self._ranks_of_turns) - NO_MERIT * _MOST_TRAPS
        best &= ranks == ranks.max(axis=1, keepdims=True)
        return best

    def _ranks_of_turns(self, states: States) -> Integers:
        """By merit, and then by how many of the opponent's whole turns give up the opponent's result."""
        merits = self._merits_of_turns(states)
        ranks = merits * _MOST_TRAPS
        for theirs in (0, 1):

            def is_mistake(after: States, theirs: int = theirs) -> Array:
                return self._merits_of_turns(after) < theirs

            rows = (np.sign(merits) == -theirs) & ~states.is_over
            ranks[rows] += _over_turn(states[rows], is_mistake, np.add)
        return ranks

    def _merits_of_turns(self, states: States) -> Integers:
        """For the side whose turn has just led to each position."""
        merits: Integers = _A_TURN_AGO.take(self._stored(states))
        return merits

    def _stored(self, states: States) -> Integers:
        try:
            return self.plan.merits(self.entries, rows_of(states))
        except LookupError:
            raise self._outside(states) from None

    def _outside(self, states: States) -> TablebaseError:
        outside = states[int(self.covers(states).argmin())]
        return TablebaseError(f"the tablebase holds only positions {self.plan.scope}, unlike {quote(str(outside))}")


def _is_mid_turn(states: States) -> Array:
    return np.equal(rows_of(states)[:, PHASE], MID_TURN)


def _over_turn(states: States, judge: Judge, fold: np.ufunc = np.maximum) -> Integers:
    """For each unfinished position, the judgements of all the ways to play out its turn, folded into one."""
    folded = np.empty(len(states), np.int64)
    for start in range(0, len(states), _AT_ONCE):
        found = successors(states[start : start + _AT_ONCE])
        judged = _after_action(states_of(states.game, found.states), judge, fold)
        folded[start : start + _AT_ONCE] = fold.reduceat(judged, found.first[:-1])
    return folded


def _after_action(states: States, judge: Judge, fold: np.ufunc = np.maximum) -> Integers:
    """The same just after an action, which may have ended the turn."""
    goes_on = _is_mid_turn(states)
    if not goes_on.any():
        return judge(states)
    folded = np.empty(len(states), np.int64)
    folded[goes_on], folded[~goes_on] = _over_turn(states[goes_on], judge, fold), judge(states[~goes_on])
    return folded
