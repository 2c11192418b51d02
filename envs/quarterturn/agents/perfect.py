"""The player that plays what a tablebase or the solver has proven best, and nothing else."""

from dataclasses import dataclass

import numpy as np

from quarterturn.agents.player import Player, normalised
from quarterturn.core.errors import QuarterturnError, quote
from quarterturn.core.game import State
from quarterturn.core.states import States
from quarterturn.jit.arrays import Array, Integers
from quarterturn.solving.alphabeta import MAX_DEPTH, not_two_sided, survey, too_large
from quarterturn.solving.solve import prepare
from quarterturn.solving.tablebase import store

PERFECT_TURNS = 3  # how far it looks without a tablebase, in a game that can go on for ever
_MEGABYTES = 64
_REMEMBERED = 100_000  # positions


@dataclass(eq=False)
class PerfectPlayer(Player):
    varies = True  # as ties break at random

    def __post_init__(self) -> None:
        if cause := not_two_sided(self.game):
            raise self.error(f"perfect play is {cause}; use mcts:N")
        self._turns = None if self.game.definition.always_ends else PERFECT_TURNS
        self._proven: dict[State, tuple[int, ...]] = {}

    def admit(self, starts: States | None = None, opening: int = 0) -> None:
        # Even from a forced win, an opponent's slip can lead to where no search reaches.
        if self._turns and not store.find_for(starts or States([self.game.start(0)])):
            raise self._needs_table(f"play can reach positions with no forced win within {self._turns} turns")
        super().admit(starts, opening)

    def check(self, states: States) -> None:
        if store.find_for(states):
            return
        if self._turns:
            self._prove(states)
        elif cause := too_large(max(survey(state).lines for state in states)):
            raise self._needs_table(cause)

    def choose(self, states: States) -> Integers:
        return np.array([self.random.choice(np.flatnonzero(best)) for best in self._best(states)], np.int64)

    def weigh(self, states: States) -> Array:
        return normalised(self._best(states))

    def _best(self, states: States) -> Array:
        """rows x actions: whether each is among the best."""
        if table := store.find_for(states):
            return table.best_actions(states)
        self._prove(states)
        best = np.zeros((len(states), self.game.num_actions), np.bool_)
        for row, state in enumerate(states):
            best[row, self._proven[state]] = True
        return best

    def _prove(self, states: States) -> None:
        if len(self._proven) > _REMEMBERED:
            self._proven = {}
        if new := [state for state in dict.fromkeys(states) if state not in self._proven]:
            largest = max(new, key=lambda state: survey(state, self._turns or MAX_DEPTH).lines)
            solver = prepare(largest, self._turns, None, _MEGABYTES)
            for state in new:
                if not (actions := solver.solve(state, self._turns).actions):
                    raise self._needs_table(f"nobody can force a win within {self._turns} turns in {quote(str(state))}")
                self._proven[state] = actions

    def _needs_table(self, cause: str) -> QuarterturnError:
        what, instead = ("game", "alphabeta:D") if self._turns else ("board", "a smaller one")
        advice = ""
        if table := store.find(self.game):
            cause += f", and the game's tablebase holds only positions {table.plan.scope}"
            advice = ", or a game that starts there and has its own tablebase"
        elif store.can_have(self.game):
            advice = f", or build the tablebase with: {store.command_for(self.game)}"
        return self.error(f"the {what} is too large: {cause}; use {instead} or mcts:N{advice}")
