"""The baselines under `jit` beside the same in NumPy, on one core: python -m tests.benchmarks.jax_network"""

import argparse
import time

import numpy as np

import quarterturn as qt
from quarterturn.networks.baseline import baseline
from quarterturn.networks.residual import ResidualNetwork
from tests.benchmarks.speed import figure
from tests.benchmarks.timing import compare_rates, pinned

GAMES = {
    "4x4": qt.game("turning_points", board="4x4"),
    "8x8": qt.game("turning_points"),
    "3 players": qt.game("turning_points", players=3),
    "House of Doors": qt.game("house_of_doors"),
}


def compare(game, name, size, rounds):
    """Positions a second, by processor time, from observations and masks to priors and values."""
    import jax

    from quarterturn.adapters import jax as qj

    parameters, apply = qj.network(game, name)
    in_numpy = ResidualNetwork(game, baseline(name, game).parameters)
    vars(in_numpy)["_session"] = None  # or onnxruntime would run it

    @jax.jit
    def in_jax(observations, masks):
        logits, values = apply(parameters, observations)
        return jax.nn.softmax(logits, where=masks != 0), values

    batch = qt.batch(game, size, seed=0)
    batch.reset()
    step = [batch.step(batch.random_actions()) for _ in range(8)][-1]

    def rate(network):
        began, done = time.process_time(), 0
        while time.process_time() - began < 0.1:
            done += len(np.asarray(network(step.observation, step.action_mask)[0]))
        return done / (time.process_time() - began)

    return compare_rates(lambda: rate(in_jax), lambda: rate(in_numpy), rounds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--name", default="baseline")
    parser.add_argument("--games", type=int, default=1024)
    parser.add_argument("--rounds", type=int, default=7)
    given = parser.parse_args()
    print("| game | positions a second | in NumPy | ratio (quartiles) |\n|---|--:|--:|---|")
    with pinned(1):
        for label, game in GAMES.items():
            result = compare(game, given.name, given.games, given.rounds)
            low, ratio, high = map(figure, result.quartiles)
            print(f"| {label} | {figure(result.ours)} | {figure(result.theirs)} | **{ratio}** ({low} to {high}) |")


if __name__ == "__main__":
    main()
