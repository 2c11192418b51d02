"""Exploitability, tournaments and intervals: python -m tests.benchmarks.population [exploit|tournament|coverage|scores]

Times are processor times, with the kernels compiled.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import quarterturn as qt
from quarterturn.evaluation.tournaments import ratings
from quarterturn.networks.baseline import baseline
from tests.evaluation.test_ratings import simulate


def timed(work, *arguments, **settings):
    began = time.process_time()
    return work(*arguments, **settings), time.process_time() - began


def exploit():
    import resource  # not on Windows, where the tests import this file too

    small = qt.game("turning_points", board="2x2")
    qt.exploitability(small, "random")
    found, seconds = timed(qt.exploitability, "turning_points", "random", board="3x3")
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"3x3: {found.positions:,} positions in {seconds:.1f} s, with {megabytes:.0f} MB for the whole process")

    from open_spiel.python import policy
    from open_spiel.python.algorithms import exploitability

    from quarterturn.adapters import openspiel

    theirs, ratios = openspiel.load(small), []
    for _ in range(3):
        expected, slow = timed(exploitability.nash_conv, theirs, policy.UniformRandomPolicy(theirs))
        found, quick = timed(qt.exploitability, small, "random")
        assert abs(found.nash_conv - expected) < 1e-9
        ratios.append(slow / quick)
    print(f"2x2: {quick * 1000:.1f} ms, and {slow:.2f} s for OpenSpiel; median ratio {statistics.median(ratios):.0f}")


def tournament():
    """The snapshots are the shipped 4x4 network, with less and less noise on its weights."""
    game, random = qt.game("turning_points", board="4x4"), np.random.default_rng(0)
    trained = baseline("baseline", game).parameters
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number:04}.npz") for number in range(20)]
        for path, noise in zip(paths, np.linspace(1, 0, len(paths)), strict=True):
            noisy = {name: each + random.normal(0, noise * each.std(), each.shape) for name, each in trained.items()}
            qt.save_weights(path, game, noisy)
        qt.match(game, paths[:2], 2, opening=2)
        result, seconds = timed(lambda: str(qt.tournament(game, paths, games=400, opening=2)))
    print(f"{result}\n20 snapshots in {seconds:.0f} s")


def coverage():
    truth, random = np.array([0, 80, -200, 350, 20.0]), np.random.default_rng(1)
    for players, rounds in ((2, 200), (2, 20), (3, 67), (3, 7), (6, 67), (6, 5)):
        found = np.array([ratings.elo(*simulate(truth, players, rounds, random)) for _ in range(2000)])
        share = np.mean(np.abs(found[:, 0, 1:] - truth[1:]) <= found[:, 1, 1:])
        print(f"{players} players, {rounds} rounds a match: {share:.3f} of the intervals of 2,000 tournaments cover")


def coverage_of(game, agents, matches, **settings):
    """The least share of an agent's intervals that hold its true score, and the most by which they are too wide."""
    results = [qt.match(game, agents, seed=seed, **settings) for seed in range(matches)]
    scores, (low, high) = (
        np.array([each.scores for each in results]),
        np.transpose([each.intervals for each in results], (2, 0, 1)),
    )
    truth = scores.mean(axis=0)
    widths = (high - low).mean(axis=0) / (3.92 * scores.std(axis=0))
    return ((low <= truth) & (truth <= high)).mean(axis=0).min(), widths[(truth > 0.05) & (truth < 0.95)].max()


def scores():
    def first_legal(observations, masks):
        return masks.argmax(axis=1)

    games = [(qt.game("turning_points", players=players, board="hexagon:2"), "default") for players in range(2, 7)]
    for game, max_cycles in [*games, (qt.game("house_of_doors", size=3), 4)]:
        for opening in (0, 2):
            agents = [first_legal, *["random"] * (game.players - 1)]
            covered, width = coverage_of(game, agents, 2000, opening=opening, max_cycles=max_cycles)
            print(
                f"{game}, opening {opening}: {covered:.3f} of 2,000 matches cover, {width:.2f} times as wide as needed"
            )


if __name__ == "__main__":
    for part in sys.argv[1:] or ("exploit", "tournament", "coverage", "scores"):
        {"exploit": exploit, "tournament": tournament, "coverage": coverage, "scores": scores}[part]()
