"""Each framework's example learns, from its rewards and from nothing else."""

import importlib
import re
import runpy
import sys

import pytest

import quarterturn as qt
from quarterturn.agents.learner import Learner

SMALL, DOORS = qt.game("turning_points", board="4x4"), qt.game("house_of_doors")
PACKAGES = {"sb3": "sb3_contrib", "tianshou": "tianshou", "torchrl": "torchrl", "openspiel": "pyspiel"}
STEPS = {"sb3": 50_000, "tianshou": 14_000, "torchrl": 16_000, "openspiel": 16_000}

every_example = pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow, pytest.mark.extra(package, "torch")])
        for name, package in PACKAGES.items()
    ],
)


def example(name):
    import torch

    torch.set_num_threads(1)
    return importlib.import_module(f"train_{name}")


def seat_scores(name, game, steps):
    agents = [example(name).train(game, steps, seed=0), *["random"] * (game.players - 1)]
    return qt.match(game, agents, games=600, dtype="float32").seat_scores[0]


def negate_rewards(name, monkeypatch):
    if name == "openspiel":
        from quarterturn.adapters.openspiel import SpielState

        rewards = SpielState.rewards
        monkeypatch.setattr(SpielState, "rewards", lambda state: [-reward for reward in rewards(state)])
    else:
        step = Learner.step
        monkeypatch.setattr(Learner, "step", lambda *given: (true := step(*given))._replace(rewards=-true.rewards))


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
    game = qt.game("turning_points", players=3, board="hexagon:2")
    assert seat_scores(name, game, 500) == seat_scores(name, game, 500)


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
    assert re.fullmatch(r"\w+: 0\.\d+ .*\nrandom: .*\n1,000 games.*\n", output)
    assert "100%" in progress


@pytest.mark.parametrize("name", PACKAGES)
def test_an_example_without_its_framework_says_what_to_install(name, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(SystemExit, match=rf'pip install "\.\[{name}\]"'):
        runpy.run_module(f"train_{name}")


@pytest.mark.parametrize(
    ("name", "package"), [("sb3", "stable_baselines3"), ("openspiel", "pyspiel"), ("rllib", "ray.rllib")]
)
def test_an_adapter_without_its_framework_says_what_to_install(name, package, monkeypatch):
    monkeypatch.setitem(sys.modules, package, None)
    monkeypatch.delitem(sys.modules, f"quarterturn.adapters.{name}", raising=False)
    with pytest.raises(ModuleNotFoundError, match=rf'pip install "\.\[{name}\]"'):
        importlib.import_module(f"quarterturn.adapters.{name}")
