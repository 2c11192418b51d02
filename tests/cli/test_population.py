"""`arena` as a tournament, what it keeps when it is stopped, and `exploit`."""

import csv
import json
import signal
import sys
from pathlib import Path

import pytest

import quarterturn as qt
from quarterturn.cli import main
from quarterturn.networks.baseline import baseline
from tests.processes import start

POLICIES = """
import signal
import numpy as np

def first(boards, masks):
    print("chatter")
    return masks.argmax(axis=1)

def even(boards, masks):
    return masks, np.zeros((len(masks), 2))

def broken(boards, masks):
    raise ZeroDivisionError

def illegal(boards, masks):
    return np.full(len(masks), -1)

def terminated(boards, masks):
    signal.raise_signal(signal.SIGTERM)
"""
ARENA = "arena turning_points --board 3x3 --games 4"


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("crowd.py").write_text(POLICIES)

    def run(command, ending=0):
        with pytest.raises((SystemExit, ZeroDivisionError)) as stopped:
            main(command.split())
        printed = capfd.readouterr()
        assert getattr(stopped.value, "code", stopped.type) == ending, printed.err
        return printed

    return run


def test_it_is_the_tournament_for_any_number_of_players(run):
    agents = ["greedy", "random", "random", "greedy"]
    report = json.loads(run(f"{ARENA} {' '.join(agents)} --players 3 --opening 1 --seed 5 --json --csv g.csv").out)
    result = qt.tournament("turning_points", agents, 4, 5, 1, players=3, board="3x3")
    assert [(row["agent"], row["name"], row["elo"]) for row in report["agents"]] == [
        *zip(agents, result.names, result.ratings, strict=True)
    ]
    assert (report["ahead"], report["games"], report["nash"]) == (result.ahead.tolist(), 24, None)
    result.to_csv("same.csv")
    assert Path("g.csv").read_text() == Path("same.csv").read_text()


def test_a_runs_folder_is_its_snapshots_in_order(run):
    game, folder = qt.game("turning_points", board="4x4"), Path("a_long_way/down/snapshots")
    folder.mkdir(parents=True)
    for name in ("10.npz", "9.npz", "../weights.npz"):
        qt.save_weights(folder / name, game, baseline("baseline", game).parameters)
    table = run("arena turning_points a_long_way/down@1 greedy --board 4x4 --games 2 --record g.txt").out
    assert table.index("9.npz@1") < table.index("10.npz@1") < table.index("greedy")
    assert "a_long_way" not in table
    assert set(next(qt.read_records("g.txt")).agents) == {str(folder / "9.npz@1"), str(folder / "10.npz@1")}
    assert "holds no weight file" in run(f"{ARENA} random a_long_way", 2).err


@pytest.mark.extra("matplotlib", "scipy")
def test_the_picture_and_the_mixture(run):
    assert "Nash" in run(f"{ARENA} random greedy --plot r.png").out
    assert Path("r.png").read_bytes().startswith(b"\x89PNG")


