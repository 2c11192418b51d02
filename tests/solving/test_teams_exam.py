"""The exam of two teams on 4x4."""

import collections

import numpy as np
import pytest

import quarterturn as qt
from quarterturn.solving.solver import Solver

TEAMS = {"board": "4x4", "players": 4, "teams": 2}


def test_its_bands_are_equal_and_every_seat_has_choices_that_matter():
    exam = qt.exam("turning_points", **TEAMS)
    masks = exam.states.action_masks() == 1
    assert len(set(exam.states)) == len(exam) == 5600
    assert set(collections.Counter(exam.bands).values()) == {400}
    assert set(exam.states.movers) == {0, 1, 2, 3}
    assert not (exam.right & ~masks).any()
    assert (exam.right.any(axis=1) & (masks & ~exam.right).any(axis=1)).all()


@pytest.mark.parametrize(("fewest", "step"), [(12, 20), pytest.param(9, 30, marks=pytest.mark.slow)])
def test_its_later_positions_agree_with_the_search(fewest, step):
    exam = qt.exam("turning_points", **TEAMS)
    solver = Solver(exam.states.game, 16)
    rows = [row for row in range(0, len(exam), step) if len(str(exam.states[row]).split()) >= fewest]
    assert set(exam.values[rows]) == {0, 1}
    for row in rows:
        kept = [action for action, loss in solver.action_losses(exam.states[row], None).items() if not loss]
        assert (solver.solution.value, kept) == (exam.values[row], np.flatnonzero(exam.right[row]).tolist())


@pytest.mark.parametrize("other", [{"teams": None}, {"seats": "S,N,W,E"}, {"holes": 1}, {"board": "4x3"}])
def test_it_is_for_no_other_game(other):
    with pytest.raises(qt.OptionError, match="no exam ships"):
        qt.exam("turning_points", **TEAMS | other)
