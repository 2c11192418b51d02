"""Learning curves: a panel for each task or game and figure, and a colour for runs that differ only in their seed."""

import io
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from quarterturn.agents.names import distinct_names
from quarterturn.core.errors import printable
from quarterturn.evaluation.plots import short_label
from quarterturn.experiments.history import History, values_of
from quarterturn.jit.arrays import Array
from quarterturn.networks import baseline

_TITLES = {"against": "score against its opponent", "grade": "moves exactly right", "exam": "right in the exam"}
_OPPONENTS = ("random", "greedy", "alphabeta", "mcts", *baseline.NAMES)


class Section(NamedTuple):
    title: str
    panels: Mapping[str, Mapping[str, Sequence[Array]]]  # by title, and then by the same labels: a curve for each run


def groups_of(histories: Sequence[History]) -> dict[str, list[History]]:
    """Runs of one method, named by their algorithm and by the settings that tell its runs on some task apart.

    A setting that differs only from task to task is taken to be suited to each, and makes no other method.
    """
    firsts: dict[tuple[str, str], dict[str, Any]] = {}
    apart: dict[str, dict[str, None]] = defaultdict(dict)
    for _, own, _ in histories:
        first = firsts.setdefault((own["algorithm"], str(own.get("task") or "")), own)
        differing = (name for name in first | own if name != "seed" and first.get(name) != own.get(name))
        apart[own["algorithm"]] |= dict.fromkeys(differing)
    kinds = [[own["algorithm"], *map(own.get, apart[own["algorithm"]])] for _, own, _ in histories]
    groups: dict[int, list[History]] = defaultdict(list)
    for kind, history in zip(kinds, histories, strict=True):
        groups[kinds.index(kind)].append(history)
    labels = []
    for run, own, _ in (runs[0] for runs in groups.values()):
        told = "".join(f" {name}={own[name]}" for name in apart[own["algorithm"]] if name in own)
        labels.append(own["algorithm"] + (told if len(told) < 56 else f" as in {run}"))
    return dict(zip(distinct_names(labels), groups.values(), strict=True))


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
    """The content of a png, svg or pdf file. Each task or game has its own panels, as its figures differ in meaning."""
    by_title: dict[str, list[History]] = {}
    for history in histories:
        by_title.setdefault(str(history.settings.get("task") or history.settings.get("game", "")), []).append(history)
    return draw_sections([Section(title, _panels(runs)) for title, runs in by_title.items()], kind)


def _panels(histories: Sequence[History]) -> dict[str, dict[str, list[Array]]]:
    groups = {label + f", {len(runs)} runs" * (len(runs) > 1): runs for label, runs in groups_of(histories).items()}
    return {
        f"score against {figure}" if figure.partition(":")[0] in _OPPONENTS else _TITLES.get(figure, figure): {
            label: [points(run, figure) for run in runs] for label, runs in groups.items()
        }
        for figure in {name: None for history in histories for row in history.rows for name in values_of(row)}
    }


def draw_sections(sections: Sequence[Section], kind: str) -> bytes:
    from matplotlib.figure import Figure

    picture = Figure(layout="constrained")
    grid = picture.add_gridspec(len(sections), 1)
    sizes = np.array([_draw_section(picture.add_subfigure(grid[at]), *each) for at, each in enumerate(sections)])
    grid.set_height_ratios(sizes[:, 1])
    picture.set_size_inches(sizes[:, 0].max(), sizes[:, 1].sum())
    picture.savefig(content := io.BytesIO(), dpi=110, format=kind)
    return content.getvalue()


def _draw_section(part: Any, title: str, panels: Mapping[str, Mapping[str, Sequence[Array]]]) -> tuple[float, float]:
    """Gives the inches that it needs. Each run is a thin line. A mean is thick, in a band that spans its runs."""
    from matplotlib.ticker import EngFormatter

    columns = 2 if len(panels) == 4 else min(3, max(1, len(panels)))
    rows, means, key = max(1, math.ceil(len(panels) / columns)), {}, None
    axes: Any = None
    for place, (name, groups) in enumerate(panels.items(), 1):
        axes = part.add_subplot(rows, columns, place, sharex=axes)
        for number, (label, curves) in enumerate(groups.items()):
            if not curves:  # it keeps its colour for the other panels
                continue
            style = {"color": f"C{number}", "ls": "--" if number // 10 % 2 else "-"}  # there are ten colours
            for curve in curves:
                axes.plot(*curve, **style, lw=0.5, marker=".", markersize=3, alpha=0.5)
            steps, values = aligned(curves)
            (means[printable(label)],) = axes.plot(steps, values.mean(axis=0), **style, lw=2)
            axes.fill_between(steps, values.min(axis=0), values.max(axis=0), color=style["color"], alpha=0.2, lw=0)
            if len(curves) > 1:
                key = "thin: one run; thick: the mean; band: the lowest to the highest"
        axes.set_title(short_label(name), fontsize=10, parse_math=False)
        axes.set_xlabel("actions played")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3)
    for text in part.legend(means.values(), means, title=key, loc="outside lower center", frameon=False).get_texts():
        text.set_parse_math(False)
    part.suptitle(printable(title)[:120], fontsize=8, parse_math=False)
    return max(6, 3.3 * columns), 2.3 * rows + 0.7 + 0.2 * len(means)
