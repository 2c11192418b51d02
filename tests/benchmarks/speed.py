"""Our speed against the peers', in one run: python -m tests.benchmarks.speed"""

import argparse
from functools import partial

from tests.benchmarks import loops
from tests.benchmarks.timing import compare, pinned

points = partial(loops.batch, "turning_points", 1024)
doors = partial(loops.batch, "house_of_doors", 1024)

# What makes each loop. These use only what every release has, so that `checkouts` can run them on any.
OURS = {
    "AEC, Turning Points": partial(loops.our_aec, "turning_points"),
    "AEC, six players": partial(loops.our_aec, "turning_points", players=6),
    "AEC, House of Doors": partial(loops.our_aec, "house_of_doors"),
    "batch, 2 players": points,
    **{f"batch, {players} players": partial(points, players=players) for players in range(3, 7)},
    "batch, margin rewards": partial(points, reward="margin"),
    "batch, 4x4": partial(points, board="4x4"),
    "batch, House of Doors": doors,
    "batch, random doors": partial(doors, start="random"),
    "vector env, random": partial(loops.vector_env, "random"),
    "vector env, greedy": partial(loops.vector_env, "greedy"),
    "match of random agents": loops.match,
    "MCTS": loops.mcts,
    "new process": loops.our_process,
}
OTHERS = {
    "PettingZoo connect_four_v3": loops.connect_four,
    "OpenSpiel othello": partial(loops.openspiel, "othello"),
    "pgx othello": partial(loops.pgx, "othello", 1024),
    "pgx connect_four": partial(loops.pgx, "connect_four", 1024),
    "SyncVectorEnv": partial(loops.vector_env, "random", "sync"),
    "OpenSpiel C++ MCTS, gomoku": loops.openspiel_mcts,
    "one with connect_four_v3": loops.their_process,
    "copying its output": partial(loops.copying, "turning_points", 1024),
    "copying 6 players' output": partial(loops.copying, "turning_points", 1024, players=6),
    "batch, four players in teams": partial(points, players=4, teams=2),
    "batch, 6x6": partial(points, board="6x6"),
    "batch, 6x6 with four holes": partial(points, board="6x6", holes=4),
    "States.play": partial(loops.playing, together=True),
    "a loop over State.play": partial(loops.playing, together=False),
    "16,384 games, two threads": partial(loops.batch, "turning_points", 16384, threads=2),
    "one thread": partial(loops.batch, "turning_points", 16384),
}
AGAINST_PEERS = [
    *((name, "PettingZoo connect_four_v3") for name in OURS if name.startswith("AEC")),
    ("AEC, Turning Points", "OpenSpiel othello"),
    *((name, "pgx connect_four" if "oors" in name else "pgx othello") for name in OURS if name.startswith("batch")),
    ("MCTS", "OpenSpiel C++ MCTS, gomoku"),
    ("new process", "one with connect_four_v3"),
]
AGAINST_OURSELVES = [
    ("batch, 2 players", "copying its output"),
    ("batch, 6 players", "copying 6 players' output"),
    ("batch, four players in teams", "batch, 4 players"),
    ("batch, 6x6 with four holes", "batch, 6x6"),
    ("vector env, random", "SyncVectorEnv"),
    ("vector env, greedy", "vector env, random"),
    ("match of random agents", "batch, 2 players"),
    ("States.play", "a loop over State.play"),
    ("16,384 games, two threads", "one thread"),
]


def figure(number):
    return f"{float(f'{number:.3g}'):,.{0 if number >= 100 else 1 if number >= 10 else 2}f}"


def draw_chart(ratios, path):
    from matplotlib.figure import Figure

    chart = Figure(figsize=(8, 4.8), layout="constrained")
    axes = chart.subplots()
    for place, ratio in enumerate(ratios.values()):
        axes.barh(place, ratio - 1, left=1, color="#0072b2", height=0.6)
        axes.annotate(f" {figure(ratio)}\N{MULTIPLICATION SIGN}", (max(ratio, 1) * 1.03, place), va="center")
    axes.set_yticks(range(len(ratios)), map(" / ".join, ratios), fontsize=9)
    axes.set(xscale="log", xlabel="our speed over theirs", xlim=(0.2, 200))
    axes.axvline(1, color="grey", linewidth=1)
    axes.invert_yaxis()
    chart.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the rows whose description contains this")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--chart", help="also draw a chart of the rows against peers, to this file")
    arguments = parser.parse_args()
    print("| ours | a second | against | a second | ratio (quartiles) |\n|---|--:|---|--:|---|")
    ratios = {}
    for row in AGAINST_PEERS + AGAINST_OURSELVES:
        if arguments.only in " ".join(row):
            with pinned(2 if "two threads" in row[0] else 1):
                result = compare(*((OURS | OTHERS)[name]() for name in row), arguments.rounds)
            low, ratios[row], high = result.quartiles
            spread = f"**{figure(ratios[row])}** ({figure(low)} to {figure(high)})"
            print(f"| {row[0]} | {figure(result.ours)} | {row[1]} | {figure(result.theirs)} | {spread} |", flush=True)
    if arguments.chart:
        draw_chart({row: ratio for row, ratio in ratios.items() if row in AGAINST_PEERS}, arguments.chart)


if __name__ == "__main__":
    main()
