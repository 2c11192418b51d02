import contextlib
import http.client
import io
import json
import re
import shutil
import signal
import socket
import sys
from pathlib import Path

import pytest

import quarterturn as qt
from quarterturn.cli import main
from tests import toy
from tests.processes import start

ENDLESS_POLICY = """
import time
def policy(observations, masks):
    print("thinking", flush=True)
    time.sleep(600)
"""


@pytest.fixture
def play(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(arguments, *lines):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        with pytest.raises(SystemExit) as stopped:
            main(["play", *arguments.split()])
        return stopped.value.code, *capsys.readouterr()

    return run


def test_two_people_play_a_whole_game_and_save_it(play):
    lines = "b1e", "B1N", "zz", "", "a1N", "a2S", "b2W", "a1N", "save My Game.txt", "quit", "moves"
    status, output, _ = play("--terminal --board 2x2 --opponent human", *lines)
    assert status == 0
    assert "b1N is illegal: b1 is occupied\n" in output
    assert "'zz' is not an arrow" in output
    assert output.count("The game is over.") == output.count("game over: won by player_0") == 1
    assert next(qt.read_records("My Game.txt")).moves == ("b1E", "a1N", "a2S", "b2W")


def test_save_replaces_only_its_own_file(play):
    Path("mine.py").write_text("kept")
    _, output, _ = play("--terminal --opponent human", "save mine.py", "save g.txt", "a1N", "save g.txt")
    assert "'mine.py' already exists" in output
    assert Path("mine.py").read_text() == "kept"
    assert next(qt.read_records("g.txt")).moves == ("a1N",)


def test_undo_goes_back_to_the_persons_own_move(play):
    lines = "undo", "d4S", "d3N", "undo", "save game.txt", "save nowhere/game.txt"
    _, output, _ = play("house_of_doors --terminal --opponent random --seat 1 --seed 0", *lines)
    assert "no move to take back" in output
    assert "'nowhere/game.txt' cannot be written" in output
    assert next(qt.read_records("game.txt")).moves[2:] == ("d4S",)


def test_a_person_may_ask_for_the_moves_a_hint_and_the_value(play):
    output = play("--terminal --board 2x1 --position a1W --opponent human", "moves", "hint", "value")[1]
    assert "b1S b1W b1N b1E" in output
    assert re.search(r"would play b1[NW]\.", output)
    assert "With perfect play player_1 wins by 1. Best: b1W or b1N." in output


def test_the_exact_value_is_offered_for_two_players_only(play):
    assert ["value" in play(f"--terminal --players {count} --opponent human")[1] for count in (2, 3)] == [True, False]


def test_agents_alone_stop_at_the_end_or_at_the_games_limit(play):
    assert "game over" in play("--terminal --watch --board 3x3 --opponent random")[1]
    output = play("house_of_doors --terminal --watch --size 8 --doors 0 --opponent random --seed 0")[1]
    assert output.endswith("truncated after 200 turns.\n")


@pytest.mark.parametrize(
    ("game", "file", "flags", "shown"),
    [
        ("turning_points", "4x4", "", "board='4x4'"),
        ("turning_points", "4x4", "turning_points --reward margin", "board='4x4', seats=('S', 'N'), reward='margin'"),
        ("house_of_doors", "4x4", "", "house_of_doors_v0"),
        ("turning_points", "4x4", "--board 3x3", "trained on board='4x4' are playing board='3x3'"),
        ("turning_points", "4x4", "--board hexagon:2", "these weights are for seats="),
        ("turning_points", "4x4", "house_of_doors", "these weights are for turning_points_v0"),
    ],
)
def test_what_the_flags_leave_open_is_taken_from_the_weight_file(play, game, file, flags, shown):
    shutil.copy(Path(qt.__file__).parent / f"games/{game}/baselines/{file}.npz", "mine.npz")
    status, output, errors = play(f"{flags} --terminal --opponent mine.npz:2")
    assert shown in output + errors
    assert status == (2 if "these weights" in shown else 0)


def test_a_persons_game_outlasts_an_agent_that_fails(play, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("faulty.py").write_text("class Mine:\n    def act(self, states):\n        return [{}['key']]\n")
    status, output, _ = play("--terminal --board 2x2 --opponent faulty:Mine", "a1N", "b1N", "save game.txt")
    assert "agent 'faulty:Mine' failed with KeyError: 'key'" in output
    assert (status, next(qt.read_records("game.txt")).moves) == (0, ("a1N", "b1N"))


def test_a_third_game_is_playable_with_no_extra(play, monkeypatch):
    for module in ("msgspec", "starlette", "uvicorn", "PIL"):
        monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delitem(sys.modules, "quarterturn.viewer.server", raising=False)
    with toy.registered():
        assert "won by player_0" in play("pebbles --terminal --position 5,0 --opponent random", "take2", "take3")[1]
    assert 'pip install ".[viewer]"' in play("")[2]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("chess", "unknown game 'chess'"),
        ("--opponent gredy", "did you mean 'greedy'"),
        ("--opponent perfect --players 3", "two players"),
        ("--opponent random --opponent random", "once for each free seat (1), not 2 times"),
        ("--seat 2", "--seat must be a whole number from 0 to 1"),
        ("--seed -1", "--seed must be"),
        ("--port 70000", "--port must be"),
        ("--host=", "--host is blank"),
        ("--position z9N", "off the board"),
    ],
)
def test_bad_arguments_get_one_line(play, arguments, cause):
    status, output, errors = play(f"--terminal {arguments}")
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert cause in errors


@pytest.mark.extra("starlette", "uvicorn")
def test_a_port_that_is_taken_is_named(play):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, _, errors = play(f"--port {port} --no-browser")
    assert status == 2
    assert f"cannot listen on '127.0.0.1', port {port}" in errors


@pytest.mark.slow
@pytest.mark.extra("starlette", "uvicorn")
def test_the_command_serves_on_loopback_and_ctrl_c_ends_it_in_the_middle_of_a_search(tmp_path):
    (tmp_path / "mine.py").write_text(ENDLESS_POLICY)
    process = start("-m", "quarterturn", "play", "--opponent", "mine:policy", "--no-browser", path=[tmp_path])
    try:
        port = re.search(r"http://127\.0\.0\.1:([0-9]+)/", process.stdout.readline())[1]
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", int(port), timeout=300)) as connection:
            connection.request("POST", "/api/setup", "{}")
            setup = json.load(connection.getresponse())
            assert setup["seats"] == ["human", "mine:policy"]
            connection.request("POST", "/api/act", json.dumps({**setup["first"]["record"], "agent": "mine:policy"}))
            assert process.stdout.readline() == "thinking\n"
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=60)[1]
    finally:
        process.kill()
    assert process.returncode == -signal.SIGINT
    assert "Traceback" not in errors
