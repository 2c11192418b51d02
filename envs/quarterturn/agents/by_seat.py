"""An agent made of one for each seat."""

import copy
from collections.abc import Sequence

import numpy as np

from quarterturn.agents.base import Agent, choose_each
from quarterturn.core.game import Game
from quarterturn.core.hooks import MOVER
from quarterturn.jit.arrays import Array, Bytes, Integers


class SeatedAgent(Agent):
    def __init__(self, seed: int | None, seated: Sequence[Agent]) -> None:
        self._seated = seated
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

    def weigh(self, game: Game, states: Bytes) -> Array:
        chances = np.empty((len(states), game.num_actions))
        for seat, agent in enumerate(self._seated):
            if (own := states[:, MOVER] == seat).any():
                chances[own] = agent.weigh(game, states[own])
        return chances
