"""`quarterturn curves`: the learning curves of training runs."""

from pathlib import Path
from typing import Annotated

import typer

from quarterturn.evaluation.plots import picture_format
from quarterturn.files import atomic_write, naming
from quarterturn.training.curves import draw_curves
from quarterturn.training.history import read_histories


def command(
    folders: Annotated[list[str], typer.Argument(help="Folders of runs, or patterns like runs/*.", show_default=False)],
    out: Annotated[Path, typer.Option(help="A .png, .svg or .pdf file.", dir_okay=False)] = Path("curves.png"),
) -> None:
    """Draw each figure of training runs against their steps.

    Runs that differ only in their seed become one line, their mean, in a band from the lowest to the highest.
    """
    kind = picture_format(out)
    content = draw_curves(read_histories(folders), kind)
    with naming(out), atomic_write(out) as file:
        file.write(content)
    print(f"The curves are in {out}")
