"""Search many positions at once, with all their leaves evaluated in one call."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from quarterturn.agents import search_kernels as kernels
from quarterturn.agents.base import Agent
from quarterturn.agents.network import Network
from quarterturn.core.batch import Batch
from quarterturn.core.chance import check_seed
from quarterturn.core.errors import QuarterturnError, positive_number, quote, whole_number
from quarterturn.core.game import Game, State, playable, row_of
from quarterturn.core.rows import board_dtype, views
from quarterturn.jit.arrays import Array, Bytes, Flags, Integers

Evaluator: TypeAlias = Callable[[Array, Flags], tuple[Any, Any]]  # (observations, masks) -> (priors, values)

MAX_SIMULATIONS = 50_000
PLAYING_VALUE_SCALE = 0.3  # more than suits training, where it would turn the noise in young values into targets
CANDIDATES = 16  # root actions that enter the halving
_FOREST_BYTES = 2**28  # more games than fit are searched in parts
_LEAST_PRIOR = 1e-9  # keeps every legal action within reach


class Found(NamedTuple):
    actions: Integers
    policy: Array  # games x actions, float32: the training target
    values: Array  # games x players, float32, as an evaluator gives them


class EvaluatorError(QuarterturnError):
    pass


def evaluate(game: Game, states: Bytes, evaluator: Evaluator, dtype: DTypeLike) -> tuple[Array, Array]:
    """An evaluator's answer, checked, with the priors spread over exactly the legal actions."""
    observations, masks = views(game, states)
    answer = evaluator(observations.astype(dtype, copy=False), masks.copy())
    try:
        priors, values = (np.array(np.asarray(part), np.float32, order="C") for part in answer)
    except (TypeError, ValueError, RuntimeError) as error:
        raise EvaluatorError(f"an evaluator must return two arrays, (priors, values): {error}") from None
    for name, array, width in (("priors", priors, game.num_actions), ("values", values, game.players)):
        if array.shape != (len(states), width):
            raise EvaluatorError(f"the evaluator's {name} must have shape {len(states), width}, not {array.shape}")
        if not np.isfinite(array).all():
            raise EvaluatorError(f"the evaluator's {name} are not all finite")
    if priors.min() < 0:
        raise EvaluatorError("the evaluator's priors must be probabilities, not logits: some are negative")
    priors = (priors + _LEAST_PRIOR) * masks
    return priors / priors.sum(axis=1, keepdims=True), values


