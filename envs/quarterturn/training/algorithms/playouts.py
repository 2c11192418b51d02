"""Learning from playouts: random continuations judge many of a position's actions at once.

On a large board they judge far better than one game's result. But all that they can teach is how to beat random play.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from quarterturn.core.errors import OptionError
from quarterturn.core.game import Game
from quarterturn.core.hooks import MOVER, OVER, PHASE, copy_state, observe, payoff, play, random_action
from quarterturn.core.states import States, rows_of
from quarterturn.core.steps import count_turn, turn_limit
from quarterturn.jit.arrays import Array, Bytes, Flags, Integers, Stream, Tables
from quarterturn.jit.bits import signed
from quarterturn.jit.compiler import kernel
from quarterturn.training.algorithms.ppo import Clipped
from quarterturn.training.algorithms.selfplay import SelfPlay, from_mover, sampled, suited_to_self_play
from quarterturn.training.learning.samples import Samples
from quarterturn.training.settings import LONG, shared

if TYPE_CHECKING:
    from quarterturn.training.learning.trainer import Trainer

LONG_GAME = {"shaped": True, "playouts": 128, "horizon": 4, "minibatch": 128, "learning_rate": 4e-3}


@dataclass(frozen=True, kw_only=True)
class Playouts(Clipped):
    algorithm = "playouts"
    summary = "it makes the actions likelier that do best when random play follows"

    playouts: int = shared("playouts", 128, may_change=False)

    @classmethod
    def suited(cls, game: Game, given: Mapping[str, Any], trained_on: Game | None) -> dict[str, Any]:
        return suited_to_self_play(game) | (LONG_GAME | {"anchor": 0.0} if game.engine.length > LONG else {})

    def check(self) -> None:
        if not self.playouts:
            raise OptionError("learning from playouts needs --playouts 1 or more")
        super().check()

    def heads(self) -> tuple[str, ...]:
        return ("ending",)

    def learn(self, trainer: "Trainer", game: Game) -> Iterator[dict[str, float]]:
        selfplay = SelfPlay(trainer, game, self.opening, self.max_cycles)

        def move() -> Samples:
            states, views = selfplay.states, selfplay.views
            policy, _ = trainer.evaluate(*views)
            selfplay.advance(sampled(policy, trainer.random))
            means = play_out(states, policy, self.playouts, self.discount, trainer.random)
            return Samples(*views, policy, *means)

        def collect() -> Samples:
            samples = Samples.joined([move() for _ in range(self.horizon)])
            samples.advantages /= np.abs(samples.advantages).sum(axis=1).mean() + 1e-9
            return samples

        yield from self.improve(trainer, collect)


def play_out(
    states: States, policy: Array, count: int, discount: float, random: np.random.Generator
) -> tuple[Array, Array, Array]:
    """The values, endings and advantages of `count` playouts from each position, as `Samples` has them.

    Their first actions are shared out as the policy has them. An advantage is the policy's probability, times how much
    more than usual the mover gets.
    """
    game, rows = states.game, rows_of(states)
    shares = np.cumsum(policy, axis=1, dtype=np.float64)
    marks = (shares / shares[:, -1:] * count + random.random((len(rows), 1), np.float32)).astype(np.int64)
    counts = np.diff(marks, prepend=0)
    payoffs, earned = np.zeros((len(rows), game.players)), np.zeros(counts.shape)
    endings = np.zeros((len(rows), np.prod(game.observation_shape)), np.float32)
    scratch = np.empty_like(rows[0]), np.empty(endings.shape[1], np.int8), random.bit_generator.random_raw(1)
    game.engine.run(_add_playouts, rows, counts, turn_limit(game), discount, *scratch, payoffs, earned, endings)
    advantages = earned - counts * earned.sum(axis=1, keepdims=True) / count
    return (
        from_mover(payoffs / count - states.returns, states.movers).astype(np.float32),
        endings.reshape(-1, *game.observation_shape) / count,
        (advantages / count).astype(np.float32),
    )


@kernel
def _add_playouts(
    tables: Tables,
    states: Bytes,
    counts: Integers,  # positions x first actions
    turns: int,
    discount: float,
    state: Bytes,
    view: Flags,
    stream: Stream,
    payoffs: Array,
    earned: Array,  # the mover's payoffs, by first action
    endings: Array,
) -> None:
    for row in range(len(states)):
        mover = signed(states[row, MOVER])
        for action in range(tables.num_actions):
            before = payoffs[row, mover]
            for _ in range(counts[row, action]):
                copy_state(states[row], state)
                play(tables, state, action)
                _play_on(tables, state, turns, discount, stream, payoffs[row])
                observe(tables, state, mover, view)
                for at in range(len(view)):
                    endings[row, at] += view[at]
            earned[row, action] = payoffs[row, mover] - before


@kernel
def _play_on(tables: Tables, state: Bytes, turns_left: int, discount: float, stream: Stream, payoffs: Array) -> None:
    """Play at random, and add the payoffs that a game would expect if it stopped at each action with 1 - discount.

    As a reward is a change in the payoff, that is the payoff at the start and the discounted rewards.
    """
    going_on = 1.0
    while state[PHASE] != OVER and turns_left > 0:
        if discount < 1:
            _add_payoffs(tables, state, going_on * (1 - discount), payoffs)
            going_on *= discount
        play(tables, state, random_action(tables, state, stream))
        turns_left = count_turn(state, turns_left)
    _add_payoffs(tables, state, going_on, payoffs)


@kernel
def _add_payoffs(tables: Tables, state: Bytes, weight: float, totals: Array) -> None:
    for seat in range(tables.players):
        totals[seat] += weight * payoff(tables, state, seat)
