import numpy as np
import pytest

import quarterturn as qt
from quarterturn.training.algorithms.endings import endings_of
from quarterturn.training.algorithms.lookahead import Move, _samples, lambda_targets
from quarterturn.training.settings import smaller_games, with_shaped_rewards
from tests.samples import GAMES, walk

POINTS = ["squares", "four-margin", "hexagon", "six", "teams-holes"]


@pytest.mark.parametrize("label", POINTS)
def test_a_sample_of_a_known_ending_has_its_rewards_and_those_of_each_action(label):
    game = with_shaped_rewards(GAMES[label])
    *course, last = walk(game.start(3), seed=3)
    states, endings, final = qt.States(course), endings_of(game), qt.States([last] * len(course))
    views = final.observations(states.movers)
    samples = _samples(Move(states, None, None, None, None), endings.common(views, states.movers), endings)
    assert np.array_equal(samples.endings, views[..., endings.planes].reshape(len(course), -1))
    for row, state in enumerate(course):
        mover, to_come = state.mover, np.subtract(last.returns, state.returns)
        assert samples.values[row] == pytest.approx(np.roll(to_come, -mover), abs=1e-6)
        assert samples.endings[row] @ samples.worth[row] * endings.point == pytest.approx(last.returns[mover], abs=1e-6)
        gains = [state.play(action).returns[mover] - state.returns[mover] for action in state.legal_actions()]
        assert samples.gains[row, state.legal_actions()] * endings.point == pytest.approx(gains, abs=1e-6)


@pytest.mark.parametrize("label", ["squares", "doors", "toy"])
def test_wins_cannot_be_read_off_a_board_cell_by_cell(label):
    assert endings_of(GAMES[label]) is None


def test_targets_follow_later_surprises_within_a_game():
    rows = [(1, 2, 1), (4, 3, 1), (5, 7, 0), (100, 100, 1)]  # expected, played, and whether the game goes on
    moves = [Move(None, None, np.array([[a]]), np.array([[b]]), np.array([c])) for a, b, c in rows]
    assert np.ravel(lambda_targets(moves, trace=0.5)).tolist() == [1 + (5 - 2) / 2, 4 + (5 - 3) / 2, 5, 100]


@pytest.mark.parametrize("options", [{}, {"players": 5}, {"players": 4, "teams": 2, "holes": 20, "seats": "N,E,S,W"}])
def test_smaller_boards_have_the_same_seats_and_planes(options):
    game = qt.game("turning_points", **options)
    assert smaller_games(game)
    for smaller in smaller_games(game):
        assert smaller.num_actions < game.num_actions
        same = ((each.teams, each.options["seats"], each.observation_shape[2]) for each in (game, smaller))
        assert len(set(same)) == 1
