import copy
import pickle

import numpy as np
import pytest

import quarterturn as qt
from tests.samples import every_game, walk


def started(game, size=5, **settings):
    batch = qt.batch(game, size, **{"seed": 0, **settings})
    batch.reset()
    return batch


def play(batch, steps=30):
    return [[array.tobytes() for array in batch.step(batch.random_actions())] for _ in range(steps)]


def positions(batch):
    return [batch.position(row) for row in range(len(batch))]


@every_game
def test_each_row_shows_its_position_and_rewards_add_up(game):
    batch = started(game, max_cycles=10)
    collected, endings = np.array([state.returns for state in positions(batch)]), 0
    for _ in range(90):
        before, actions = positions(batch), batch.random_actions()
        step = batch.step(actions)
        collected += step.rewards
        for row, state in enumerate(positions(batch)):
            reached = before[row].play(actions[row])
            assert batch.position(row, final=True) == reached
            assert collected[row] == pytest.approx(reached.returns, abs=1e-5)
            assert step.terminated[row] == reached.is_over
            assert (step.mover[row], state.is_over) == (state.mover, False)
            assert np.array_equal(step.observation[row], state.observation())
            assert np.array_equal(step.action_mask[row], state.action_mask())
            if step.terminated[row] or step.truncated[row]:
                collected[row], endings = state.returns, endings + 1
            else:
                assert state == reached
    assert endings >= 10


@every_game
def test_any_seat_can_be_observed_where_games_ended(game):
    batch, seats = started(game), np.arange(5) % game.players
    for _ in range(30):
        batch.step(batch.random_actions())
        for final in (False, True):
            for row, (view, mask) in enumerate(zip(*batch.observe(seats, final=final), strict=True)):
                state = batch.position(row, final=final)
                assert np.array_equal(view, state.observation(seats[row]))
                assert np.array_equal(mask, state.action_mask() * (seats[row] == state.mover))


@every_game
def test_results_depend_on_the_seed_and_not_on_threads(game):
    alone = play(started(game, 11))
    for threads in (2, 3, 16):
        assert play(started(game, 11, threads=threads)) == alone
    assert play(started(game, 11, seed=1)) != alone


@every_game
@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda batch: pickle.loads(pickle.dumps(batch))])
def test_a_copy_plays_on_identically_and_independently(game, clone):
    batch = started(game, threads=2, max_cycles=3)
    play(batch, 3)
    twin = clone(batch)
    assert play(batch) == play(twin)


@every_game
def test_a_used_batch_and_a_new_one_agree_after_reset(game):
    used = started(game, seed=9, max_cycles=3)
    play(used, 7)
    used.reset(seed=0)
    assert play(used) == play(started(game, max_cycles=3))


@every_game
def test_kept_steps_never_change_and_games_differ(game):
    batch = qt.batch(game, 16, seed=0)
    kept = [batch.reset(), *(batch.step(batch.random_actions()) for _ in range(4))]
    copies = copy.deepcopy(kept)
    assert len(set(positions(batch))) > 3
    play(batch)
    np.testing.assert_equal(kept, copies)


@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_a_step_handed_back_is_overwritten(dtype):
    batch, twin = started("house_of_doors", dtype=dtype), started("house_of_doors")
    step = batch.step(batch.random_actions())
    twin.step(twin.random_actions())
    assert batch.step(batch.random_actions(), out=step) is step
    np.testing.assert_equal(tuple(step), tuple(twin.step(twin.random_actions())))
    assert [array.dtype for array in step[:2]] == [dtype, "int8"]
    assert step.rewards.dtype == "float32"


def test_rows_that_wait_keep_their_game_and_earn_nothing():
    batch = started("turning_points", 2, board="2x2", reward="margin")
    batch.step([2, 2])
    before = batch.position(1)
    step = batch.step([4, -99], where=[True, False])
    assert batch.position(1) == before != batch.position(0)
    assert step.rewards[1].tolist() == [0, 0]
    assert np.array_equal(step.observation[1], before.observation())


