"""Measuring a network, and drawing how it learnt."""

from pathlib import Path

from matplotlib.figure import Figure

import quarterturn as qt
from selfplay.network import Network

MEASURES = {"random": "score against random", "greedy": "score against greedy", "grade": "moves exactly right"}


def measure(game: qt.Game, network: Network, games: int) -> dict[str, float]:
    """The bare network's results, each of them that this game allows."""
    player = qt.agent(network.evaluate, seed=0, simulations=0)
    results = {}
    for name in MEASURES:
        try:
            if name == "grade":
                results[name] = qt.grade(game, player, positions=games).accuracy
            else:
                results[name] = qt.match(game, [player, *[name] * (game.players - 1)], games).scores[0]
        except qt.QuarterturnError:  # grading needs two players, and greedy needs a heuristic
            if name == "random":
                raise
    return results


def draw_curve(history: list[dict[str, float]], title: str, path: Path) -> None:
    figure = Figure(figsize=(6, 3.5), layout="constrained")
    axes = figure.subplots()
    for name, label in MEASURES.items():
        if name in history[-1]:
            axes.plot([row["steps"] for row in history], [row[name] for row in history], marker=".", label=label)
    axes.set(xlabel="actions played", ylim=(0, 1.02))
    axes.set_title(title, fontsize=8, wrap=True, parse_math=False)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=110)
