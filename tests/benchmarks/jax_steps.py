"""Steps of the JAX environment beside pgx's othello: python -m tests.benchmarks.jax_steps [--games 16384]

Each side replays 60 random actions in every game, with one jitted call a step. Choosing among 256 actions, to Othello's
65, would cost more than the step, so the actions are chosen before.
"""

import argparse
import functools
import time

import numpy as np

from tests.benchmarks.speed import figure
from tests.benchmarks.timing import compare_rates, pinned

STEPS = 60  # the length of a game of Othello
OURS = {
    **{f"{players} players": ("turning_points", {"players": players}) for players in range(2, 7)},
    "House of Doors": ("house_of_doors", {}),
    "margin rewards": ("turning_points", {"reward": "margin"}),
    "like_pgx": ("turning_points", {"like_pgx": True}),
    "host": ("turning_points", {"host": True}),
}


def replay(env, games, clock):
    """The seconds that compiling a step takes, and a function that measures steps a second.

    Shorter games than Othello stop at their end, so that no step is that of a finished game.
    """
    import jax

    first = state = jax.vmap(env.init)(jax.random.split(jax.random.key(0), games))
    began, actions = clock(), []
    step = jax.jit(jax.vmap(env.step)).lower(first, np.zeros(games, np.int32)).compile()
    compiling, random = clock() - began, np.random.default_rng(0)
    while not state.terminated.all() and len(actions) < STEPS + 4:
        masks = np.asarray(state.legal_action_mask)
        actions.append(jax.numpy.int32((masks + random.random(masks.shape, np.float32)).argmax(axis=1)))
        state = step(state, actions[-1])

    def rate():
        began = clock()
        jax.block_until_ready(functools.reduce(step, actions, first))
        return len(actions) * games / (clock() - began)

    return compiling, rate


def print_speeds(names, games, rounds):
    import jax
    import pgx

    from quarterturn.adapters import jax as qj

    device = jax.devices()[0]
    clock = time.process_time if device.platform == "cpu" else time.perf_counter
    _, theirs = replay(pgx.make("othello"), games, clock)
    print(f"{games:,} games on {device.device_kind}, JAX {jax.__version__}, pgx {pgx.__version__}")
    print("| ours | steps a second | pgx othello | ratio (quartiles) | seconds to compile |\n|---|--:|--:|---|--:|")
    for name in names:
        game, options = OURS[name]
        compiling, ours = replay(qj.make(game, **options), games, clock)
        result = compare_rates(ours, theirs, rounds)
        low, ratio, high = map(figure, result.quartiles)
        cells = name, figure(result.ours), figure(result.theirs), f"**{ratio}** ({low} to {high})", f"{compiling:.1f}"
        print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", default=OURS, choices=OURS)
    parser.add_argument("--games", type=int, default=1024)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--cores", type=int, default=1)
    given = parser.parse_args()
    with pinned(given.cores):
        print_speeds(given.only, given.games, given.rounds)


if __name__ == "__main__":
    main()
