import collections
import re

import numpy as np
import pytest

import quarterturn as qt
from quarterturn.cli import main
from quarterturn.solving.solve import solve_actions
from quarterturn.solving.solver import Solver

SWEEP = qt.game("house_of_doors")
both_rules = pytest.mark.parametrize("push", ["sweep", pytest.param("straight", marks=pytest.mark.slow)])


def rows_in(exam, band):
    return [row for row, name in enumerate(exam.bands) if name == band]


@both_rules
def test_each_band_has_both_seats_both_actions_and_a_choice_that_matters(push):
    exam = qt.exam("house_of_doors", push=push)
    masks, is_second = exam.states.action_masks() == 1, exam.states.observations()[:, 0, 0, 3]
    assert len(set(exam.states)) == len(exam) == 5600
    assert not (exam.right & ~masks).any()
    assert (exam.right.any(axis=1) & (masks & ~exam.right).any(axis=1)).all()
    assert set(collections.Counter(exam.bands).values()) == {400}
    for band in set(exam.bands):
        rows, (low, high) = rows_in(exam, band), re.search(r"(\d+)\W?(\d*)$", band).groups()
        assert set(exam.states.movers[rows]) == {0, 1}
        if band.startswith("win"):
            assert set(is_second[rows]) == {0, 1}
            assert set(exam.values[rows]) == {1}
            assert int(low) == exam.turns[rows].min()
            assert band.endswith("+") or exam.turns[rows].max() == int(high or low)
        else:
            assert set(zip(exam.values[rows], exam.turns[rows], strict=True)) == {(0, -1)}
    assert sum(path.stat().st_size for path in SWEEP.definition.exam_path().parent.iterdir()) < 1e6


@pytest.mark.parametrize(
    ("push", "depth", "step"),
    [
        ("sweep", 1, 20),
        *(
            pytest.param(push, depth, step, marks=pytest.mark.slow)
            for push in ("sweep", "straight")
            for depth, step in ((1, 2), (2, 4), (3, 40))
        ),
    ],
)
def test_the_shallow_bands_agree_with_the_search(push, depth, step):
    exam = qt.exam("house_of_doors", push=push)
    for row in rows_in(exam, f"win in {depth}")[::step]:
        solution = qt.solve(exam.states[row], turns=depth, megabytes=4)
        assert (solution.value, solution.turns) == (1, depth)
        assert exam.right[row, solution.actions].all()
    for row in rows_in(exam, f"draw, trap in {depth}")[:: step * 5]:
        state = exam.states[row]
        after = {action: state.play(action) for action in state.legal_actions()}
        found = {action: qt.solve(position, turns=depth, megabytes=4) for action, position in after.items()}
        assert [action for action in after if found[action].value is None] == np.flatnonzero(exam.right[row]).tolist()
        assert max(solution.turns or 0 for solution in found.values()) == depth


def test_without_a_table_each_action_is_searched_in_the_time_given():
    exam = qt.exam(SWEEP)
    row = rows_in(exam, "draw, trap in 1")[0]
    found = solve_actions(exam.states[row], seconds=1)
    assert {action: solution.value for action, solution in found.items()} == {
        action: None if exam.right[row, action] else -1 for action in exam.states[row].legal_actions()
    }


def test_only_a_boolean_asks_for_the_exam():
    with pytest.raises(qt.OptionError, match="exam must be True or False"):
        qt.grade(SWEEP, "random", exam="no")


def test_a_grade_reports_each_band():
    exam = qt.exam(SWEEP)
    keys = dict(zip(map(bytes, exam.states.observations()), zip(exam.right, exam.values, strict=True), strict=True))

    def right_in_wins_only(observations, masks):
        answers = (keys[bytes(board)] for board in observations)
        return [np.argmax(mask & (right == value)) for mask, (right, value) in zip(masks, answers, strict=True)]

    grade = qt.grade(SWEEP, right_in_wins_only, exam=True)
    assert (grade.accuracy, grade.positions, len(grade.blunders)) == (0.5, 5600, 10)
    assert {band: (part.accuracy, part.positions) for band, part in grade.by_turns.items()} == {
        band: (band.startswith("win"), 400) for band in exam.bands
    }
    assert re.search(r"\n  win in 21\+ +1\.000 right", str(grade))
    random = qt.grade(SWEEP, "random", exam=True)
    assert random.interval[0] < random.random_accuracy < random.interval[1]


