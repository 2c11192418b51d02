"""Runs that are over at once."""

import pytest

from quarterturn import training

needs_training = pytest.mark.extra(
    "torch", "tensorboard", "matplotlib", "filelock", "onnx", "onnxruntime", "onnxscript"
)

SHAPE = {"channels": 8, "blocks": 1}
TINY = {"games": 32, "horizon": 4, "evaluations": 1, "evaluation_games": 2, "snapshots": 0}  # 128 actions a rollout


def tiny_run(out, game="turning_points", algorithm="ppo", **keywords):
    board = {"board": "3x3"} if game == "turning_points" else {}
    shape = {} if keywords.keys() & {"weights", "network"} else SHAPE
    return training.train(game, algorithm, out=out, **board | shape | TINY | {"steps": 256} | keywords)


def files_in(folder):
    """The content of each but the log."""
    paths = (path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("events"))
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}
