"""The agents that play by an evaluator: a user's own, a weight file's or a shipped one."""

import contextlib
from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from quarterturn.agents import search
from quarterturn.agents.base import Agent, Evaluator, normalised
from quarterturn.core.errors import QuarterturnError
from quarterturn.core.game import Game
from quarterturn.core.rows import board_dtype
from quarterturn.jit.arrays import Array, Bytes, Flags, Integers
from quarterturn.networks import boards
from quarterturn.networks.baseline import baseline
from quarterturn.networks.network import Network

VALUE_SCALE = 0.3  # more than suits training, where it would turn the noise in young values into targets


class EvaluatorAgent(Agent):
    """Plays by the priors, or by the policy that a search makes of them: the best action, or a sample."""

    def __init__(self, name: str, seed: int | None, simulations: int, temperature: float) -> None:
        super().__init__(name, seed)
        self._simulations, self._temperature = simulations, temperature

    @abstractmethod
    def evaluator(self, game: Game) -> Evaluator: ...

    def check(self, game: Game) -> None:
        self.evaluator(game)

    def choose(self, game: Game, states: Bytes) -> Integers:
        if self._simulations and not self._temperature:
            return self._search(game, states, search.root_noise(self.random, game, len(states), explore=False)).actions
        totals = self.weigh(game, states).cumsum(axis=1)
        actions: Integers = np.argmax(totals > self.random.random((len(states), 1)) * totals[:, -1:], axis=1)
        return actions

    def weigh(self, game: Game, states: Bytes) -> Array:
        if not self._simulations:
            with self._blame():
                policy = search.evaluate(game, states, self.evaluator(game), "int8")[0]
        elif self._temperature:  # ties break alike in every search, so that the sampling is all the chance there is
            noise = search.root_noise(np.random.default_rng(0), game, 1, explore=False)
            policy = self._search(game, states, noise.repeat(len(states), axis=0)).policy
        else:
            raise self.unknown_probabilities(
                "its search breaks ties by chance unless it has a temperature, such as @0.1"
            )
        policy = np.divide(policy, policy.max(axis=1, keepdims=True), dtype=np.float64)
        return normalised(policy ** (1 / self._temperature) if self._temperature else policy == 1)

    def _search(self, game: Game, states: Bytes, noise: Array) -> search.Found:
        evaluator = self.evaluator(game)
        if isinstance(evaluator, Network):  # its values are in the rewards that it was trained on
            game = evaluator.game or game
        with self._blame():
            return search.search_rows(
                game, states, noise, search.Plan(evaluator, "int8", self._simulations, VALUE_SCALE)
            )

    @contextlib.contextmanager
    def _blame(self) -> Iterator[None]:
        try:
            yield
        except search.EvaluatorError as error:
            raise self.error(error) from None


class FunctionAgent(EvaluatorAgent):
    def __init__(
        self,
        name: str,
        seed: int | None,
        simulations: int,
        temperature: float,
        function: Evaluator,
        dtype: DTypeLike,
    ) -> None:
        super().__init__(name, seed, simulations, temperature)
        self._function, self._dtype = function, board_dtype(dtype)

    def evaluator(self, game: Game) -> Evaluator:
        return self._call

    def _call(self, observations: Array, masks: Flags) -> tuple[Any, Any]:
        return self._function(observations.astype(self._dtype, copy=False), masks)


class NetworkAgent(EvaluatorAgent):
    """`source` is a network, or the name of a game's shipped ones."""

    def __init__(
        self, name: str, seed: int | None, simulations: int, temperature: float, source: Network | str
    ) -> None:
        super().__init__(name, seed, simulations, temperature)
        self._source, self.trained_on = source, None if isinstance(source, str) else source.game
        self._fitted: dict[Game, Network] = {}  # so that it warns of each board once

    def evaluator(self, game: Game) -> Network:
        if game not in self._fitted:
            try:
                network = baseline(self._source, game) if isinstance(self._source, str) else self._source
            except QuarterturnError as error:
                raise self.error(error) from None
            if cause := search.why_not(network, game, self._simulations):
                raise self.error(cause)
            self._fitted[game] = boards.fitted(network, game)
        return self._fitted[game]
