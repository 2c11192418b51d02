"""An agent made of one for each seat."""

import copy
from collections.abc import Iterator, Sequence

import numpy as np

from quarterturn.agents.base import Agent, choose_each
from quarterturn.core.game import Game
from quarterturn.core.hooks import MOVER
from quarterturn.jit.arrays import Array, Bytes, Integers


class SeatedAgent(Agent):
    def __init__(self, seed: int | None, seated: Sequence[Agent]) -> None:
        self._seated, self.is_costly = seated, any(agent.is_costly for agent in seated)
        super().__init__(" + ".join(agent.name for agent in seated), seed)

    def reseed(self, seed: int | None) -> None:
        super().reseed(seed)
        self._seated = [copy.copy(agent) for agent in self._seated]  # others may hold the same ones
        for agent in self._seated:
            agent.reseed(int(self.random.integers(2**63)))

    def admit(self, game: Game, starts: Bytes | None = None, opening: int = 0) -> None:
        self.check(game)
        for agent in self._seated:
            agent.admit(game, starts, opening)

    def check(self, game: Game) -> None:
        if len(self._seated) != game.players:
            raise self.error(f"it has an agent for {len(self._seated)} seats, but the game has {game.players}")
        for agent in self._seated:
            agent.check(game)

    def check_positions(self, game: Game, states: Bytes) -> None:
        for agent in self._seated:
            agent.check_positions(game, states)

    def choose(self, game: Game, states: Bytes) -> Integers:
        return choose_each(self._seated, states[:, MOVER], game, states)

    def attempt(self, game: Game, states: Bytes) -> Integers:
        actions = np.empty(len(states), np.int64)
        for agent, own in self._movers(states):
            actions[own] = agent.attempt(game, states[own])
        return actions

    def weigh(self, game: Game, states: Bytes) -> Array:
        chances = np.empty((len(states), game.num_actions))
        for agent, own in self._movers(states):
            chances[own] = agent.weigh(game, states[own])
        return chances

    def _movers(self, states: Bytes) -> Iterator[tuple[Agent, Array]]:
        for seat, agent in enumerate(self._seated):
            if (own := states[:, MOVER] == seat).any():
                yield agent, own


class TeamAgent(SeatedAgent):
    """Takes any team of one game, with a member for each of its seats."""

    def __init__(self, seed: int | None, game: Game, members: Sequence[Agent]) -> None:
        self.places = tuple(team.index(seat) for seat, team in enumerate(game.engine.allies))
        super().__init__(seed, [members[place] for place in self.places])
        self.members, self.name = tuple(members), " + ".join(member.name for member in members)
