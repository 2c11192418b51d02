"""The vector environment's autoreset modes and its step limit, against Gymnasium's own loop and wrappers."""

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import vector as wrappers
from numpy.testing import assert_allclose, assert_equal

import quarterturn as qt
from tests.adapters.learners import any_legal, scrambled
from tests.adapters.test_gym import DOORS, POINTS, every_id

pytestmark = pytest.mark.filterwarnings("ignore:.*the learner forfeits")


def pair(name, mode=None, **settings):
    """With no mode, each has its default."""
    chosen = {"autoreset_mode": mode} if mode else {}
    settings = {"opponent": scrambled, "seat": 1, "max_cycles": 4, **settings}
    native = gymnasium.make_vec(name, 5, **chosen, **settings)
    return native, gymnasium.make_vec(name, 5, "sync", chosen, **settings)


def steps(native, plain, count=40):
    """What the two give for the same actions, of which a few are illegal."""
    random = np.random.default_rng(0)
    native.reset(seed=0), plain.reset(seed=0)
    for _ in range(count):
        actions = any_legal(native.unwrapped.action_masks(), random)
        actions[0] = random.integers(native.single_action_space.n)
        yield native.step(actions), plain.step(actions)


@every_id
@pytest.mark.parametrize("max_episode_steps", [None, 2])
def test_next_step_autoreset_is_gymnasiums_but_that_no_mask_is_empty(name, options, max_episode_steps):
    endings = 0
    for ours, theirs in steps(*pair(name, max_episode_steps=max_episode_steps, **options)):
        masks = theirs[0]["action_mask"]
        masks[~masks.any(axis=1)] = 1
        theirs[3][theirs[2]] = False  # a win on the last allowed step is a win, and no truncation
        assert_equal(ours, theirs)
        endings += (ours[2] | ours[3]).sum()
    assert endings > 10


def test_an_ended_games_action_is_ignored_whatever_it_is():
    envs = gymnasium.make_vec(POINTS, 2, board="2x1", seat=0, illegal="raise")
    first, _ = envs.reset(seed=0)
    assert envs.step([0, 0])[2].all()
    assert_equal(envs.step([-1, 999]), (first, [0, 0], [False] * 2, [False] * 2, {}))


def test_a_step_limit_truncates_with_same_step_autoreset():
    for number, (ours, theirs) in enumerate(steps(*pair(POINTS, "SameStep", max_episode_steps=3, max_cycles=None), 9)):
        assert_equal(ours[:3], theirs[:3])
        assert_equal(list(ours[4].get("final_obs", ())), list(theirs[4].get("final_obs", ())))
        assert ours[3][1:].tolist() == [number % 3 == 2] * 4


def test_without_autoreset_an_ended_game_must_be_reset():
    envs = gymnasium.make_vec(POINTS, 2, board="2x2", seat=0, autoreset_mode="Disabled")
    envs.reset(seed=0, options={"position": ["a1N b1N", None]})
    ended = envs.step(envs.action_masks().argmax(axis=1))[2]
    with pytest.raises(qt.QuarterturnError, match="the episode has ended: call reset"):
        envs.step([0, 0])
    envs.reset(options={"reset_mask": ended})
    assert envs.step(envs.action_masks().argmax(axis=1))[2].tolist() == [False, True]


@pytest.mark.parametrize(
    "wrap",
    [
        wrappers.NormalizeObservation,
        wrappers.NormalizeReward,
        wrappers.RecordEpisodeStatistics,
        lambda envs: wrappers.DtypeObservation(envs, np.float64),
    ],
)
def test_gymnasiums_wrappers_give_what_they_give_on_its_own_loop(wrap):
    for ours, theirs in steps(*map(wrap, pair(POINTS, board="3x3", reward="margin", flat=True, max_cycles=None))):
        assert_allclose(ours[0], theirs[0])
        assert_allclose(ours[1], theirs[1])
        assert_equal(*([step[4].get("episode", {}).get(key) for key in "rl"] for step in (ours, theirs)))


def test_episode_statistics_are_the_games_own():
    envs = gymnasium.make_vec(POINTS, 4, board="3x3", reward="margin", seat=1, autoreset_mode="NextStep")
    envs, returns = wrappers.RecordEpisodeStatistics(envs), []
    seen, _ = envs.reset(seed=0)
    for _ in range(15):
        seen, _, ended, _, _ = envs.step(seen["action_mask"].argmax(axis=1))
        returns += [envs.unwrapped.position(row).returns[1] for row in np.flatnonzero(ended)]
    assert_allclose(envs.return_queue, returns, atol=1e-6)
    assert list(envs.length_queue) == [4] * 12


@pytest.mark.parametrize(
    "wrap",
    [
        wrappers.FlattenObservation,
        lambda envs: wrappers.FilterObservation(envs, ["observation"]),
        lambda envs: wrappers.DictInfoToList(envs),
    ],
)
def test_wrappers_of_the_dict_observation_keep_to_their_spaces(wrap):
    native, plain = map(wrap, pair(DOORS))
    assert all(ours[0] in native.observation_space for ours, _ in steps(native, plain))


@pytest.mark.slow
@pytest.mark.extra("torch", "array_api_compat")
def test_numpy_to_torch_passes_the_ends_of_games():
    envs = wrappers.NumpyToTorch(gymnasium.make_vec(POINTS, 3, board="2x2", seat=0, autoreset_mode="NextStep"))
    seen, endings = envs.reset(seed=0)[0], []
    for _ in range(6):
        seen, _, terminated, _, _ = envs.step(seen["action_mask"].argmax(1))
        endings.append(terminated.all().item())
    assert endings == [False, True, False] * 2


@pytest.mark.parametrize("setting", [{"autoreset_mode": "next"}, {"max_episode_steps": 0}])
def test_bad_settings_are_named(setting):
    with pytest.raises(qt.OptionError, match=next(iter(setting))):
        gymnasium.make_vec(POINTS, 2, **setting)
