"""What all agents have in common, and the one that plays at random."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias, overload

import numpy as np

from quarterturn.core.batch_kernels import random_rows
from quarterturn.core.chance import check_seed, new_streams
from quarterturn.core.errors import QuarterturnError, quote, whole_number
from quarterturn.core.game import Game, State, row_of
from quarterturn.core.states import States, rows_of, states_of
from quarterturn.jit.arrays import Array, Bytes, Flags, Integers

Policy: TypeAlias = Callable[[Array, Flags], Any]  # (observations, masks) -> actions
Evaluator: TypeAlias = Callable[[Array, Flags], tuple[Any, Any]]  # (observations, masks) -> (priors, values)

MAX_OPENING = 1000
_STARTS_TRIED = 32  # random ones may differ in size


def normalised(weights: Array) -> Array:
    """Each row, scaled to add up to 1."""
    shares: Array = weights / weights.sum(axis=1, keepdims=True)
    return shares


def costly_portion(total: int) -> int:
    """How many of so many games or positions a costly agent gets at once. An error loses them all."""
    return max(8, total // 32)


class Agent(ABC):
    """A player. Make one with `quarterturn.agent`, and give each thread its own.

    Attributes:
        name: what results and records call it.
    """

    trained_on: Game | None = None  # a weight file's game
    recipe: str | None = None  # the text that `quarterturn.agent` makes its like from, if there is one
    is_costly = False  # whether one answer may take seconds, so that little should depend on each call

    def __init__(self, name: str, seed: int | None) -> None:
        self.name = name
        self.reseed(seed)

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
        game, rows = self._accept(state)
        actions = self.choose(game, rows) if len(rows) else np.zeros(0, np.int64)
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
        game, rows = self._accept(states)
        chances = self.weigh(game, rows) if len(rows) else np.zeros((0, game.num_actions))
        return chances.reshape(-1) if isinstance(states, State) else chances

    def _accept(self, given: State | Iterable[State]) -> tuple[Game, Bytes]:
        if isinstance(given, State):
            game, rows = given.game, row_of(given)[None]
            if given.is_over:
                raise self.error("the game is over, so there is nothing to play")
        elif isinstance(given, Iterable) and not isinstance(given, str):
            states = States(given)
            game, rows = states.game, rows_of(states)
            if states.is_over.any():
                raise self.error(f"row {states.is_over.argmax()}: the game is over, so there is nothing to play")
        else:
            raise self.error(f"it takes a State, or many of them, not {quote(given)}")
        self.check(game)
        if len(rows):
            self.check_positions(game, rows)
        return game, rows

    # The rest of this class serves the package's own layers.

    def reseed(self, seed: int | None) -> None:
        """Begin a new random stream."""
        self.random = np.random.default_rng(check_seed(seed))

    def admit(self, game: Game, starts: Bytes | None = None, opening: int = 0) -> None:
        """Raise, before the first move, unless it can play whole games. After this no position is refused.

        They begin at the `starts`, or with none at the game's own, and with so many random actions.
        """
        self.check(game)
        seeds = range(_STARTS_TRIED if game.definition.random_start else 1)
        rows = starts if starts is not None and len(starts) else np.stack([row_of(game.start(seed)) for seed in seeds])
        for ply in range(whole_number("opening", opening, 0, MAX_OPENING)):
            after = states_of(game, rows).play(_random_actions(game, rows, new_streams(ply, len(rows))))
            if not after.is_over.all():
                rows = rows_of(after[~after.is_over])
        self.check_positions(game, rows)

    def check(self, game: Game) -> None:  # noqa: B027
        """Raise unless this agent can play by these rules."""

    def check_positions(self, game: Game, states: Bytes) -> None:  # noqa: B027
        """Raise unless it can play on from each row to the end. The game has passed `check`."""

    @abstractmethod
    def choose(self, game: Game, states: Bytes) -> Integers:
        """A legal action for each row, in a new array. The rows are unfinished positions of an admitted game."""

    def attempt(self, game: Game, states: Bytes) -> Integers:
        """As `choose`, but where a user's own code gives no legal action, that is passed on and raises nothing."""
        return self.choose(game, states)

    def weigh(self, game: Game, states: Bytes) -> Array:
        """rows x actions, float64: how likely `choose` is to give each action."""
        raise self.unknown_probabilities("its search depends on chance")

    def evaluator(self, game: Game) -> Evaluator | None:
        """The network or function that it plays by, if any. It takes int8 observations."""
        return None

    def streams(self, count: int) -> Array:
        """So many random streams, for kernels."""
        return self.random.bit_generator.random_raw((count, 1))

    def error(self, cause: object, kind: type[QuarterturnError] = QuarterturnError) -> QuarterturnError:
        """An error that names this agent."""
        return kind(f"agent {quote(self.name)}: {cause}")

    def unknown_probabilities(self, cause: str) -> QuarterturnError:
        """The error for an agent that cannot be weighed."""
        advice = "to see how it can be exploited, learn a best response with `quarterturn train --against`"
        return self.error(f"its probabilities are unknown, as {cause}; {advice}")

    def __repr__(self) -> str:
        return f"<agent {self.name}>"


def choose_each(agents: Sequence[Agent], choosers: Array, game: Game, states: Bytes) -> Integers:
    """An action for each row, from the agent whose number `choosers` has there. Each agent is called once."""
    actions = np.empty(len(states), np.int64)
    for number in np.unique(choosers).tolist():
        own = choosers == number
        actions[own] = agents[number].choose(game, states[own])
    return actions


def _random_actions(game: Game, states: Bytes, streams: Array) -> Integers:
    actions = np.empty(len(states), np.int64)
    game.engine.run_unchecked(random_rows, np.ascontiguousarray(states), streams, actions)
    return actions


class RandomAgent(Agent):
    """Plays any legal action."""

    def choose(self, game: Game, states: Bytes) -> Integers:
        """Each is as likely as any other."""
        return _random_actions(game, states, self.streams(len(states)))

    def weigh(self, game: Game, states: Bytes) -> Array:
        """The legal actions share equally."""
        return normalised(states_of(game, states).action_masks())
