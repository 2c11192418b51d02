import json

import pytest

import quarterturn as qt
from quarterturn.adapters.aec import GameEnv
from quarterturn.checking import smoke as smoke_module
from quarterturn.cli import main
from tests import toy
from tests.processes import start


@pytest.fixture
def smoke(capsys, monkeypatch):
    monkeypatch.setattr(smoke_module, "_TIMED_SECONDS", 0.001)

    def run(arguments):
        with pytest.raises(SystemExit) as stopped:
            main(["smoke", *arguments.split()])
        return stopped.value.code, *capsys.readouterr()

    return run


def test_with_no_game_it_covers_both_and_every_player_count(smoke):
    status, output, _ = smoke("--games 3 --json")
    results = json.loads(output)["results"]
    assert status == 0
    assert [len(result["win_shares"]) for result in results] == [2, 3, 4, 5, 6, 2, 2]
    assert {result["game"] for result in results} == set(qt.game_names())
    for result in results:
        assert sum(result["win_shares"]) == pytest.approx(1)
        assert min(result["steps_per_second"].values()) > 0


def test_the_figures_are_those_of_the_games(smoke):
    class Two(toy.Pebbles):  # seat 0 wins by take2 at once, and seat 1 after take1
        def __init__(self, players=2, heap=2, spare=0):
            super().__init__(players, heap, spare)

    with toy.registered(Two):
        (result,) = json.loads(smoke("pebbles --games 1001 --json")[1])["results"]
    assert result["win_shares"][0] == pytest.approx(0.5, abs=0.06)
    assert result["length"] == {"min": 1, "mean": pytest.approx(1 + result["win_shares"][1]), "max": 2}


def test_a_truncated_game_is_a_draw(smoke):
    with toy.registered(type("Brief", (toy.Pebbles,), {"max_cycles": 1})):
        result = json.loads(smoke("pebbles --games 4 --json")[1])["results"][0]
    assert (result["truncated"], result["win_shares"]) == (4, [0.5, 0.5])


def test_the_seed_fixes_the_games(smoke):
    runs = (json.loads(smoke(f"house_of_doors --games 9 --seed {seed} --json")[1]) for seed in (1, 1, 2))
    first, again, other = (run["results"][0]["length"] for run in runs)
    assert first == again != other


def test_the_table(smoke):
    status, output, progress = smoke("turning_points --players 3 --board hexagon:2 --games 40")
    assert status == 0
    assert "7 (7-7)" in output
    assert "All checks passed. Each row is 40 random games" in output
    assert "hexagon:2" in progress


def pay_backwards(env, rewards):
    env.rewards = dict(zip(env.agents, rewards[::-1], strict=True))


@pytest.mark.parametrize(
    ("method", "fault", "cause"),
    [
        ("_pay", pay_backwards, "rewards differ"),
        ("_pay", lambda env, rewards: env.rewards.update(player_0=1), "sum to zero"),
        ("_end", lambda env, flags: None, "end differently"),
        (
            "observe",
            lambda env, agent: {"observation": env.state(), "action_mask": env.position.action_mask()},
            "observations differ",
        ),
    ],
)
def test_a_failed_check_prints_moves_that_replay_and_exits_1(smoke, monkeypatch, method, fault, cause):
    monkeypatch.setattr(GameEnv, method, fault)
    status, output, _ = smoke("turning_points --board 3x3")
    assert (status, cause in output) == (1, True)
    report = dict(line.split(": ", 1) for line in output.splitlines()[2:])
    state = qt.game("turning_points", board="3x3").parse(report["position"])
    for move in report["moves"].split():
        state = state.play(move)
    assert state.is_over == (method != "observe")


def test_a_broken_game_fails_in_json_too(smoke):
    with toy.registered(type("Broken", (toy.Pebbles,), {"read_move": lambda *_: 0})):
        status, output, _ = smoke("pebbles --json")
    assert (status, json.loads(output)["passed"]) == (1, False)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("turning_pints", "did you mean 'turning_points'"),
        ("turning_points --players 7", "from 2 to 6"),
        ("house_of_doors --board 4x4", "unknown house_of_doors option 'board'"),
        ("--players 3", "needs a game"),
        ("--games 0", "--games"),
        ("--games many", "--games"),
        ("--seed -1", "seed"),
        ("--bored 4x4", "--board"),
        ("\x1b[2J", r"\x1b[2J"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(smoke, arguments, cause):
    status, output, errors = smoke(arguments)
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert cause in errors


@pytest.mark.slow
def test_it_says_so_while_compiling_and_only_then(tmp_path):
    for compiles in (True, False):
        process = start("-m", "quarterturn", "smoke", "house_of_doors", "--games", 2, NUMBA_CACHE_DIR=tmp_path)
        output, errors = process.communicate(timeout=600)
        assert "All checks passed" in output
        assert ("Compiling" in errors) == compiles
