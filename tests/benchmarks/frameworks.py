"""The adapters' speed: python -m tests.benchmarks.frameworks"""

import warnings

import quarterturn as qt
from tests.benchmarks import loops
from tests.benchmarks.speed import figure
from tests.benchmarks.timing import compare, pinned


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


if __name__ == "__main__":
    print_speeds()
