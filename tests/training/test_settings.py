import numpy as np
import pytest

import quarterturn as qt
from quarterturn import training
from quarterturn.cli import main
from quarterturn.training.settings import ALGORITHMS, flag_of, flags_of
from tests import processes, toy
from tests.samples import every_game


@pytest.fixture
def settings_of(monkeypatch):
    monkeypatch.setattr(training, "train_with", lambda settings, unset=(): settings)
    return training.train


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"max_cycles": -1}, "--max-cycles must be 0 or more, not -1"),
        ({"channels": 10**6}, "--channels must be from 1 to 1024"),
        ({"minutes": float("nan")}, "--minutes must be 0.001 or more"),
        ({"games": 2.5}, "--games must be a whole number, not 2.5"),
        ({"dense": "no"}, "--dense must be True or False"),
        ({"playouts": 100_000}, "--games times --playouts must be at most 4,194,304, not 25,600,000"),
        ({"league": 0.5, "snapshots": 0}, "--league needs two or more --snapshots"),
        ({"against": "greedy", "playouts": 4}, "--against needs ppo, with no"),
        ({"against": "greedy", "algorithm": "alphazero"}, "--against needs ppo"),
        ({"simulations": 8}, "--simulations is a setting of alphazero, not of ppo"),
        ({"network": dict, "half": True}, "--half is for the built-in network"),
        ({"algorithm": "dqn"}, "dqn"),
        ({"minuts": 1}, "minutes"),
    ],
)
def test_a_wrong_setting_is_named(keywords, message, settings_of):
    with pytest.raises(qt.OptionError, match=message):
        settings_of("turning_points", **keywords)


def test_numbers_of_any_type_become_plain_ones(settings_of):
    settings = settings_of("turning_points", steps=1e6, seed=np.int64(3), minutes=2)
    assert [repr(value) for value in (settings.steps, settings.seed, settings.minutes)] == ["1000000", "3", "2.0"]


def test_defaults_follow_what_a_game_declares(settings_of):
    small, large = (settings_of("turning_points", "alphazero", board=board) for board in ("3x3", "8x8"))
    assert (small.dense, small.opening, small.playouts, small.shaped) == (True, 8, 0, False)
    assert (large.dense, large.playouts > 0, large.shaped) == (False, True, True)
    endless = type("Endless", (toy.Pebbles,), {"max_cycles": 50, "always_ends": False})
    for game in (qt.game("house_of_doors"), toy.game(endless)):
        assert settings_of(game).discount < 1
        assert settings_of(game).max_cycles > 0


def test_given_settings_win_and_plain_ones_ignore_the_game(settings_of):
    assert settings_of("turning_points", playouts=0).playouts == 0
    assert settings_of("turning_points", plain=True) == ALGORITHMS["ppo"](qt.game("turning_points"))


@every_game
@pytest.mark.parametrize(
    "keywords", [{"against": "random"}, {"snapshots": 0}, {"games": 100_000}, {"league": 0.5}], ids=str
)
def test_a_default_never_clashes_with_a_given_setting(game, keywords, settings_of):
    for game_ in (game, qt.game("turning_points"), qt.game("turning_points", board="4x4")):
        settings = settings_of(game_, **keywords)
        assert vars(settings).items() >= keywords.items()
        assert not (settings.league and settings.playouts)


def test_the_command_has_every_setting_as_a_flag(capsys, monkeypatch):
    with pytest.raises(SystemExit):
        main(["train", "--help"])
    shown = capsys.readouterr().out
    assert all(flag_of(name) in shown for kind in ALGORITHMS.values() for name in flags_of(kind))
    found = []
    monkeypatch.setattr(training, "train_with", lambda settings, unset: found.append(settings))
    with pytest.raises(SystemExit, match="0"):
        main(["train", "turning_points", "--board", "5x5", "--no-shaped", "--clip=0.1", "--network", "tests.toy:game"])
    assert (found[0].game.options["board"], found[0].shaped, found[0].clip) == ("5x5", False, 0.1)
    assert (found[0].playouts, found[0].network) == (128, toy.game)


@pytest.mark.slow
def test_without_pytorch_the_command_says_what_to_install():
    script = (
        "import sys; sys.modules['torch'] = None; from quarterturn.cli import main; main(['train', 'house_of_doors'])"
    )
    process = processes.start("-c", script)
    assert 'pip install ".[train]"' in process.communicate(timeout=120)[1]
    assert process.returncode == 2
