"""Builds a table on several threads, and checks it against the game's own rules before it is saved."""

import contextlib
import os
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeAlias

import numpy as np

from quarterturn.core.defining.tablebase_plan import DRAW, UNUSED, Solved, Spread, TablebasePlan
from quarterturn.core.game import Game, state_of
from quarterturn.core.hooks import OVER, PHASE
from quarterturn.files import remove_drafts
from quarterturn.solving.tablebase.file import Entries, TablebaseError
from quarterturn.solving.tablebase.probe import Probe
from quarterturn.solving.tablebase.sampling import draw_positions

Report: TypeAlias = Callable[[str, int, int], None]  # a stage, how much of it is done, and how much there is

CHECKED = 1_000_000  # positions, or as many as there are
_PIECE = 1 << 15  # of a job: small enough that Ctrl-C never waits long for one


def check_room(plan: TablebasePlan, path: Path) -> None:
    import psutil  # slow to import, and needed only here

    folder = path.parent
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if not folder.is_dir() or not os.access(folder, os.W_OK) or path.is_dir():
        raise TablebaseError(f"{path} cannot be written to; set QUARTERTURN_TABLES to another folder")
    remove_drafts(path)
    for what, needed, free, advice in (
        ("memory", plan.memory, psutil.virtual_memory().available, "close other programs"),
        (f"disk in {folder}", plan.disk, shutil.disk_usage(folder).free, "set QUARTERTURN_TABLES to another folder"),
    ):
        if needed > free:
            raise TablebaseError(
                f"the tablebase for {plan.label} needs {needed / 1e9:.2f} GB of {what}, and {free / 1e9:.2f} GB is "
                f"free; {advice}, or build a smaller variant"
            )


def solve_and_check(game: Game, plan: TablebasePlan, threads: int, report: Report) -> Solved:
    pool = ThreadPoolExecutor(threads, "quarterturn")

    def spread(stage: str, job: Callable[[int, int], int | None], count: int) -> int:
        starts, total = range(0, count, _PIECE), 0
        report(stage, 0, len(starts))
        for done, result in enumerate(pool.map(lambda start: job(start, min(count, start + _PIECE)), starts), 1):
            total += result or 0
            report(stage, done, len(starts))
        return total

    try:
        solved = plan.solve(spread)
        _check(Probe(game, plan, Entries(solved)), spread)
    finally:
        pool.shutdown(cancel_futures=True)
    return solved


def _check(probe: Probe, spread: Spread) -> None:
    """A stored value is right if it is what the game's kernels make of the values a turn later."""
    count = min(CHECKED, probe.plan.positions)
    sample = draw_positions(probe, np.arange(DRAW + 1) != UNUSED, count, 0, np.random.default_rng(0))

    def compare(start: int, stop: int) -> None:
        states = sample[start:stop]
        goes_on, expected = states[:, PHASE] != OVER, np.full(len(states), -DRAW)
        expected[goes_on] = probe.merits_by_looking_ahead(states[goes_on])
        if len(wrong := states[probe.merits(states) != expected]):
            position = state_of(probe.game, wrong[0])
            raise TablebaseError(f"the new tablebase disagrees with the rules in {position}, so it was not saved")

    spread("checking", compare, count)
