"""Learning curves: a panel for each game and figure, and a colour for runs that differ only in their seed."""

import io
import json
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from quarterturn.core.errors import printable
from quarterturn.evaluation.plots import short_label
from quarterturn.jit.arrays import Array
from quarterturn.training.history import AXES, History

_TITLES = {"against": "score against its opponent", "grade": "moves exactly right", "exam": "right in the exam"}
_OPPONENTS = ("random", "greedy", "baseline", "mcts")


def groups_of(histories: Sequence[History]) -> dict[str, list[History]]:
    """Each is named by its algorithm, and by what sets it apart from the other groups with that algorithm."""
    groups: dict[str, list[History]] = {}
    for history in histories:
        groups.setdefault(json.dumps(history.settings | {"seed": 0}, sort_keys=True), []).append(history)
    named = {}
    for runs in groups.values():
        own = runs[0].settings
        rivals = [each.settings for each in histories if each.settings["algorithm"] == own["algorithm"]]
        apart = [name for name in own if name != "seed" and any(other.get(name) != own[name] for other in rivals)]
        label = " ".join([own["algorithm"], *(f"{name}={own[name]}" for name in apart)])
        label = label if len(label) < 60 else f"{own['algorithm']} as in {runs[0].run}"
        named[label + f", {len(runs)} runs" * (len(runs) > 1)] = runs
    return named


def points(run: History, figure: str) -> Array:
    """The steps at which the run has the figure, and its values there."""
    return np.array([(row["steps"], row[figure]) for row in run.rows if figure in row]).reshape(-1, 2).T


def aligned(curves: Sequence[Array]) -> tuple[Array, Array]:
    """Steps, and runs x steps of values. Timed runs are evaluated at different steps, so these are interpolated.

    Only the steps at which every run has the figure count, so that a mean is always over the same runs.
    """
    if not all(curve.size for curve in curves):
        return np.zeros(0), np.zeros((len(curves), 0))
    steps = np.unique(np.concatenate([curve[0] for curve in curves]))
    steps = steps[(steps >= max(curve[0, 0] for curve in curves)) & (steps <= min(curve[0, -1] for curve in curves))]
    return steps, np.array([np.interp(steps, *curve) for curve in curves])


def draw_curves(histories: Sequence[History], kind: str) -> bytes:
    """The content of a png, svg or pdf file. Each game has panels of its own, as its figures mean something else."""
    from matplotlib.figure import Figure

    by_game: dict[str, list[History]] = {}
    for history in histories:
        by_game.setdefault(str(history.settings.get("game", "")), []).append(history)
    picture = Figure(layout="constrained")
    grid = picture.add_gridspec(len(by_game), 1)
    sizes = np.array([_draw_game(picture.add_subfigure(grid[at]), *each) for at, each in enumerate(by_game.items())])
    grid.set_height_ratios(sizes[:, 1])
    picture.set_size_inches(sizes[:, 0].max(), sizes[:, 1].sum())
    picture.savefig(content := io.BytesIO(), dpi=110, format=kind)
    return content.getvalue()


def _draw_game(part: Any, game: str, histories: list[History]) -> tuple[float, float]:
    """Gives the inches that it needs. Each run is a thin line. A mean is thick, in a band that spans its runs."""
    from matplotlib.ticker import EngFormatter

    figures = [*{name: None for history in histories for row in history.rows for name in row if name not in AXES}]
    groups, columns = groups_of(histories), 2 if len(figures) == 4 else min(3, max(1, len(figures)))
    rows, means = max(1, math.ceil(len(figures) / columns)), {}
    axes: Any = None
    for place, figure in enumerate(figures, 1):
        axes = part.add_subplot(rows, columns, place, sharex=axes)
        for number, (label, runs) in enumerate(groups.items()):
            curves, colour = [points(run, figure) for run in runs], f"C{number}"
            for curve in curves:
                axes.plot(*curve, color=colour, lw=0.5, marker=".", markersize=3)
            steps, values = aligned(curves)
            (means[printable(label)],) = axes.plot(steps, values.mean(axis=0), color=colour, lw=2)
            axes.fill_between(steps, values.min(axis=0), values.max(axis=0), color=colour, alpha=0.2, lw=0)
        title = f"score against {figure}" if figure.partition(":")[0] in _OPPONENTS else _TITLES.get(figure, figure)
        axes.set_title(short_label(title), fontsize=10, parse_math=False)
        axes.set_xlabel("actions played")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3)
    key = "thin: one run; thick: the mean, where all have the figure" if len(groups) < len(histories) else None
    for text in part.legend(means.values(), means, title=key, loc="outside lower center", frameon=False).get_texts():
        text.set_parse_math(False)
    part.suptitle(printable(game)[:120], fontsize=8, parse_math=False)
    return max(6, 3.3 * columns), 2.3 * rows + 0.7 + 0.2 * len(groups)
