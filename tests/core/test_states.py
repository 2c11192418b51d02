import copy
import dataclasses
import pickle
from collections import Counter

import numpy as np
import pytest

import quarterturn as qt
from tests.samples import every_game, walk

SMALL = qt.game("turning_points", board="2x2", reward="margin")


@every_game
def test_states_say_what_each_state_says(game):
    listed = list(walk(game.start(0), limit=70))
    states, seats = qt.States(listed), np.arange(len(listed)) % game.players
    assert (list(states), states.game) == (listed, game)
    assert states.movers.tolist() == [state.mover for state in listed]
    assert states.is_over.tolist() == [state.is_over for state in listed]
    assert states.returns.tolist() == [list(state.returns) for state in listed]
    assert np.array_equal(states.action_masks(), [state.action_mask() for state in listed])
    assert np.array_equal(states.observations(), [state.observation() for state in listed])
    assert np.array_equal(states.observations(1), [state.observation(1) for state in listed])
    assert np.array_equal(states.observations(seats), list(map(qt.State.observation, listed, seats)))
    live = states[~states.is_over]
    actions = live.action_masks().argmax(axis=1)
    assert list(live.play(actions)) == list(map(qt.State.play, live, actions))
    assert list(states) == listed
    assert {pickle.loads(pickle.dumps(states)), copy.deepcopy(states), qt.States(iter(listed))} == {states}


def test_rows_are_chosen_as_in_numpy():
    listed = list(walk(SMALL.start()))
    states = qt.States(listed)
    assert (states[1], states[np.int32(-1)]) == (listed[1], listed[-1])
    assert list(states[::-2]) == listed[::-2]
    assert list(states[[3, 0, 0]]) == [listed[3], listed[0], listed[0]]
    assert states[states.movers == 1] == states[1::2] != states[::2]
    for none in (states[:0], states[[]]):
        assert (len(none.play([])), none.observations().shape, none.returns.shape) == (0, (0, 2, 2, 8), (0, 2))
        assert pickle.loads(pickle.dumps(none)) == none
    for rows in (5, [5], (0, 1), [[0]], [0.5], [True], None, "a", True):
        with pytest.raises(IndexError):
            states[rows]
    with pytest.raises(dataclasses.FrozenInstanceError):
        states.game = None


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([], "at least one"),
        (SMALL.start(), "a list of positions"),
        (["-"], "row 0: States takes State objects"),
        ([SMALL.start(), 7], "row 1: a position must be"),
        ([SMALL.start(), qt.game("house_of_doors").start()], "row 1: this position belongs to house_of_doors"),
    ],
)
def test_what_is_no_list_of_one_games_states_is_refused(given, cause):
    with pytest.raises(qt.QuarterturnError, match=cause):
        qt.States(given)


@pytest.mark.parametrize(
    ("rows", "actions", "cause"),
    [
        ([0, 0], [0, 16], "row 1: an action must be a whole number from 0 to 15"),
        ([0, 0], [-1, 0], "row 0: an action must"),
        ([0, 1], [0, 12], "row 1: a1S .* is occupied"),
        ([0, 2], [0, 0], "row 1: .* the game is over"),
        ([0, 0], [0], r"shape \(2,\)"),
        ([0, 0], [0.0, 0.0], "float64"),
    ],
)
def test_an_illegal_action_names_its_row(rows, actions, cause):
    states = qt.States(map(SMALL.parse, ["-", "a1S", "a1S a2N b1S b2N"]))[rows]
    with pytest.raises(qt.QuarterturnError, match=cause):
        states.play(actions)


def test_a_batch_gives_the_states_where_its_games_ended():
    batch = qt.batch("turning_points", 2, seed=0, board="2x1")
    batch.reset(["-", "a1N"])
    batch.step(batch.random_actions())
    assert list(batch.states(final=True)) == [batch.position(row, final=True) for row in range(2)]
    assert batch.states(final=True).is_over.tolist() == [False, True]
    assert not batch.states().is_over.any()


def test_a_batch_gives_and_takes_states():
    batch = qt.batch(SMALL, 3, seed=0)
    batch.reset()
    batch.step(batch.random_actions())
    states, texts = batch.states(), [str(batch.position(row)) for row in range(3)]
    batch.step(batch.random_actions())
    assert list(map(str, states)) == texts
    assert np.array_equal(batch.reset(states).observation, states.observations())


@pytest.mark.parametrize("form", [list, lambda texts: qt.States(map(SMALL.parse, texts))])
def test_every_episode_begins_at_one_of_the_starts(form):
    texts = ["a1S b1S a2W", "a1W b1E b2N", "b1S a2N b2N"]
    runs = []
    for threads in (1, 2):
        batch = qt.batch(SMALL, 100, seed=5, starts=form(texts), threads=threads)
        batch.reset()
        runs.append(seen := [])
        for _ in range(6):
            before, actions = batch.states(), batch.random_actions()
            step = batch.step(actions)
            assert step.terminated.all()
            assert step.rewards == pytest.approx(before.play(actions).returns - before.returns)
            seen += map(str, before)
    assert runs[0] == runs[1]
    assert set(runs[0]) == set(texts)
    assert min(Counter(runs[0]).values()) > 160


@pytest.mark.parametrize(
    ("starts", "cause"),
    [
        ([], "starts needs at least one"),
        (3, "starts takes a list"),
        ({"-"}, "starts takes a list"),
        (["-", "a1S a2N b1S b2N"], "starts, row 1: the game is already over"),
        (qt.States([SMALL.parse("a1S a2N b1S b2N")]), "starts, row 0: the game is already over"),
        (qt.States([qt.game("house_of_doors").start()]), "starts, row 0: this position belongs"),
        ("c3N", "starts, row 0: c3 is off the board"),
    ],
)
def test_bad_starts_are_refused(starts, cause):
    with pytest.raises(qt.QuarterturnError, match=cause):
        qt.batch(SMALL, 2, starts=starts)
