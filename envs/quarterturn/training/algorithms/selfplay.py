"""Playing games, and working out what each of the learner's actions earned."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from quarterturn.agents.table import MAX_OPENING, Table
from quarterturn.core.game import Game
from quarterturn.core.rows import check_actions, one_per_row
from quarterturn.core.steps import TRUNCATED
from quarterturn.jit.arrays import Array, Integers
from quarterturn.training.learning.samples import Samples
from quarterturn.training.settings import SHORT

if TYPE_CHECKING:
    from quarterturn.training.learning.trainer import Trainer

STAGGER = 500  # the most random actions before the first rollout, without which all games would be at the same move


def suited_to_self_play(game: Game) -> dict[str, Any]:
    if not game.definition.always_ends:
        # Equal players wander for ever through safe positions, so short games from random openings teach more.
        return {"discount": 0.98, "trace": 0.6, "opening": 20, "max_cycles": 15}
    # Without openings, self-play keeps to a few lines, and loses to whoever leaves them.
    if 0 < (length := game.engine.length) <= SHORT:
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
    """A table whose games go on from one rollout to the next.

    The learner is to move in each of its `states`, and `views` are its observations and masks there.
    """

    def __init__(self, trainer: "Trainer", game: Game, opening: int, max_cycles: int = 0, discount: float = 1) -> None:
        self._table = table = Table(game, trainer.settings.games, trainer.starts, max_cycles or "default")
        table.seats = self._league = trainer.league
        trainer.league.move_to(game)
        self._evaluate, self._horizon, self._discount = trainer.evaluate, trainer.settings.horizon, discount
        last_move = game.engine.length - 1 if game.engine.length else MAX_OPENING
        self._opening = min(opening, last_move)
        table.reseed(trainer.new_seed())
        self._begin(table.everyone, min(STAGGER, last_move))

    def rollout(self, decide: Callable[[], tuple[Array, Array, Array]], trace: float) -> tuple[Samples, Array, Array]:
        """Play by `decide`, which gives actions, a policy and values.

        Gives the samples with that policy and those values, the actions, and the returns, which have the mover first.
        """
        steps, courses = [], []
        for _ in range(self._horizon):
            movers, (actions, policy, values) = self.states.movers, decide()
            steps.append(Samples(*self.views, policy, values))
            courses.append((actions, movers, from_mover(values, -movers), *self.advance(actions)))
        actions, movers, values, rewards, discounts = map(np.stack, zip(*courses, strict=True))
        afterwards = self._value(discounts[-1] > 0)
        returns = from_mover(own_turn_returns(movers, values, rewards, discounts, afterwards, trace), movers)
        return Samples.joined(steps), np.concatenate(actions), np.concatenate(returns)

    def advance(self, actions: Integers) -> tuple[Array, Array]:
        """Play the learner's actions, then opponents and openings until its next ones.

        Gives the discounted rewards on the way, and the discount of what follows, which is 0 where a game ended.
        At a truncation, the estimate for the position where the game stopped counts as a reward.
        """
        table = self._table
        rewards, discounts = np.zeros(table.owed.shape, np.float32), np.ones(table.size, np.float32)

        def collect(moved: Array) -> None:
            rewards[:] += discounts[:, None] * table.owed
            discounts[moved] *= self._discount
            table.owed[:] = 0

        check_actions(table.game, table.states, actions := one_per_row("actions", actions, table.size), table.everyone)
        table.play(actions, table.everyone)
        collect(table.everyone)
        table.play_on(collect)
        rewards += discounts[:, None] * self._value(table.endings == TRUNCATED)
        discounts[ended := ~table.live] = 0
        if self._league.players:
            self._league.note(table.seating[ended], table.shares()[ended])
        self._begin(ended, self._opening)
        self._league.actions, table.answers = self._league.actions + table.answers, 0
        return rewards, discounts

    def _begin(self, where: Array, opening: int) -> None:
        if where.any():
            self._table.begin(where, opening, at_most=True)
            self._table.owed[:] = 0  # the learner had no part in it
        self.states = states = self._table.positions()
        self.views = states.observations(), states.action_masks()

    def _value(self, where: Array) -> Array:
        """The network's estimates for the marked games, by absolute seat; 0 for the others."""
        values = np.zeros(self._table.owed.shape, np.float32)
        if where.any():
            marked = self._table.positions(where.nonzero()[0])
            values[where] = from_mover(self._evaluate(marked.observations(), marked.action_masks())[1], -marked.movers)
        return values
