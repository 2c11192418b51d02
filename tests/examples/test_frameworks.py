"""Each framework's example learns, from its rewards and from nothing else."""

import importlib
import re
import runpy
import sys

import pytest

import quarterturn as qt
from quarterturn.adapters.aec import GameEnv
from quarterturn.agents.player import RandomPlayer
from quarterturn.core.episodes import Episodes
from tests.examples.on_a_task import logs_a_run

SMALL, DOORS = qt.game("turning_points", board="4x4"), qt.game("house_of_doors")
THREE = qt.game("turning_points", players=3, board="hexagon:2")
PACKAGES = {"sb3": "sb3_contrib", "tianshou": "tianshou", "torchrl": "torchrl", "openspiel": "pyspiel"}
PACKAGES |= {"benchmarl": "benchmarl"}
STEPS = {"sb3": 24_000, "tianshou": 16_000, "torchrl": 16_000, "openspiel": 16_000}
SELF_PLAY_STEPS = {"sb3": 16_000, "tianshou": 32_000, "torchrl": 20_000, "benchmarl": 24_000}


def each_of(names):
    marks = {name: [pytest.mark.slow, pytest.mark.extra(PACKAGES[name], "torch")] for name in names}
    return pytest.mark.parametrize("name", [pytest.param(name, marks=marks[name]) for name in names])


every_example, every_self_play = each_of(STEPS), each_of(SELF_PLAY_STEPS)


def example(name):
    import torch

    torch.set_num_threads(1)
    return importlib.import_module(f"train_{name}")


def seat_scores(name, game, steps, self_play=False):
    flags = {"self_play": True} if self_play and name != "benchmarl" else {}  # it has no other way
    agents = [example(name).train(game, steps, seed=0, **flags), *["random"] * (game.players - 1)]
    return qt.match(game, agents, games=600, dtype="float32").seat_scores[0]


def negate_rewards(name, monkeypatch):
    if name == "openspiel":
        from quarterturn.adapters.openspiel import SpielState

        rewards = SpielState.rewards
        monkeypatch.setattr(SpielState, "rewards", lambda state: [-reward for reward in rewards(state)])
    else:
        play, pay = Episodes.play, GameEnv._pay

        def play_to_lose(episodes, *given):
            before = episodes.owed.copy()
            play(episodes, *given)
            episodes.owed[:] = 2 * before - episodes.owed

        monkeypatch.setattr(Episodes, "play", play_to_lose)
        monkeypatch.setattr(GameEnv, "_pay", lambda env, rewards: pay(env, [-reward for reward in rewards]))


@every_example
@pytest.mark.parametrize(("game", "least"), [(SMALL, 0.7), (DOORS, 0.6)], ids=["points", "doors"])
def test_a_short_run_beats_random_and_its_untrained_self_in_both_seats(name, game, least):
    untrained, trained = seat_scores(name, game, 0), seat_scores(name, game, STEPS[name])
    for before, after in zip(untrained, trained, strict=True):
        assert after > max(least, before + 0.1)


@every_example
def test_with_negated_rewards_the_same_run_learns_to_lose(name, monkeypatch):
    negate_rewards(name, monkeypatch)
    assert max(seat_scores(name, SMALL, STEPS[name])) < 0.3


@every_example
def test_a_seed_fixes_a_run_with_three_players(name):
    assert seat_scores(name, THREE, 500) == seat_scores(name, THREE, 500)


@every_self_play
@pytest.mark.parametrize("negated", [False, True])
def test_self_play_teaches_each_seat_to_win_or_with_negated_rewards_to_lose(name, negated, monkeypatch):
    if negated:
        negate_rewards(name, monkeypatch)
    scores = seat_scores(name, SMALL, SELF_PLAY_STEPS[name], self_play=True)
    assert max(scores) < 0.3 if negated else min(scores) > 0.7


@every_self_play
def test_a_seed_fixes_self_play_which_never_meets_random(name, monkeypatch):
    flags = {} if name == "benchmarl" else {"self_play": True}
    monkeypatch.setattr(RandomPlayer, "choose", None)
    matches = (qt.match(THREE, [example(name).train(THREE, 500, 1, **flags)] * 3, 60, opening=2) for _ in range(2))
    assert len({tuple(game.record for game in match.games) for match in matches}) == 1


@every_self_play
@pytest.mark.parametrize("game", [["house_of_doors"], ["--players", "6", "--board", "hexagon:2"]], ids=["doors", "six"])
def test_the_self_play_command_prints_two_scores(name, game, capsys):
    example(name).main([*game, "--steps", "100", *["--self-play"] * (name != "benchmarl")])
    assert re.search(r"(?s): [01]\.\d+ .*\nrandom.*\ngreedy.* games", capsys.readouterr().out)


@every_example
def test_the_command_has_help_refuses_bad_input_and_prints_a_score(name, capsys):
    main = example(name).main
    for arguments, status, text in (
        (["--help"], 0, "--seed"),
        (["--board", "0x0"], 2, "error"),
        (["--seed=-1"], 2, "from 0"),
    ):
        with pytest.raises(SystemExit) as stop:
            main(arguments)
        assert (stop.value.code, text in "".join(capsys.readouterr())) == (status, True)
    main(["house_of_doors", "--steps", "100"])
    output, progress = capsys.readouterr()
    assert re.fullmatch(r"\w+: [01]\.\d+ .*\nrandom: .*\n1,000 games.*\n", output)
    assert "100%" in progress


@each_of(PACKAGES)
def test_a_run_on_a_task_joins_the_benchmark(name, tmp_path, monkeypatch):
    logs_a_run(example(name).main, "teams" if name in ("benchmarl", "openspiel") else "unseen", tmp_path, monkeypatch)


@pytest.mark.parametrize("name", PACKAGES)
def test_an_example_without_its_framework_says_what_to_install(name, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(SystemExit, match=rf'pip install "\.\[{name}\]"'):
        runpy.run_module(f"train_{name}")


@pytest.mark.parametrize(
    ("name", "package"),
    [
        *(("sb3", "stable_baselines3"), ("openspiel", "pyspiel"), ("rllib", "ray.rllib")),
        *((name, name) for name in ("torchrl", "benchmarl", "jax")),
    ],
)
def test_an_adapter_without_its_framework_says_what_to_install(name, package, monkeypatch):
    monkeypatch.setitem(sys.modules, package, None)
    monkeypatch.delitem(sys.modules, f"quarterturn.adapters.{name}", raising=False)
    with pytest.raises(ModuleNotFoundError, match=rf'pip install "\.\[{name}\]"'):
        importlib.import_module(f"quarterturn.adapters.{name}")


@pytest.mark.slow
@pytest.mark.extra("jax", "mctx")
@pytest.mark.parametrize(
    ("game", "least"), [(THREE, 0.55), (qt.game("house_of_doors", size=3), 0.65)], ids=["three", "doors"]
)
def test_mctx_beats_random_for_three_players_and_with_double_moves(game, least):
    import search_mctx

    assert search_mctx.play(game, 60, 16) > least


@pytest.mark.slow
@pytest.mark.extra("benchmarl", "torch")
def test_benchmarls_mappo_teaches_both_teams_to_beat_random():
    game = qt.game("turning_points", board="4x4", players=4, teams=2)
    result = qt.match(game, [example("benchmarl").train(game, 24_000), "random"], games=600, dtype="float32")
    assert (result.agents[0], min(result.seat_scores[0]) > 0.65) == ("benchmarl_mappo", True)
