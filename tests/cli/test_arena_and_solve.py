import importlib.metadata
import json
import sys
from pathlib import Path

import pytest

import quarterturn as qt
from quarterturn.cli import main
from quarterturn.solving.solve import Solver


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stopped:
            main(
                [
                    word
                    for argument in arguments
                    for word in (argument.split() if isinstance(argument, str) else argument)
                ]
            )
        printed = capsys.readouterr()
        assert stopped.value.code == status, printed.err
        return printed.err if status == 2 else printed.out

    return run


def test_every_pair_meets_and_is_rated(run):
    report = json.loads(run("arena turning_points random greedy mcts:300 --board 4x4 --games 40 --json"))
    table, (random, greedy, mcts) = report["ahead"], report["agents"]
    assert (report["games"], random["games"], report["truncated"]) == (120, 80, 0)
    assert 0 == random["elo"] < greedy["elo"] < mcts["elo"]
    assert table[2][0] == pytest.approx(1 - table[0][2])
    assert mcts["score"] == pytest.approx((table[2][0] + table[2][1]) / 2)
    assert mcts["interval"][0] < mcts["score"] <= mcts["interval"][1]


def test_three_players_get_a_table_by_seat(run):
    text = run("arena turning_points greedy random random --players 3 --games 12")
    assert "seat 2" in text
    assert "random (2)" in text


def test_a_users_policy_is_rated_and_recorded(run, tmp_path):
    (tmp_path / "my_policies.py").write_text("def first(observations, masks):\n    return masks.argmax(axis=1)\n")
    assert "my_policies:first" in run(
        "arena house_of_doors my_policies:first greedy --games 6 --start random --record g.txt"
    )
    records = list(qt.read_records(tmp_path / "g.txt"))
    assert len(records) == 6
    assert all(record.result is not None for record in records)


def test_ctrl_c_keeps_the_finished_matches_and_a_policys_prints_stay_out(run, tmp_path):
    (tmp_path / "odd_policies.py").write_text(
        "def chatty(boards, masks):\n    print('hello')\n    assert boards.dtype == 'float32'\n"
        "    return masks.argmax(axis=1)\n"
        "def impatient(boards, masks):\n    raise KeyboardInterrupt\n"
    )
    agents = "odd_policies:chatty random odd_policies:impatient"
    report = json.loads(
        run("arena turning_points", agents, "--games 4 --dtype float32 --json --record g.txt", status=130)
    )
    assert (report["games"], len(report["agents"])) == (4, 2)
    text = (tmp_path / "g.txt").read_text()
    assert (text.count("game: "), text.count("# player_0 is random, player_1 is odd_policies:chatty\n")) == (4, 2)


def test_a_failed_arena_keeps_the_old_record_file(run, tmp_path):
    kept = str(qt.Record(qt.game("turning_points").start(), (0,)))
    (tmp_path / "g.txt").write_text(kept)
    assert "agent 'perfect'" in run("arena turning_points perfect random --record g.txt", status=2)
    assert [path.read_text() for path in tmp_path.iterdir()] == [kept]


def test_solve_prints_the_value_the_best_moves_and_a_line(run):
    text = run("solve turning_points --board 2x2")
    assert "value: a draw" in text
    assert "best moves: a2E b1E b1S" in text
    report = json.loads(run("solve house_of_doors --json --position", ["d1 a4 a1E a3N a4E b2N b4E c1N d3N d4E"]))
    assert (report["value"], report["turns"], len(report["line"])) == (1, 1, 2)


def test_solve_says_unproven(run):
    assert "value: unproven" in run("solve house_of_doors --turns 1")
    assert json.loads(run("solve turning_points --seconds 0.05 --json"))["value"] is None


def test_ctrl_c_prints_what_is_proven(run, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Solver, "_best_line", interrupt)
    text = run("solve turning_points --board 2x2", status=130)
    assert "value: a draw" in text
    assert "best moves: unproven" in text


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("arena turning_points random", "at least 2 agents"),
        ("arena turning_points random mcts:0", "agent 'mcts:0'"),
        ("arena turning_points random mcts:many", "agent 'mcts:many'"),
        ("arena turning_points random no_such_module:policy", "agent 'no_such_module:policy'"),
        ("arena turning_points random mine", "module:function"),
        ("arena turning_points random math:pi", "not a function"),
        ("arena turning_points random random --record nowhere/g.txt", repr(str(Path("nowhere/g.txt")))),
        ("solve turning_points --players 3", "two players"),
        ("solve turning_points --position z9N", "off the board"),
        ("solve turning_points --push sweep", "unknown turning_points option"),
    ],
)
def test_bad_input_gets_one_line(run, command, message):
    errors = run(command, status=2)
    assert message in errors
    assert errors.count("\n") == 1


def test_version_prints_the_release(run):
    assert run("--version") == f"quarterturn {importlib.metadata.version('quarterturn')}\n"
