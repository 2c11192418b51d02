"""Playing games, and working out what each of the learner's actions earned."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from quarterturn.core.batch import Step, batch
from quarterturn.core.game import Game
from quarterturn.core.states import States, states_of
from quarterturn.jit.arrays import Array, Integers
from quarterturn.training.settings import SHORT, length_of

if TYPE_CHECKING:
    from quarterturn.training.learning.trainer import Trainer

Decide: TypeAlias = Callable[[Step], tuple[Array, Array, Array]]  # actions, policy, values

STAGGER = 500  # the most random actions before the first rollout, without which all games would be at the same move


class Rollout(NamedTuple):
    """One row for each of the learner's actions. Column 0 of `values` and `returns` is the seat that played it."""

    observations: Array
    masks: Array
    actions: Array
    policy: Array
    values: Array  # as estimated when the action was chosen
    returns: Array  # as it turned out


def suited_to_self_play(game: Game) -> dict[str, Any]:
    if not game.definition.always_ends:
        # Equal players wander for ever through safe positions, so short games from random openings teach more.
        return {"discount": 0.98, "trace": 0.6, "opening": 20, "max_cycles": 15}
    # Without openings, self-play keeps to a few lines, and loses to whoever leaves them.
    if 0 < (length := length_of(game)) <= SHORT:
        # A network can learn nearly every position of a short game, if it sees them, and linear layers hold the most.
        return {"opening": length - 1, "dense": True, "channels": 160}
    return {"opening": length // 2}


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
    So double moves, extra players and teams need no special case.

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

    def __init__(self, trainer: "Trainer", game: Game, opening: int, max_cycles: int = 0, discount: float = 1) -> None:
        size, starts = trainer.settings.games, states_of(game, trainer.start_rows) if len(trainer.start_rows) else None
        self.batch = batch(game, size, seed=trainer.new_seed(), max_cycles=max_cycles or "default", starts=starts)
        self._evaluate, self._league, self._random = trainer.evaluate, trainer.league, trainer.random
        self._horizon, self._discount = trainer.settings.horizon, discount
        self._longest_opening = min(opening, length - 1) if (length := length_of(game)) else opening
        self._totals = np.zeros((size, game.players))  # of each game's rewards so far
        self._opening = self._random.integers(1, STAGGER + 1, size)  # the random actions that are still to be played
        self.step = self.batch.reset()
        self._league.seat(np.ones(size, np.bool_))
        self.advance(self.batch.random_actions())

    def rollout(self, decide: Decide, trace: float) -> Rollout:
        steps, courses = [], []
        for _ in range(self._horizon):
            before = self.step
            actions, policy, values = decide(before)
            courses.append((before.mover, from_mover(values, -before.mover), *self.advance(actions)))
            steps.append((before.observation, before.action_mask, actions, policy, values))
        movers, values, rewards, discounts = map(np.stack, zip(*courses, strict=True))
        afterwards = self._value(self.batch.states(), discounts[-1] > 0)
        returns = from_mover(own_turn_returns(movers, values, rewards, discounts, afterwards, trace), movers)
        return Rollout._make([*map(np.concatenate, zip(*steps, strict=True)), np.concatenate(returns)])

    def advance(self, actions: Integers) -> tuple[Array, Array]:
        """Play the learner's actions, then openings and opponents until its next ones.

        Gives the discounted rewards on the way, and the discount of what follows, which is 0 where a game ended.
        At a truncation, the estimate for the position where the game stopped counts as a reward.
        """
        due = np.ones(len(actions), np.bool_)
        rewards, discounts = np.zeros_like(self.step.rewards), np.ones(len(actions), np.float32)
        while due.any():
            step = self.step = self.batch.step(actions, where=due)
            rewards += discounts[:, None] * step.rewards
            discounts[due] *= self._discount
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
        self._opening[played] = self._random.integers(self._longest_opening + 1, size=np.count_nonzero(played))

    def _value(self, states: States, rows: Array) -> Array:
        """The network's estimates for the marked positions, by absolute seat; 0 for the others."""
        values = np.zeros_like(self.step.rewards)
        if rows.any():
            marked = states[rows]
            values[rows] = from_mover(self._evaluate(marked.observations(), marked.action_masks())[1], -marked.movers)
        return values
