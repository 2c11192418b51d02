"""Search many positions at once, with all their leaves evaluated in one call."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from quarterturn.agents import search_kernels as kernels
from quarterturn.agents.player import Evaluator, normalised
from quarterturn.core.batch import Batch
from quarterturn.core.chance import check_seed
from quarterturn.core.errors import QuarterturnError, positive_number, quote, whole_number
from quarterturn.core.game import Game, State
from quarterturn.core.rows import board_dtype
from quarterturn.core.states import States, as_states, rows_of, states_of
from quarterturn.jit.arrays import Array, Integers
from quarterturn.networks import boards
from quarterturn.networks.network import Network

MAX_SIMULATIONS = 50_000
CANDIDATES = 16  # root actions that enter the halving
_FOREST_BYTES = 2**28  # more games than fit are searched in parts
_LEAST_PRIOR = 1e-9  # keeps every legal action within reach


class Found(NamedTuple):
    """The result of `search`.

    Attributes:
        actions: the id to play in each position, int64.
        policy: the improved policy, which is a target for training; float32, positions x actions.
        values: what that policy expects, as an evaluator gives it; float32, positions x seats.
    """

    actions: Integers
    policy: Array
    values: Array


class EvaluatorError(QuarterturnError):
    """An evaluator's answer is malformed."""


def evaluate(states: States, evaluator: Evaluator, dtype: DTypeLike = "int8", floor: float = 0) -> tuple[Array, Array]:
    """An evaluator's answer, checked. The priors of the legal actions add up to 1, and then each gains `floor`."""
    game, masks = states.game, states.action_masks()
    answer = evaluator(states.observations().astype(dtype, copy=False), masks.copy())
    if getattr(answer, "ndim", None) == 1:
        raise EvaluatorError(
            "simulations and a temperature need an evaluator, which returns (priors, values), not actions"
        )
    try:
        priors, values = map(np.asarray, answer)
        priors = priors.astype(np.float32 if priors.dtype == np.float32 else np.float64, copy=False)
        values = np.array(values, np.float32, order="C")
    except (TypeError, ValueError, RuntimeError) as error:
        raise EvaluatorError(f"an evaluator must return two arrays, (priors, values): {error}") from None
    for name, array, width in (("priors", priors, game.num_actions), ("values", values, game.players)):
        if array.shape != (len(states), width):
            raise EvaluatorError(f"the evaluator's {name} must have shape {len(states), width}, not {array.shape}")
        if not np.isfinite(array).all():
            raise EvaluatorError(f"the evaluator's {name} are not all finite")
    if priors.min() < 0:
        raise EvaluatorError("the evaluator's priors must be probabilities, not logits: some are negative")
    priors = np.multiply(priors, masks, order="C")
    highest = priors.max(axis=1, keepdims=True)
    # Divided by the highest first, so that no sum overflows. Where all are 0, the legal actions share equally.
    priors = np.divide(priors, highest, out=masks.astype(priors.dtype), where=highest > 0)
    return normalised(priors) + priors.dtype.type(floor) * masks, values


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


