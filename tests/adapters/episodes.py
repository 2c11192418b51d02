"""Checks what a framework's collector stored against the rules, knowing only the observations and actions."""

import numpy as np
import pytest

import quarterturn as qt
from tests.adapters.learners import scrambled

MAX_CYCLES = 12
TRAINED = {
    "points": qt.game("turning_points", board="3x3"),
    "three-margin": qt.game("turning_points", players=3, board="hexagon:2", reward="margin"),
    "three": qt.game("turning_points", players=3, board="hexagon:2"),
    "doors": qt.game("house_of_doors"),
}
every_trained_game = pytest.mark.parametrize("game", TRAINED.values(), ids=TRAINED)


def check_episodes(game, steps, seat=None):
    """Replay one environment's (board, mask, action, reward, ended), and return the returns of each whole episode.

    With a seat, the others were played by `scrambled` and a reward is the learner's; without, one for each seat.
    """
    results, state = [], None
    seats = slice(None) if seat is None else seat

    def play(action):
        nonlocal state, turns
        before, state = state, state.play(int(action))  # an illegal action raises
        turns += state.mover != before.mover

    def has_ended():
        return state.is_over or turns == MAX_CYCLES * game.players

    def let_opponent_move():
        while seat is not None and state.mover != seat and not has_ended():
            play(scrambled(state.observation()[None], state.action_mask()[None])[0])

    for board, mask, action, reward, ended in steps:
        if state is None:
            state, turns, total = game.start(), 0, 0.0
            let_opponent_move()
        np.testing.assert_equal(np.ravel(board), state.observation().ravel())
        np.testing.assert_equal(np.ravel(mask), state.action_mask())
        play(action)
        let_opponent_move()
        total = total + np.asarray(reward, float).squeeze()
        assert bool(ended) == has_ended()
        if ended:
            assert total == pytest.approx(np.array(state.returns)[seats], abs=1e-6)
            results.append(total)
            state = None
    return results
