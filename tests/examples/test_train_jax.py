import re
import runpy
import sys

import numpy as np
import pytest

import quarterturn as qt
from tests.processes import ROOT, run

needs_flax = pytest.mark.extra("jax", "flax", "optax")
SMALL = {"games": 64, "horizon": 8, "width": 32, "minibatches": 2}


@needs_flax
@pytest.mark.slow
@pytest.mark.parametrize("sign", [1, -1], ids=["true rewards", "negated"])
def test_it_learns_in_both_seats_unless_rewards_are_negated(sign, monkeypatch):
    import train_jax as example

    def signed_step(*given, true=example.qj.Env.step):
        after = true(*given)
        return after.replace(rewards=sign * after.rewards)

    monkeypatch.setattr(example.qj.Env, "step", signed_step)
    game, settings = (
        qt.game("turning_points", board="3x3"),
        example.Settings(steps=100_000, learning_rate=5e-3, **SMALL),
    )
    agent = example.as_agent(game, settings, *example.train(game, settings))
    scores = qt.match(game, [agent, "random"], games=400).seat_scores[0]
    assert min(scores) > 0.75 if sign > 0 else max(scores) < 0.3, scores


@needs_flax
@pytest.mark.slow
def test_a_truncated_game_is_worth_its_estimate_to_each_seat():
    import jax

    import train_jax as example

    env = example.qj.make("house_of_doors", start="b2 d4", max_cycles=1, host=True)  # without doors nobody is trapped
    trainer = example.Trainer(env, example.Settings(discount=0.5, trace=1, **SMALL))
    states = trainer.new_games(jax.random.key(0))
    shapes = jax.eval_shape(trainer.network.init, jax.random.key(0), states.observation, states.legal_action_mask)
    weights = jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), shapes)
    weights["params"]["Dense_3"]["bias"][:] = 0.5, -0.5
    _, rollout = jax.lax.scan(
        lambda *given: trainer.play(weights, *given), states, jax.random.split(jax.random.key(0), 4)
    )
    returns = example.from_mover(trainer.lambda_returns(rollout, np.ones_like(rollout.values[0])), rollout.movers)
    assert returns[:, 0, 0].tolist() == [1 / 32, 1 / 16, -1 / 8, -1 / 4]


@needs_flax
@pytest.mark.slow
def test_two_seeds_of_a_team_game_learn_on_two_devices():
    flags = [f"--{name}={value}" for name, value in {**SMALL, "seeds": 2, "seed": 5, "steps": 60_000}.items()]
    options = '--options={"players": 4, "teams": 2, "board": "3x3", "holes": "0-1"}'
    output = run(ROOT / "examples/train_jax.py", options, *flags, JAX_PLATFORMS="cpu", JAX_NUM_CPU_DEVICES=2)
    scores = dict(re.findall(r"Seed (\d) against random\nppo: ([\d.]+)", output))
    assert ("on 2 x cpu" in output, [*scores]) == (True, ["5", "6"])
    assert min(map(float, scores.values())) > 0.7


@needs_flax
@pytest.mark.slow
@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--games=100", "multiple of"),
        ("--seeds=0", "at least 1"),
        ("--seed=-1", "from 0"),
        ("--options=board", "JSON object"),
        ("--options=[]", "JSON object"),
        ('--options={"bord": "3x3"}', "did you mean 'board'"),
        ("--game=chess", "unknown game"),
    ],
)
def test_bad_input_is_refused_with_its_cause(flag, cause, capsys):
    import train_jax as example

    with pytest.raises(SystemExit, match="2"):
        example.main([flag])
    assert cause in capsys.readouterr().err


def test_without_flax_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "flax", None)
    monkeypatch.delitem(sys.modules, "flax.linen", raising=False)
    with pytest.raises(SystemExit, match=r'pip install "\.\[flax\]"'):
        runpy.run_module("train_jax")
