"""Many episodes side by side, as frameworks want them.

A `Batch` shows every position and replaces a finished game at once. Here nothing is shown unless it is asked for, a
game that has ended stays until it is restarted, and an illegal action can forfeit.
"""

from collections.abc import Mapping

import numpy as np

from quarterturn.core.batch_kernels import first_illegal_row, payoff_rows, start_rows
from quarterturn.core.chance import new_streams
from quarterturn.core.errors import IllegalMove
from quarterturn.core.game import Game, State, row_of, state_of
from quarterturn.core.referee import Referee
from quarterturn.core.rows import OwnsArrays, plan_rows
from quarterturn.core.states import Starts, rows_of, starts_of
from quarterturn.core.steps import FINISHED, LIVE, MaxCycles, advance_rows, turn_limit
from quarterturn.jit.arrays import Array, Integers


class Episodes(OwnsArrays):
    def __init__(
        self,
        game: Game,
        size: int,
        starts: Starts,
        max_cycles: MaxCycles,
        illegal: str,
        threads: int = 1,
        itemsize: int = 1,
    ) -> None:
        self.game = game
        self.size, self._workers = plan_rows(game, size, threads, itemsize)
        self.starts = starts_of(game, starts)
        self._turn_limit, self.referee = turn_limit(game, max_cycles), Referee(illegal)
        self.states = np.zeros((self.size, game.definition.state_size), np.uint8)
        self.endings = np.full(self.size, FINISHED, np.uint8)
        self.owed = np.zeros((self.size, game.players))  # rewards that nobody has collected
        self.everyone = np.ones(self.size, np.bool_)
        self._returns = np.zeros_like(self.owed)
        self._turns_left = np.zeros(self.size, np.int64)
        self._played, self._scratch = self.everyone.copy(), self._turns_left.copy()

    @property
    def live(self) -> Array:
        live: Array = self.endings == LIVE
        return live

    def reseed(self, seed: int | None) -> None:
        """It must come before the first restart."""
        self.streams = new_streams(seed, self.size)

    def restart(self, where: Array, positions: Mapping[int, State]) -> None:
        """Begin anew in the marked rows, from `positions` in those that it has."""
        self.game.engine.run_unchecked(start_rows, rows_of(self.starts), self.states, self.streams, where)
        for row, position in positions.items():
            if where[row]:
                self.states[row] = row_of(position)
        self._turns_left[where], self.endings[where], self.owed[where] = self._turn_limit, LIVE, 0.0
        self.game.engine.run_unchecked(payoff_rows, self.states, self._returns)

    def check(self, actions: Integers, where: Array, ids: int, offender: str) -> None:
        """Before `play`: refuse what is not in `range(ids)`, and have the referee see to an illegal action."""
        row = self.game.engine.run_unchecked(first_illegal_row, self.states, actions, where)
        if row < 0:
            return
        outside = np.flatnonzero(where & ((actions < 0) | (actions >= ids)))
        row = outside[0] if len(outside) else row
        prefix = f"row {row}: " if self.size > 1 else ""
        if len(outside):
            raise IllegalMove(f"{prefix}an action must be a whole number from 0 to {ids - 1}, not {actions[row]}")
        self.referee.object_to(self.position(row), int(actions[row]), offender, prefix)

    def play(self, actions: Integers, where: Array) -> None:
        rows = self.states, self._turns_left, self.endings, self._returns, self.owed, actions, where
        self._workers.run(self.game.engine.run_unchecked, (advance_rows,), (*rows, self._played, self._scratch))

    def position(self, row: int) -> State:
        return state_of(self.game, self.states[row])
