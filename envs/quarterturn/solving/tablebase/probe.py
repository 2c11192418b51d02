"""Reads values from a table. A *merit* orders results for the mover: the fastest win is the highest, a draw is 0."""

import numpy as np

from quarterturn.core.defining.tablebase_plan import DRAW, UNUSED, TablebasePlan
from quarterturn.core.errors import quote
from quarterturn.core.game import Game, state_of
from quarterturn.core.hooks import MID_TURN, PHASE
from quarterturn.jit.arrays import Array, Bytes, Integers
from quarterturn.solving.successors import by_action, over_turn
from quarterturn.solving.tablebase.file import Entries, TablebaseError

ILLEGAL = -2  # the value of an action that is not legal
NO_MERIT = -DRAW - 1  # and its merit

_ENDS_IN = np.arange(DRAW + 1)
_MERIT = np.where(_ENDS_IN % 2, 1, -1) * (DRAW - _ENDS_IN)
_MERIT_A_TURN_AGO = _MERIT[np.where(_ENDS_IN < UNUSED, _ENDS_IN + 1, DRAW)]
_VALUE, _TURNS = np.full(-2 * NO_MERIT, ILLEGAL, np.int8), np.full(-2 * NO_MERIT, -1, np.int16)  # by merit
_VALUE[_MERIT], _TURNS[_MERIT[:DRAW]] = np.sign(_MERIT), (_ENDS_IN[:DRAW] + 1) // 2


def values_and_turns(merits: Integers) -> tuple[Array, Array]:
    return _VALUE.take(merits), _TURNS.take(merits)


class Probe:
    """Takes packed positions, which the table must cover."""

    def __init__(self, game: Game, plan: TablebasePlan, entries: Entries) -> None:
        self.game, self.plan, self.entries = game, plan, entries

    def covers(self, states: Bytes) -> Array:
        return self.plan.locate(self.entries.index, states) >= 0

    def merits(self, states: Bytes) -> Integers:
        merits: Integers = _MERIT.take(self._ends_in(states))
        in_turn = states[:, PHASE] == MID_TURN
        merits[in_turn] = self.merits_by_looking_ahead(states[in_turn])
        return merits

    def merits_by_looking_ahead(self, states: Bytes) -> Integers:
        return over_turn(self.game, states, self._merits_of_turns)

    def action_merits(self, states: Bytes) -> Array:
        self._locate(states)
        return by_action(self.game, states, self._merits_of_turns, NO_MERIT)

    def best_actions(self, states: Bytes) -> Array:
        """Positions x actions: the fastest wins, the slowest losses, or the draws that set the most traps."""
        merits = self.action_merits(states)
        drawn = merits.max(axis=1) == 0
        merits[drawn] = by_action(self.game, states[drawn], self._traps_set, NO_MERIT)
        best: Array = merits == merits.max(axis=1, keepdims=True)
        return best

    def _traps_set(self, states: Bytes) -> Integers:
        """After a turn that draws, how many of the opponent's whole turns lose. After one that loses, its merit."""
        traps = self._merits_of_turns(states)
        drawn = traps == 0
        traps[drawn] = over_turn(self.game, states[drawn], lambda after: self._merits_of_turns(after) < 0, np.add)
        return traps

    def _merits_of_turns(self, states: Bytes) -> Integers:
        """For the player whose turn has just led to each position."""
        merits: Integers = _MERIT_A_TURN_AGO.take(self._ends_in(states))
        return merits

    def _ends_in(self, states: Bytes) -> Bytes:
        return self.entries.read(self._locate(states))

    def _locate(self, states: Bytes) -> Integers:
        entries = self.plan.locate(self.entries.index, states)
        if entries.min(initial=0) < 0:
            outside = state_of(self.game, states[entries.argmin()])
            raise TablebaseError(f"the tablebase holds only positions {self.plan.scope}, unlike {quote(str(outside))}")
        return entries
