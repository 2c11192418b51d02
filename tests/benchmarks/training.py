"""What the trainers and the baselines reach: python -m tests.benchmarks.training [PART[:MINUTES[:SEED,...]] ...]

Runs last so many minutes on the clock, so the machine should be idle. They go to runs/benchmarks. Their own
evaluations are cut short, which changes nothing in what they learn. `small` needs the 4x4 table.
"""

import sys
from pathlib import Path

import numpy as np

import quarterturn as qt
from quarterturn import training
from tests.benchmarks.points_table import openings

FOLDER = Path("runs/benchmarks")
SEED = 1225  # of matches and graded positions


def trained(name, minutes, seed, **keywords):
    out = FOLDER / f"{name}-{minutes:g}-{seed}"
    brief = {"evaluation_games": 4, "progress": False, "resume": True}
    run = training.train("turning_points", out=out, minutes=minutes, seed=seed, **brief, **keywords)
    return run, str(out / "weights.npz")


def against(opponent, game, agent, games, **keywords):
    result = qt.match(game, [agent, *[opponent] * (len(game.teams) - 1)], games, SEED, **keywords)
    return "{:.3f} ({:.2f} to {:.2f})".format(result.scores[0], *result.intervals[0]) + f" against {opponent}"


def simple_opponents(run, weights, games):
    return run.steps, *(against(opponent, run.game, weights, games) for opponent in ("random", "greedy"))


def large(minutes=10, seed=11):
    run, weights = trained("8x8", minutes, seed)
    return run.steps, against("baseline", run.game, weights, 400, opening=4)


def snapshots(minutes=10, seed=11):
    run, _ = trained("8x8", minutes, seed)
    return [against("baseline", run.game, path, 400, opening=4) for path in run.snapshots]


def small(minutes=10, seed=11):
    run, weights = trained("4x4", minutes, seed, board="4x4")
    states, right = openings(run.game, seed=1000)
    kept = right[np.arange(len(states)), qt.agent(weights).act(states)].mean()
    return *simple_opponents(run, weights, 1000), f"keeps {kept:.3f} of {len(states):,}"


def three(minutes=2, seed=11):
    return simple_opponents(*trained("three", minutes, seed, board="hexagon:3", players=3), 3000)


def teams(minutes=1, seed=11):
    return simple_opponents(*trained("teams", minutes, seed, board="4x4", players=4, teams=2), 1000)


def holes(minutes=1, seed=11):
    """Alike but for the boards: 1, 10 or all of them. Each also meets the network that had all."""
    game, found = qt.game("turning_points", board="6x6", holes=4), []
    boards = list(dict.fromkeys(game.start(number) for number in range(600)))
    alike, unseen = {"board": "6x6", "holes": 4, "opening": 18, "small_boards": 0}, boards[10:]
    _, best = trained("holes", minutes, seed, **alike)
    for count in (1, 10):
        run, weights = trained(f"holes-{count}", minutes, seed, starts=boards[:count], **alike)
        found += [f"\n{count} boards, {run.steps} actions:", against("greedy", game, weights, 1000, starts=unseen)]
        found += [against(best, game, weights, 1000, starts=each, opening=2) for each in (boards[:count], unseen)]
    return against("greedy", game, best, 1000, starts=unseen), *found


def exact(minutes=5, seed=11):
    run, weights = trained("3x2", minutes, seed, algorithm="alphazero", board="3x2")
    return run.steps, f"nash_conv {qt.exploitability(run.game, weights).nash_conv}"


def table(players, agent, games):
    return players, agent, against("greedy", qt.game("turning_points", players=players), agent, games)


def tables():
    sizes = ((players, 360 if players < 5 else 720) for players in range(3, 7))
    return [(table(players, "baseline", 2880), table(players, "baseline:200", games)) for players, games in sizes]


if __name__ == "__main__":
    parts = {part.__name__: part for part in (large, snapshots, small, three, teams, holes, exact, tables)}
    for name, *given in (text.split(":") for text in sys.argv[1:] or parts):
        for seed in given[1].split(",") if given[1:] else [None]:
            arguments = [*map(float, given[:1]), *([int(seed)] if seed else [])]
            print("Result:", name, *arguments, *parts[name](*arguments), flush=True)
