"""Grades as a picture: a row for each band, with a bar for random play and a dot for each agent."""

import os
from collections.abc import Mapping, Sequence

import numpy as np

from quarterturn.evaluation.plots import picture_format, short_label
from quarterturn.extras import require
from quarterturn.outputs import PICTURE, write_output


def draw_grades(
    path: str | os.PathLike[str],
    title: str,
    chances: Mapping[str, float],
    scores: Mapping[str, Sequence[Sequence[float]]],
) -> None:
    """`scores` has, for each agent and band, the accuracy and the ends of its interval."""
    kind, rows = picture_format(path), np.arange(len(chances))
    height = 1.6 + len(rows) * (0.2 + 0.05 * len(scores))
    figure = require("matplotlib.figure", "analysis").Figure((8, height), layout="constrained")
    figure.suptitle(title, fontsize=9, wrap=True, parse_math=False)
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
    with write_output(path, PICTURE) as file:
        figure.savefig(file, format=kind, dpi=120)