def test_the_exam_knows_its_own_positions_in_any_image():
    def turned(state):
        """Half a turn of the board, with the seats swapped."""
        flip = str.maketrans("abcd1234NESW", "dcba4321SWNE")
        first, second, *rest = re.sub(r"[a-d][1-4][NESW]?", lambda word: word[0].translate(flip), str(state)).split()
        rest = [word for word in rest if word != "turn=1"] + ["turn=1"] * (1 - state.mover)
        return " ".join([second, first, *rest])

    exam, elsewhere = qt.exam(SWEEP), qt.game("house_of_doors", start="random")
    assert exam.contains([turned(state) for state in exam.states[::50]]).all()
    assert not exam.contains([elsewhere.start(seed) for seed in range(50)]).any()
    with pytest.raises(qt.QuarterturnError, match="belongs to"):
        exam.contains([qt.game("house_of_doors", push="straight").start()])
    with pytest.raises(ValueError, match="read-only"):
        exam.right[0] = True


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("turning_points", {}, "no exam ships"),
        ("turning_points", {"board": "4x4", "seats": "W,E"}, "no exam ships"),
        ("house_of_doors", {"size": 3}, "no exam ships"),
        ("house_of_doors", {"start": "a1 d4 b2N"}, "no exam ships"),
        ("house_of_doors", {"positions": 6000}, "from 1 to 5,600"),
    ],
)
def test_an_exam_that_cannot_be_sat_says_why(name, settings, message):
    with pytest.raises(qt.OptionError, match=message):
        qt.grade(name, "random", exam=True, **settings)


@pytest.mark.extra("matplotlib")
def test_the_command_prints_and_draws_the_bands(tmp_path, capsys):
    with pytest.raises(SystemExit) as stopped:
        main(["grade", "house_of_doors", "random", "greedy", "--exam", "--plot", str(tmp_path / "exam.svg")])
    assert stopped.value.code == 0
    assert re.search(r"\nwin in 1 +400 +0\.\d+ +0\.\d+ \(.*\) +1\.000 \(0\.99 to 1\.00\)", capsys.readouterr().out)
    assert all(text in (tmp_path / "exam.svg").read_text() for text in ("greedy", "draw, trap in 21+"))


POINTS = qt.game("turning_points", board="4x4")


def test_the_turning_points_exam_has_wins_and_draws_for_both_seats_from_the_opening_to_the_end():
    exam = qt.exam(POINTS)
    masks, arrows = exam.states.action_masks() == 1, np.array([len(str(state).split()) for state in exam.states])
    assert len(set(exam.states)) == len(exam) == 5600
    assert not (exam.right & ~masks).any()
    assert (exam.right.any(axis=1) & (masks & ~exam.right).any(axis=1)).all()
    assert collections.Counter(zip(exam.values, arrows, strict=True)) == {
        (value, count): 200 for value in (0, 1) for count in range(2, 16)
    }
    bands = (f"{('draw', 'win')[value]}, {n & ~1}-{n | 1} arrows" for value, n in zip(exam.values, arrows, strict=True))
    assert exam.bands == tuple(bands)
    assert np.array_equal(exam.turns, np.where(exam.values, (17 - arrows) // 2, -1))


@pytest.mark.parametrize(("fewest", "step"), [(12, 20), pytest.param(8, 30, marks=pytest.mark.slow)])
def test_its_later_positions_agree_with_the_search(fewest, step):
    exam, solver = qt.exam(POINTS), Solver(POINTS, 16)
    for state, right in list(zip(exam.states, exam.right, strict=True))[::step]:
        if len(str(state).split()) >= fewest:
            kept = [action for action, loss in solver.action_losses(state, None).items() if not loss]
            assert kept == np.flatnonzero(right).tolist()


def test_an_agent_that_cannot_sit_the_whole_exam_is_refused_at_once(monkeypatch):
    monkeypatch.delattr(Solver, "solve")
    with pytest.raises(qt.QuarterturnError, match="quarterturn tablebase turning_points --board 4x4"):
        qt.grade(POINTS, "perfect", exam=True)