@functools.lru_cache(maxsize=16)
def _halving_schedule(simulations: int) -> Integers:
    """[candidates, simulation]: how many visits the root action to be tried next has had so far."""
    schedule = np.zeros((CANDIDATES + 1, simulations), np.int64)
    for candidates in range(1, CANDIDATES + 1):
        visits: list[int] = []
        left, rounds, phases = candidates, 0, max(1, math.ceil(math.log2(candidates)))
        while len(visits) < simulations:
            for _ in range(max(1, simulations // (phases * left))):
                visits += [rounds] * left
                rounds += 1
            left = min(left, max(2, left // 2))
        schedule[candidates] = visits[:simulations]
    return schedule


class Plan(NamedTuple):
    evaluator: Evaluator
    dtype: DTypeLike
    simulations: int
    value_scale: float


def _search_part(game: Game, roots: Bytes, noise: Array, plan: Plan) -> Found:
    simulations = plan.simulations
    count = len(roots)
    shape = count, simulations + 1
    forest = kernels.Forest(
        nodes=np.zeros(shape, kernels.NODE),
        states=np.empty((*shape, roots.shape[1]), np.uint8),
        untried=np.empty((*shape, game.num_actions), np.float32),
        estimates=np.empty((*shape, game.players)),
        totals=np.zeros((*shape, game.players)),
        sizes=np.ones(count, np.int64),
        noise=noise,
        value_scale=plan.value_scale,
    )

    def expand(games: Integers, leaves: Integers) -> None:
        forest.untried[games, leaves], values = evaluate(game, forest.states[games, leaves], plan.evaluator, plan.dtype)
        game._engine.run(kernels.absorb, forest, games, leaves, values)

    forest.states[:, kernels.ROOT] = roots
    leaves = np.zeros(count, np.int64)
    expand(np.arange(count), leaves)
    # With few simulations, half go to the first look at each candidate and half to comparing the best.
    most = min(CANDIDATES, max(2, simulations // 2))
    candidates = np.minimum(np.count_nonzero(forest.untried[:, kernels.ROOT], axis=1), most)
    for visits in _halving_schedule(simulations).T:
        game._engine.run(kernels.descend, forest, visits[candidates], leaves)
        if len(games := np.flatnonzero(leaves)):
            expand(games, leaves[games])
    policy, values = (np.empty((count, width), np.float32) for width in (game.num_actions, game.players))
    found = Found(np.empty(count, np.int64), policy, values)
    game._engine.run(kernels.conclude, forest, *found)
    return found


def _search_rows(game: Game, roots: Bytes, noise: Array, plan: Plan) -> Found:
    part = max(1, _FOREST_BYTES // ((plan.simulations + 1) * (4 * game.num_actions + roots.shape[1] + 128)))
    parts = (slice(first, first + part) for first in range(0, len(roots), part))
    found = [_search_part(game, roots[rows], noise[rows], plan) for rows in parts]
    return Found(*map(np.concatenate, zip(*found, strict=True)))


def _root_noise(random: np.random.Generator, game: Game, rows: int, explore: bool) -> Array:
    return random.gumbel(scale=1 if explore else 1e-6, size=(rows, game.num_actions))  # or just enough to break ties


def search(
    positions: Batch | Sequence[State],
    evaluator: Evaluator,
    simulations: int = 64,
    seed: int | None = None,
    explore: bool = True,
    *,
    dtype: DTypeLike = "int8",
    value_scale: float = 0.1,
) -> Found:
    """Search each position, and change none. With `explore` the actions are sampled, as self-play needs.

    `value_scale` is how much the values that the search finds count against the priors.
    """
    simulations = whole_number("simulations", simulations, 1, MAX_SIMULATIONS)
    if not callable(evaluator):
        raise QuarterturnError(f"an evaluator is a function of (observations, masks), not {quote(evaluator)}")
    if isinstance(positions, Batch):
        game, roots = positions.game, positions.rows()
    elif isinstance(positions, Sequence) and positions and isinstance(positions[0], State):
        game = positions[0].game
        roots = np.stack([row_of(playable(game, state)) for state in positions])
    else:
        raise QuarterturnError(f"search takes a Batch or a list of States, not {quote(positions)}")
    if isinstance(evaluator, Network) and (cause := evaluator.why_not(game)):
        raise QuarterturnError(cause)
    noise = _root_noise(np.random.default_rng(check_seed(seed)), game, len(roots), explore)
    plan = Plan(evaluator, board_dtype(dtype), simulations, positive_number("value_scale", value_scale, 1000))
    return _search_rows(game, roots, noise, plan)


class EvaluatorAgent(Agent):
    """Plays what the search finds, or with no simulations the action with the highest prior."""

    def __init__(self, name: str, seed: int | None, evaluator: Evaluator, simulations: int, dtype: DTypeLike) -> None:
        super().__init__(name, seed)
        self._plan = Plan(evaluator, board_dtype(dtype), simulations, PLAYING_VALUE_SCALE)

    def choose(self, game: Game, states: Bytes) -> Integers:
        noise = _root_noise(self.random, game, len(states), explore=False)
        try:
            if self._plan.simulations:
                return _search_rows(game, states, noise, self._plan).actions
            priors, _ = evaluate(game, states, self._plan.evaluator, self._plan.dtype)
        except EvaluatorError as error:
            raise self.error(error) from None
        actions: Integers = np.argmax(priors * np.exp(noise), axis=1)
        return actions
