"""Our speed against the peers', in one run: python -m tests.benchmarks.speed"""

import argparse
import functools
from collections.abc import Callable
from typing import NamedTuple

import quarterturn as qt
from tests.benchmarks import loops
from tests.benchmarks.timing import compare, pinned


class Row(NamedTuple):
    ours: str
    against: str
    target: float
    make: Callable  # the two loops
    cores: int = 1


points = functools.partial(loops.batch, "turning_points")
doors = functools.partial(loops.batch, "house_of_doors")


def aec(name):
    return loops.aec(qt.env(name))


ROWS = [
    Row("AEC, Turning Points", "PettingZoo connect_four_v3", 15, lambda: (aec("turning_points"), loops.connect_four())),
    Row("AEC, House of Doors", "PettingZoo connect_four_v3", 15, lambda: (aec("house_of_doors"), loops.connect_four())),
    Row("AEC, Turning Points", "OpenSpiel othello", 2, lambda: (aec("turning_points"), loops.openspiel("othello"))),
    Row("batch, Turning Points", "pgx othello", 15, lambda: (points(1024), loops.pgx("othello", 1024))),
    Row(
        "batch, Turning Points",
        "copying its output",
        1 / 3,
        lambda: (points(1024), loops.copying("turning_points", 1024)),
    ),
    Row("batch, House of Doors", "pgx connect_four", 4, lambda: (doors(1024), loops.pgx("connect_four", 1024))),
    Row("batch, House of Doors", "our Turning Points batch", 1, lambda: (doors(1024), points(1024))),
    Row("16,384 games, two threads", "one thread", 1.5, lambda: (points(16384, threads=2), points(16384)), cores=2),
    Row(
        "Gymnasium vector env",
        "SyncVectorEnv",
        20,
        lambda: tuple(map(loops.vector_env, ("vector_entry_point", "sync"))),
    ),
    Row("MCTS, Turning Points", "OpenSpiel C++ MCTS, gomoku", 10, lambda: (loops.mcts(), loops.openspiel_mcts())),
    Row(
        "new process to first step",
        "PettingZoo connect_four_v3",
        1 / 3,
        lambda: (loops.our_process(), loops.their_process()),
    ),
]


def figure(number):
    return f"{float(f'{number:.3g}'):,.{0 if number >= 100 else 1 if number >= 10 else 2}f}"


def draw_chart(results, path):
    from matplotlib.figure import Figure

    chart = Figure(figsize=(8, 4.2), layout="constrained")
    axes = chart.subplots()
    for place, (row, result) in enumerate(results):
        ratio = result.quartiles[1]
        axes.barh(place, ratio - 1, left=1, color="#0072b2", height=0.6)
        axes.plot(
            row.target, place, "|", color="#e69f00", markersize=16, markeredgewidth=3, label="target" * (not place)
        )
        axes.annotate(
            f" {figure(ratio)}\N{MULTIPLICATION SIGN}", (max(ratio, row.target, 1) * 1.03, place), va="center"
        )
    axes.set_yticks(range(len(results)), [f"{row.ours} / {row.against}" for row, _ in results], fontsize=9)
    axes.set(xscale="log", xlabel="our speed over theirs", xlim=(0.2, 300))
    axes.axvline(1, color="grey", linewidth=1)
    axes.invert_yaxis()
    axes.legend(loc="lower right")
    chart.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the rows whose description contains this")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--chart", help="also draw a chart, to this file")
    arguments = parser.parse_args()
    print("| ours | a second | against | a second | ratio (quartiles) | target |\n|---|--:|---|--:|---|---|")
    results = []
    for row in ROWS:
        if arguments.only in f"{row.ours} {row.against}":
            with pinned(row.cores):
                result = compare(*row.make(), arguments.rounds)
            low, ratio, high = result.quartiles
            spread = f"**{figure(ratio)}** ({figure(low)} to {figure(high)})"
            verdict = f"{row.target:.2g}, {'met' if ratio >= row.target else 'missed'}"
            cells = row.ours, figure(result.ours), row.against, figure(result.theirs), spread, verdict
            print(f"| {' | '.join(cells)} |", flush=True)
            results.append((row, result))
    if arguments.chart:
        draw_chart(results, arguments.chart)


if __name__ == "__main__":
    main()
