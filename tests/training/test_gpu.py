"""Runs on an NVIDIA GPU, skipped where there is none."""

import numpy as np
import pytest

import quarterturn as qt
from quarterturn import training
from tests.training.tiny import needs_training, tiny_run

pytestmark = [needs_training, pytest.mark.slow]


@pytest.fixture(autouse=True)
def gpu():
    import torch

    if not torch.cuda.is_available():
        pytest.skip("needs an NVIDIA GPU")


def agrees_with_its_file(run, tolerance=1e-2):
    batch = qt.batch(run.game, 8, seed=0)
    batch.reset()
    step = batch.step(batch.random_actions())
    saved = qt.load_weights(next(run.folder.glob("weights.*")))
    outputs = (evaluate(step.observation, step.action_mask) for evaluate in (saved, run.evaluate))
    return all(np.allclose(*pair, atol=tolerance) for pair in zip(*outputs, strict=True))


@pytest.mark.parametrize(
    ("algorithm", "keywords"),
    [
        *((name, {"dense": False, "bfloat16": True}) for name in ("ppo", "alphazero", "playouts", "lookahead")),
        *((name, {"snapshots": 2, "league": 0.5}) for name in ("ppo", "alphazero")),
    ],
    ids=str,
)
def test_a_run_moves_between_the_gpu_and_the_cpu(algorithm, keywords, tmp_path):
    for number, device in enumerate(["cuda", "cpu", "cuda"], 1):
        run = tiny_run(tmp_path, algorithm=algorithm, device=device, steps=256 * number, resume=True, **keywords)
        assert (next(run.network.parameters()).device.type, run.steps) == (device, 256 * number)
        assert agrees_with_its_file(run)


def test_a_users_module_trains_on_the_gpu(tmp_path):
    from tests.training.modules import Mine

    assert agrees_with_its_file(tiny_run(tmp_path, network=Mine, device="cuda"))


@pytest.mark.parametrize("algorithm", ["ppo", "alphazero"])
def test_it_learns_on_the_gpu(algorithm, tmp_path):
    keywords = {"steps": 100_000, "evaluations": 1, "snapshots": 0, "device": "cuda"}
    run = training.train("turning_points", algorithm, board="3x3", out=tmp_path, **keywords)
    assert qt.match(run.game, [str(tmp_path / "weights.npz"), "random"], 400, 1).scores[0] > 0.85
