"""`quarterturn tablebase`: solve every position of a game."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Annotated

import typer
from rich.progress import BarColumn, TextColumn, TimeElapsedColumn

from quarterturn.cli.flags import AsJson, GameName, with_game_options
from quarterturn.cli.terminal import print_json
from quarterturn.core import registry
from quarterturn.core.errors import printable, whole_number
from quarterturn.core.rows import MAX_THREADS
from quarterturn.evaluation.progress import bars
from quarterturn.solving.tablebase import store
from quarterturn.solving.tablebase.building import Report

_RESULTS = {"won": 1, "lost": -1, "drawn": 0}  # for the mover
_FIRST_SILENCE = 10  # seconds between the first two lines of a log; each later gap is twice as long


@with_game_options
def command(
    game: GameName,
    options: dict[str, str],
    threads: Annotated[int | None, typer.Option(help="How many to build with; one for each core if not given.")] = None,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Replace a table that is already there.")] = False,
    as_json: AsJson = False,
) -> None:
    """Build a game's tablebase in the user's cache folder, or in QUARTERTURN_TABLES. If it is there, check it."""
    rules = registry.game_from_text(game, options)
    threads = None if threads is None else whole_number("threads", threads, 1, MAX_THREADS)
    path = store.path_for(rules)
    if not rebuild and (found := store.find(rules)):
        found.entries.read_all()
    else:
        try:
            with _stages() as report:
                store.build(rules, threads, report)
        except KeyboardInterrupt:
            print("Stopped. Nothing was saved.", file=sys.stderr)
            raise
    table = store.load(rules)
    size, positions, kinds = path.stat().st_size, table.plan.positions, table.counts
    counts = {name: sum(kind.positions for kind in kinds if kind.value == value) for name, value in _RESULTS.items()}
    if as_json:
        print_json({"path": str(path), "bytes": size, "positions": positions, **counts, "census": table.entries.census})
        return
    print(f"table: {printable(str(path))}, {size:,} bytes\npositions: {positions:,}")
    for name, count in counts.items():
        print(f"{name}: {count:,} ({count / positions:.2%})")
    print(f"longest win: {table.longest_win} of the winner's turns")


@contextlib.contextmanager
def _stages() -> Iterator[Report]:
    """A bar for the stage under way. Where no bar can be drawn, a line now and then."""
    with bars(TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()) as bar:
        task, next_line = bar.add_task(""), 0.0

        def report(stage: str, done: int, total: int) -> None:
            nonlocal next_line
            if bar.disable and (elapsed := bar.tasks[0].elapsed or 0) >= next_line:
                print(f"{elapsed:4.0f} s  {stage}", file=sys.stderr, flush=True)
                next_line = 2 * elapsed + _FIRST_SILENCE
            bar.update(task, description=stage, completed=done, total=total + 1)  # a finished task stops its clock

        yield report
