import warnings

import numpy as np
import pettingzoo
import pytest
from pettingzoo import test as conformance

import quarterturn as qt
from tests import toy
from tests.adapters.episodes import MAX_CYCLES, check_episodes, every_trained_game
from tests.adapters.learners import any_legal
from tests.samples import every_game


@every_game
@pytest.mark.parametrize("settings", [{}, {"flat": True}, {"dtype": "float32"}])
def test_pettingzoos_checks_have_nothing_to_say(game, settings):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", ".*forfeits")
        conformance.parallel_api_test(env := qt.parallel_env(game, **settings))
        conformance.parallel_seed_test(lambda: qt.parallel_env(game, **settings))
    assert all(seen in env.observation_space(agent) for agent, seen in env.reset()[0].items())


@pytest.mark.filterwarnings("ignore:.*forfeits", "ignore:.*graphical")
def test_the_state_test_runs_with_the_setting_that_the_error_names():
    from pettingzoo.test.state_test import state_test

    with pytest.raises(qt.IllegalMove, match='illegal="lose"'):
        state_test(qt.env("house_of_doors"), qt.parallel_env("house_of_doors"))
    state_test(qt.env("house_of_doors", illegal="lose"), qt.parallel_env("house_of_doors"))


def test_only_the_mover_needs_an_action_which_may_be_text():
    env = qt.parallel_env("turning_points", board="2x1", flat=True)
    with pytest.raises(qt.QuarterturnError, match=r"call reset\(\)"):
        env.step({"player_0": 0})
    env.reset()
    for actions in {"player_1": 0}, [0, 8]:
        with pytest.raises(qt.QuarterturnError, match="player_0 is to move"):
            env.step(actions)
    seen = env.step({"player_0": "a1S"})[0]["player_1"]
    assert (seen.dtype, seen.tolist()) == (np.float32, env.position.observation(1).ravel().tolist())
    assert env.step({"player_1": "b1S"})[1] == {"player_0": 1, "player_1": -1}
    assert (env.agents, env.record().moves) == ([], ("a1S", "b1S"))
    with pytest.raises(qt.QuarterturnError, match=r"call reset\(\)"):
        env.step({"player_0": 0})


def test_the_versioned_modules_have_it():
    assert qt.turning_points_v0.parallel_env(players=3).possible_agents[-1] == "player_2"
    assert qt.house_of_doors_v0.parallel_env().metadata["name"] == "house_of_doors_v0"


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="PettingZoo 1.27 added the registry")
@pytest.mark.parametrize(("settings", "truncated"), [({}, True), ({"max_cycles": -1}, False)])
def test_pettingzoo_makes_it_by_name(settings, truncated):
    env = pettingzoo.make("parallel", "quarterturn/house_of_doors-v0", **settings)
    env.reset()
    for move in ["a1N", "a2S", "d4S", "d3N"] * 100:
        truncations = env.step(dict.fromkeys(env.agents, move))[3]
    assert set(truncations.values()) == {truncated}
    with toy.registered():
        assert pettingzoo.make("parallel", "quarterturn/pebbles-v0", players=3).game == toy.game(players=3)


@pytest.mark.extra("supersuit")
@every_trained_game
def test_supersuit_vectorises_it_with_legal_actions_and_each_seats_returns(game):
    import supersuit

    env = qt.parallel_env(game, flat=True, illegal="raise", max_cycles=MAX_CYCLES)
    envs = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(env), 3)
    (boards, infos), random, games = envs.reset(seed=0), np.random.default_rng(0), [[], [], []]
    for _ in range(150):
        masks = np.array([info["action_mask"] for info in infos])
        actions = any_legal(masks, random)
        after, rewards, terminated, truncated, infos = envs.step(actions)
        for steps, row in zip(games, np.flatnonzero(masks[:, -1] == 0), strict=True):
            paid = rewards.reshape(3, -1)[row // game.players]
            steps.append((boards[row], masks[row, :-1], actions[row], paid, terminated[row] or truncated[row]))
        boards = after
    assert np.any([total for steps in games for total in check_episodes(game, steps)])


@pytest.mark.slow
@pytest.mark.extra("supersuit", "stable_baselines3")
@pytest.mark.filterwarnings("ignore:.*forfeits")
def test_ppo_without_masks_runs_on_it():
    import supersuit
    from stable_baselines3 import PPO

    env = supersuit.pettingzoo_env_to_vec_env_v1(qt.parallel_env("house_of_doors", flat=True))
    envs = supersuit.concat_vec_envs_v1(env, 2, base_class="stable_baselines3")
    assert PPO("MlpPolicy", envs, n_steps=16, n_epochs=1, device="cpu").learn(64).rollout_buffer.rewards.min() == -1


def test_an_unknown_agent_is_refused():
    env = qt.parallel_env("turning_points")
    env.reset()
    with pytest.raises(qt.OptionError, match="player_9"):
        env.step({"player_0": 0, "player_9": 0})


@pytest.mark.parametrize("action", [37, -1, 1.5, None])
def test_what_is_no_action_is_told_the_whole_range(action):
    env = qt.parallel_env("turning_points", board="3x3")
    env.reset()
    with pytest.raises(qt.IllegalMove, match="from 0 to 36,"):
        env.step({"player_0": action})
