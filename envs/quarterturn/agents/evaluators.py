"""The player that plays by an evaluator: a user's own, a weight file's or a shipped one."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from quarterturn.agents import search
from quarterturn.agents.player import Evaluator, Player, normalised
from quarterturn.core.errors import QuarterturnError
from quarterturn.core.states import States
from quarterturn.jit.arrays import Array, Flags, Integers
from quarterturn.networks import boards
from quarterturn.networks.baseline import baseline
from quarterturn.networks.network import Network

VALUE_SCALE = 0.3  # more than suits training, where it would turn the noise in young values into targets


@dataclass(eq=False)
class EvaluatorPlayer(Player):
    """Plays by the priors, or by the policy that a search makes of them: the best action, or a sample."""

    source: Evaluator | str  # or the name of a game's shipped networks
    simulations: int
    temperature: float
    dtype: DTypeLike

    def __post_init__(self) -> None:
        self.varies, self._network, self._borrowed = self.temperature > 0, None, None
        with self._blame(QuarterturnError):
            self._source = source = baseline(self.source, self.game) if isinstance(self.source, str) else self.source
            if isinstance(source, Network):
                self._network = search.fitted(source, self.game, self.simulations)
                self._borrowed = boards.other_board(source, self.game)
        self.is_own = self._network is None

    @property
    def evaluator(self) -> Evaluator:
        return self._network or self._call

    @property
    def notes(self) -> tuple[str, ...]:
        return (f"{self.name} was trained on another board, {self._borrowed}",) if self._borrowed else ()

    def choose(self, states: States) -> Integers:
        if self.simulations and not self.temperature:
            return self._search(states, search.root_noise(self.random, self.game, len(states), explore=False)).actions
        totals = self.weigh(states).cumsum(axis=1)
        actions: Integers = np.argmax(totals > self.random.random((len(states), 1)) * totals[:, -1:], axis=1)
        return actions

    def weigh(self, states: States) -> Array:
        if not self.simulations:
            with self._blame(search.EvaluatorError):
                policy = search.evaluate(states, self.evaluator)[0]
        elif self.temperature:  # ties break alike in every search, so that the sampling is all the chance there is
            noise = search.root_noise(np.random.default_rng(0), self.game, 1, explore=False)
            policy = self._search(states, noise.repeat(len(states), axis=0)).policy
        else:
            raise self.unknown_probabilities(
                "its search breaks ties by chance unless it has a temperature, such as @0.1"
            )
        policy = np.divide(policy, policy.max(axis=1, keepdims=True), dtype=np.float64)
        return normalised(policy ** (1 / self.temperature) if self.temperature else policy == 1)

    def _call(self, observations: Array, masks: Flags) -> tuple[Any, Any]:
        return self._source(observations.astype(self.dtype, copy=False), masks)

    def _search(self, states: States, noise: Array) -> search.Found:
        game = (self._network and self._network.game) or self.game  # its values are in the rewards that it learnt
        with self._blame(search.EvaluatorError):
            return search.Search(game, self.evaluator, "int8", self.simulations, VALUE_SCALE).run(states, noise)

    @contextlib.contextmanager
    def _blame(self, kind: type[QuarterturnError]) -> Iterator[None]:
        try:
            yield
        except kind as error:
            raise self.error(error) from None
