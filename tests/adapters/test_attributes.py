"""What the frameworks' base classes promise of an attribute holds for ours."""

import copy
import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_equal
from pettingzoo.utils import BaseWrapper, TerminateIllegalWrapper

import quarterturn as qt
from quarterturn.adapters.gym import LearnerEnv, LearnerVectorEnv
from tests import toy
from tests.adapters.learners import Single, Vector, play, scrambled
from tests.samples import GAMES

POINTS = "quarterturn/TurningPoints-v0"
every_env = pytest.mark.parametrize("make", [qt.env, qt.parallel_env, LearnerEnv, LearnerVectorEnv])


@every_env
def test_the_render_mode_can_be_assigned(make):
    env = make(GAMES["squares"])
    env.reset(seed=0)
    env.render_mode = "ansi"
    with pytest.raises(qt.OptionError, match="unknown render_mode"):
        env.render_mode = "text"
    assert (env.render_mode, "to move" in str(env.render())) == ("ansi", True)


@pytest.mark.parametrize("make", [qt.env, qt.parallel_env, LearnerEnv])
def test_assigning_human_shows_each_change_until_it_is_taken_back(make, capsys):
    env = make(toy.game())
    for mode in "human", None:
        env.render_mode = mode
        env.reset(seed=0)
        assert ("to move" in capsys.readouterr().out) == (mode == "human")


@every_env
def test_every_attribute_can_be_probed_before_the_first_reset(make):
    env = make(GAMES["squares"])
    missing = {name for name in dir(env) if not hasattr(env, name)}
    assert missing
    assert missing <= {"position", "seat", "seats", "opponents"}


def test_wrappers_can_be_probed_too():
    env = gymnasium.make(POINTS)
    assert not env.has_wrapper_attr("seat")
    env.reset()
    assert env.has_wrapper_attr("seat")


@pytest.mark.slow
@pytest.mark.extra("stable_baselines3")
def test_sb3s_attributes_can_be_probed_and_assigned():
    from quarterturn.adapters.sb3 import LearnerVecEnv

    envs = LearnerVecEnv(GAMES["squares"], 2, seat=0)
    assert not any(map(envs.has_attr, ["position", "seat", "opponents"]))
    envs.reset()
    assert_equal(envs.get_attr("opponents", 1), [[-1, 0]])
    envs.render_mode = "ansi"
    assert envs.env_method("render") == [envs.games.game.start().diagram()] * 2
    envs.set_attr("render_mode", None)
    assert envs.render_mode is None
    with pytest.raises(qt.OptionError, match="autoreset_mode"):
        LearnerVecEnv(GAMES["squares"], autoreset_mode="NextStep")


@pytest.mark.parametrize("kind", [Single, Vector])
def test_np_random_drives_the_environment_and_its_seed_repeats_it(kind):
    unseeded, seeded, assigned = (kind(GAMES["doors-random"], max_cycles=3) for _ in range(3))
    expected = unseeded.reset(), play(unseeded, 9)
    assert_equal((seeded.reset(seed=unseeded.env.np_random_seed), play(seeded, 9)), expected)
    assigned.reset(seed=1)
    assigned.env.np_random = np.random.default_rng(unseeded.env.np_random_seed)
    assert_equal((assigned.reset(), play(assigned, 9)), expected)
    assert assigned.env.np_random_seed == -1


@pytest.mark.parametrize("kind", [Single, Vector])
def test_a_generator_assigned_mid_game_drives_the_opponent_at_once(kind):
    learner, games = kind(qt.game("turning_points")), []
    learner.reset(seed=0)
    for seed in 1, 1, 2:
        twin = copy.deepcopy(learner)
        twin.env.np_random = np.random.default_rng(seed)
        play(twin, 5)
        games.append(twin.places())
    assert games[0] == games[1] != games[2]


@pytest.mark.parametrize("flags", ["terminations", "truncations"])
@pytest.mark.parametrize("who", [["player_0", "player_1", "player_2"], ["player_2"]])
def test_an_ending_that_a_wrapper_sets_ends_the_episode_for_all(flags, who):
    class Limit(BaseWrapper):
        def step(self, action):
            super().step(action)
            if len(self.unwrapped.record().actions) == 2 and action is not None:
                getattr(self.unwrapped, flags).update(dict.fromkeys(who, True))

    env, ended = Limit(qt.env(GAMES["hexagon"])), []
    env.reset()
    for agent in env.agent_iter():
        seen, _, terminated, truncated, _ = env.last()
        ended += [(agent, terminated, truncated)] * (terminated or truncated)
        env.step(None if terminated or truncated else seen["action_mask"].argmax())
    assert sorted(ended) == [(agent, flags == "terminations", flags == "truncations") for agent in env.possible_agents]
    assert (len(env.unwrapped.record().actions), env.unwrapped.record().truncated) == (2, True)


def test_pettingzoos_wrapper_can_end_a_game():
    env = TerminateIllegalWrapper(qt.env(GAMES["squares"]), illegal_reward=-5)
    env.reset(), env.step(0), env.step(env.last()[0]["action_mask"].argmin())
    rewards = {}
    for agent in env.agent_iter():
        rewards[agent] = env.last()[1]
        env.step(None)
    assert rewards == {"player_0": 0, "player_1": -5}


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_a_spec_holds_agents_paths_and_positions_as_their_text(make):
    weights = Path(qt.__file__).parent / "games/turning_points/baselines/4x4.npz"
    start = qt.game("turning_points", board="4x4").parse("a1N")
    pool = [qt.agent("mcts", simulations=3), weights, qt.agent(weights, temperature=0.5)]
    settings = {"opponent": pool, "opponent_weights": np.ones(3), "starts": qt.States([start]), "dtype": np.float32}
    env = make(POINTS, board="4x4", seat=np.int64(0), **settings)
    assert json.loads(env.spec.to_json())["kwargs"]["opponent"] == ["mcts:3", str(weights), f"{weights}@0.5"]
    again = make(type(env.spec).from_json(env.spec.to_json()))
    assert_equal(again.reset(seed=0), env.reset(seed=0))


def test_a_function_stays_in_the_spec_whatever_its_name():
    def greedy(observations, masks):
        return scrambled(observations, masks)

    env = gymnasium.make(POINTS, opponent=qt.agent(greedy), seat=1)
    assert_equal(gymnasium.make(env.spec).reset(seed=0), env.reset(seed=1))


@pytest.mark.slow
@pytest.mark.extra("minari", "h5py")
@pytest.mark.filterwarnings("ignore:.*is set to None")
def test_minari_records_and_recovers_an_environment_whose_opponent_is_an_agent(tmp_path, monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    plain = gymnasium.make(POINTS, board="3x3", opponent=qt.agent("greedy"), seat=0)
    env = minari.DataCollector(plain)
    seen, _ = env.reset(seed=0)
    for _ in range(5):
        seen, *_ = env.step(seen["action_mask"].argmax())
    dataset = env.create_dataset("points-v0", eval_env=plain)
    assert dataset[0].rewards.sum() == plain.unwrapped.position.returns[0]
    assert dataset.recover_environment().unwrapped.opponent.name == "greedy"


@pytest.mark.parametrize("bits", [lambda: np.random.PCG64(1).jumped(), lambda: np.random.Philox(key=3)])
def test_assigned_generators_in_equal_states_play_equal_games(bits):
    seen = []
    for _ in range(2):
        envs = LearnerVectorEnv("turning_points", 16, opening=4)
        envs.np_random = np.random.Generator(bits())
        seen.append(envs.reset()[0]["observation"])
    assert np.array_equal(*seen)
