"""Random continuations of a position. On a large board their mean is far less noisy than one game's result."""

import numpy as np

from quarterturn.core.episodes import count_turn, turn_limit
from quarterturn.core.hooks import MOVER, OVER, PHASE, copy_state, observe, payoff, play, random_action
from quarterturn.core.states import States, rows_of
from quarterturn.jit.arrays import Array, Bytes, Flags, Integers, Stream, Tables
from quarterturn.jit.bits import signed
from quarterturn.jit.compiler import kernel


def play_out(
    states: States, actions: Integers, count: int, discount: float, random: np.random.Generator
) -> tuple[Array, Array]:
    """Over `count` playouts after each position's action: the mean rewards by seat, and the mover's mean last view."""
    game, rows = states.game, rows_of(states)
    rewards = np.zeros((len(states), game.players), np.float32)
    endings = np.zeros((len(states), *game.observation_shape), np.float32)
    scratch = np.empty_like(rows[0]), np.empty(endings[0].size, np.int8), random.bit_generator.random_raw(1)
    limits = count, turn_limit(game), discount
    game._engine.run(_add_playouts, rows, actions, *limits, *scratch, rewards, endings.reshape(len(states), -1))
    return rewards / count, endings / count


@kernel
def _add_playouts(
    tables: Tables,
    states: Bytes,
    actions: Integers,
    count: int,
    turns: int,
    discount: float,
    state: Bytes,
    view: Flags,
    stream: Stream,
    rewards: Array,
    endings: Array,
) -> None:
    # A reward is a change in the payoff. So the discounted sum of rewards is the payoff's mean over a game that
    # stops after each action with the chance 1 - discount, less the payoff at the start.
    for row in range(len(states)):
        _add_payoffs(tables, states[row], -count, rewards[row])
        for _ in range(count):
            copy_state(states[row], state)
            play(tables, state, actions[row])
            going_on, turns_left = 1.0, turns
            while state[PHASE] != OVER and turns_left > 0:
                if discount < 1:
                    _add_payoffs(tables, state, going_on * (1 - discount), rewards[row])
                    going_on *= discount
                play(tables, state, random_action(tables, state, stream))
                turns_left = count_turn(state, turns_left)
            _add_payoffs(tables, state, going_on, rewards[row])
            observe(tables, state, signed(states[row, MOVER]), view)
            for at in range(len(view)):
                endings[row, at] += view[at]


@kernel
def _add_payoffs(tables: Tables, state: Bytes, weight: float, totals: Array) -> None:
    for seat in range(tables.players):
        totals[seat] += weight * payoff(tables, state, seat)
