"""Results as pictures."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from quarterturn.core.errors import OptionError, printable
from quarterturn.extras import require
from quarterturn.jit.arrays import Array
from quarterturn.outputs import PICTURE, write_output

FORMATS = ("png", "svg", "pdf")
_LONGEST_LABEL = 40
_MOST_WITH_NUMBERS = 24  # agents whose heat map still has room for a number in each cell


def picture_format(path: str | os.PathLike[str]) -> str:
    """Raises unless a picture of this name can be drawn."""
    kind = Path(path).suffix[1:].lower()
    if kind not in FORMATS:
        raise OptionError(f"the picture's name must end in .png, .svg or .pdf, unlike {os.fspath(path)!r}")
    require("matplotlib", "analysis")
    return kind


def short_label(name: str) -> str:
    name, half = printable(name), _LONGEST_LABEL // 2
    return name if len(name) <= _LONGEST_LABEL else f"{name[:half]}...{name[3 - half :]}"


def draw_standings(
    path: str | os.PathLike[str], title: str, names: Sequence[str], ratings: Array, intervals: Array, ahead: Array
) -> None:
    """Ratings on the left, and who is ahead of whom on the right."""
    rows = np.arange(len(names))
    labels = [short_label(name) for name in names]
    side = min(2.2 + 0.3 * len(names), 24)
    size = min(9, 50 * side / len(names))
    margin = max(map(len, labels)) * size / 120
    figure = _figure(title, side + 4 + margin, side + margin)
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=(3, side))

    left.errorbar(ratings, rows, xerr=np.abs(intervals.T - ratings), fmt="o", markersize=4, capsize=2)
    left.set_yticks(rows, labels, fontsize=size, parse_math=False)
    left.set_title("Elo, with 95% intervals", fontsize=10)
    left.grid(alpha=0.3)

    ahead = np.where(rows == rows[:, None], np.nan, ahead)
    right.set_facecolor("0.75")
    image = right.imshow(ahead, cmap="RdBu", vmin=0, vmax=1, aspect="auto")
    right.set_xticks(rows, labels, fontsize=size, parse_math=False, rotation=45, ha="right", rotation_mode="anchor")
    right.set_title("how often the row is ahead of the column", fontsize=10)
    figure.colorbar(image, ax=right)
    for (row, column), share in np.ndenumerate(ahead) if len(names) <= _MOST_WITH_NUMBERS else ():
        if not np.isnan(share):
            ink = "white" if abs(share - 0.5) > 0.3 else "black"
            right.text(column, row, f"{share:.2f}", ha="center", va="center", fontsize=7, color=ink)
    _save(figure, path)


def draw_grades(
    path: str | os.PathLike[str],
    title: str,
    chances: Mapping[str, float],
    scores: Mapping[str, Sequence[Sequence[float]]],
) -> None:
    """A row for each band. `scores` has, for each agent and band, the accuracy and the ends of its interval."""
    rows = np.arange(len(chances))
    height = 1.6 + len(rows) * (0.2 + 0.05 * len(scores))
    figure = _figure(title, 8, height)
    axes = figure.subplots()
    marks = [axes.barh(rows, list(chances.values()), 0.85, color="0.88")]
    for nth, results in enumerate(scores.values()):
        accuracy, *ends = np.transpose(results)
        place = rows + 0.7 * ((nth + 0.5) / len(scores) - 0.5)
        marks.append(axes.errorbar(accuracy, place, xerr=abs(ends - accuracy), fmt="o", markersize=4))
    axes.set_yticks(rows, list(chances))
    axes.set(xlim=(0, 1.02), ylim=(len(rows) - 0.5, -0.5), xlabel="share of moves that are right, with 95% intervals")
    axes.grid(axis="x", alpha=0.3)
    legend = figure.legend(marks, ["chance", *map(short_label, scores)], loc="outside right center", frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    _save(figure, path)


def _figure(title: str, width: float, height: float) -> Any:
    figure = require("matplotlib.figure", "analysis").Figure((width, height), layout="constrained")
    figure.suptitle(title, fontsize=9, wrap=True, parse_math=False)
    return figure


def _save(figure: Any, path: str | os.PathLike[str]) -> None:
    kind = picture_format(path)
    with write_output(path, PICTURE) as file:
        figure.savefig(file, format=kind, dpi=120)
