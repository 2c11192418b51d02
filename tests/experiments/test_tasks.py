"""A task never changes, and its figures mean what they say."""

import hashlib
import warnings

import numpy as np
import pytest

import quarterturn as qt
from quarterturn.authoring import TaskPlan
from quarterturn.experiments import task as tasks
from quarterturn.experiments.figure import Figure, score_in, usual_figures, usual_games
from quarterturn.networks.baseline import baseline
from tests import toy
from tests.processes import run

LADDER = "random greedy mcts:100 mcts:1000 baseline_v1"
POINTS = "turning_points_v0(players={}, board='{}', seats={}, reward='win'{})"
DOORS = "house_of_doors_v0(push='sweep', start='{}', size=4)"

# To change any of this, add a task with a new name.
PINNED = {
    "duel": (POINTS.format(2, "4x4", ("S", "N"), ""), LADDER, 400, ["exam"], "0d05e0d8d60e"),
    "duel-8x8": (POINTS.format(2, "8x8", ("S", "N"), ""), LADDER, 200, [], "89a347210df8"),
    "trio": (POINTS.format(3, "hexagon:3", ("SW", "NW", "E"), ""), LADDER, 360, ["alone"], "a230a109d05c"),
    "teams": (POINTS.format(4, "4x4", tuple("SWNE"), ", teams=2"), LADDER, 400, ["exam", "strangers"], "0f9147500f49"),
    "unseen": (POINTS.format(2, "6x6", ("S", "N"), ", holes=4"), LADDER, 400, [], "8df67992ff75"),
    "doors": (
        DOORS.format("a1 d4 a2E a3E b1N b3N c1N c2E c3E c3N"),
        "random greedy mcts:100 alphabeta:2 baseline_v2",
        200,
        ["exam"],
        "be213b3ade28",
    ),
}


def fingerprint(task):
    """Of its boards, its variants, and the network of its last opponent."""
    network = baseline(task.opponents[-1], task.game).parameters
    texts = [*map(str, [*(task.starts or ()), "|", *(task._unseen or ()), task._variants])]
    parts = [*map(str.encode, texts), *(np.ascontiguousarray(network[name]).tobytes() for name in sorted(network))]
    return hashlib.sha256(b"".join(parts)).hexdigest()[:12]


def matches_of(task, agent, monkeypatch):
    """The figures, and for each match its game, agents, opening and starts."""
    calls = []

    def noted(game, agents, games, seed, opening, starts):
        calls.append((game, agents, opening, starts))
        return qt.match(game, [agents[0], *["random"] * (len(agents) - 1)], games, seed, opening, starts=starts)

    monkeypatch.setattr(tasks, "match", noted)
    return task.score(agent, games=1), calls


def test_these_are_the_tasks():
    assert sorted(qt.task_names()) == sorted(PINNED)


@pytest.mark.parametrize("name", PINNED)
def test_a_task_never_changes(name, monkeypatch):
    task, (game, opponents, games, extras, digest) = qt.task(name), PINNED[name]
    assert (str(task.game), task.steps, " ".join(task.opponents), task.games) == (game, 300_000, opponents, games)
    assert (fingerprint(task), task.starts is None) == (digest, name != "unseen")
    figures, calls = matches_of(task, "random", monkeypatch)
    assert [*figures] == ["ladder", *extras, *task.opponents]
    assert [agents[1:] for _, agents, _, _ in calls[:5]] == [
        [each] * (len(task.game.teams) - 1) for each in opponents.split()
    ]
    assert {opening for _, _, opening, _ in calls} == {4}


def test_no_board_of_the_score_is_one_of_training_from_either_side(monkeypatch):
    task = qt.task("unseen")
    _, calls = matches_of(task, "random", monkeypatch)
    seen = {task.starts[row].observation(seat)[..., 4].tobytes() for row in range(10) for seat in (0, 1)}
    assert (len(task.starts), len(seen)) == (10, 20)
    for *_, starts in calls:
        assert len(starts) > 900
        assert not seen & {view[..., 4].tobytes() for view in qt.States(starts).observations()}


def test_alone_takes_each_seat_and_strangers_each_place_beside_the_opponent(monkeypatch):
    ours = qt.agent("random")
    _, calls = matches_of(qt.task("trio"), ours, monkeypatch)
    assert [(game.teams[0], agents) for game, agents, *_ in calls[8:11]] == [
        ((at,), [ours, "greedy"]) for at in range(3)
    ]
    _, calls = matches_of(qt.task("teams"), ours, monkeypatch)
    assert [agents for _, agents, *_ in calls[7:9]] == [[[ours, "greedy"], "greedy"], [["greedy", ours], "greedy"]]