def test_ratings_need_no_extra(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy.optimize", None)
    table = run(f"{ARENA} random greedy").out
    assert ("Elo" in table, "Nash" in table) == (True, False)


@pytest.mark.parametrize(("culprit", "ending"), [("broken", ZeroDivisionError), ("illegal", 2), ("terminated", 143)])
def test_finished_matches_outlive_any_ending(run, culprit, ending):
    handler = signal.getsignal(signal.SIGTERM)
    printed = run(f"{ARENA} crowd:first random greedy crowd:{culprit} --json --record g.txt --csv g.csv", ending)
    report = json.loads(printed.out)
    assert ("Stopped after 2 of 6 matches" in printed.err, report["complete"]) == (True, False)
    assert (report["games"], len(report["agents"]), report["ahead"][1][2], report["nash"]) == (8, 3, None, None)
    assert len(list(qt.read_records("g.txt"))) == len(list(csv.DictReader(Path("g.csv").read_text().splitlines()))) == 8
    assert sorted(path.name for path in Path().iterdir()) == ["crowd.py", "g.csv", "g.txt"]
    assert signal.getsignal(signal.SIGTERM) == handler


@pytest.mark.slow
def test_a_full_disk_keeps_the_whole_matches_that_fit(tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2900, 2900))"
    script = f"{limit}; from quarterturn.cli import main; main()"
    process = start("-c", script, *f"{ARENA} random greedy random greedy --json --record g.txt".split(), cwd=tmp_path)
    output, errors = process.communicate()
    assert (process.returncode, json.loads(output)["games"]) == (2, 16)
    assert "'g.txt'" in errors
    assert len(list(qt.read_records(tmp_path / "g.txt"))) == 12
    assert (tmp_path / "g.txt").stat().st_size < 2900
    assert [path.name for path in tmp_path.iterdir()] == ["g.txt"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/stdout and /dev/full")
def test_devices_do_not_lose_the_table(run):
    text = run(f"{ARENA} random greedy --record /dev/stdout").out
    assert (text.count("game: turning_points"), text.count("no cycles")) == (4, 1)
    printed = run(f"{ARENA} random greedy --record /dev/full", 2)
    assert "no cycles" in printed.out
    assert "No space left on device: '/dev/full'" in printed.err


def test_truncation_can_be_turned_off(run):
    def truncated(flag):
        return json.loads(run(f"arena house_of_doors random random --games 200 --size 6 --json {flag}").out)[
            "truncated"
        ]

    assert truncated("--max-cycles 5") > truncated("") > truncated("--max-cycles never") == 0


def test_json_has_the_warning(run):
    (warning,) = json.loads(run(f"{ARENA} crowd:first crowd:first --opening 0 --json").out)["warnings"]
    assert "only 1 of 4 games differ" in warning


def test_a_function_may_be_an_evaluator(run):
    assert "crowd:even:8@1" in run(f"{ARENA} crowd:even:8 crowd:even@1 crowd:even:8@1").out
    assert ":N or @T after its name" in run(f"{ARENA} crowd:even random", 2).err
    assert "need an evaluator" in run(f"{ARENA} crowd:first@1 random", 2).err


def test_a_module_may_be_named_like_a_weight_file(run):
    Path("exported").mkdir()
    Path("exported/onnx.py").write_text(POLICIES)
    assert "exported.onnx:first" in run(f"{ARENA} exported.onnx:first random").out


def test_starts_come_from_a_file(run):
    Path("starts.txt").write_text("a1N b1N c1N a2S b2S c2S\n")
    run(f"{ARENA} random greedy --starts starts.txt --record g.txt")
    assert {len(record.actions) for record in qt.read_records("g.txt")} == {3}
    report = json.loads(run("exploit turning_points crowd:first --board 3x3 --starts starts.txt --json").out)
    assert 0 < report["positions"] <= 5**3


def test_exploit_records_how_the_agent_is_beaten(run):
    report = json.loads(run("exploit turning_points crowd:first --board 3x1 --record lines.txt --json").out)
    records = list(qt.read_records("lines.txt"))
    assert [list(record.moves) for record in records] == report["lines"]
    assert [record.agents for record in records] == [("best response", "crowd:first"), ("crowd:first", "best response")]
    assert [record.result[seat] for seat, record in enumerate(records)] == report["best_responses"]


def test_exploit_prints_each_seats_gain(run):
    assert run("exploit turning_points crowd:even@1 --board 3x1").out.splitlines() == [
        "seat 0: 0.000000 as it plays, 1.000000 at best",
        "seat 1: 0.000000 as it plays, 0.625000 at best",
        "NashConv 1.625000, exact over 115 positions",
    ]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{ARENA} random crowd:broken --plot r.txt", "must end in .png"),
        (f"{ARENA} random crowd:broken --csv nowhere/g.csv", repr(str(Path("nowhere/g.csv")))),
        (f"{ARENA} random crowd:broken --csv g --record ./g", "a file of its own"),
        (f"{ARENA} random crowd:broken --starts crowd.py --record ./crowd.py", "also read or written"),
        (f"{ARENA} random crowd:broken --max-cycles soon", "whole number or 'never'"),
        (f"{ARENA} random crowd:broken --starts none.txt", "none.txt"),
        (f"{ARENA} random crowd:even:many", "simulations must be"),
        ("arena house_of_doors crowd:broken random alphabeta:20", "smaller depth"),
        ("exploit turning_points random", "train --against"),
        (
            "exploit turning_points crowd:broken --board 2x2 --record nowhere/lines.txt",
            repr(str(Path("nowhere/lines.txt"))),
        ),
    ],
)
def test_bad_input_gets_one_line_before_the_first_move(run, command, message):
    printed = run(command, 2)
    assert (message in printed.err, printed.err.count("\n"), printed.out) == (True, 1, "")
