"""A tournament as a picture: ratings on the left, and who is ahead of whom on the right."""

import os
from collections.abc import Sequence

import numpy as np

from quarterturn.evaluation.plots import picture_format, short_label
from quarterturn.extras import require
from quarterturn.jit.arrays import Array
from quarterturn.outputs import PICTURE, write_output

_MOST_WITH_NUMBERS = 24  # agents whose heat map still has room for a number in each cell


def draw_standings(
    path: str | os.PathLike[str], title: str, names: Sequence[str], ratings: Array, intervals: Array, ahead: Array
) -> None:
    kind, rows = picture_format(path), np.arange(len(names))
    labels = [short_label(name) for name in names]
    side = min(2.2 + 0.3 * len(names), 24)
    size = min(9, 50 * side / len(names))
    margin = max(map(len, labels)) * size / 120
    figure = require("matplotlib.figure", "analysis").Figure((side + 4 + margin, side + margin), layout="constrained")
    figure.suptitle(title, fontsize=9, wrap=True, parse_math=False)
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
    with write_output(path, PICTURE) as file:
        figure.savefig(file, format=kind, dpi=120)