def test_the_ladder_is_the_mean_of_its_rungs_and_a_seed_fixes_it():
    task = qt.task("duel")
    figures = task.score("greedy", seed=3, games=20)
    ladder, rungs = figures["ladder"], [figures[name] for name in task.opponents]
    assert ladder.value == pytest.approx(np.mean([rung.value for rung in rungs]))
    assert (ladder.count, ladder.opponent, ladder.opening) == (100, LADDER, 4)
    assert ladder.interval[0] < ladder.value < ladder.interval[1]
    assert figures == task.score("greedy", seed=3, games=20) != task.score("greedy", seed=4, games=20)
    assert figures["exam"].value == pytest.approx(qt.grade(task.game, "greedy", exam=True).accuracy, abs=0.02)


def test_the_interval_of_several_matches_covers_their_true_mean():
    game = qt.game("turning_points", board="3x2", players=3)

    def figure(games, seed):
        tables = enumerate((["greedy", "random", "random"], ["greedy"] * 3))
        return score_in([qt.match(game, agents, games, 2 * seed + at, opening=2) for at, agents in tables])

    truth, intervals = figure(30_000, 1000).value, np.array([figure(120, seed).interval for seed in range(200)])
    assert 0.92 <= ((intervals[:, 0] < truth) & (truth < intervals[:, 1])).mean() < 1


@pytest.mark.slow
@pytest.mark.parametrize("name", PINNED)
def test_the_ladder_tells_the_fixed_agents_apart_with_no_warning(name):
    task = qt.task(name)
    with warnings.catch_warnings(action="error"):
        ladders = [task.score(agent, games=60)["ladder"] for agent in ("random", "greedy", task.opponents[-1])]
    ends = [end for ladder in ladders for end in ladder.interval]
    assert ends == sorted(ends)


@pytest.mark.slow
def test_a_task_is_scored_and_logged_without_pytorch(tmp_path):
    code = """
import sys; sys.modules["torch"] = None
from quarterturn import training
training.Log("duel", "run", algorithm="mine", seed=0).add(300_000, "random")
training.compare("run")
try: training.Network
except ModuleNotFoundError as error: print(error)
"""
    output = run("-c", code, cwd=tmp_path)
    assert "| mine " in output
    assert 'pip install ".[train]"' in output


def test_bad_input_is_refused():
    with pytest.raises(qt.OptionError, match=r"unknown task 'dule' \(did you mean 'duel'\?\); choose from .*trio"):
        qt.task("dule")
    for keywords in ({"games": 0}, {"seed": -1}):
        with pytest.raises(qt.OptionError, match=f"{next(iter(keywords))} must be a whole number"):
            qt.task("duel").score("random", **keywords)


@pytest.mark.slow
def test_a_game_of_ones_own_declares_tasks_but_cannot_take_a_name(monkeypatch):
    with toy.registered():
        definition = type(toy.game().definition)
        monkeypatch.setattr(definition, "tasks", (TaskPlan("toy-duel", {}, ("random",), 10, 50),), raising=False)
        assert (qt.task("toy-duel").steps, qt.task("toy-duel").score("random")["ladder"].count) == (50, 10)
        monkeypatch.setattr(definition, "tasks", (TaskPlan("duel", {}, ("random",)),))
        with pytest.raises(qt.OptionError, match="two games declare the task 'duel'"):
            qt.task("duel")


@pytest.mark.parametrize(("board", "last"), [("4x4", ["baseline", "grade", "exam"]), ("4x3", ["mcts:1000", "grade"])])
def test_a_plain_game_has_the_figures_that_it_allows(board, last):
    figures = usual_figures(qt.game("turning_points", board=board), qt.agent("greedy"), 0, 8)
    assert [*figures] == ["random", "greedy", *last]
    assert {figure.count for name, figure in figures.items() if name != "exam"} == {8}


def test_a_large_board_gets_fewer_games_and_a_quicker_search():
    assert [usual_games(qt.game("turning_points", board=board)) for board in ("8x8", "12x12", "19x19")] == [200, 39, 20]
    assert "mcts:100" in usual_figures(qt.game("turning_points", board="9x9"), qt.agent("random"), 0, 2)


def test_a_figure_shows_no_more_places_than_it_has():
    figures = Figure(0.8125, (0.5, 0.95)), Figure(0.8125, (0.805, 0.82)), Figure(0.8125)
    assert [*map(str, figures)] == ["0.81 ±0.31", "0.812 ±0.007", "0.812"]
