"""Make the reference runs that are missing: python -m tests.benchmarks.references [METHOD[:TASK] ...]

A finished run goes into the package at once, so after a stop the same command carries on. To make runs again, delete
their folders in envs/quarterturn/experiments/references. `mappo` needs an environment with the extra `benchmarl`.

`anchors` scores the fixed agents instead, and `spread` sets a new seed of each built-in method among those on `duel`.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import quarterturn as qt
from quarterturn import training
from quarterturn.experiments.comparison import REFERENCES
from quarterturn.experiments.history import HISTORY, SETTINGS, read_histories
from tests.processes import ROOT

SEEDS, NEW_SEED = range(5), 5
TASKS = ("duel", "teams", "doors", "trio", "unseen", "duel-8x8")
TRAIN = ("-m", "quarterturn", "train", "--out", "run", "--algorithm")

# Each method's command, and its tasks.
METHODS = {
    "ppo": ((*TRAIN, "ppo", "--snapshots", 0), TASKS),
    "ppo-league": ((*TRAIN, "ppo", "--league", 0.5), ("duel",)),
    "jax": ((ROOT / "examples/train_jax.py", "--out", "run"), TASKS),
    "sb3": ((ROOT / "examples/train_sb3.py",), ("duel",)),
    "mappo": ((ROOT / "examples/train_benchmarl.py",), ("teams",)),
    "lookahead": ((*TRAIN, "lookahead", "--snapshots", 0), [name for name in TASKS if name != "doors"]),
    "alphazero": ((*TRAIN, "alphazero", "--snapshots", 0), ("duel", "teams", "doors")),
}


def make(method, task, flags, into):
    """Run one command, and keep the figures of each run that it makes."""
    flags = [*flags, "--discount", 0.98] if (method, task) == ("jax", "doors") else flags
    command, began = [sys.executable, *METHODS[method][0], "--task", task, *flags], time.monotonic()
    with tempfile.TemporaryDirectory() as work:
        subprocess.run([*map(str, command)], cwd=work, check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
        runs = read_histories([path.parent for path in Path(work).rglob(HISTORY)])
        for run in runs:
            (folder := into / method / f"{task}-{run.settings['seed']}").mkdir(parents=True, exist_ok=True)
            for name in (SETTINGS, HISTORY):  # the second marks it as made
                shutil.copy(Path(run.run, name), folder / "draft")
                (folder / "draft").replace(folder / name)
    learning = runs[0].rows[-1]["seconds"]
    print(f"Made {method} on {task} in {time.monotonic() - began:.0f} s, of which it learnt for {learning:.0f} s")
    return runs


def make_missing(method, tasks):
    for task in tasks:
        missing = [seed for seed in SEEDS if not (REFERENCES / method / f"{task}-{seed}" / HISTORY).exists()]
        if method == "jax" and missing:  # one program trains them all
            make(method, task, ["--seeds", len(SEEDS)], REFERENCES)
        else:
            for seed in missing:
                make(method, task, ["--seed", seed], REFERENCES)


def anchors():
    for task in map(qt.task, qt.task_names()):
        cells = [task.name]
        for agent in ("random", "greedy", task.opponents[-1]):
            began = time.process_time()
            cells.append(str(task.score(agent)["ladder"]))
        print(f"| {' | '.join(cells)} | {time.process_time() - began:.0f} |", flush=True)


def spread(*methods):
    for method in methods or ("ppo", "ppo-league", "lookahead", "alphazero"):
        rows = training.read_runs(REFERENCES / method / "duel-?")
        shipped = [row["value"] for row in rows if row["figure"] == "ladder" and row["steps"] >= qt.task("duel").steps]
        with tempfile.TemporaryDirectory() as out:
            [run] = make(method, "duel", ["--seed", NEW_SEED], Path(out))
        print(f"{method}: {run.rows[-1]['ladder']:.3f}, and the shipped span {min(shipped):.3f} to {max(shipped):.3f}")


if __name__ == "__main__":
    for name, *given in (text.split(":") for text in sys.argv[1:] or METHODS):
        if name in METHODS:
            make_missing(name, given or METHODS[name][1])
        else:
            {"anchors": anchors, "spread": spread}[name](*given)
