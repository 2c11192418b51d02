"""Reads merits from a table, in any part of a turn and for each action."""

import numpy as np

from quarterturn.core.defining.plan import HORIZON, Entries, Plan
from quarterturn.core.errors import quote
from quarterturn.core.game import Game, state_of
from quarterturn.core.hooks import MID_TURN, OVER, PHASE
from quarterturn.core.states import rows_of, states_of
from quarterturn.jit.arrays import Array, Bytes, Integers
from quarterturn.solving.successors import after_action, by_action, over_turn
from quarterturn.solving.tablebase.file import TablebaseError

ILLEGAL = -2  # the value of an action that is not legal
NO_MERIT = -HORIZON - 1  # and its merit
_MOST_TRAPS = 1 << 20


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
    """Takes packed positions, which the table must cover."""

    def __init__(self, game: Game, plan: Plan, entries: Entries) -> None:
        self.game, self.plan, self.entries = game, plan, entries

    def covers(self, states: Bytes) -> Array:
        return self.plan.covers(self.entries, states)

    def merits(self, states: Bytes) -> Integers:
        merits, in_turn = self._stored(states), states[:, PHASE] == MID_TURN
        merits[in_turn] = self.merits_by_looking_ahead(states[in_turn])
        return merits

    def merits_by_looking_ahead(self, states: Bytes) -> Integers:
        return over_turn(self.game, states, self._merits_of_turns)

    def action_merits(self, states: Bytes) -> Array:
        if not self.covers(states).all():
            raise self._outside(states)
        return by_action(self.game, states, self._merits_of_turns, NO_MERIT)

    def best_actions(self, states: Bytes) -> Array:
        """Positions x actions: of those with the highest merit, the ones that set the most traps."""
        merits = self.action_merits(states)
        best: Array = merits == merits.max(axis=1, keepdims=True)
        # An opponent who is lost has no way to go wrong.
        rows, actions = np.nonzero(best & (merits <= 0) & (best.sum(axis=1, keepdims=True) > 1))
        after, ranks = states_of(self.game, states[rows]).play(actions), np.zeros(merits.shape, np.int64)
        ranks[rows, actions] = after_action(self.game, rows_of(after), self._ranks_of_turns) - NO_MERIT * _MOST_TRAPS
        best &= ranks == ranks.max(axis=1, keepdims=True)
        return best

    def _ranks_of_turns(self, states: Bytes) -> Integers:
        """By merit, and then by how many of the opponent's whole turns give up the opponent's result."""
        merits = self._merits_of_turns(states)
        ranks = merits * _MOST_TRAPS
        for theirs in (0, 1):

            def is_mistake(after: Bytes, theirs: int = theirs) -> Array:
                return self._merits_of_turns(after) < theirs

            rows = (np.sign(merits) == -theirs) & (states[:, PHASE] != OVER)
            ranks[rows] += over_turn(self.game, states[rows], is_mistake, np.add)
        return ranks

    def _merits_of_turns(self, states: Bytes) -> Integers:
        """For the player whose turn has just led to each position."""
        merits: Integers = _A_TURN_AGO.take(self._stored(states))
        return merits

    def _stored(self, states: Bytes) -> Integers:
        try:
            return self.plan.merits(self.entries, states)
        except LookupError:
            raise self._outside(states) from None

    def _outside(self, states: Bytes) -> TablebaseError:
        outside = state_of(self.game, states[self.covers(states).argmin()])
        return TablebaseError(f"the tablebase holds only positions {self.plan.scope}, unlike {quote(str(outside))}")
