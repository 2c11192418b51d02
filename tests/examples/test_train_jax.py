import json
import re
import runpy
import sys

import numpy as np
import pytest

import quarterturn as qt
from tests.examples.on_a_task import logs_a_run
from tests.processes import ROOT, run

needs_optax = pytest.mark.extra("jax", "optax")
SMALL = {"games": 64, "horizon": 8, "width": 32, "minibatches": 2}


@needs_optax
@pytest.mark.slow
@pytest.mark.parametrize("sign", [1, -1], ids=["true rewards", "negated"])
def test_it_learns_in_both_seats_unless_rewards_are_negated(sign, monkeypatch, tmp_path):
    import train_jax as example

    def signed_step(*given, true=example.qj.Env.step):
        after = true(*given)
        return after.replace(rewards=sign * after.rewards)

    monkeypatch.setattr(example.qj.Env, "step", signed_step)
    game, settings = (
        qt.game("turning_points", board="3x3"),
        example.Settings(steps=100_000, learning_rate=5e-3, **SMALL),
    )
    [(weights, _, _)] = example.train(game, settings)
    qt.save_weights(tmp_path / "mine.npz", game, weights)
    scores = qt.match(game, [tmp_path / "mine.npz", "random"], games=400).seat_scores[0]
    assert min(scores) > 0.75 if sign > 0 else max(scores) < 0.3, scores


@needs_optax
@pytest.mark.slow
def test_a_truncated_game_is_worth_its_estimate_to_each_seat():
    import jax

    import train_jax as example

    env = example.qj.make("house_of_doors", start="b2 d4", max_cycles=1, host=True)  # without doors nobody is trapped
    trainer = example.Trainer(env, example.Settings(discount=0.5, trace=1, **SMALL))
    states = trainer.new_games(jax.random.key(0))
    weights = trainer.network(key=jax.random.key(0))[0] | {"value.bias": np.float32([0.5, -0.5])}
    _, rollout = jax.lax.scan(
        lambda *given: trainer.play(weights, *given), states, jax.random.split(jax.random.key(0), 4)
    )
    returns = example.from_mover(trainer.lambda_returns(rollout, np.ones_like(rollout.values[0])), rollout.movers)
    assert returns[:, 0, 0].tolist() == [1 / 32, 1 / 16, -1 / 8, -1 / 4]


@needs_optax
@pytest.mark.slow
def test_two_seeds_of_a_team_game_learn_on_two_devices_and_their_files_play_as_in_jax(tmp_path):
    import jax

    from quarterturn.adapters import jax as qj

    options = {"players": 4, "teams": 2, "board": "3x3", "holes": "0-1"}
    game, rival = qt.game("turning_points", **options), tmp_path / "rival.npz"
    qt.save_weights(rival, game, qj.network(game, key=jax.random.key(0), channels=4)[0])
    settings = {"seeds": 2, "seed": 5, "steps": 60_000, "options": json.dumps(options)}
    settings |= {"against": rival, "out": tmp_path / "run"}
    flags = [f"--{name}={value}" for name, value in (SMALL | settings).items()]
    output = run(ROOT / "examples/train_jax.py", *flags, JAX_PLATFORMS="cpu", JAX_NUM_CPU_DEVICES=2)
    found = re.findall(
        r"Seed (\d) is saved as (.*)\nAgainst .*, in JAX: ([\d.]+) .* 1,000 games\n.*: ([\d.]+) ", output
    )
    assert ("on 2 x cpu" in output, [seed for seed, *_ in found]) == (True, ["5", "6"])
    for _, path, in_jax, against_random in found:
        assert (float(in_jax) > 0.4, float(against_random) > 0.7) == (True, True)
        (parameters, apply), env = qj.network(game, path), qj.make(game)
        records = [played.record for played in qt.match(game, [path, path], games=20, opening=2).games]
        moves = [move for record in records for move in [*zip(record.states(), record.actions, strict=False)][2:]]
        states = env.state(qt.States(state for state, _ in moves))
        logits = np.where(states.legal_action_mask, apply(parameters, states.observation)[0], -np.inf)
        assert logits.argmax(axis=1).tolist() == [action for _, action in moves]


@needs_optax
@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{}, {"players": 4, "teams": 2, "reward": "margin"}], ids=["two players", "teams with margins"]
)
def test_the_match_inside_the_program_scores_as_an_arena_does(options, tmp_path):
    import jax

    import train_jax as example

    game, random, paths = qt.game("turning_points", board="4x3", **options), np.random.default_rng(0), []
    for name in "ours", "theirs":
        parameters, _ = example.qj.network(game, key=jax.random.key(0), channels=4, blocks=0)
        paths.append(tmp_path / f"{name}.npz")
        qt.save_weights(paths[-1], game, jax.tree.map(lambda leaf: random.normal(size=leaf.shape), parameters))
    ours, theirs = (example.qj.network(game, path) for path in paths)
    trainer = example.Trainer(example.qj.make(game), example.Settings(), theirs)
    keys = jax.random.split(jax.random.key(0), 4)
    shares = jax.jit(jax.vmap(trainer.match, (None, 0), axis_name="devices"))(ours[0], keys)
    expected = qt.match(game, paths, games=4000, opening=example.OPENING * game.players).scores[0]
    assert abs(expected - 0.5) > 0.03  # so that swapped sides would show
    assert shares.mean() == pytest.approx(expected, abs=0.025)


@needs_optax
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
        ("--against=greedy", "only baselines"),
        ("--out=.", "a new folder"),
    ],
)
def test_bad_input_is_refused_with_its_cause(flag, cause, capsys):
    import train_jax as example

    with pytest.raises(SystemExit, match="2"):
        example.main([flag])
    assert cause in capsys.readouterr().err


@needs_optax
@pytest.mark.slow
def test_a_run_on_a_task_joins_the_benchmark(tmp_path, monkeypatch):
    import train_jax as example

    logs_a_run(example.main, "unseen", tmp_path, monkeypatch, "runs/*/seed-*")


def test_without_optax_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "optax", None)
    with pytest.raises(SystemExit, match=r'pip install "\.\[flax\]"'):
        runpy.run_module("train_jax")