class Search(NamedTuple):
    """How to search."""

    game: Game  # in whose rewards
    evaluator: Evaluator
    dtype: DTypeLike
    simulations: int
    value_scale: float

    def run(self, roots: States, noise: Array) -> Found:
        """In parts that fit the memory."""
        node_bytes = 4 * self.game.num_actions + self.game.definition.state_size + 128
        part = max(1, _FOREST_BYTES // ((self.simulations + 1) * node_bytes))
        parts = (slice(first, first + part) for first in range(0, len(roots), part))
        found = [self._run_part(roots[rows], noise[rows]) for rows in parts]
        return Found(*map(np.concatenate, zip(*found, strict=True)))

    def _run_part(self, roots: States, noise: Array) -> Found:
        game, count = self.game, len(roots)
        shape = count, self.simulations + 1
        forest = kernels.Forest(
            nodes=np.zeros(shape, kernels.NODE),
            states=np.empty((*shape, game.definition.state_size), np.uint8),
            untried=np.empty((*shape, game.num_actions), np.float32),
            estimates=np.empty((*shape, game.players)),
            totals=np.zeros((*shape, game.players)),
            sizes=np.ones(count, np.int64),
            noise=noise,
            value_scale=self.value_scale,
        )

        def expand(games: Integers, leaves: Integers) -> None:
            states = states_of(game, forest.states[games, leaves])
            forest.untried[games, leaves], values = evaluate(states, self.evaluator, self.dtype, _LEAST_PRIOR)
            game.engine.run(kernels.absorb, forest, games, leaves, values)

        forest.states[:, kernels.ROOT] = rows_of(roots)
        leaves = np.zeros(count, np.int64)
        expand(np.arange(count), leaves)
        # With few simulations, half go to the first look at each candidate and half to comparing the best.
        most = min(CANDIDATES, max(2, self.simulations // 2))
        candidates = np.minimum(np.count_nonzero(forest.untried[:, kernels.ROOT], axis=1), most)
        for visits in _halving_schedule(self.simulations).T:
            game.engine.run(kernels.descend, forest, visits[candidates], leaves)
            if len(games := np.flatnonzero(leaves)):
                expand(games, leaves[games])
        policy, values = (np.empty((count, width), np.float32) for width in (game.num_actions, game.players))
        found = Found(np.empty(count, np.int64), policy, values)
        game.engine.run(kernels.conclude, forest, *found)
        return found


def fitted(network: Network, game: Game, simulations: int) -> Network:
    """The network on this game's board. Raises unless it can play there with such a search."""
    if simulations and not network.has_values:
        raise QuarterturnError("a search needs the output `values`, which this network lacks")
    if cause := boards.why_not(network, game):
        raise QuarterturnError(cause)
    return boards.fitted(network, game)


def root_noise(random: np.random.Generator, game: Game, rows: int, explore: bool) -> Array:
    """Gumbel noise for each root action."""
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
    """Search many positions with your evaluator, by Gumbel AlphaZero. All leaves of a step are evaluated in one call.

    Args:
        positions: a `Batch`, a `States` or a list of states. None is changed.
        evaluator: a function from `(observations, masks)` to `(priors, values)`. Priors are probabilities, positions x
            actions. Values are the rewards still to come, positions x seats, with the mover first and then the seats
            after it.
        simulations: for each position, up to 50,000. The search compares half that many root actions: at least 2, and
            at most 16.
        seed: for its random choices.
        explore: whether actions are sampled, as self-play needs. Otherwise the best is played.
        dtype: of the observations that the evaluator gets, `"int8"` or `"float32"`.
        value_scale: how much the values that the search finds count against the priors.

    Returns:
        `(actions, policy, values)`, as a `Found`.

    Raises:
        QuarterturnError: if a setting is wrong, a game is over, or the evaluator's answer is malformed.

    Example:
        >>> state = qt.game("turning_points", board="2x1").parse("a1E")
        >>> found = qt.search([state], lambda boards, masks: (masks, [[0, 0]] * len(masks)), 8, seed=0)
        >>> found.policy.shape, state.move(found.actions[0])
        ((1, 8), 'b1N')
    """
    simulations = whole_number("simulations", simulations, 1, MAX_SIMULATIONS)
    if not callable(evaluator):
        raise QuarterturnError(f"an evaluator is a function of (observations, masks), not {quote(evaluator)}")
    if isinstance(positions, Batch):
        positions = positions.states()
    if not (isinstance(positions, Sequence) and positions and isinstance(positions[0], State)):
        raise QuarterturnError(f"search takes a Batch or a list of States, not {quote(positions)}")
    game = positions[0].game
    roots = as_states(positions, game)
    if isinstance(evaluator, Network):
        evaluator = fitted(evaluator, game, simulations)
    noise = root_noise(np.random.default_rng(check_seed(seed)), game, len(roots), explore)
    value_scale = positive_number("value_scale", value_scale, 1000)
    return Search(game, evaluator, board_dtype(dtype), simulations, value_scale).run(roots, noise)
