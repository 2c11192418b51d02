"""A user's runs among the reference runs, which ship in `references/METHOD/TASK-SEED`."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from quarterturn.core.errors import printable, quote
from quarterturn.evaluation.plots import picture_format, short_label
from quarterturn.experiments import over_seeds
from quarterturn.experiments.curves import Section, draw_sections, groups_of, points
from quarterturn.experiments.figure import Figure
from quarterturn.experiments.history import Folders, History, is_counted, read_histories, values_of
from quarterturn.experiments.task import SLACK, task, task_names
from quarterturn.jit.arrays import Array
from quarterturn.outputs import PICTURE, write_output

REFERENCES = Path(__file__).with_name("references")


@dataclass(eq=False)
class Method:
    name: str
    plans: bool
    is_reference: bool
    runs: dict[str, list[History]] = field(default_factory=dict)  # by task

    def scores(self, task: str, figure: str = "ladder") -> Array:
        """At the end of each run."""
        return np.array([run.rows[-1][figure] for run in self.runs.get(task, ()) if figure in run.rows[-1]])


class Comparison:
    """The result of `compare`. Its text is the table.

    Attributes:
        left_out: for each folder that does not count, the cause.
    """

    def __init__(self, _references: Sequence[History], _own: Sequence[History]) -> None:
        self.left_out: dict[str, str] = {}
        self._methods: list[Method] = []
        for run in self._admitted(_references):
            self._place(run, f"{Path(run.run).parent.name} (reference)", is_reference=True)
        for label, runs in groups_of([*self._admitted(_own)]).items():
            for run in runs:
                self._place(run, label, is_reference=False)
        self._tasks = [name for name in task_names() if any(name in method.runs for method in self._methods)]

    def rows(self) -> list[dict[str, Any]]:
        """Every number, as rows for `pandas.DataFrame`.

        Returns:
            Dicts with `method`, `plans`, `task`, `figure`, `against`, `value`, `low`, `high` and `seeds`. A task's rows
            are means over seeds. Where `task` is `"all"`, the figure is `"iqm"`, the interquartile mean of the ladder;
            or `"beats"`, the chance to beat the method `against`. With under three seeds there is no interval.
        """
        found = [(method, *key, "", figure) for method in self._methods for key, figure in self._means(method).items()]
        for ours, theirs in itertools.permutations(self._methods, 2):
            found += [(ours, "all", "beats", theirs.name, chance) for chance, _ in _chance(ours, theirs)]
        return [
            {"method": method.name, "plans": method.plans, "task": task, "figure": name, "against": against}
            | dict(zip(("value", "low", "high"), (figure.value, *(figure.interval or (None, None))), strict=True))
            | {"seeds": figure.count}
            for method, task, name, against, figure in found
        ]

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Draw the ladder's curves to `path`, a .png, .svg or .pdf. It needs the extra `analysis`."""
        kind, methods = picture_format(path), {each.name + ", which plans" * each.plans: each for each in self._methods}
        panels = {
            name: {label: [points(run, "ladder") for run in each.runs.get(name, ())] for label, each in methods.items()}
            for name in self._tasks
        }
        content = draw_sections([Section("The mean score against each task's ladder", panels)], kind)
        with write_output(path, PICTURE) as file:
            file.write(content)

    def __str__(self) -> str:
        parts = [part for plans in (False, True) for part in self._parts(plans)]
        key = f"Each figure is a mean over seeds, with its 95% interval if there are {over_seeds.FEWEST} or more."
        left_out = [printable(f"{folder} is left out, as {cause}.") for folder, cause in self.left_out.items()]
        return "\n\n".join([*parts, "\n".join([key, *left_out])])

    def __repr__(self) -> str:
        return f"<comparison of {len(self._methods)} methods on {len(self._tasks)} tasks>"

    def _admitted(self, runs: Sequence[History]) -> Iterator[History]:
        for run in runs:
            if cause := _why_not(run):
                self.left_out[run.run] = cause
            else:
                yield run

    def _place(self, run: History, name: str, is_reference: bool) -> None:
        key = name, bool(run.settings.get("plans")), is_reference
        method = next((each for each in self._methods if (each.name, each.plans, each.is_reference) == key), None)
        if method is None:
            self._methods.append(method := Method(*key))
        runs = method.runs.setdefault(run.settings["task"], [])
        if twin := next((other for other in runs if other.settings["seed"] == run.settings["seed"]), None):
            self.left_out[run.run] = f"it repeats the seed of {twin.run}"
        else:
            runs.append(run)

    def _means(self, method: Method) -> dict[tuple[str, str], Figure]:
        """By task and figure. There is an aggregate only over all tasks, as some are harder than others."""
        keys = [(name, figure) for name, runs in method.runs.items() for figure in _task_figures(runs[0])]
        means = {key: over_seeds.mean(method.scores(*key)) for key in keys}
        if len(method.runs) == len(task_names()):
            means["all", "iqm"] = over_seeds.interquartile_mean([*map(method.scores, self._tasks)])
        return means

    def _parts(self, plans: bool) -> Iterator[str]:
        means = {method: self._means(method) for method in self._methods if method.plans == plans}
        if not means:
            return
        ladders = {name: (name, "ladder") for name in self._tasks} | {"all (IQM)": ("all", "iqm")}
        found = {key: None for name in self._tasks for own in means.values() for key in own if key[0] == name}
        others = {" ".join(key): key for key in found if key[1] not in ("ladder", *task(key[0]).opponents)}
        for title, columns in ("ladder", ladders), ("other figures", others):
            rows = [
                [short_label(method.name), _seeds(method), *(own.get(key, "") for key in columns.values())]
                for method, own in means.items()
                if own.keys() & columns.values()
            ]
            if rows:
                yield _table([title + " of planners" * plans, "seeds", *columns], rows)
        pairs = [(later, earlier) for earlier, later in itertools.combinations(means, 2)]
        if not all(each.is_reference for each in self._methods):  # a user's own come last
            pairs = [pair for pair in pairs if not pair[0].is_reference]
        if rows := [
            [short_label(ours.name), short_label(theirs.name), _with_ends(chance), str(tasks)]
            for ours, theirs in pairs
            for chance, tasks in _chance(ours, theirs)
        ]:
            yield _table(["a run of", "beats one of", "with the chance", "on tasks"], rows)


