from types import SimpleNamespace

import numpy as np
import pytest

import quarterturn as qt
from quarterturn import training
from quarterturn.cli import main
from quarterturn.networks.residual import Architecture
from quarterturn.training.algorithms import ALGORITHMS, FLAGS, owners_of
from quarterturn.training.checkpoint import Checkpoint
from quarterturn.training.plan import Request, as_saved, plan
from quarterturn.training.settings import flag_of
from tests import processes, toy
from tests.samples import every_game


def plan_of(game, algorithm=None, plain=False, saved=None, start=None, has_bfloat16=False, **keywords):
    given = {name: keywords.pop(name) for name in FLAGS if name in keywords}
    request = Request(qt.game(game, **keywords), algorithm, given, plain)
    return plan(request, saved or Checkpoint(), start, has_bfloat16)


def settings_of(*arguments, **keywords):
    return plan_of(*arguments, **keywords).settings


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"max_cycles": -1}, "--max-cycles must be from 0 to .*, not -1"),
        ({"channels": 10**6}, "--channels must be from 1 to 1,024"),
        ({"minutes": float("nan")}, "--minutes must be 0.001 or more"),
        ({"games": 2.5}, "--games must be a whole number, not 2.5"),
        ({"dense": "no"}, "--dense must be True or False"),
        ({"algorithm": "ppo", "league": 0.5, "snapshots": 0}, "--league needs two or more --snapshots"),
        ({"against": "greedy", "algorithm": "alphazero"}, "--against is for --algorithm ppo, and this run is alpha"),
        ({"algorithm": "alphazero", "league": 0.5, "playouts": 4}, "--playouts takes the place of all opponents"),
        ({"league": 0.5, "against": "greedy"}, "--against takes the place of all opponents"),
        ({"opening": 100_000}, "--opening must be from 0 to 1,000"),
        ({"algorithm": "alphazero", "window": 10**30}, "--window must be from 1 to 100,000"),
        ({"algorithm": "alphazero", "window": 10**5, "horizon": 10**4}, "more memory than is free.*--window"),
        ({"algorithm": "lookahead", "shaped": False}, "returns that add up over the final board.*add --shaped"),
        ({"algorithm": "lookahead", "network": dict}, "needs the built-in network"),
        ({"small_boards": 0.5, "dense": True}, "--small-boards cannot go with --dense"),
        ({"measure": 3}, "measure must be a function"),
        ({"algorithm": "dqn"}, "dqn"),
    ],
)
def test_a_wrong_setting_is_named(keywords, message):
    with pytest.raises(qt.OptionError, match=message):
        settings_of("turning_points", **keywords)


def test_a_misspelt_setting_gets_a_hint():
    with pytest.raises(qt.OptionError, match="minutes"):
        training.train("turning_points", minuts=1)


def test_the_samples_must_fit_in_the_memory_that_this_process_may_use(monkeypatch):
    monkeypatch.setattr("quarterturn.training.settings.free_memory", lambda: 10**6)
    with pytest.raises(qt.OptionError, match="more memory than is free"):
        settings_of("turning_points")


@pytest.mark.parametrize("algorithm", [None, *ALGORITHMS])
def test_a_flag_of_another_algorithm_is_refused_with_its_owners(algorithm):
    name = algorithm or "lookahead"
    foreign = [flag for flag in FLAGS if name not in owners_of(flag) and flag != "against"]
    assert foreign
    for flag in foreign:
        message = f"{flag_of(flag)} is for --algorithm {' or '.join(owners_of(flag))}, and this run is {name}"
        with pytest.raises(qt.OptionError, match=message):
            settings_of("turning_points", algorithm, **{flag: FLAGS[flag].default})


@pytest.mark.parametrize(
    ("keywords", "algorithm"),
    [
        ({}, "lookahead"),
        ({"board": "4x4", "players": 4, "teams": 2}, "lookahead"),
        ({"board": "3x3"}, "ppo"),
        ({"plain": True}, "ppo"),
        ({"algorithm": "ppo"}, "ppo"),
        ({"trace": 0.5, "opening": 2}, "lookahead"),
        ({"network": dict}, "ppo"),
        ({"against": "greedy"}, "ppo"),
    ],
)
def test_the_algorithm_suits_the_game_and_is_announced(keywords, algorithm):
    found = plan_of("turning_points", **keywords)
    assert (found.settings.algorithm, found.warnings) == (algorithm, [])
    assert found.lines[1].startswith(f"The algorithm is {algorithm}: ")


def test_a_run_says_what_it_chose_and_not_what_it_was_given():
    text = " ".join(plan_of("turning_points", blocks=3).lines)
    assert all(part in text for part in ("10 minutes", "4x4, 5x5, 6x6", "--shaped", "--opening=32"))
    assert not any(part in text for part in ("--blocks", "--bfloat16"))


