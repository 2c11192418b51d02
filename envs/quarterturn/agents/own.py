"""A user's own players: a function of arrays, or an object that sees positions. Their answers are checked."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import DTypeLike

from quarterturn.agents.player import Player, normalised
from quarterturn.core.errors import IllegalMove, OptionError, QuarterturnError, quote
from quarterturn.core.game import State, action_id, refusal
from quarterturn.core.referee import NO_MOVE
from quarterturn.core.rows import check_actions, one_per_row
from quarterturn.core.states import States, rows_of
from quarterturn.jit.arrays import Array, Flags, Integers

Policy: TypeAlias = Callable[[Array, Flags], Any]  # (observations, masks) -> actions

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


def as_actor(spec: Actor | type[Actor]) -> tuple[str, Actor]:
    """Its name, and the object."""
    try:
        actor = spec() if isinstance(spec, type) else spec
    except TypeError as error:
        raise OptionError(f"an agent's class must take no arguments, or else be given as an object: {error}") from error
    name = getattr(actor, "name", None)
    return name if isinstance(name, str) and name else type(actor).__name__, actor


def as_policy(name: str, policy: Policy) -> Policy:
    if inspect.isfunction(policy) and policy.__code__.co_argcount == 1 and not inspect.getfullargspec(policy).varargs:
        advice = "for positions, give an object with act(states), and for a language model, text.agent(ask)"
        raise OptionError(f"agent {quote(name)}: a function must take (observations, masks); {advice}")
    return policy


class OwnPlayer(Player):
    """It is taken to be deterministic."""

    is_own = True

    def weigh(self, states: States) -> Array:
        return np.equal(self.choose(states)[:, None], np.arange(self.game.num_actions)).astype(np.float64)


@dataclass(eq=False)
class PolicyPlayer(OwnPlayer):
    """A function of observations and masks."""

    policy: Policy
    dtype: DTypeLike

    def choose(self, states: States) -> Integers:
        answer = self.policy(states.observations().astype(self.dtype, copy=False), states.action_masks())
        if isinstance(answer, tuple) and answer and np.ndim(answer[0]):
            advice = "an evaluator needs simulations= or temperature=, or in a command :N or @T after its name"
            raise self.error(f"a policy returns only its actions, not a tuple; {advice}")
        try:
            actions = one_per_row("a policy's actions", answer, len(states)).copy()  # it may reuse its array
            if not self.may_forfeit:
                check_actions(self.game, rows_of(states), actions, np.ones(len(states), np.bool_))
        except QuarterturnError as error:
            raise self.error(error, type(error)) from None
        return actions


@dataclass(eq=False)
class ActorPlayer(OwnPlayer):
    """An object with `act(states)`, and perhaps `probabilities(states)`."""

    actor: Actor

    def __post_init__(self) -> None:
        self.varies, self.is_costly = hasattr(self.actor, "probabilities"), getattr(self.actor, "is_costly", True)

    def choose(self, states: States) -> Integers:
        answer = self.actor.act(states)
        is_list = isinstance(answer, Iterable) and not isinstance(answer, str | bytes | Mapping | Set)
        if not is_list or getattr(answer, "ndim", 1) != 1 or len(answer := list(answer)) != len(states):
            raise self.error(
                f"act must give a list of {len(states)} ids or moves, one for each position, not {quote(answer)}"
            )
        return np.array([*map(self._action, states, states.action_masks(), answer)], np.int64)

    def weigh(self, states: States) -> Array:
        if not hasattr(self.actor, "probabilities"):
            return super().weigh(states)
        answer, masks = self.actor.probabilities(states), states.action_masks()
        try:
            chances = np.array(answer, np.float64)
        except (TypeError, ValueError, RuntimeError) as error:
            raise self.error(f"probabilities must give an array of numbers: {error}") from None
        if chances.shape != masks.shape:
            raise self.error(f"probabilities must give positions x actions, {masks.shape}, not {chances.shape}")
        if not ((chances >= 0).all() and (abs(chances.sum(axis=1) - 1) <= _ROUNDING).all()):
            raise self.error("each row of its probabilities must be numbers from 0 to 1 that add up to 1")
        if (chances.sum(axis=1, where=masks == 0) > _ROUNDING).any():
            raise self.error("its probabilities must be 0 for illegal actions")
        return normalised(chances * masks)

    def _action(self, state: State, mask: Flags, answer: object) -> int:
        try:
            if not mask[action := action_id(state, answer)]:
                raise refusal(state, action)
        except QuarterturnError as error:
            if self.may_forfeit:
                return NO_MOVE
            cause = f"agent {quote(self.name)} gave no legal move in {quote(str(state))}: {error.plain}"
            raise IllegalMove(f'{cause} (in a match, illegal="lose" forfeits the game instead)', plain=cause) from None
        return action