def compare(folders: Folders = ()) -> Comparison:
    """Print the benchmark's table, with these runs among the reference runs. It needs no PyTorch.

    Runs of one algorithm with equal settings are the seeds of one method. Methods that plan are listed apart. A run
    that has no task, ends more than 5% from its budget or is on other rules is named and left out.

    Args:
        folders: A run's folder, a pattern such as `"runs/*"`, or a list of these. With none, it shows the references.

    Returns:
        The `Comparison`, with `rows()` and `plot(path)`.

    Raises:
        OptionError: If a name matches nothing, or none of the folders holds a run.
        NotationError: If a run's files are damaged.
    """
    references = read_histories(sorted(path.parent for path in REFERENCES.glob("*/*/history.csv")))
    comparison = Comparison(references, read_histories(folders) if folders else [])
    print(comparison)
    return comparison


def _why_not(run: History) -> str | None:
    name, last = run.settings.get("task"), run.rows[-1]
    if name not in task_names():
        return f"its task {quote(name)} is unknown" if name else "it is on no task"
    if run.settings.get("game") != str((own := task(name)).game):
        return f"it is on other rules than {name}, which is {own.game}"
    if last["steps"] < (1 - SLACK) * own.steps:
        return f"it is unfinished, at {last['steps']:,} of {own.steps:,} actions"
    if last["steps"] > (1 + SLACK) * own.steps:
        return f"it is over its budget, at {last['steps']:,} of {own.steps:,} actions"
    return None if 0 <= last.get("ladder", -1) <= 1 else "its last row has no ladder from 0 to 1"


def _task_figures(run: History) -> list[str]:
    """A user's own numbers have no count, and may be no scores."""
    last = run.rows[-1]
    return [figure for figure in values_of(last) if figure == "ladder" or is_counted(last, figure)]


def _chance(ours: Method, theirs: Method) -> Iterator[tuple[Figure, int]]:
    """With the number of tasks that both have, if any."""
    shared = [name for name in task_names() if name in ours.runs and name in theirs.runs]
    if shared and ours.plans == theirs.plans:
        yield over_seeds.chance_to_beat([*map(ours.scores, shared)], [*map(theirs.scores, shared)]), len(shared)


def _table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """In Markdown, to be pasted."""
    cells = [headings, *([*map(str, row)] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


def _seeds(method: Method) -> str:
    counts = sorted(map(len, method.runs.values()))
    return " to ".join(map(str, dict.fromkeys((counts[0], counts[-1]))))


def _with_ends(chance: Figure) -> str:
    return f"{chance.value:.2f}" + (" ({:.2f} to {:.2f})".format(*chance.interval) if chance.interval else "")
