"""Opponents other than the learner itself: its earlier snapshots, or one agent to find a best response to."""

import numpy as np

from quarterturn.agents.base import Agent, choose_each
from quarterturn.core.states import States, rows_of
from quarterturn.jit.arrays import Array, Integers

NOBODY = -1  # the learner has every seat
MEMORY = 0.995  # how much of a member's standing outlasts one more game against it


class League:
    """In a `share` of the games the learner takes one seat, and one member takes all the others."""

    def __init__(self, games: int, players: int, share: float, random: np.random.Generator) -> None:
        self.members: list[Agent] = []
        self.standings = np.empty(0)  # how often of late each member ended ahead of the learner; a tie counts half
        self._players, self._share, self._random = players, share, random
        self._member, self._seat = np.full(games, NOBODY), np.zeros(games, np.int64)

    def add(self, member: Agent) -> None:
        self.members.append(member)
        self.standings = np.append(self.standings, 0.5)

    def seat(self, rows: Array) -> None:
        """Draw the opponents of the marked games, favouring those that the learner loses to."""
        if self.members:
            count, odds = np.count_nonzero(rows), self.standings**2 + 1e-3
            drawn = self._random.choice(len(odds), count, p=odds / odds.sum())
            self._member[rows] = np.where(self._random.random(count) < self._share, drawn, NOBODY)
            self._seat[rows] = self._random.integers(self._players, size=count)

    def note(self, rows: Array, returns: Array) -> None:
        """The marked games ended with these returns, which are games x seats."""
        for row in np.flatnonzero(rows & (self._member != NOBODY)):
            lead = np.sign(returns[row] - returns[row, self._seat[row]]).sum() / (self._players - 1)
            self.standings[self._member[row]] += (1 - MEMORY) * ((1 + lead) / 2 - self.standings[self._member[row]])

    def is_to_move(self, movers: Integers) -> Array:
        due: Array = (self._member != NOBODY) & (movers != self._seat)
        return due

    def act(self, states: States, rows: Array, actions: Integers) -> None:
        """Write the actions of the marked games."""
        actions[rows] = choose_each(self.members, self._member[rows], states.game, rows_of(states)[rows])
