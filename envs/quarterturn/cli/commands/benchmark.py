"""`quarterturn benchmark`: a user's runs among the reference runs."""

from pathlib import Path
from typing import Annotated

import typer

from quarterturn.cli.outputs import check_outputs
from quarterturn.evaluation.plots import picture_format
from quarterturn.evaluation.spreadsheet import csv_text
from quarterturn.experiments.comparison import compare
from quarterturn.outputs import BENCHMARK_ROWS, PICTURE, write_output


def command(
    folders: Annotated[list[str] | None, typer.Argument(help="Folders of runs, or patterns like runs/*.")] = None,
    out: Annotated[Path | None, typer.Option(help="Draw the curves to a .png, .svg or .pdf.", dir_okay=False)] = None,
    csv: Annotated[Path | None, typer.Option(help="Write every number to this file.", dir_okay=False)] = None,
) -> None:
    """Print the benchmark's table, with your runs among the references. With no folders, it has the references alone.

    A run that is unfinished, over its budget or on other rules is named and left out.
    """
    check_outputs([(out, PICTURE), (csv, BENCHMARK_ROWS)])
    if out:
        picture_format(out)
    comparison = compare(folders or ())
    if csv:
        with write_output(csv, BENCHMARK_ROWS) as file:
            file.write(csv_text(comparison.rows()).encode())
    if out:
        comparison.plot(out)
