"""`quarterturn grade`: how often agents are exactly right."""

import contextlib
import dataclasses
import sys
from pathlib import Path
from typing import Annotated

import typer

from quarterturn.agents.making import bind
from quarterturn.agents.names import short_names
from quarterturn.cli.agents import AGENT_HELP, Dtype, command_line_agent, rules_for, with_snapshots
from quarterturn.cli.flags import AsJson, GameName, Seed, with_game_options
from quarterturn.cli.outputs import check_outputs
from quarterturn.cli.terminal import print_json, print_table
from quarterturn.core.errors import printable
from quarterturn.evaluation.finished import take_from
from quarterturn.evaluation.grading.grade import POSITIONS, Grade, grade, plot_grades
from quarterturn.evaluation.plots import picture_format
from quarterturn.outputs import PICTURE


@with_game_options
def command(
    game: GameName,
    agents: Annotated[list[str], typer.Argument(help=f"One or more of: {AGENT_HELP}.")],
    options: dict[str, str],
    exam: Annotated[bool, typer.Option("--exam", help="Use the game's exam, and report each band of depth.")] = False,
    positions: Annotated[int | None, typer.Option(help=f"How many; by default {POSITIONS}, or all of an exam.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the result in this .png, .svg or .pdf file.")] = None,
    dtype: Dtype = "int8",
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Compare agents' moves with the exact answers."""
    check_outputs([(plot, PICTURE)])
    if plot:
        picture_format(plot)
    with contextlib.redirect_stdout(sys.stderr):  # what a policy prints is no part of the result
        texts = list(dict.fromkeys(with_snapshots(agents)))
        players = {
            name: command_line_agent(text, seed, dtype) for name, text in zip(short_names(texts), texts, strict=True)
        }
    rules, grades = rules_for(game, options, players.values()), {}
    for player in players.values():
        bind(player, rules)  # one that cannot play is refused before any is graded
    try:
        with contextlib.redirect_stdout(sys.stderr):
            for name, player in players.items():
                grades[name] = grade(rules, player, positions, seed, exam=exam)
    except BaseException as error:
        if isinstance(finished := take_from(error), Grade):
            grades[f"{name} (first {finished.positions:,})"] = finished
        raise
    finally:  # after an error or Ctrl-C too
        if grades and as_json:
            print_json({name: dataclasses.asdict(each) for name, each in grades.items()})
        elif grades:
            print(rules)
            _print_grades(grades)
    if plot:
        plot_grades(plot, grades, str(rules))


def _print_grades(grades: dict[str, Grade]) -> None:
    columns = [{**each.by_turns, "all": each} for each in grades.values()]
    print_table(
        ["band", "positions", "chance", *grades],
        (
            [
                band,
                f"{part.positions:,}",
                f"{part.random_accuracy:.3f}",
                *(_cell(column.get(band)) for column in columns),
            ]
            for band, part in columns[0].items()
        ),
    )
    for note in (note for each in grades.values() for note in each.notes):
        print(printable(note))


def _cell(part: Grade | None) -> str:
    if part is None:  # it was stopped before this band
        return "-"
    return "{:.3f} ({:.2f} to {:.2f})".format(part.accuracy, *part.interval) + f", {part.forfeits:,} illegal" * bool(
        part.forfeits
    )
