"""RLlib's own runner and learner learn in this process, where starting Ray or any connection fails the test."""

import re
import runpy
import sys

import pytest

import quarterturn as qt
from tests.adapters.test_rllib import pytestmark, rllib  # noqa: F401  (the marks, and the fixture that guards)
from tests.examples.on_a_task import logs_a_run

SMALL = qt.game("turning_points", board="4x4")


@pytest.fixture
def example(rllib):  # noqa: F811
    import torch

    import train_rllib

    torch.set_num_threads(1)
    return train_rllib


@pytest.mark.parametrize("sign", [1, -1], ids=["true rewards", "negated"])
def test_it_learns_in_both_seats_unless_rewards_are_negated(example, sign, monkeypatch):
    def signed_step(*given, true=example.rllib.TurnEnv.step):
        observations, rewards, *rest = true(*given)
        return observations, {agent: sign * reward for agent, reward in rewards.items()}, *rest

    monkeypatch.setattr(example.rllib.TurnEnv, "step", signed_step)
    scores = qt.match(SMALL, [example.train(SMALL, 16_000), "random"], games=600).seat_scores[0]
    assert min(scores) > 0.7 if sign > 0 else max(scores) < 0.3, scores


def test_each_team_trains_a_policy_of_its_own_which_plays_its_seats_and_a_seed_fixes_them(example, monkeypatch):
    import torch

    monkeypatch.setattr(example, "BATCH", 512)
    game = qt.game("turning_points", players=4, teams=2, board="3x3", holes="0-1")
    untrained, trained, again = (example.train(game, steps, seed=1) for steps in (0, 1, 1))
    assert sorted(trained.modules.keys()) == ["team_0", "team_1"]
    for action, team in enumerate(["team_0", "team_1"]):
        before, after, repeated = (agent.modules[team].policy.layers[-1] for agent in (untrained, trained, again))
        assert (torch.equal(after.weight, before.weight), torch.equal(after.weight, repeated.weight)) == (False, True)
        after.bias.data[action] += 1000  # so each team is known by the direction of its pieces
    [played] = qt.match(game, [trained, trained], games=1, opening=0).games[:1]
    assert [action % 4 for action in played.record.actions][:8] == [0, 1] * 4


@pytest.mark.parametrize("game", [["house_of_doors"], ["--players", "6", "--board", "hexagon:2"]], ids=["doors", "six"])
def test_the_command_prints_two_scores(example, game, capsys, monkeypatch):
    monkeypatch.setattr(example, "BATCH", 512)
    monkeypatch.setattr(example, "GAMES", 12)
    example.main([*game, "--steps", "1000"])
    assert re.search(r"(?s)rllib_ppo: [01]\.\d+ .*\nrandom.*\ngreedy.* games", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--board=0x0"], "board"), (["--seed=-1"], "from 0"), (["house_of_doors", "--teams=2"], "teams")],
)
def test_bad_input_is_refused_with_its_cause(example, arguments, cause, capsys):
    with pytest.raises(SystemExit, match="2"):
        example.main(arguments)
    assert cause in capsys.readouterr().err.splitlines()[-1]


def test_a_run_on_a_task_joins_the_benchmark(example, tmp_path, monkeypatch):
    logs_a_run(example.main, "unseen", tmp_path, monkeypatch)


def test_without_rllib_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray.rllib.algorithms.ppo", None)
    with pytest.raises(SystemExit, match=r'pip install "\.\[rllib\]"'):
        runpy.run_module("train_rllib")
