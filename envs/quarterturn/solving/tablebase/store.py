"""Where tables are kept, and how one is found, opened or built."""

import contextlib
import functools
import os
import shlex
from pathlib import Path

from quarterturn.core import registry
from quarterturn.core.defining.options import options_as_text
from quarterturn.core.defining.tablebase_plan import Plan
from quarterturn.core.errors import OptionError
from quarterturn.core.game import Game
from quarterturn.core.states import States
from quarterturn.files import remove_drafts
from quarterturn.machine import usable_cores
from quarterturn.solving.tablebase.building import Report, check_room, solve_and_check
from quarterturn.solving.tablebase.file import TablebaseError, TableFile, write_table
from quarterturn.solving.tablebase.probe import Probe


@functools.lru_cache(maxsize=16)
def plan_for(game: Game) -> Plan:
    plan = game.definition.tablebase_plan()
    if plan is None:
        raise OptionError(f"{game.name} has no tablebase; qt.solve gives exact answers for small positions")
    return plan


def can_have(game: Game) -> bool:
    try:
        plan_for(game)
    except OptionError:
        return False
    return True


def rules_of(game: Game) -> str:
    """The same for all games that one table serves."""
    return f"{game.name}_v{game.version}-{plan_for(game).label}"


def path_for(game: Game) -> Path:
    import platformdirs  # on use, to keep `import quarterturn` quick

    folder = os.environ.get("QUARTERTURN_TABLES") or platformdirs.user_cache_dir("quarterturn", appauthor=False)
    return Path(os.path.expanduser(folder), f"{rules_of(game)}.table").absolute()


def command_for(game: Game) -> str:
    defaults = options_as_text(registry.game(game.name, version=game.version).options)
    options = [item for item in options_as_text(game.options).items() if item not in defaults.items()]
    options += [("version", str(game.version))] * bool(game.version)
    flags = (word for name, text in options for word in (f"--{name}", text))
    return shlex.join(["quarterturn", "tablebase", game.name, *flags])


def load(game: Game) -> Probe:
    if not os.path.exists(path := path_for(game)):
        raise TablebaseError(f"there is no tablebase at {path}; build it with: {command_for(game)}")
    file = path.stat()
    return _open(game, path, file.st_ino, file.st_size, file.st_mtime_ns)


def find(game: Game) -> Probe | None:
    """The game's table, if it has one and that has been built. A damaged file is an error."""
    return load(game) if can_have(game) and os.path.exists(path_for(game)) else None


def find_for(states: States) -> Probe | None:
    """The same, if it holds all these positions. One that was typed may have other pieces than the game's start."""
    table = find(states.game)
    return table if table and table.covers(states).all() else None


@functools.lru_cache(maxsize=8)  # a table remembers which of its blocks have been checked
def _open(game: Game, path: Path, *_which_file: int) -> Probe:
    plan, remedy = plan_for(game), f"delete it, or replace it with: {command_for(game)} --rebuild"
    return Probe(plan, TableFile(path, rules_of(game), plan.index_size, remedy))


def build(game: Game, threads: int | None = None, report: Report = lambda *_: None) -> None:
    """Any table that was there stays until the new one is whole."""
    plan, path = plan_for(game), path_for(game).resolve()
    finished = path.with_suffix(".finished")  # it waits there if the old one cannot be replaced yet
    if not finished.is_file():
        remove_drafts(path)
        remove_drafts(finished)
        check_room(plan, path)
        solved = solve_and_check(game, plan, threads or usable_cores(), report)
        report("saving", 0, 1)
        try:
            write_table(finished, rules_of(game), solved)
        except OSError as error:
            raise TablebaseError(f"the new table could not be saved as {path}, and is lost: {error.strerror}") from None
    _open.cache_clear()  # Windows replaces no file that is open
    try:
        with contextlib.suppress(FileNotFoundError):  # another build of the same table was quicker
            finished.replace(path)
    except OSError as error:
        raise TablebaseError(
            f"{path} cannot be replaced ({error.strerror}), so the new table is kept as {finished.name}; "
            "close the programs that use the old one, and run the same command again"
        ) from None
