"""The figures of a run so far: how a row is measured, shown and written. Every kind of run keeps one."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, SupportsFloat, TypeAlias

import numpy as np

from quarterturn.agents.agent import Agent
from quarterturn.core.errors import OptionError, quote
from quarterturn.core.game import Game
from quarterturn.evaluation.spreadsheet import csv_text
from quarterturn.experiments.figure import Figure, usual_figures
from quarterturn.experiments.history import AXES, HISTORY, SETTINGS, Row, cells_of
from quarterturn.experiments.task import SLACK, Task
from quarterturn.files import atomic_write

Measure: TypeAlias = Callable[[Agent], Mapping[str, float | Figure]]

EVALUATIONS = 10
_ON_THE_WAY = 10  # times fewer games than at the end of a task, as its curves are means over seeds


@dataclass(eq=False)
class Journal:
    subject: Task | Game
    folder: Path
    settings: dict[str, Any]  # with the seed
    rows: list[Row]
    measure: Measure | None
    games: int  # for each figure, if there is no task

    def is_due(self, evaluations: int, share_of: Callable[[Row], float], share: float) -> bool:
        """Whether a row is due. It goes by the last, so that a run makes the one that a stop or an error left out."""
        return not self.rows or has_passed(evaluations, share_of(self.rows[-1]), share)

    def add_row(self, steps: int, seconds: float, agent: Agent, more: Mapping[str, Figure]) -> dict[str, Figure]:
        """Measure the agent, and give all figures. If that raises, no row is added."""
        subject, seed = self.subject, self.settings["seed"]
        if isinstance(subject, Task):
            fewer = _ON_THE_WAY if steps < (1 - SLACK) * subject.steps else 1
            figures = subject.score(agent, seed, -(-subject.games // fewer))
        else:
            figures = usual_figures(subject, agent, seed, self.games)
        figures |= more
        figures |= _own_figures(self.measure(agent) if self.measure else {}, [*AXES, *figures])
        self.rows.append({"steps": steps, "seconds": seconds} | cells_of(figures))
        return figures

    def line(self, figures: Mapping[str, Figure]) -> str:
        """To print for the last row. It leaves out the rungs of a ladder."""
        rungs = self.subject.opponents if isinstance(self.subject, Task) else ()
        shown = "  ".join(f"{name} {figure}" for name, figure in figures.items() if name not in rungs)
        return "{steps:>11,} actions {seconds:6.0f} s  ".format_map(self.rows[-1]) + shown

    def write(self) -> None:
        for name, text in (SETTINGS, json.dumps(self.settings, indent=1)), (HISTORY, csv_text(self.rows)):
            with atomic_write(self.folder / name) as file:
                file.write(text.encode())


def has_passed(marks: int, since: float, share: float) -> bool:
    """Whether a run has passed one of so many even marks between two shares of it."""
    return int(share * marks) > int(since * marks)


def _own_figures(given: object, taken: list[str]) -> dict[str, Figure]:
    if not isinstance(given, Mapping):
        raise OptionError(f"measure must return a dict of numbers by name, not {quote(given)}")
    for name, value in given.items():
        if not isinstance(name, str) or not re.fullmatch(r"\w[\w .:/@=%()+-]{0,79}(?<! )", name):
            raise OptionError(f"measure must give each figure a short, plain name, unlike {quote(name)}")
        if name in taken:
            raise OptionError(f"measure cannot call a figure {quote(name)}, as the run has its own of that name")
        if not isinstance(value, SupportsFloat | Figure) or np.ndim(value):  # type: ignore[arg-type]
            raise OptionError(f"measure must give a number for {quote(name)}, not {quote(value)}")
    return {str(name): value if isinstance(value, Figure) else Figure(float(value)) for name, value in given.items()}
