"""An agent that is bound to a game and a random stream, as the package's layers use it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from quarterturn.core.batch_kernels import random_rows
from quarterturn.core.chance import new_streams
from quarterturn.core.errors import QuarterturnError, quote
from quarterturn.core.game import Game
from quarterturn.core.states import States, rows_of
from quarterturn.jit.arrays import Array, Flags, Integers, Stream

Evaluator: TypeAlias = Callable[[Array, Flags], tuple[Any, Any]]  # (observations, masks) -> (priors, values)

_STARTS_TRIED = 32  # random ones may differ in size


def normalised(weights: Array) -> Array:
    """Each row, scaled to add up to 1."""
    shares: Array = weights / weights.sum(axis=1, keepdims=True)
    return shares


def costly_portion(total: int) -> int:
    """How many of so many games or positions a costly player gets at once. An error loses them all."""
    return max(8, total // 32)


@dataclass(eq=False)
class Player(ABC):
    """Making one raises unless it can play by the game's rules. It takes only positions that are not over."""

    name: str
    game: Game
    random: np.random.Generator
    may_forfeit: bool  # whether an illegal answer of a user's own code is passed on, and raises nothing

    varies = False  # whether it is known to vary its play, so that a repeated game is a new sample
    is_own = False  # whether a user's code answers for it
    is_costly = False  # whether one answer may take seconds, so that little should depend on each call

    @property
    def evaluator(self) -> Evaluator | None:
        """The network or function that it plays by, if any. It takes int8 observations."""
        return None

    @property
    def notes(self) -> tuple[str, ...]:
        """What a result must say of it, besides its name."""
        return ()

    @abstractmethod
    def choose(self, states: States) -> Integers:
        """An action for each position, in a new array. It is legal, unless the player may forfeit."""

    def weigh(self, states: States) -> Array:
        """positions x actions, float64: how likely `choose` is to give each action."""
        raise self.unknown_probabilities("it cannot weigh its actions")

    def check(self, states: States) -> None:  # noqa: B027
        """Raise unless it can answer in each of these positions."""

    def admit(self, starts: States | None = None, opening: int = 0) -> None:
        """Raise, before the first move, unless it can play whole games. After this no position is refused.

        They begin at the `starts`, or with none at the game's own, and with so many random actions.
        """
        states = starts or States(
            map(self.game.start, range(_STARTS_TRIED if self.game.definition.random_start else 1))
        )
        for ply in range(opening):
            after = states.play(random_actions(states, new_streams(ply, len(states))))
            states = after[~after.is_over] or states
        self.check(states)

    def streams(self, count: int) -> Stream:
        """So many random streams, for kernels."""
        return self.random.bit_generator.random_raw((count, 1))

    def error(self, cause: object, kind: type[QuarterturnError] = QuarterturnError) -> QuarterturnError:
        return kind(f"agent {quote(self.name)}: {cause}")

    def unknown_probabilities(self, cause: str) -> QuarterturnError:
        advice = "to see how it can be exploited, learn a best response with `quarterturn train --against`"
        return self.error(f"its probabilities are unknown, as {cause}; {advice}")


def random_actions(states: States, streams: Stream) -> Integers:
    actions = np.empty(len(streams), np.int64)
    states.game.engine.run_unchecked(random_rows, rows_of(states), streams, actions)
    return actions


class RandomPlayer(Player):
    varies = True

    def choose(self, states: States) -> Integers:
        return random_actions(states, self.streams(len(states)))

    def weigh(self, states: States) -> Array:
        return normalised(states.action_masks())


@dataclass(eq=False)
class SeatedPlayer(Player):
    """One for each seat."""

    seated: list[Player]

    def __post_init__(self) -> None:
        if len(self.seated) != self.game.players:
            raise self.error(f"it has an agent for {len(self.seated)} seats, but the game has {self.game.players}")
        self.varies = any(player.varies for player in self.seated)
        self.is_own = any(player.is_own for player in self.seated)
        self.is_costly = any(player.is_costly for player in self.seated)

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(note for player in self.seated for note in player.notes))

    def choose(self, states: States) -> Integers:
        actions = np.empty(len(states), np.int64)
        for seat in np.unique(movers := states.movers):
            actions[movers == seat] = self.seated[seat].choose(states[movers == seat])
        return actions

    def weigh(self, states: States) -> Array:
        chances = np.empty((len(states), self.game.num_actions))
        for seat in np.unique(movers := states.movers):
            chances[movers == seat] = self.seated[seat].weigh(states[movers == seat])
        return chances

    def check(self, states: States) -> None:
        for player in self.seated:
            player.check(states)

    def admit(self, starts: States | None = None, opening: int = 0) -> None:
        for player in self.seated:
            player.admit(starts, opening)
