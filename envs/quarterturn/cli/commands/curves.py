"""`quarterturn curves`: the learning curves of training runs."""

from pathlib import Path
from typing import Annotated

import typer

from quarterturn.cli.outputs import check_outputs
from quarterturn.evaluation.plots import picture_format
from quarterturn.experiments.curves import draw_curves
from quarterturn.experiments.history import read_histories
from quarterturn.outputs import PICTURE, write_output


def command(
    folders: Annotated[list[str], typer.Argument(help="Folders of runs, or patterns like runs/*.", show_default=False)],
    out: Annotated[Path, typer.Option(help="A .png, .svg or .pdf file.", dir_okay=False)] = Path("curves.png"),
) -> None:
    """Draw each figure of training runs against their steps.

    Runs that differ only in their seed share a colour, and their mean is drawn too. Each task or game has its panels.
    """
    check_outputs([(out, PICTURE)])
    kind = picture_format(out)
    content = draw_curves(read_histories(folders), kind)
    with write_output(out, PICTURE) as file:
        file.write(content)
    print(f"The curves are in {out}")
