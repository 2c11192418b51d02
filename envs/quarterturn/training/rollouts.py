"""Playing games against oneself, and working out what each move earned."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

import quarterturn as qt
from selfplay.playouts import play_out
from selfplay.settings import RunSettings

Array: TypeAlias = NDArray[Any]
Evaluator: TypeAlias = Callable[[Array, Array], tuple[Array, Array]]
Decide: TypeAlias = Callable[[qt.Step], tuple[Array, Array, Array]]  # actions, policy, values


class Samples(NamedTuple):
    """One row for each action played. Column 0 of `values` and `returns` is the seat that played it."""

    observations: Array
    masks: Array
    actions: Array
    policy: Array
    values: Array  # as estimated when the action was chosen
    returns: Array  # as it turned out
    endings: Array  # that seat's mean last observation in the playouts; empty without them


def from_mover(by_seat: Array, movers: Array) -> Array:
    """Reorder the last axis from absolute seats to the mover first. With -movers it does the reverse."""
    players = by_seat.shape[-1]
    return np.take_along_axis(by_seat, (movers[..., None] + np.arange(players)) % players, axis=-1)


def own_turn_returns(
    movers: Array, values: Array, rewards: Array, ended: Array, afterwards: Array, discount: float, trace: float
) -> Array:
    """Each seat's lambda-return from each step. Less the mover's value, that is its generalised advantage.

    A seat collects every reward, whoever moved, but leans on an estimate only where it is itself to move.
    So double moves and extra players need no special case.

    `movers` and `ended` are steps x games; the rest have a last axis of absolute seats. `afterwards` is what is
    still to come where the rollout cannot follow: at its last step, and at a truncation. At a real end it is 0.
    """
    returns, future = np.empty_like(values), afterwards[-1]
    is_mover = movers[..., None] == np.arange(values.shape[-1])
    for time in reversed(range(len(movers))):
        returns[time] = rewards[time] + discount * np.where(ended[time, :, None], afterwards[time], future)
        future = np.where(is_mover[time], trace * returns[time] + (1 - trace) * values[time], returns[time])
    return returns


class SelfPlay:
    """A batch of games that goes on from one rollout to the next."""

    def __init__(self, game: qt.Game, settings: RunSettings, random: np.random.Generator) -> None:
        size, playouts = settings.games, settings.playouts
        self.batch = qt.batch(game, size, seed=int(random.integers(2**63)), max_cycles=settings.max_cycles or "default")
        self._playouts = qt.batch(game, size * playouts, seed=int(random.integers(2**63))) if playouts else None
        self._settings, self._random = settings, random
        self._step = self.batch.reset()
        self._play_at_random(np.ones(size, np.bool_), most=500)  # or all games would be at the same move

    def collect(self, decide: Decide, evaluate: Evaluator) -> Samples:
        steps, discount, trace = self._settings.horizon, self._settings.discount, self._settings.trace
        rows = []
        for time in range(steps):
            before = self._step
            actions, policy, values = decide(before)
            after = self._step = self.batch.step(actions)
            ended = after.terminated | after.truncated
            if self._playouts:  # they take the place of the game's own course, after every action
                rest, endings = play_out(self.batch, after, before.mover, self._playouts, discount)
                cut = np.ones_like(ended)
            else:
                rest = self._value(~after.terminated if time == steps - 1 else after.truncated, evaluate)
                cut, endings = ended, np.empty((len(ended), 0))
            outcome = before.mover, from_mover(values, -before.mover), after.rewards, cut, rest
            rows.append((before.observation, before.action_mask, actions, policy, values, endings, *outcome))
            self._play_at_random(ended, self._settings.opening)
        *seen, endings, movers, values, rewards, ended, afterwards = map(np.stack, zip(*rows, strict=True))
        returns = from_mover(own_turn_returns(movers, values, rewards, ended, afterwards, discount, trace), movers)
        return Samples(*(np.concatenate(column) for column in (*seen, returns, endings)))

    def _value(self, rows: Array, evaluate: Evaluator) -> Array:
        """By absolute seat, for the marked games as the last step left them, before any restart."""
        values = np.zeros_like(self._step.rewards)
        if rows.any():
            movers = self._step.mover.copy()
            for row in np.flatnonzero(self._step.truncated):
                movers[row] = self.batch.position(int(row), final=True).mover
            observations, masks = self.batch.observe(movers, final=True)
            values[rows] = from_mover(evaluate(observations[rows], masks[rows])[1], -movers[rows])
        return values

    def _play_at_random(self, rows: Array, most: int) -> None:
        """Up to `most` random actions in the marked games. Nothing is learnt from them."""
        lengths = self._random.integers(most + 1, size=len(rows)) * rows
        for played in range(lengths.max()):
            self._step = self.batch.step(self.batch.random_actions(), where=lengths > played)
