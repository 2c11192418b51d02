import json
import pathlib
import shlex
import shutil
import signal
import sys
import types

import numpy as np
import psutil
import pytest

import quarterturn as qt
from quarterturn.cli import main
from quarterturn.games.house_of_doors.tablebase.doors_plan import DoorsPlan
from quarterturn.solving import solve as solver
from quarterturn.solving.tablebase import file, store
from tests import toy
from tests.processes import start
from tests.samples import DATA
from tests.tablebases import SMALL

TINY = "house_of_doors", "--size", "3", "--doors", "2"


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as stopped:
        main(arguments)
    return stopped.value.code, *capsys.readouterr()


def replace(path, content):
    if sys.platform == "win32":
        pytest.skip("Windows lets nobody change a table that is open")
    path.unlink()
    path.write_bytes(content)


def test_a_missing_table_gives_the_command_that_builds_it(tables, capsys):
    with pytest.raises(qt.TablebaseError, match=r"with: quarterturn tablebase house_of_doors$"):
        qt.tablebase("house_of_doors")
    game = qt.game("house_of_doors", size=3, push="straight", start="a1 c3 b2N")
    with pytest.raises(qt.TablebaseError) as missing:
        qt.tablebase(game)
    assert not tables.exists()
    assert command(capsys, *shlex.split(str(missing.value).partition("with: quarterturn")[2]))[0] == 0
    assert qt.tablebase(game).census == [8, 72]


def test_the_command_builds_once_and_then_checks(tables, capsys, monkeypatch):
    monkeypatch.setattr("quarterturn.cli.commands.tablebase._FIRST_SILENCE", 1000)
    status, output, progress = command(capsys, "tablebase", *TINY, "--threads", "3")
    assert (status, progress.partition(" s  ")[2]) == (0, "listing the doors\n")
    assert "won: 2,880 (14.49%)\nlost: 232 (1.17%)\ndrawn: 16,760 (84.34%)\nlongest win: 2 " in output
    status, output, progress = command(capsys, "tablebase", *TINY, "--json")
    assert (status, json.loads(output)["census"], progress) == (0, [220, 2756, 12, 124], "")

    (path,) = tables.iterdir()
    whole = path.read_bytes()
    replace(path, whole[:-100] + b"\x07" + whole[-99:])
    status, _, error = command(capsys, "tablebase", *TINY)
    assert (status, "is damaged" in error, "--rebuild" in error) == (2, True, True)
    assert command(capsys, "tablebase", *TINY, "--rebuild")[0] == 0
    assert path.read_bytes() == whole


def test_the_solve_command_reads_the_table(table, capsys):
    position = str(table.sample(1, value=0, seed=0)[0])
    output = command(capsys, "solve", "house_of_doors", "--size", "3", "--doors", "5", "--position", position)[1]
    assert "value: a draw" in output
    assert "best play: never ends\nsearched: nothing" in output


def test_a_table_of_the_first_format_opens(tables):
    tables.mkdir()
    shutil.copy(DATA / "tablebase_v1.table", tables / "house_of_doors_v0-3x3-2-sweep.table")
    table = qt.tablebase("house_of_doors", size=3, doors=2)
    assert table.census == [220, 2756, 12, 124]
    search = solver.prepare(table.game.start(0), 2, None, 1)
    for wanted in ({"turns": 2}, {"turns": 1, "value": -1}, {"turns": 1}):
        states = table.sample(20, seed=0, **wanted)
        for state, value, turns in zip(states, *table.lookup(states), strict=True):
            found = search.solve(state, turns=2)
            assert (found.value, found.turns) == (value, turns)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda whole: b"", "is not a tablebase"),
        (lambda whole: b"PK" + whole, "is not a tablebase"),
        (lambda whole: whole[:40], "header cannot be read"),
        (lambda whole: whole[:-1], "bytes, where its header needs"),
        (lambda whole: whole + b"\n", "bytes, where its header needs"),
        (lambda whole: whole.replace(b'"format": 1', b'"format": 2', 1), "has format 2.*upgrade"),
        (lambda whole: whole.replace(b"131400", b"131401", 1), "does not match its checksum"),
        (lambda whole: whole[:2000] + bytes([whole[2000] ^ 1]) + whole[2001:], "does not match its checksum"),
    ],
)
def test_a_damaged_file_is_refused(damage, message, table):
    path = store.path_for(SMALL)
    replace(path, damage(path.read_bytes()))
    for use in (qt.tablebase, lambda game: qt.solve(game.start(0))):
        with pytest.raises(qt.TablebaseError, match=f"{path.name} .*{message}.*--rebuild"):
            use(SMALL)


def test_no_damaged_entry_is_ever_read(table):
    states = table.sample(3000, value=None, seed=0)
    path, (values, turns) = store.path_for(SMALL), table.lookup(states)
    content = np.fromfile(path, np.uint8)
    content[3 * file.BLOCK : 4 * file.BLOCK] ^= 1
    replace(path, content.tobytes())
    damaged, refused = qt.tablebase(SMALL), 0
    for row in range(300):
        try:
            assert damaged.lookup(states[row : row + 1]) == (values[row], turns[row])
        except qt.TablebaseError:
            refused += 1
    assert 0 < refused < 200
    for turns in (1, 20):
        with pytest.raises(qt.TablebaseError, match="does not match its checksum"):
            damaged.sample(1000, turns, seed=0)


