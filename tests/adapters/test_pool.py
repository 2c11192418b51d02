"""Pools of opponents, openings and starts, in the Gymnasium environment, its vector and the SB3 VecEnv alike."""

import collections
import copy

import numpy as np
import pytest
from numpy.testing import assert_equal

import quarterturn as qt
from quarterturn.adapters.gym import LearnerEnv, LearnerVectorEnv
from tests.adapters.learners import any_legal, every_learner, play
from tests.samples import GAMES, walk

THREE = GAMES["hexagon"]


def first(observations, masks):
    return masks.argmax(axis=1)


def last(observations, masks):
    return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


@every_learner
def test_each_seat_is_played_by_the_opponent_that_it_drew_for_the_episode(kind):
    learner, tables = kind(THREE, opponent=[first, last]), set()
    learner.reset(seed=0)
    for _ in range(300 // len(learner.places())):
        places, opponents = learner.places(), learner.env.opponents.reshape(-1, 3)
        finals = learner.step(actions := any_legal(learner.masks(), np.random.default_rng(0)))[4]
        for row, (state, seat) in enumerate(places):
            state = state.play(actions[row])
            while not state.is_over and state.mover != seat:
                state = state.play(state.legal_actions()[-opponents[row, state.mover]])
            if state.is_over:
                assert_equal(finals[row]["observation"], state.observation(seat))
            else:
                assert learner.places()[row] == (state, seat)
                assert_equal(learner.env.opponents.reshape(-1, 3)[row], opponents[row])
            assert opponents[row, seat] == -1
            tables.add(tuple(opponents[row]))
    assert len(tables) == 3 * 2 * 2


def test_weights_set_the_shares_and_each_opponent_is_called_once_for_all_its_games():
    calls = collections.defaultdict(list)
    pool = [
        lambda boards, masks, name=name: calls[name].append(len(masks)) or first(boards, masks) for name in range(3)
    ]
    envs = LearnerVectorEnv(GAMES["squares"], 4000, opponent=pool, opponent_weights=[1, 0, 3], seat=0)
    envs.reset(seed=0)
    envs.step(np.zeros(4000, int))
    counts = np.bincount(envs.opponents[:, 1])
    assert calls == {0: [counts[0]], 2: [counts[2]]}
    assert counts[0] / 4000 == pytest.approx(0.25, abs=0.03)
    envs.set_opponent(["greedy", "random"], weights=np.array([0.0, 1e308]))
    assert [player.name for player in envs.opponent] == ["greedy", "random"]
    assert envs.opponents.tolist() == [[-1, 1]] * 4000


@every_learner
@pytest.mark.parametrize(
    ("opponent", "weights", "message"),
    [
        ([], None, "at least one"),
        (["random", "gredy"], None, "did you mean 'greedy'"),
        (["random", "alphabeta:2"], None, "two players"),
        ("random", [1, 1], "weights must be"),
        *(
            (["random", first], bad, "weights must be")
            for bad in ([1], [0, 0], [2, -1], [1, np.nan], [1, np.inf], "ab")
        ),
    ],
)
def test_a_bad_pool_is_refused_and_changes_nothing(kind, opponent, weights, message):
    with pytest.raises(qt.QuarterturnError, match=message):
        kind(THREE, opponent=opponent, opponent_weights=weights)
    learner = kind(THREE, opponent=["random", "greedy"], opening=1)
    learner.reset(seed=0)
    twin = copy.deepcopy(learner)
    with pytest.raises(qt.QuarterturnError, match=message):
        learner.env.set_opponent(opponent, weights=weights)
    assert_equal(play(learner, 9), play(twin, 9))


@every_learner
def test_a_seed_fixes_the_pool_the_openings_and_the_starts(kind):
    starts = list(walk(THREE.start()))[:3]
    used, new = (kind(THREE, opponent=["random", "greedy"], opening=1, starts=starts) for _ in range(2))
    used.reset(seed=0), play(used, 5)
    assert_equal(used.reset(seed=1), new.reset(seed=1))
    assert_equal(play(used, 12), play(new, 12))


def test_an_opening_is_random_in_every_seat_and_its_rewards_come_with_the_first_step():
    env, openings = LearnerEnv("turning_points", board="3x2", reward="margin", seat=0, opponent=first, opening=3), set()
    for seed in range(20):
        env.reset(seed=seed)
        record = env.record()
        assert (len(record.actions), record.opening) == (4, 3)
        assert record.actions[3] == record.states()[3].legal_actions()[0]
        assert env.step(env.action_masks().argmax())[1] == pytest.approx(env.position.returns[0], abs=1e-6)
        openings.add(record.actions[:3])
    assert min(len(set(column)) for column in zip(*openings, strict=True)) > 5


@every_learner
def test_a_bad_opening_is_named(kind):
    with pytest.raises(qt.OptionError, match="opening must be"):
        kind(THREE, opening=-1)
    with pytest.raises(qt.QuarterturnError, match="opening"):
        kind(THREE, opening=7).reset()


@every_learner
def test_every_episode_restarts_at_one_of_the_starts(kind):
    starts = [list(walk(THREE.start(), seed))[6] for seed in range(3)]
    learner, seen = kind(THREE, starts=starts, seat=0), set()
    learner.reset(seed=0)
    for _ in range(20):
        seen |= {state for state, _ in learner.places()}
        assert play(learner, 1)[0][2].all()
    assert seen == set(starts)
    with pytest.raises(qt.QuarterturnError, match="already over"):
        kind(THREE, starts=[starts[0].play(starts[0].legal_actions()[0])])


def test_the_opponent_does_not_change_the_seats_that_a_seed_gives():
    def seats(opponent):
        env = LearnerEnv(THREE, opponent=opponent)
        return [env.reset(seed=0 if episode == 0 else None) and env.seat for episode in range(12)]

    assert seats("random") == seats(first) != [0] * 12
