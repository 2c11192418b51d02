"""Compile time, growth, memory, and the environment's share of training: python -m tests.benchmarks.costs"""

import cProfile
import pstats
import resource
import tempfile
import tracemalloc

import quarterturn as qt
from tests.benchmarks import loops
from tests.benchmarks.timing import compare, pinned, rate


def first_step_ever():
    for name in qt.game_names():
        with tempfile.TemporaryDirectory() as empty:
            seconds = 1 / rate(loops.our_process(name, NUMBA_CACHE_DIR=empty), 0)
        print(f"first step of {name}, with an empty cache: {seconds:.1f} s")


def footprint(size, board):
    """The bytes of one step's output, and the peak of all that a batch allocates."""
    game = qt.game("turning_points", board=board)
    tracemalloc.start()
    games = qt.batch(game, size, seed=0)
    step = games.reset()
    games.step(games.random_actions(), out=step)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return sum(array.nbytes for array in step), peak


def growth():
    loops.batch("turning_points", 1)()  # so that loading the kernels is not counted as memory
    output, memory = footprint(1024, "8x8")
    print("| from 1,024 games of 8x8 to | output | memory | time | time to copy the output |\n|---|--:|--:|--:|--:|")
    for size, board in (10_240, "8x8"), (1024, "26x25"):
        more_output, more_memory = footprint(size, board)
        times = [
            compare(loop("turning_points", 1024), loop("turning_points", size, board=board), 9, seconds=0.5)
            for loop in (loops.batch, loops.copying)
        ]
        factors = more_output / output, more_memory / memory, *(time.quartiles[1] * size / 1024 for time in times)
        print(f"| {size:,} games of {board} | {' | '.join(f'{factor:.1f}' for factor in factors)} |")


def long_run():
    for name in qt.game_names():
        games, peaks = qt.batch(name, 1000, seed=0), []
        games.reset()
        for steps in (1000, 99_000):
            for _ in range(steps):
                games.step(games.random_actions())
            peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
        print(f"peak memory with {name}: {peaks[0]:.1f} MB after 1 million steps, {peaks[1]:.1f} after 100 million")


def share_of_ppo():
    from quarterturn import training

    with tempfile.TemporaryDirectory() as folder, cProfile.Profile() as profile:
        training.train("turning_points", "ppo", board="4x4", steps=100_000, evaluations=1, out=folder)
    table = pstats.Stats(profile).stats
    learning = sum(entry[3] for place, entry in table.items() if place[2] == "learn")
    stepping = sum(
        timing[3]
        for place, entry in table.items()
        for caller, timing in entry[4].items()
        if place[0].endswith(("table.py", "states.py")) and caller[0].endswith("selfplay.py")
    )
    print(f"the environment takes {stepping / learning:.1%} of PPO's time on 4x4")


if __name__ == "__main__":
    with pinned(1):
        long_run()  # first, as the peak that it reads never falls
        first_step_ever()
        growth()
        share_of_ppo()
