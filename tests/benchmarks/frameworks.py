"""The adapters' speed, and what the examples learn: python -m tests.benchmarks.frameworks [EXAMPLE...]"""

import argparse
import importlib
import sys
import time
import warnings
from pathlib import Path

import quarterturn as qt
from tests.benchmarks import loops
from tests.benchmarks.speed import figure
from tests.benchmarks.timing import compare, pinned

LEARNED = {
    "4x4": qt.game("turning_points", board="4x4"),
    "hexagon": qt.game("turning_points", players=3, board="hexagon:3"),
    "doors": qt.game("house_of_doors"),
}


def torchrl_loop(env):
    """What a collector does at each step, with random legal actions."""
    frame = env.reset()

    def steps():
        nonlocal frame
        for _ in range(loops.STEPS):
            frame = env.step_and_maybe_reset(env.rand_action(frame))[1]
        return loops.STEPS * env.batch_size.numel()

    return steps


def batch_env():
    from torchrl.envs import PettingZooWrapper

    from quarterturn.adapters.torchrl import BatchEnv

    with warnings.catch_warnings(action="ignore"):
        theirs = PettingZooWrapper(qt.env("turning_points", dtype="float32"), use_mask=True)
    return torchrl_loop(BatchEnv("turning_points", 256, illegal="raise")), torchrl_loop(theirs)


SPEEDS = {"BatchEnv | PettingZooWrapper": batch_env}


def print_speeds():
    print("| ours | against | ours a second | theirs | ratio (quartiles) |\n|---|---|--:|--:|---|")
    for names, make in SPEEDS.items():
        with pinned(1):
            result = compare(*make(), rounds=15)
        low, ratio, high = map(figure, result.quartiles)
        print(f"| {names} | {figure(result.ours)} | {figure(result.theirs)} | **{ratio}** ({low} to {high}) |")


def print_self_play(name, label, seed):
    import torch

    torch.set_num_threads(1)
    sys.path.append(str(Path(__file__).parents[2] / "examples"))
    example, game = importlib.import_module(f"train_{name}"), LEARNED[label]
    began, flags = time.process_time(), {} if name == "benchmarl" else {"self_play": True}
    policy = example.train(game, example.SELF_PLAY_STEPS, seed, **flags)
    cells = [name, label, f"{time.process_time() - began:.0f} s"]
    for rival in "random", "greedy":
        match = qt.match(game, [policy, *[rival] * (game.players - 1)], games=1000, seed=seed, dtype="float32")
        low, high = match.intervals[0]
        cells.append(f"{match.scores[0]:.3f} ({low:.3f} to {high:.3f}), worst seat {min(match.seat_scores[0]):.3f}")
    print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", nargs="*", help="such as sb3: train these by self-play, in place of the timings")
    parser.add_argument("--games", nargs="*", default=LEARNED, choices=LEARNED)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    if not given.examples:
        print_speeds()
    for name in given.examples:
        for label in given.games:
            print_self_play(name, label, given.seed)


if __name__ == "__main__":
    main()
