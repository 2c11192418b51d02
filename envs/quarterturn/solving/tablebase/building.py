"""Builds a table on several threads, and checks it against the game's own rules before it is saved."""

import contextlib
import os
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeAlias

import numpy as np

from quarterturn.core.defining.tablebase_plan import HORIZON, Entries, Plan, Spread
from quarterturn.core.game import Game
from quarterturn.core.states import states_of
from quarterturn.machine import free_memory
from quarterturn.solving.solver import final_value
from quarterturn.solving.tablebase.file import TablebaseError
from quarterturn.solving.tablebase.probe import Probe

Report: TypeAlias = Callable[[str, int, int], None]  # a stage, how much of it is done, and how much there is

CHECKED = 1_000_000  # positions, or as many as there are
_PIECE = 1 << 15  # of a job: small enough that Ctrl-C never waits long for one


def check_room(plan: Plan, path: Path) -> None:
    folder = path.parent
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if not folder.is_dir() or not os.access(folder, os.W_OK) or path.is_dir():
        raise TablebaseError(f"{path} cannot be written to; set QUARTERTURN_TABLES to another folder")
    for what, needed, free, advice in (
        ("memory", plan.memory, free_memory(), "close other programs, raise this job's limit"),
        (f"disk in {folder}", plan.disk, shutil.disk_usage(folder).free, "set QUARTERTURN_TABLES to another folder"),
    ):
        if needed > free:
            raise TablebaseError(
                f"the tablebase for {plan.label} needs {needed / 1e9:.2f} GB of {what}, and {free / 1e9:.2f} GB is "
                f"free; {advice}, or build a smaller variant"
            )


def solve_and_check(game: Game, plan: Plan, threads: int, report: Report) -> Entries:
    pool = ThreadPoolExecutor(threads, "quarterturn")

    def spread(stage: str, job: Callable[[int, int], int | None], count: int, piece: int = _PIECE) -> int:
        starts, total = range(0, count, piece), 0
        report(stage, 0, len(starts))
        for done, result in enumerate(pool.map(lambda start: job(start, min(count, start + piece)), starts), 1):
            total += result or 0
            report(stage, done, len(starts))
        return total

    try:
        solved = plan.build(spread)
        _check(game, Probe(plan, solved), spread)
    finally:
        pool.shutdown(cancel_futures=True)
    return solved


def _check(game: Game, probe: Probe, spread: Spread) -> None:
    """A stored value is right if it is what the game's kernels make of the values a turn later."""
    sample = states_of(game, probe.plan.draw_for_checking(probe.entries, CHECKED, np.random.default_rng(0)))

    def compare(start: int, stop: int) -> None:
        states = sample[start:stop]
        goes_on, expected = ~states.is_over, np.empty(len(states), np.int64)
        expected[goes_on] = probe.merits_by_looking_ahead(states[goes_on])
        expected[~goes_on] = [HORIZON * final_value(state) for state in states[~goes_on]]
        if len(wrong := states[probe.merits(states) != expected]):
            raise TablebaseError(f"the new tablebase disagrees with the rules in {wrong[0]}, so it was not saved")

    spread("checking", compare, len(sample), _PIECE // 8)
