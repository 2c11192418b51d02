"""Opponents other than the learner itself: its earlier snapshots, or one agent to find a best response to."""

import numpy as np

from quarterturn.agents.base import Agent, choose_each
from quarterturn.core.game import Game
from quarterturn.core.states import States, rows_of
from quarterturn.jit.arrays import Array, Integers

NOBODY = -1  # the learner has every seat
MEMORY = 0.995  # how much of a member's standing outlasts one more game against it


class League:
    """In a `share` of the games the learner takes one team, which may be one seat, and one member the others."""

    def __init__(self, games: int, game: Game, share: float, random: np.random.Generator) -> None:
        self.members: list[Agent] = []
        self.standings = np.empty(0)  # how often of late each member ended ahead of the learner; a tie counts half
        self._share, self._random = share, random
        self._captains = [seats[0] for seats in game.teams]  # a team's seats all have the same return
        self._team_of = np.array(game.engine.team_of)
        self._member, self._team = np.full(games, NOBODY), np.zeros(games, np.int64)

    def add(self, member: Agent) -> None:
        self.members.append(member)
        self.standings = np.append(self.standings, 0.5)

    def seat(self, rows: Array) -> None:
        """Draw the opponents of the marked games, favouring those that the learner loses to."""
        if self.members:
            count, odds = np.count_nonzero(rows), self.standings**2 + 1e-3
            drawn = self._random.choice(len(odds), count, p=odds / odds.sum())
            self._member[rows] = np.where(self._random.random(count) < self._share, drawn, NOBODY)
            self._team[rows] = self._random.integers(len(self._captains), size=count)

    def note(self, rows: Array, returns: Array) -> None:
        """The marked games ended with these returns, which are games x seats."""
        for row in np.flatnonzero(rows & (self._member != NOBODY)):
            by_team = returns[row, self._captains]
            lead = np.sign(by_team - by_team[self._team[row]]).sum() / (len(by_team) - 1)
            self.standings[self._member[row]] += (1 - MEMORY) * ((1 + lead) / 2 - self.standings[self._member[row]])

    def is_to_move(self, movers: Integers) -> Array:
        due: Array = (self._member != NOBODY) & (self._team_of[movers] != self._team)
        return due

    def act(self, states: States, rows: Array, actions: Integers) -> None:
        """Write the actions of the marked games."""
        actions[rows] = choose_each(self.members, self._member[rows], states.game, rows_of(states)[rows])
