"""The ladder of opponents, and the shipped baselines: python -m tests.benchmarks.strength [ladder|baselines|v1]"""

import itertools
import sys

import quarterturn as qt

LADDER = ["random", "greedy", "alphabeta:2", "mcts:100", "mcts:1000"]
GAMES = {
    "Turning Points 4x4": qt.game("turning_points", board="4x4"),
    "Turning Points 8x8": qt.game("turning_points"),
    "House of Doors": qt.game("house_of_doors"),
}


def score(game, agents, games, **keywords):
    result = qt.match(game, agents, games, **keywords)
    truncated = f", {result.truncated} truncated" if result.truncated else ""
    return "{:.3f} ({:.2f} to {:.2f}){}".format(result.scores[0], *result.intervals[0], truncated)


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def ladder():
    row("agent", "against", *GAMES)
    for weaker, stronger in itertools.combinations(LADDER, 2):
        if weaker in ("random", "greedy") or stronger == "mcts:1000":
            row(f"`{stronger}`", f"`{weaker}`", *(score(game, [stronger, weaker], 200) for game in GAMES.values()))
    three = qt.match("turning_points", ["mcts:1000", "random", "random"], 300, players=3)
    twins = qt.match("turning_points", ["greedy", "greedy", "random"], 3000, players=3)
    print(three, f"mcts:1000 by seat: {three.seat_scores[0]}", twins, sep="\n")


def baselines():
    row("agent", "against", "games", *GAMES)
    for *agents, games in (
        ("baseline", "random", 1000),
        ("baseline", "greedy", 1000),
        ("baseline:200", "mcts:10000", 200),
    ):
        row(*(f"`{name}`" for name in agents), f"{games:,}", *(score(game, agents, games) for game in GAMES.values()))


def v1():
    for name, game in GAMES.items():
        row(name, score(game, ["baseline_v1", "baseline"], 1000, seed=2026, opening=4))


if __name__ == "__main__":
    for part in sys.argv[1:] or ("ladder", "baselines", "v1"):
        {"ladder": ladder, "baselines": baselines, "v1": v1}[part]()
