"""Opponents other than the learner itself: its earlier snapshots, or one agent to find a best response to."""

import numpy as np

from quarterturn.agents.agent import Agent
from quarterturn.agents.making import bind
from quarterturn.agents.player import Player
from quarterturn.agents.table import CALLER
from quarterturn.core.game import Game
from quarterturn.jit.arrays import Array, Integers

MEMORY = 0.995  # how much of a member's standing outlasts one more game against it


class League:
    """In a `share` of the games the learner takes one team, which may be one seat, and one member the others."""

    def __init__(self, game: Game, share: float, random: np.random.Generator) -> None:
        self.members: list[Agent] = []
        self.players: list[Player] = []
        self.standings = np.empty(0)  # how often of late each member ended ahead of the learner; a tie counts half
        self.actions = 0  # that its members have played since the run last counted them
        self._game, self._share, self._random, self._team_of = game, share, random, np.array(game.engine.team_of)

    def add(self, member: Agent) -> None:
        self.members.append(member)
        self.players.append(bind(member, self._game, self._random))
        self.standings = np.append(self.standings, 0.5)

    def move_to(self, game: Game) -> None:
        """Another board, with the same seats."""
        if game != self._game:
            self._game, self.players = game, [bind(member, game, self._random) for member in self.members]

    def draw(self, rows: Integers) -> Integers:
        """It favours the members that the learner loses to."""
        if not self.players:
            return np.full((len(rows), len(self._team_of)), CALLER)
        shape, odds = (len(rows), 1), self.standings**2 + 1e-3
        members = self._random.choice(len(odds), shape, p=odds / odds.sum())
        is_theirs = self._team_of != self._random.integers(self._team_of.max() + 1, size=shape)
        return np.where(is_theirs & (self._random.random(shape) < self._share), members, CALLER)

    def note(self, seating: Integers, shares: Array) -> None:
        """Games ended with these shares of the win. Both are games x seats."""
        for seats, won in zip(seating, shares, strict=True):
            if (member := seats.max()) != CALLER:
                lead = np.sign(won[seats == member] - won[seats.argmin()]).mean()
                self.standings[member] += (1 - MEMORY) * ((1 + lead) / 2 - self.standings[member])
