"""The ladder of opponents, and the shipped baselines: python -m tests.benchmarks.strength [PART ...]"""

import itertools
import sys

import quarterturn as qt

LADDER = ["random", "greedy", "alphabeta:2", "mcts:100", "mcts:1000"]
GAMES = {
    "Turning Points 4x4": qt.game("turning_points", board="4x4"),
    "Turning Points 8x8": qt.game("turning_points"),
    "House of Doors": qt.game("house_of_doors"),
}
TABLES = [{"players": players} for players in range(3, 7)]
TABLES += [{"players": 3, "board": "hexagon:3"}, {"players": 4, "teams": 2, "board": "4x4"}, {"players": 4, "teams": 2}]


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


def tables():
    for players in range(3, 7):
        game, sizes = qt.game("turning_points", players=players), (2880, 360 if players < 5 else 720)
        agents = ([name, *["greedy"] * (players - 1)] for name in ("baseline", "baseline:200"))
        row(str(players), *(score(game, each, games, seed=1225) for each, games in zip(agents, sizes, strict=True)))


def v1():
    for name, game in GAMES.items():
        row(name, score(game, ["baseline_v1", "baseline"], 1000, seed=2026, opening=4))


def v1_tables(*chosen):
    """Each against a table of mcts:1000. The arguments choose rows, from 0."""
    for options in [TABLES[int(at)] for at in chosen] or TABLES:
        game = qt.game("turning_points", **options)
        games = 400 if options == {"players": 4, "teams": 2} else 2000
        agents = ["baseline_v1", *["mcts:1000"] * (len(game.teams) - 1)]
        result = qt.match(game, agents, games, seed=2026, opening=4)
        row(str(options), "{:.3f} ({:.3f} to {:.3f})".format(result.scores[0], *result.intervals[0]), result.summary)


def v2():
    game = qt.game("house_of_doors")
    for older in ("baseline", "baseline_v1"):
        row(older, score(game, ["baseline_v2", older], 1000, seed=2026, opening=4))
    print(qt.grade(game, "baseline_v2", exam=True))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (ladder, baselines, tables, v1, v1_tables, v2)}
    for name, *given in (text.split(":") for text in sys.argv[1:] or parts):
        parts[name](*given)
