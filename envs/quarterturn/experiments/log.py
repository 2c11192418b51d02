"""The figures and the folder of a run, for an algorithm of a user's own."""

from __future__ import annotations

import json
import os
import time
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from numpy.typing import DTypeLike

from quarterturn.agents import making
from quarterturn.agents.making import AgentLike
from quarterturn.core.errors import OptionError, QuarterturnError, quote, true_or_false, whole_number
from quarterturn.core.game import Game
from quarterturn.experiments import task as tasks
from quarterturn.experiments.figure import Figure, usual_games
from quarterturn.experiments.history import HISTORY, SETTINGS, read_rows, read_settings
from quarterturn.experiments.journal import EVALUATIONS, Journal, Measure
from quarterturn.experiments.task import SLACK, Task


class Log:
    """Measure an agent as it learns, in any framework, and write a folder that `compare` and `read_runs` take.

    Args:
        task: a `Task` or its name; or a `Game`, with `steps`.
        out: the run's folder, which must hold no other run.
        algorithm: the name of the method, which the runs of all its seeds and tasks share.
        seed: that of the training. It also fixes the games that measure it.
        steps: for a game, how many actions the run will play. A task has its own.
        plans: whether the method also tries actions outside its own games, as a search does.
        settings: any others to keep with the run, as JSON values. Runs that differ in them are not pooled.
        measure: a function from the agent to a dict of more figures, by name.
        resume: keep the rows in `out`, if there are any, and measure again once the steps have passed them.
        progress: print a line for each measurement.

    Raises:
        OptionError: if a setting is wrong, or the folder holds another run.

    Example:
        >>> from quarterturn import training
        >>> log = training.Log(qt.game("turning_points", board="2x2"), "runs/mine", algorithm="mine", seed=0, steps=100)
        >>> figures = log.add(100, "greedy")
                100 actions ... random 0...
        >>> figures["random"].count
        200
    """

    def __init__(
        self,
        task: Task | str | Game,
        out: str | os.PathLike[str],
        *,
        algorithm: str,
        seed: int,
        steps: int | None = None,
        plans: bool = False,
        settings: Mapping[str, Any] | None = None,
        measure: Measure | None = None,
        resume: bool = False,
        progress: bool = True,
    ) -> None:
        subject = task if isinstance(task, Game) else tasks.task(task)
        if not isinstance(algorithm, str) or not algorithm.strip():
            raise OptionError(f"algorithm must be the method's name, not {quote(algorithm)}")
        own: dict[str, Any] = {"algorithm": algorithm, "seed": whole_number("seed", seed, 0, 2**63 - 1)}
        if isinstance(subject, Game):
            own |= {"task": "", "game": str(subject), "steps": whole_number("steps, for a game,", steps, 1)}
        elif steps in (None, subject.steps):
            own |= {"task": subject.name, "game": str(subject.game), "steps": subject.steps}
        else:
            raise OptionError(f"the task {subject.name} has {subject.steps:,} steps; for others, give its game")
        own["plans"] = true_or_false("plans", plans)
        games = usual_games(subject) if isinstance(subject, Game) else subject.games
        self._journal = journal = Journal(subject, Path(out), _with(own, settings or {}), [], measure, games)
        self._claim(resume)
        if journal.rows and journal.rows[-1]["steps"] >= own["steps"]:
            warnings.warn(f"the run in {out} is complete, so its figures will stay as they are", stacklevel=2)
        self._seconds, self._since = journal.rows[-1]["seconds"] if journal.rows else 0, time.monotonic()
        self._steps = 0  # a resumed run may have to catch up with its rows
        self._is_shown = progress

    def add(self, steps: int, agent: AgentLike, *, dtype: DTypeLike = "int8") -> dict[str, Figure]:
        """Call it as often as you like. It measures at the first call, at each tenth of the run, and at its end.

        A run may end up to 5% short. So it also measures at the first call that is so near, and at one that leaves no
        room for another such batch.

        Args:
            steps: the actions played so far, in all seats together, as an int.
            agent: the policy as it is now, as anything that `quarterturn.agent` takes.
            dtype: of the observations that a function gets, `"int8"` or `"float32"`.

        Returns:
            Each `Figure` by name, or an empty dict if no measurement was due.

        Raises:
            QuarterturnError: if `steps` are fewer than before, or the agent fails. The rows so far stay whole.
        """
        journal, budget = self._journal, self._journal.settings["steps"]
        if (steps := whole_number("steps", steps, 0)) < self._steps:
            raise OptionError(f"steps went back from {self._steps:,} to {steps:,}; give the total of the run so far")
        before, self._steps = self._steps, steps
        if before <= (1 + SLACK) * budget < steps and isinstance(journal.subject, Task):
            warnings.warn(f"{steps:,} steps are over the task's {budget:,}, so the run will be left out", stacklevel=2)
        is_due = journal.is_due(EVALUATIONS, lambda row: row["steps"] / budget, steps / budget)
        if not is_due and not _may_be_last(before, steps, journal.rows[-1]["steps"], budget):
            return {}
        self._seconds += time.monotonic() - self._since
        try:
            figures = journal.add_row(steps, round(self._seconds, 3), making.agent(agent, dtype=dtype), {})
        except Exception as error:  # the user's code may raise anything
            cause = error if isinstance(error, QuarterturnError) else repr(error)
            raise QuarterturnError(f"the agent could not be measured at {steps:,} steps: {cause}") from error
        finally:
            self._since = time.monotonic()
        journal.write()
        if self._is_shown:
            print(journal.line(figures), flush=True)
        return figures

    def _claim(self, resume: bool) -> None:
        """Of two runs that begin at once, only one can create the settings. One with no row yet may begin again."""
        journal, folder = self._journal, self._journal.folder
        folder.mkdir(parents=True, exist_ok=True)
        has_results = any((folder / name).exists() for name in (HISTORY, "checkpoint.pt"))
        if (resume or not has_results) and (folder / SETTINGS).exists():
            saved, given = read_settings(folder / SETTINGS), journal.settings
            if changed := [name for name in saved | given if saved.get(name) != given.get(name)]:
                raise OptionError(f"{folder} holds another run, which differs in {quote(changed)}")
            journal.rows = read_rows(folder / HISTORY) if (folder / HISTORY).exists() else []
            return
        try:
            if has_results:
                raise FileExistsError
            with (folder / SETTINGS).open("x", encoding="utf-8") as file:
                json.dump(journal.settings, file, indent=1)
        except FileExistsError:
            raise OptionError(f"{folder} already holds a run; choose another folder, or pass resume=True") from None


def _may_be_last(before: int, steps: int, measured: int, budget: int) -> bool:
    near = (1 - SLACK) * budget
    return near <= steps < budget and measured < steps and (measured < near or budget < 2 * steps - before)


def _with(own: dict[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """All settings, as they will be read back."""
    try:
        given: dict[str, Any] = json.loads(json.dumps({**settings}, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise OptionError(f"settings must be a dict of JSON values: {error}") from None
    if taken := [name for name in own if given.get(name, own[name]) != own[name]]:
        raise OptionError(f"settings cannot have other values than the log's own for {', '.join(taken)}")
    return own | given
