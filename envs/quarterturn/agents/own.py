"""A user's own players: a function of arrays, or an object that sees positions. Their answers are checked."""

import inspect
from collections.abc import Iterable, Mapping, Set
from typing import Any, Protocol, TypeGuard

import numpy as np
from numpy.typing import DTypeLike

from quarterturn.agents.base import Agent, Policy, normalised
from quarterturn.core.errors import IllegalMove, OptionError, QuarterturnError, quote
from quarterturn.core.game import Game, State, action_id, refusal
from quarterturn.core.referee import NO_MOVE
from quarterturn.core.rows import board_dtype, check_actions, one_per_row, views
from quarterturn.core.states import States, states_of
from quarterturn.jit.arrays import Array, Bytes, Integers

_ROUNDING = 1e-3  # by which probabilities may miss a sum of 1


class Actor(Protocol):
    def act(self, states: States, /) -> Iterable[Any]:
        """An id or a move's text for each position."""


def is_actor(spec: object) -> TypeGuard[Actor | type[Actor]]:
    """A network is often called with arrays and has an `act` of its own, so there only `act(states)` counts."""
    act = getattr(spec, "act", None)
    return callable(act) and (
        isinstance(spec, type) or not callable(spec) or "states" in inspect.signature(act).parameters
    )


def _certain(game: Game, actions: Integers) -> Array:
    return np.equal(actions[:, None], np.arange(game.num_actions)).astype(np.float64)


class PolicyAgent(Agent):
    """A function of observations and masks. It is taken to be deterministic."""

    def __init__(self, name: str, seed: int | None, policy: Policy, dtype: DTypeLike) -> None:
        super().__init__(name, seed)
        self._policy, self._dtype = policy, board_dtype(dtype)
        if (
            inspect.isfunction(policy)
            and policy.__code__.co_argcount == 1
            and not inspect.getfullargspec(policy).varargs
        ):
            advice = "for positions, give an object with act(states), and for a language model, text.agent(ask)"
            raise self.error(f"a function must take (observations, masks); {advice}", OptionError)

    def attempt(self, game: Game, states: Bytes) -> Integers:
        observations, masks = views(game, states)
        answer = self._policy(observations.astype(self._dtype, copy=False), masks)
        if isinstance(answer, tuple) and answer and np.ndim(answer[0]):
            advice = "an evaluator needs simulations= or temperature=, or in a command :N or @T after its name"
            raise self.error(f"a policy returns only its actions, not a tuple; {advice}")
        try:
            return one_per_row("a policy's actions", answer, len(states)).copy()  # it may reuse its array
        except QuarterturnError as error:
            raise self.error(error) from None

    def choose(self, game: Game, states: Bytes) -> Integers:
        actions = self.attempt(game, states)
        try:
            check_actions(game, states, actions, np.ones(len(states), np.bool_))
        except IllegalMove as error:
            raise self.error(error, IllegalMove) from None
        return actions

    def weigh(self, game: Game, states: Bytes) -> Array:
        return _certain(game, self.choose(game, states))


class ActorAgent(Agent):
    """An object with `act(states)`. Without `probabilities(states)` it is taken to be deterministic."""

    is_costly = True

    def __init__(self, seed: int | None, actor: Actor | type[Actor]) -> None:
        try:
            self._actor = actor = actor() if isinstance(actor, type) else actor
        except TypeError as error:
            raise OptionError(
                f"an agent's class must take no arguments, or else be given as an object: {error}"
            ) from error
        name = getattr(actor, "name", None)
        super().__init__(name if isinstance(name, str) and name else type(actor).__name__, seed)

    def attempt(self, game: Game, states: Bytes) -> Integers:
        return np.array([each if isinstance(each, int) else NO_MOVE for _, each in self._ask(game, states)], np.int64)

    def choose(self, game: Game, states: Bytes) -> Integers:
        answers = self._ask(game, states)
        for state, answer in answers:
            if isinstance(answer, QuarterturnError):
                cause = f"agent {quote(self.name)} gave no legal move in {quote(str(state))}: {answer.plain}"
                raise IllegalMove(f'{cause} (in a match, illegal="lose" forfeits the game instead)', plain=cause)
        return np.array([action for _, action in answers], np.int64)

    def weigh(self, game: Game, states: Bytes) -> Array:
        if not hasattr(self._actor, "probabilities"):
            return _certain(game, self.choose(game, states))
        positions = states_of(game, states.copy())
        answer, shape = self._actor.probabilities(positions), (len(states), game.num_actions)
        try:
            chances = np.array(answer, np.float64)
        except (TypeError, ValueError, RuntimeError) as error:
            raise self.error(f"probabilities must give an array of numbers: {error}") from None
        if chances.shape != shape:
            raise self.error(f"probabilities must give positions x actions, {shape}, not {chances.shape}")
        if not ((chances >= 0).all() and (abs(chances.sum(axis=1) - 1) <= _ROUNDING).all()):
            raise self.error("each row of its probabilities must be numbers from 0 to 1 that add up to 1")
        masks = positions.action_masks()
        if (chances.sum(axis=1, where=masks == 0) > _ROUNDING).any():
            raise self.error("its probabilities must be 0 for illegal actions")
        return normalised(chances * masks)

    def _ask(self, game: Game, states: Bytes) -> list[tuple[State, int | QuarterturnError]]:
        """Each position, with its legal action or with what is wrong."""
        positions = states_of(game, states.copy())  # it may keep them
        answer = self._actor.act(positions)
        is_list = isinstance(answer, Iterable) and not isinstance(answer, str | bytes | Mapping | Set)
        if not is_list or getattr(answer, "ndim", 1) != 1 or len(answer := list(answer)) != len(positions):
            raise self.error(
                f"act must give a list of {len(positions)} ids or moves, one for each position, not {quote(answer)}"
            )
        return list(zip(positions, map(_legal, positions, positions.action_masks(), answer), strict=True))


def _legal(state: State, mask: Array, answer: object) -> int | QuarterturnError:
    try:
        action = action_id(state, answer)
    except QuarterturnError as error:
        return error
    return action if mask[action] else refusal(state, action)
