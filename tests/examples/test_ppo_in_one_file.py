import json

import pytest

import quarterturn as qt
from tests.examples.on_a_task import logs_a_run

pytestmark = [pytest.mark.extra("torch"), pytest.mark.slow]


@pytest.mark.parametrize("sign", [1, -1], ids=["true rewards", "negated"])
def test_it_learns_in_both_seats_unless_rewards_are_negated(sign, monkeypatch, tmp_path):
    import ppo_in_one_file as example

    def signed_returns(rollout, *rest, true=example.lambda_returns):
        return true(rollout._replace(rewards=sign * rollout.rewards), *rest)

    monkeypatch.setattr(example, "lambda_returns", signed_returns)
    example.train(example.Settings(options='{"board": "3x3"}', steps=60_000, width=16, out=str(tmp_path)))
    result = qt.match("turning_points", [tmp_path / "weights.npz", "random"], games=400, board="3x3")
    assert (min(result.seat_scores[0]) > 0.75) == (sign > 0), result.seat_scores


def test_a_run_on_a_task_joins_the_benchmark(tmp_path, monkeypatch):
    import ppo_in_one_file as example

    logs_a_run(example.main, "unseen", tmp_path, monkeypatch)
    [kept] = (json.loads(path.read_text()) for path in tmp_path.rglob("settings.json"))
    assert (kept["learning_rate"], "out" in kept) == (2e-3, False)


def test_a_truncated_game_is_worth_its_estimate_to_each_seat():
    import torch

    import ppo_in_one_file as example

    game = qt.game("house_of_doors", start="random", doors=0)  # without doors nobody is ever trapped
    network, settings = example.Network(game), example.Settings(horizon=4, discount=0.5, trace=1)
    network.value.weight.data[:], network.value.bias.data[:] = 0, torch.tensor([0.5, -0.5])
    batch = qt.batch(game, 1, seed=0, max_cycles=1, dtype="float32")
    rollout, _ = example.collect(network, batch, batch.reset(), settings)
    returns = example.from_mover(example.lambda_returns(rollout, torch.ones(1, 2), settings), rollout.movers)
    assert returns[:, 0, 0].tolist() == [1 / 32, 1 / 16, -1 / 8, -1 / 4]
