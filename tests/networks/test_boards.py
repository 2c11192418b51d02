"""Convolutional weights play other boards than their own."""

import json
import warnings

import numpy as np
import pytest

import quarterturn as qt
from quarterturn.cli import main
from quarterturn.networks.baseline import baseline
from tests.samples import DATA


def points(**options):
    return qt.game("turning_points", **options)


@pytest.fixture
def small(tmp_path):
    """The 4x4 baseline, as a user's file that was trained with holes."""
    game = points(board="4x4", holes=1)
    qt.save_weights(tmp_path / "small.npz", game, baseline("baseline", game).parameters)
    return str(tmp_path / "small.npz")


def test_weights_play_another_board_as_if_relabelled_with_one_warning(small, tmp_path):
    game = points(board="6x5")
    qt.save_weights(tmp_path / "moved.npz", game, qt.load_weights(small).parameters)
    with pytest.warns(UserWarning, match="trained on board='4x4' are playing board='6x5'") as caught:
        ours = qt.match(game, [f"{small}:4", "greedy"], 20)
    assert len(caught) == 1
    assert ours.games == qt.match(game, [f"{tmp_path / 'moved.npz'}:4", "greedy"], 20).games
    assert ours.scores[0] > 0.8
    with pytest.warns(UserWarning, match="6x5"):
        assert qt.search([game.start()], qt.load_weights(small), 4).policy.shape == (1, game.num_actions)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"board": "5x5", "players": 4}, "players=2, not 4"),
        ({"board": "5x5", "seats": "W,E"}, "seats="),
        ({"board": "rhombus:4"}, "seats="),
    ],
)
def test_other_players_seats_and_tiles_are_refused(small, options, message):
    with pytest.raises(qt.QuarterturnError, match=message):
        qt.agent(small).act(points(**options).start())


def test_other_tiles_under_the_same_seats_are_refused(tmp_path):
    qt.save_weights(tmp_path / "w.npz", points(seats="W,E"), baseline("baseline", points()).parameters)
    with pytest.raises(qt.QuarterturnError, match="other tiles"):
        qt.agent(tmp_path / "w.npz").act(points(board="rhombus:4", seats="W,E").start())


def test_dense_weights_keep_to_their_board():
    game = qt.load_weights(DATA / "weights_v1_dense.npz").game
    with pytest.raises(qt.QuarterturnError, match="only the built-in network's convolutions"):
        qt.agent(DATA / "weights_v1_dense.npz").act(points(**game.options | {"board": "7x7"}).start())


def test_weights_for_rivals_do_not_play_in_teams():
    with pytest.raises(qt.QuarterturnError, match=r"none ships.*; use baseline_v1 or mcts:N$"):
        qt.agent("baseline").act(points(players=4, teams=2).start())


@pytest.mark.parametrize(("board", "nearest"), [("3x3", "4x4"), ("5x5", "4x4"), ("7x7", "8x8"), ("12x9", "8x8")])
def test_the_baseline_is_the_nearest(board, nearest):
    with pytest.warns(UserWarning, match=f"trained on board='{nearest}'"):
        assert np.isscalar(qt.agent("baseline").act(points(board=board).start()))


def test_drawn_holes_need_no_other_weights():
    with warnings.catch_warnings(action="error"):
        assert qt.match(points(board="4x4", holes="0-3"), ["baseline", "random"], 40).scores[0] > 0.8


def test_commands_take_missing_options_from_the_file(small, capsys, tmp_path):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([arguments[0], "turning_points", small, *arguments[1:]])
        assert stop.value.code == 0
        return capsys.readouterr()

    options = json.loads(run("arena", "random", "--games", "2", "--json").out)["options"]
    assert (options["board"], options["holes"]) == ("4x4", 1)
    assert "board='4x4'" in run("grade", "--positions", "5").out
    errors = run("exploit", "--board", "2x2", "--holes", "0").err
    assert (
        errors == "warning: weights that were trained on board='4x4' are playing board='2x2', where they may be weak\n"
    )