def test_given_states_start_the_first_games_only():
    game = qt.game("turning_points", board="2x2", reward="margin")
    batch = qt.batch(game, 2)
    assert not batch.reset(["a1S b1S a2S", game.start()]).rewards.any()
    step = batch.step([batch.position(0).action("b2E"), 0])
    assert (step.terminated.tolist(), step.rewards[0].tolist()) == ([True, False], [0, 0])
    assert batch.position(0) == game.start()


def test_truncation_comes_after_whole_turns_and_is_no_ending():
    batch = started("house_of_doors", 1, max_cycles=1)
    steps = [batch.step(batch.random_actions()) for _ in range(8)]
    assert [step.truncated[0] for step in steps] == [False, False, False, True] * 2
    assert not any(step.terminated[0] or step.rewards.any() for step in steps)


def test_a_win_on_the_last_allowed_turn_is_a_win():
    batch = started("turning_points", 1, board="2x1", max_cycles=1)
    batch.step([batch.position(0).action("a1S")])
    step = batch.step([batch.position(0).action("b1S")])
    assert (step.terminated[0], step.truncated[0], step.rewards[0].tolist()) == (True, False, [1, -1])


@every_game
def test_random_actions_are_uniform(game):
    state = list(walk(game.start(0), limit=3))[-1]
    batch, legal = qt.batch(game, 1000, seed=0), state.legal_actions()
    batch.reset([state] * 1000)
    counts = np.bincount(np.concatenate([batch.random_actions() for _ in range(100)]))
    assert np.flatnonzero(counts).tolist() == legal
    expected = 100_000 / len(legal)
    assert np.abs(counts[legal] - expected).max() < 5 * expected**0.5


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("action", [0, -1, 192, 2**40])
def test_an_illegal_action_names_its_row_and_changes_none(action, threads):
    batch = started("house_of_doors", threads=threads)
    actions = batch.random_actions()
    twin = copy.copy(batch)
    actions[3] = action or 100
    with pytest.raises(qt.IllegalMove, match="row 3"):
        batch.step(actions)
    assert play(batch) == play(twin)


@pytest.mark.parametrize("actions", [0, None, [0] * 4, [[0]] * 5, [0, [0], 0, 0, 0], ["a1N"] * 5, [None] * 5], ids=repr)
def test_actions_of_the_wrong_shape_or_kind(actions):
    batch = started("turning_points")
    with pytest.raises(qt.QuarterturnError, match="one whole number for each game"):
        batch.step(actions)
    assert set(positions(batch)) == {batch.game.start()}


@pytest.mark.parametrize(
    "misuse",
    [
        lambda batch: batch.step([0] * 5, where=[1, 0, 1, 0, 1]),
        lambda batch: batch.step([0] * 5, where=[True]),
        lambda batch: batch.observe(2),
        lambda batch: batch.observe([0, 0, -1, 0, 0]),
        lambda batch: batch.position(5),
        lambda batch: batch.reset(["-"]),
        lambda batch: batch.reset(["-", "-", "-", "-", "b1N a1N"]),
        lambda batch: batch.reset(seed=-1),
    ],
)
def test_other_bad_calls_change_nothing(misuse):
    batch = started("turning_points", board="2x1")
    play(batch, 1)
    twin = copy.copy(batch)
    with pytest.raises(qt.QuarterturnError):
        misuse(batch)
    assert play(batch) == play(twin)


@pytest.mark.parametrize(
    "call", [lambda b: b.step([0]), lambda b: b.random_actions(), lambda b: b.observe(0), lambda b: b.position(0)]
)
def test_nothing_works_before_reset(call):
    with pytest.raises(qt.QuarterturnError, match=r"reset\(\)"):
        call(qt.batch("turning_points", 1))


@pytest.mark.parametrize("setting", [{"threads": 0}, {"dtype": "int64"}, {"max_cycles": 0}, {"seed": 0.5}])
def test_bad_settings(setting):
    with pytest.raises(qt.OptionError, match=next(iter(setting))):
        qt.batch("turning_points", 4, **setting)


def test_the_batch_has_a_size_and_so_may_the_game():
    assert qt.batch("house_of_doors", 3, size=5).reset().observation.shape == (3, 5, 5, 12)
    with pytest.raises(qt.OptionError, match="batch size"):
        qt.batch("house_of_doors", 0)
