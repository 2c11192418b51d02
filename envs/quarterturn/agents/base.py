"""What all agents have in common, and the two that need no search."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from quarterturn.core.batch_kernels import random_rows
from quarterturn.core.chance import check_seed
from quarterturn.core.errors import QuarterturnError, quote
from quarterturn.core.game import Game, State, row_of
from quarterturn.core.rows import board_dtype, check_actions, one_per_row, views
from quarterturn.jit.arrays import Array, Bytes, Flags, Integers

Policy: TypeAlias = Callable[[Array, Flags], Any]  # (observations, masks) -> actions


class Agent(ABC):
    """A player. Make one with `quarterturn.agent`, and give each thread its own."""

    def __init__(self, name: str, seed: int | None) -> None:
        self.name = name
        self.reseed(seed)

    def act(self, state: State) -> int:
        """The id of an action for the mover."""
        if not isinstance(state, State):
            raise self.error(f"act takes a State, not {quote(state)}")
        if state.is_over:
            raise self.error("the game is over, so there is nothing to play")
        self.check(state.game)
        return int(self.choose(state.game, row_of(state)[None])[0])

    # The rest of this class serves the package's own layers.

    def reseed(self, seed: int | None) -> None:
        self.random = np.random.default_rng(check_seed(seed))

    def check(self, game: Game) -> None:  # noqa: B027
        """Raise unless this agent can play the game."""

    @abstractmethod
    def choose(self, game: Game, states: Bytes) -> Integers:
        """A legal action for each row: unfinished positions of a game that has passed `check`."""

    def streams(self, count: int) -> Array:
        return self.random.bit_generator.random_raw((count, 1))

    def error(self, cause: object, kind: type[QuarterturnError] = QuarterturnError) -> QuarterturnError:
        return kind(f"agent {quote(self.name)}: {cause}")

    def __repr__(self) -> str:
        return f"<agent {self.name}>"


class RandomAgent(Agent):
    def choose(self, game: Game, states: Bytes) -> Integers:
        actions = np.empty(len(states), np.int64)
        game._engine.run(random_rows, states, self.streams(len(states)), actions)
        return actions


class PolicyAgent(Agent):
    """A user's function, whose answers are checked before any kernel sees them."""

    def __init__(self, name: str, seed: int | None, policy: Policy, dtype: DTypeLike) -> None:
        super().__init__(name, seed)
        self._policy, self._dtype = policy, board_dtype(dtype)

    def choose(self, game: Game, states: Bytes) -> Integers:
        observations, masks = views(game, states)
        answer = self._policy(observations.astype(self._dtype, copy=False), masks)
        if isinstance(answer, tuple) and answer and np.ndim(answer[0]):
            raise self.error("a policy returns only its actions, not a tuple; an evaluator needs simulations=")
        try:
            actions = one_per_row("a policy's actions", answer, len(states))
            check_actions(game, states, actions, np.ones(len(states), np.bool_))
        except QuarterturnError as error:
            raise self.error(error, type(error)) from None
        return actions
