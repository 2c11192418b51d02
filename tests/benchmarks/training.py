"""What the trainers and the baselines reach: python -m tests.benchmarks.training [learning|league|tables]

Runs last so many minutes on the clock, so the machine should be idle. They go to runs/benchmarks.
"""

import sys
from pathlib import Path

import quarterturn as qt
from quarterturn import training

FOLDER = Path("runs/benchmarks")
SEED = 1225  # of matches and graded positions
RUN_SEEDS = (11, 12, 13)


def trained(name, algorithm="ppo", **keywords):
    run = training.train("turning_points", algorithm, out=FOLDER / name, resume=True, **keywords)
    return run, str(FOLDER / name / "weights.npz")


def against(opponent, game, agent, games):
    result = qt.match(game, [agent, *[opponent] * (game.players - 1)], games, SEED)
    return "{:.3f} ({:.2f} to {:.2f})".format(result.scores[0], *result.intervals[0]) + f" against {opponent}"


def ppo(name, games, **keywords):
    run, weights = trained(name, seed=RUN_SEEDS[0], **keywords)
    return run.steps, *(against(opponent, run.game, weights, games) for opponent in ("random", "greedy"))


def alphazero(board, minutes):
    run, weights = trained(board, "alphazero", board=board, minutes=minutes, seed=RUN_SEEDS[0])
    return run.steps, str(qt.grade(run.game, weights, 10_000, SEED)), qt.exploitability(run.game, weights).nash_conv


def response(seed, share):
    name, shared = f"league-{share}-{seed}", {"board": "4x4", "seed": seed}
    run, weights = trained(name, league=share, minutes=3, **shared)
    best, _ = trained(f"{name}-response", against=f"{weights}@1", minutes=2, **shared)
    return name, run.steps, str(best.gain), against("greedy", run.game, weights, 1000)


def table(players, agent, games):
    return players, agent, against("greedy", qt.game("turning_points", players=players), agent, games)


def learning():
    yield ppo("4x4", 1000, board="4x4", minutes=2)
    yield ppo("hexagon", 3000, board="hexagon:3", players=3, minutes=10)
    yield alphazero("3x2", 5)
    yield alphazero("3x3", 10)


def league():
    return (response(seed, share) for seed in RUN_SEEDS for share in (0, 0.5))


def tables():
    for players in range(3, 7):
        yield table(players, "baseline", 2880)
        yield table(players, "baseline:200", 360 if players < 5 else 720)


if __name__ == "__main__":
    parts = {"learning": learning, "league": league, "tables": tables}
    for part in sys.argv[1:] or parts:
        for row in parts[part]():
            print("Result:", *row, flush=True)
