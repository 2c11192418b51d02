"""Playing games, and working out what each of the learner's actions earned."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from quarterturn.agents.base import Evaluator
from quarterturn.core.batch import Step, batch
from quarterturn.core.game import Game
from quarterturn.core.states import States
from quarterturn.jit.arrays import Array, Integers
from quarterturn.training.league import League
from quarterturn.training.playouts import play_out
from quarterturn.training.settings import Settings

Decide: TypeAlias = Callable[[Step], tuple[Array, Array, Array]]  # actions, policy, values

STAGGER = 500  # the most random actions before the first rollout, without which all games would be at the same move


class Samples(NamedTuple):
    """One row for each of the learner's actions. Column 0 of `values` and `returns` is the seat that played it."""

    observations: Array
    masks: Array
    actions: Array
    policy: Array
    values: Array  # as estimated when the action was chosen
    returns: Array  # as it turned out
    endings: Array  # these two are as in `Playouts`, and empty without them
    advantages: Array


def joined(parts: Iterable[Sequence[Array]]) -> Samples:
    return Samples(*map(np.concatenate, zip(*parts, strict=True)))


def sampled(policy: Array, random: np.random.Generator) -> Integers:
    """The largest probability over an exponential draw is a sample, and never one with probability 0."""
    actions: Integers = (policy / (random.standard_exponential(policy.shape, np.float32) + 1e-30)).argmax(axis=1)
    return actions


def from_mover(by_seat: Array, movers: Array) -> Array:
    """Reorder the last axis from absolute seats to the mover first. With -movers it does the reverse."""
    players = by_seat.shape[-1]
    return np.take_along_axis(by_seat, (movers[..., None] + np.arange(players)) % players, axis=-1)


def own_turn_returns(
    movers: Array, values: Array, rewards: Array, discounts: Array, afterwards: Array, trace: float
) -> Array:
    """Each seat's lambda-return from each step. Less the mover's value, that is its generalised advantage.

    A seat collects every reward, whoever moved, but leans on an estimate only where it is itself to move.
    So double moves and extra players need no special case.

    `movers` and `discounts` are steps x games, and a discount is 0 where a game ends. `values` and `rewards` have a
    last axis of absolute seats. `afterwards` is games x seats: what is still to come after the last step.
    """
    returns, future = np.empty_like(values), afterwards
    is_mover = movers[..., None] == np.arange(values.shape[-1])
    for time in reversed(range(len(movers))):
        returns[time] = rewards[time] + discounts[time, :, None] * future
        future = np.where(is_mover[time], trace * returns[time] + (1 - trace) * values[time], returns[time])
    return returns


class SelfPlay:
    """A batch of games that goes on from one rollout to the next. Between steps, the learner is to move in each."""

    def __init__(
        self, game: Game, settings: Settings, evaluate: Evaluator, league: League, random: np.random.Generator
    ) -> None:
        size, seed = settings.games, int(random.integers(2**63))
        self.batch = batch(game, size, seed=seed, max_cycles=settings.max_cycles or "default")
        self._settings, self._evaluate, self._league, self._random = settings, evaluate, league, random
        self._totals = np.zeros((size, game.players))  # of each game's rewards so far
        self._opening = random.integers(1, STAGGER + 1, size)  # the random actions that are still to be played
        self._step = self.batch.reset()
        league.seat(np.ones(size, np.bool_))
        self._advance(self.batch.random_actions())

    def collect(self, decide: Decide) -> Samples:
        settings, steps, courses = self._settings, [], []
        for _ in range(settings.horizon):
            before, states = self._step, self.batch.states()
            actions, policy, values = decide(before)
            courses.append((before.mover, from_mover(values, -before.mover), *self._advance(actions)))
            returns = endings = advantages = values[:, :0]
            if settings.playouts:
                rewards, endings, advantages = play_out(
                    states, policy, settings.playouts, settings.discount, self._random
                )
                returns = from_mover(rewards, before.mover)
            steps.append(
                (before.observation, before.action_mask, actions, policy, values, returns, endings, advantages)
            )
        if settings.playouts:  # they take the place of the games' own courses
            return joined(steps)
        movers, values, rewards, discounts = map(np.stack, zip(*courses, strict=True))
        afterwards = self._value(self.batch.states(), discounts[-1] > 0)
        returns = own_turn_returns(movers, values, rewards, discounts, afterwards, settings.trace)
        return joined(steps)._replace(returns=np.concatenate(from_mover(returns, movers)))

    def _advance(self, actions: Integers) -> tuple[Array, Array]:
        """Play the learner's actions, then openings and opponents until its next ones.

        Gives the discounted rewards on the way, and the discount of what follows. At a truncation, the estimate for
        the position where the game stopped counts as a reward.
        """
        due = np.ones(len(actions), np.bool_)
        rewards, discounts = np.zeros_like(self._step.rewards), np.ones(len(actions), np.float32)
        while due.any():
            step = self._step = self.batch.step(actions, where=due)
            rewards += discounts[:, None] * step.rewards
            discounts[due] *= self._settings.discount
            if (cut := step.truncated & (discounts > 0)).any():
                rewards += discounts[:, None] * self._value(self.batch.states(final=True), cut)
            self._totals += step.rewards
            was_random = self._opening > 0
            self._opening -= was_random
            if (ended := step.terminated | step.truncated).any():
                discounts[ended] = 0
                self._begin_games(ended, played=ended & ~was_random)
            actions, due = self.batch.random_actions(), self._opening > 0
            if (theirs := self._league.is_to_move(step.mover) & ~due).any():
                self._league.act(self.batch.states(), theirs, actions)
            due |= theirs
        return rewards, discounts

    def _begin_games(self, ended: Array, played: Array) -> None:
        """A game that ended within its opening was not `played`: the rest of the opening goes to the next."""
        self._league.note(played, self._totals)
        self._league.seat(ended)
        self._totals[ended] = 0
        self._opening[played] = self._random.integers(self._settings.opening + 1, size=np.count_nonzero(played))

    def _value(self, states: States, rows: Array) -> Array:
        """The network's estimates for the marked positions, by absolute seat; 0 for the others."""
        values = np.zeros_like(self._step.rewards)
        if rows.any():
            marked = states[rows]
            values[rows] = from_mover(self._evaluate(marked.observations(), marked.action_masks())[1], -marked.movers)
        return values