@pytest.mark.parametrize(
    ("keywords", "warning"),
    [
        ({"algorithm": "alphazero", "trace": 0.5}, "--trace has no effect unless --playouts is 0"),
        ({"network": dict, "half": True}, "--half has no effect with --network"),
        ({"steps": 5, "minutes": 1}, "--minutes has no effect with --steps"),
        ({"algorithm": "ppo", "anchor": 0, "anchor_rate": 0.1}, "--anchor-rate has no effect with --anchor 0"),
        ({"opening": 64}, "--opening has no effect beyond 63"),
        ({"board": "4x4", "small_boards": 0.5}, "--small-boards has no effect"),
        ({"game": "house_of_doors", "shaped": True}, "--shaped has no effect"),
    ],
)
def test_a_flag_without_effect_gets_a_warning(keywords, warning):
    (found,) = plan_of(**{"game": "turning_points"} | keywords).warnings
    assert found.startswith(warning)


def test_numbers_of_any_type_become_plain_ones():
    settings = settings_of("turning_points", steps=1e6, seed=np.int64(3), minutes=2)
    assert [repr(value) for value in (settings.steps, settings.seed, settings.minutes)] == ["1000000", "3", "2.0"]


def test_defaults_follow_what_a_game_declares():
    small, large = (settings_of("turning_points", "alphazero", board=board) for board in ("3x3", "8x8"))
    assert (small.dense, small.opening, small.playouts, small.shaped) == (True, 8, 0, False)
    assert (large.dense, large.playouts > 0, large.shaped) == (False, True, True)
    endless = type("Endless", (toy.Pebbles,), {"max_cycles": 50, "always_ends": False})
    for game in (qt.game("house_of_doors"), toy.game(endless)):
        assert settings_of(game).discount < 1
        assert settings_of(game).max_cycles > 0


def test_given_settings_win_and_plain_ones_ignore_the_game():
    assert settings_of("turning_points", horizon=3).horizon == 3
    assert settings_of("turning_points", plain=True) == ALGORITHMS["ppo"](qt.game("turning_points"))


@every_game
@pytest.mark.parametrize("keywords", [{"against": "random"}, {"algorithm": "alphazero", "league": 0.5}], ids=str)
def test_a_default_never_clashes_with_the_opponents_that_were_given(game, keywords):
    for each in (game, qt.game("turning_points")):
        settings = settings_of(each, **keywords)
        assert {name: getattr(settings, name) for name in keywords} == keywords


@pytest.mark.parametrize(("board", "reward"), [("8x8", "win"), ("8x8", "margin"), ("4x4", "margin")])
def test_alphazero_keeps_the_values_of_starting_weights_and_learns_none_from_playouts(board, reward):
    start = SimpleNamespace(game=qt.game("turning_points", reward=reward), architecture=Architecture(8, 1, False))
    settings = settings_of("turning_points", "alphazero", board=board, weights="good.npz", start=start)
    assert (settings.playouts, settings.rewarded_game().options["reward"], settings.channels) == (0, reward, 8)


def test_a_resumed_run_drops_16_bits_on_a_processor_without_them():
    saved = Checkpoint(as_saved(settings_of("turning_points", has_bfloat16=True)), steps=1)
    assert settings_of("turning_points", saved=saved, has_bfloat16=True).bfloat16
    assert settings_of("turning_points", saved=saved, bfloat16=True).bfloat16
    moved = plan_of("turning_points", saved=saved)
    assert (moved.settings.bfloat16, moved.lines[-1]) == (False, "Resuming with --bfloat16 False, which was True.")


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
    monkeypatch.setattr(training, "train", lambda game, _, plain, **given: found.extend([game, given]))
    (tmp_path / "starts.txt").write_text("a1N\n")
    flags = "--board 5x5 --no-shaped --clip=0.1 --network tests.toy:game --measure builtins:vars --no-progress --starts"
    with pytest.raises(SystemExit, match="0"):
        main(["train", "turning_points", *flags.split(), str(tmp_path / "starts.txt")])
    game, starts = found[0], found[1].pop("starts")
    assert (game.options["board"], list(starts)) == ("5x5", [game.parse("a1N")])
    assert found[1] == {"shaped": False, "clip": 0.1, "network": toy.game, "measure": vars, "progress": False}


@pytest.mark.slow
def test_without_pytorch_the_command_says_what_to_install():
    script = (
        "import sys; sys.modules['torch'] = None; from quarterturn.cli import main; main(['train', 'house_of_doors'])"
    )
    process = processes.start("-c", script)
    assert 'pip install ".[train]"' in process.communicate(timeout=120)[1]
    assert process.returncode == 2
