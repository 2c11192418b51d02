"""Random continuations of a position. On a large board they judge its actions far better than one game's result."""

from typing import NamedTuple

import numpy as np

from quarterturn.core.hooks import MOVER, OVER, PHASE, copy_state, observe, payoff, play, random_action
from quarterturn.core.states import States, rows_of
from quarterturn.core.steps import count_turn, turn_limit
from quarterturn.jit.arrays import Array, Bytes, Flags, Integers, Stream, Tables
from quarterturn.jit.bits import signed
from quarterturn.jit.compiler import kernel
from quarterturn.training.algorithms.selfplay import from_mover

# The result of one long game says little about any of its moves; the mean of many playouts does.
SUITED = {"shaped": True, "playouts": 128, "horizon": 4, "minibatch": 128, "learning_rate": 4e-3}


class Playouts(NamedTuple):
    """Means over each position's playouts."""

    rewards: Array  # positions x seats, the mover first
    endings: Array  # the mover's last observation
    advantages: Array  # positions x actions: the policy's probability, times how much more than usual the mover gets


def play_out(states: States, policy: Array, count: int, discount: float, random: np.random.Generator) -> Playouts:
    """`count` playouts from each position. Their first actions are shared out as the policy has them."""
    game, rows = states.game, rows_of(states)
    shares = np.cumsum(policy, axis=1, dtype=np.float64)
    marks = (shares / shares[:, -1:] * count + random.random((len(rows), 1), np.float32)).astype(np.int64)
    counts = np.diff(marks, prepend=0)
    payoffs, earned = np.zeros((len(rows), game.players)), np.zeros(counts.shape)
    endings = np.zeros((len(rows), np.prod(game.observation_shape)), np.float32)
    scratch = np.empty_like(rows[0]), np.empty(endings.shape[1], np.int8), random.bit_generator.random_raw(1)
    game.engine.run(_add_playouts, rows, counts, turn_limit(game), discount, *scratch, payoffs, earned, endings)
    advantages = earned - counts * earned.sum(axis=1, keepdims=True) / count
    return Playouts(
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
