"""What a user names or brings, and how it becomes a player."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias, overload

import numpy as np

from quarterturn.agents.player import Player
from quarterturn.core.chance import check_seed
from quarterturn.core.errors import QuarterturnError, quote
from quarterturn.core.game import Game, State
from quarterturn.core.states import States
from quarterturn.jit.arrays import Array, Integers

Make: TypeAlias = Callable[[str, Game, np.random.Generator, bool], Player]  # takes the fields that all players have


class Recipe(NamedTuple):
    """What the package knows of an agent, besides its name."""

    make: Make
    seed: int | None
    text: str | None = None  # that `quarterturn.agent` makes its like from
    trained_on: Game | None = None  # a weight file's game


class Agent:
    """Something that can take a seat. Make one with `quarterturn.agent`, and give each thread its own.

    Attributes:
        name: what results and records call it.
    """

    def __init__(self, name: str, recipe: Recipe) -> None:
        self.name, self._recipe = name, recipe
        self._random = np.random.default_rng(check_seed(recipe.seed))
        self._players: dict[Game, Player] = {}

    @overload
    def act(self, state: State) -> int: ...
    @overload
    def act(self, state: Iterable[State]) -> Integers: ...
    def act(self, state: State | Iterable[State]) -> int | Integers:
        """Choose a move.

        Args:
            state: a `State`, or many of one game, which are answered in one batch.

        Returns:
            An action id for the mover, or an int64 array with one for each position.

        Raises:
            QuarterturnError: if a game is over, or the agent cannot play it.
        """
        player, states = self._accept(state)
        actions = player.choose(states) if states else np.zeros(0, np.int64)
        return int(actions[0]) if isinstance(state, State) else actions

    def probabilities(self, states: State | Iterable[State]) -> Array:
        """How likely `act` is to play each action. Actions that tie for the best share equally.

        Args:
            states: a `State`, or many of one game.

        Returns:
            A float64 array of positions x actions, or one row for a `State`.

        Raises:
            QuarterturnError: for `mcts`, and for a network's search at temperature 0, as chance enters those searches.
        """
        player, accepted = self._accept(states)
        chances = player.weigh(accepted) if accepted else np.zeros((0, player.game.num_actions))
        return chances.reshape(-1) if isinstance(states, State) else chances

    def _accept(self, given: State | Iterable[State]) -> tuple[Player, States]:
        if isinstance(given, str) or not isinstance(given, State | Iterable):
            raise QuarterturnError(f"agent {quote(self.name)}: it takes a State, or many of them, not {quote(given)}")
        states = States([given] if isinstance(given, State) else given)
        if states.game not in self._players:
            self._players[states.game] = self._recipe.make(self.name, states.game, self._random, False)
        player = self._players[states.game]
        if states.is_over.any():
            row = "" if isinstance(given, State) else f"row {states.is_over.argmax()}: "
            raise player.error(f"{row}the game is over, so there is nothing to play")
        if states:
            player.check(states)
        return player, states

    def __repr__(self) -> str:
        return f"<agent {self.name}>"


def recipe_of(agent: Agent) -> Recipe:
    """For the package's own layers."""
    return agent._recipe  # noqa: SLF001
