import numpy as np
import pytest

import quarterturn as qt
from quarterturn import training
from quarterturn.cli import main
from quarterturn.training.algorithms import ALGORITHMS, FLAGS
from quarterturn.training.plan import plan
from quarterturn.training.settings import flag_of
from tests import processes, toy
from tests.samples import every_game


@pytest.fixture
def plan_of(monkeypatch):
    monkeypatch.setattr(training, "_train", lambda request: plan(request, {}, 0, None, has_bfloat16=False))
    return training.train


@pytest.fixture
def settings_of(plan_of):
    return lambda *arguments, **keywords: plan_of(*arguments, **keywords).settings


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"max_cycles": -1}, "--max-cycles must be from 0 to .*, not -1"),
        ({"channels": 10**6}, "--channels must be from 1 to 1,024"),
        ({"minutes": float("nan")}, "--minutes must be 0.001 or more"),
        ({"games": 2.5}, "--games must be a whole number, not 2.5"),
        ({"dense": "no"}, "--dense must be True or False"),
        ({"playouts": 100_000}, "--games times --playouts must be at most 4,194,304, not 25,600,000"),
        ({"league": 0.5, "snapshots": 0}, "--league needs two or more --snapshots"),
        ({"against": "greedy", "playouts": 4}, "--against needs ppo, not playouts"),
        ({"against": "greedy", "algorithm": "alphazero"}, "--against needs ppo"),
        ({"league": 0.5, "algorithm": "lookahead"}, "--league needs ppo or alphazero"),
        ({"league": 0.5, "against": "greedy"}, "--against takes the place of all opponents"),
        ({"opening": 100_000}, "--opening must be from 0 to 1,000"),
        ({"algorithm": "alphazero", "window": 10**30}, "--window must be from 1 to 100,000"),
        ({"algorithm": "alphazero", "window": 10**5, "horizon": 10**4}, "more memory than there is.*--window"),
        ({"algorithm": "lookahead", "shaped": False}, "returns that add up over the final board.*add --shaped"),
        ({"algorithm": "lookahead", "network": dict}, "needs the built-in network"),
        ({"small_boards": 0.5, "dense": True}, "--small-boards cannot go with --dense"),
        ({"measure": 3}, "measure must be a function"),
        ({"algorithm": "dqn"}, "dqn"),
        ({"minuts": 1}, "minutes"),
    ],
)
def test_a_wrong_setting_is_named(keywords, message, settings_of):
    with pytest.raises(qt.OptionError, match=message):
        settings_of("turning_points", **keywords)


@pytest.mark.parametrize(
    ("keywords", "algorithm"),
    [
        ({}, "lookahead"),
        ({"board": "4x4", "players": 4, "teams": 2}, "lookahead"),
        ({"board": "3x3"}, "ppo"),
        ({"plain": True}, "ppo"),
        ({"algorithm": "ppo"}, "ppo"),
        ({"playouts": 0}, "ppo"),
        ({"league": 0.5}, "ppo"),
        ({"board": "4x4", "clip": 0.1}, "ppo"),
        ({"clip": 0.1}, "playouts"),
        ({"network": dict}, "playouts"),
        ({"shaped": False}, "playouts"),
        ({"algorithm": "ppo", "playouts": 8}, "playouts"),
    ],
)
def test_the_algorithm_suits_the_game_and_the_flags_and_is_announced(keywords, algorithm, plan_of):
    found = plan_of("turning_points", **keywords)
    assert (found.settings.algorithm, found.warnings) == (algorithm, [])
    assert found.lines[1].startswith(f"The algorithm is {algorithm}: ")


def test_a_run_says_what_it_chose_and_not_what_it_was_given(plan_of):
    text = " ".join(plan_of("turning_points", blocks=3).lines)
    assert all(part in text for part in ("10 minutes", "4x4, 5x5, 6x6", "--shaped", "--opening=32"))
    assert not any(part in text for part in ("--blocks", "--bfloat16"))


@pytest.mark.parametrize(
    ("keywords", "warning"),
    [
        ({"algorithm": "playouts", "trace": 0.5}, "--trace has no effect with playouts; it is for ppo and"),
        ({"algorithm": "playouts", "trace": 0}, "--trace has no effect with playouts"),
        ({"algorithm": "alphazero", "trace": 0.5}, "--trace has no effect unless --playouts is 0"),
        ({"simulations": 8}, "--simulations has no effect with lookahead; it is for alphazero"),
        ({"network": dict, "half": True}, "--half has no effect with --network"),
        ({"steps": 5, "minutes": 1}, "--minutes has no effect with --steps"),
        ({"anchor": 0, "anchor_rate": 0.1}, "--anchor-rate has no effect with --anchor 0"),
        ({"opening": 64}, "--opening has no effect beyond 63"),
        ({"board": "4x4", "small_boards": 0.5}, "--small-boards has no effect"),
        ({"game": "house_of_doors", "shaped": True}, "--shaped has no effect"),
    ],
)
def test_a_flag_without_effect_gets_a_warning(keywords, warning, plan_of):
    (found,) = plan_of(**{"game": "turning_points"} | keywords).warnings
    assert found.startswith(warning)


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
    assert settings_of("turning_points", horizon=3).horizon == 3
    assert settings_of("turning_points", plain=True) == ALGORITHMS["ppo"].settings(qt.game("turning_points"))


@every_game
@pytest.mark.parametrize(
    "keywords", [{"against": "random"}, {"snapshots": 0}, {"games": 100_000}, {"league": 0.5}], ids=str
)
def test_a_default_never_clashes_with_a_given_setting(game, keywords, settings_of):
    for game_ in (game, qt.game("turning_points"), qt.game("turning_points", board="4x4")):
        settings = settings_of(game_, **keywords)
        assert vars(settings).items() >= keywords.items()
        assert not (vars(settings).get("league") and vars(settings).get("playouts"))


def test_the_command_has_every_setting_as_a_flag_with_the_common_ones_first(capsys, monkeypatch, tmp_path):
    with pytest.raises(SystemExit):
        main(["train", "--help"])
    shown = capsys.readouterr().out
    assert all(flag_of(name) in shown for name in FLAGS)
    places = [
        shown.index(text) for text in ("The run:", "  --minutes", "The game:", "  --board", "Learning:", "--clip")
    ]
    assert places == sorted(places)

    found = []
    monkeypatch.setattr(training, "_train", found.append)
    (tmp_path / "starts.txt").write_text("a1N\n")
    flags = "--board 5x5 --no-shaped --clip=0.1 --network tests.toy:game --measure builtins:vars --no-progress --starts"
    with pytest.raises(SystemExit, match="0"):
        main(["train", "turning_points", *flags.split(), str(tmp_path / "starts.txt")])
    game, starts = found[0].game, found[0].given.pop("starts")
    assert (game.options["board"], list(starts)) == ("5x5", [game.parse("a1N")])
    assert found[0].given == {"shaped": False, "clip": 0.1, "network": toy.game, "measure": vars, "progress": False}


@pytest.mark.slow
def test_without_pytorch_the_command_says_what_to_install():
    script = (
        "import sys; sys.modules['torch'] = None; from quarterturn.cli import main; main(['train', 'house_of_doors'])"
    )
    process = processes.start("-c", script)
    assert 'pip install ".[train]"' in process.communicate(timeout=120)[1]
    assert process.returncode == 2
