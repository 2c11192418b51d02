"""Learning curves: a panel for each figure, and a line for each group of runs that differ only in their seed."""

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


def aligned(runs: Sequence[History], figure: str) -> tuple[Array, Array]:
    """Steps, and runs x steps of values. Timed runs are evaluated at different steps, so these are interpolated.

    Only the steps at which every run has the figure count, so that a mean is always over the same runs.
    """
    curves = [np.array([(row["steps"], row[figure]) for row in run.rows if figure in row]).T for run in runs]
    if not all(curve.size for curve in curves):
        return np.zeros(0), np.zeros((len(runs), 0))
    steps = np.unique(np.concatenate([curve[0] for curve in curves]))
    steps = steps[(steps >= max(curve[0, 0] for curve in curves)) & (steps <= min(curve[0, -1] for curve in curves))]
    return steps, np.array([np.interp(steps, *curve) for curve in curves])


def draw_curves(histories: Sequence[History], kind: str) -> bytes:
    """The content of a png, svg or pdf file. A band spans a group's lowest and highest run."""
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D
    from matplotlib.ticker import EngFormatter

    figures = [*{name: None for history in histories for row in history.rows for name in row if name not in AXES}]
    groups, columns = groups_of(histories), 2 if len(figures) == 4 else min(3, max(1, len(figures)))
    rows = max(1, math.ceil(len(figures) / columns))
    picture = Figure(figsize=(max(6, 3.3 * columns), 2.3 * rows + 0.5 + 0.2 * len(groups)), layout="constrained")
    axes: Any = None
    for place, figure in enumerate(figures, 1):
        axes = picture.add_subplot(rows, columns, place, sharex=axes)
        for number, runs in enumerate(groups.values()):
            steps, values = aligned(runs, figure)
            axes.plot(steps, values.mean(axis=0), color=f"C{number}", marker="." if len(runs) == 1 else None)
            axes.fill_between(steps, values.min(axis=0), values.max(axis=0), color=f"C{number}", alpha=0.2, lw=0)
        title = f"score against {figure}" if figure.partition(":")[0] in _OPPONENTS else _TITLES.get(figure, figure)
        axes.set_title(short_label(title), fontsize=10, parse_math=False)
        axes.set_xlabel("actions played")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3)
    lines = [Line2D([], [], color=f"C{number}") for number in range(len(groups))]
    for text in picture.legend(lines, [*map(printable, groups)], loc="outside lower center", frameon=False).get_texts():
        text.set_parse_math(False)
    if len(games := {str(history.settings.get("game")) for history in histories}) == 1:
        picture.suptitle(printable(games.pop())[:120], fontsize=8, parse_math=False)
    picture.savefig(content := io.BytesIO(), dpi=110, format=kind)
    return content.getvalue()