def test_a_table_for_other_rules_is_refused(table):
    other = qt.game("house_of_doors", size=3, doors=5, push="straight")
    shutil.copy(store.path_for(SMALL), store.path_for(other))
    with pytest.raises(qt.TablebaseError, match=r"is for other rules: .*3x3-5-sweep"):
        qt.tablebase(other)


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (qt.game("house_of_doors", size=5, doors=1), "no tablebase for size=5"),
        (qt.game("house_of_doors", size=8), "no tablebase for size=8"),
        (qt.game("house_of_doors", start="random", doors=9), "9 doors, which has 65,625,331,200 positions"),
        (toy.game(), "pebbles has no tablebase"),
    ],
)
def test_a_game_that_is_too_large_is_refused(game, message, tables):
    with pytest.raises(qt.OptionError, match=message):
        qt.tablebase(game, build=True)


@pytest.mark.parametrize(
    ("module", "function", "message"),
    [(psutil, "virtual_memory", "5.88 GB of memory"), (shutil, "disk_usage", "2.48 GB of disk")],
)
def test_memory_and_disk_are_checked_first(module, function, message, tables, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: types.SimpleNamespace(available=10**12))
    monkeypatch.setattr("quarterturn.machine.OWN_GROUPS", tables / "none")
    monkeypatch.setattr(module, function, lambda *_: types.SimpleNamespace(available=10**9, free=10**9))
    with pytest.raises(qt.TablebaseError, match=f"needs {message}.* 1.00 GB is free"):
        qt.tablebase("house_of_doors", build=True)


def test_a_folder_that_cannot_be_written_is_refused_before_the_work(tables, monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)
    monkeypatch.delattr(DoorsPlan, "_link")
    with pytest.raises(qt.TablebaseError, match="cannot be written to"):
        qt.tablebase(SMALL, build=True)


def test_what_is_in_the_way_of_a_table_is_named(tables):
    tables.write_text("a file")
    with pytest.raises(qt.TablebaseError, match="cannot be written to; set QUARTERTURN_TABLES"):
        qt.tablebase(SMALL, build=True)
    tables.unlink()
    store.path_for(SMALL).mkdir(parents=True)
    for use in (qt.tablebase, store.build):
        with pytest.raises(qt.TablebaseError, match=r"sweep\.table (is not a file|cannot be written to)"):
            use(SMALL)
    with pytest.raises(qt.OptionError, match="build must be True or False"):
        qt.tablebase(SMALL, build="no")


def test_a_save_that_fails_says_so_and_the_next_build_clears_up(tables, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as killed:
        killed.setattr("os.fsync", full_disk)
        killed.setattr("pathlib.Path.unlink", lambda _: None)
        with pytest.raises(qt.TablebaseError, match=r"could not be saved as .*No space left"):
            qt.tablebase("house_of_doors", build=True, size=3, doors=1)
    assert [path.suffix for path in tables.iterdir()] == [".tmp"]
    qt.tablebase("house_of_doors", build=True, size=3, doors=1)
    assert [path.suffix for path in tables.iterdir()] == [".table"]


def test_a_finished_build_waits_while_the_old_table_cannot_be_replaced(tables, capsys, monkeypatch):
    def as_on_windows(source, target, replace=pathlib.Path.replace):
        if target.suffix == ".table":
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    assert command(capsys, "tablebase", *TINY)[0] == 0
    with monkeypatch.context() as in_use:
        in_use.setattr("pathlib.Path.replace", as_on_windows)
        status, _, error = command(capsys, "tablebase", *TINY, "--rebuild")
    assert (status, "the new table is kept" in error) == (2, True)
    monkeypatch.delattr(DoorsPlan, "_link")
    assert command(capsys, "tablebase", *TINY, "--rebuild")[0] == 0
    assert [path.suffix for path in tables.iterdir()] == [".table"]


def test_a_table_that_breaks_the_rules_is_not_saved(tables, monkeypatch):
    def build(plan, spread, honestly=DoorsPlan.build):
        solved = honestly(plan, spread)
        solved.unchecked[solved.unchecked == 3] = 5
        return solved

    monkeypatch.setattr(DoorsPlan, "build", build)
    with pytest.raises(qt.TablebaseError, match="disagrees with the rules"):
        qt.tablebase("house_of_doors", build=True, size=3, doors=2)
    assert list(tables.iterdir()) == []


def test_games_too_long_for_a_byte_are_refused(tables, monkeypatch):
    monkeypatch.setattr("quarterturn.core.defining.tablebase_plan.LONGEST", 2)
    with pytest.raises(qt.OptionError, match="last 3 turns or more"):
        qt.tablebase("house_of_doors", build=True, size=3, doors=2)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("game", ["house_of_doors --start random --doors 6", "turning_points --board 7x2"])
@pytest.mark.parametrize(("stop", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_build_that_is_stopped_leaves_nothing(stop, status, game, tables):
    process = start("-m", "quarterturn", "tablebase", *game.split())
    assert any(" s  " in line for line in process.stderr)
    process.send_signal(signal.Signals[stop])
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert (process.returncode, list(tables.iterdir())) == (status, [])
