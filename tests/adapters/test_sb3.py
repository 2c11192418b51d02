import re
import warnings

import gymnasium
import numpy as np
import pytest

import quarterturn as qt
from tests.adapters.episodes import MAX_CYCLES, check_episodes, every_trained_game
from tests.adapters.learners import scrambled
from tests.processes import ROOT, python
from tests.samples import walk

pytestmark = [pytest.mark.extra("sb3_contrib"), pytest.mark.slow]
POINTS, DOORS = "quarterturn/TurningPoints-v0", "quarterturn/HouseOfDoors-v0"


def vec_env(*arguments, **settings):
    from quarterturn.adapters.sb3 import LearnerVecEnv

    return LearnerVecEnv(*arguments, **settings)


def maskable_ppo(policy, envs, **settings):
    from sb3_contrib import MaskablePPO

    return MaskablePPO(policy, envs, seed=0, device="cpu", **settings)


@pytest.mark.parametrize("name", [POINTS, DOORS])
@pytest.mark.parametrize("flat", [True, False])
def test_the_checker_passes_and_has_nothing_to_say_of_flat_boards(name, flat):
    from stable_baselines3.common.env_checker import check_env

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        check_env(gymnasium.make(name, flat=flat))
    remarks = [str(warning.message) for warning in caught if "forfeits" not in str(warning.message)]
    assert [remark for remark in remarks if flat or "image" not in remark] == []


@every_trained_game
def test_the_rollout_buffer_has_legal_actions_and_each_seats_returns(game):
    import torch

    for seat in range(game.players):
        envs = vec_env(game, 16, opponent=scrambled, seat=seat, max_cycles=MAX_CYCLES)
        model = maskable_ppo("MultiInputPolicy", envs, n_steps=80)
        model.policy.predict_values = lambda seen: torch.zeros(len(seen["observation"]), 1)  # added at a truncation
        model.train = lambda: None  # it would shuffle the buffer
        kept = model.learn(1).rollout_buffer
        columns = kept.observations["observation"], kept.action_masks, kept.actions[..., 0], kept.rewards
        games = (
            zip(*(column[:-1, row] for column in columns), kept.episode_starts[1:, row], strict=True)
            for row in range(16)
        )
        assert np.any([total for steps in games for total in check_episodes(game, steps, seat)])


def test_it_works_under_sb3s_wrappers_and_evaluation():
    from sb3_contrib.common.maskable.evaluation import evaluate_policy
    from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

    envs = VecNormalize(VecMonitor(vec_env("turning_points", 4, board="3x3", seat=0, flat=True, illegal="raise")))
    model = maskable_ppo("MlpPolicy", envs, n_steps=16, n_epochs=1).learn(64)
    envs.set_opponent("greedy")
    assert envs.get_attr("opponent", [0])[0].name == "greedy"
    returns, lengths = evaluate_policy(model, envs, 8, return_episode_rewards=True)
    assert lengths == [5] * 8
    assert set(returns) <= {-1, 0, 1}


def test_what_one_batch_cannot_do_for_single_games_is_refused():
    envs = vec_env("house_of_doors", 3, seed=0)
    first = envs.reset()
    np.testing.assert_equal(first, vec_env("house_of_doors", 3, seed=0).reset())
    np.testing.assert_equal(envs.env_method("action_masks", indices=2), first["action_mask"][2:])
    assert envs.env_method("set_opponent", "greedy") == [None] * 3
    assert envs.get_attr("action_space", 0) == [envs.action_space]
    assert not envs.has_attr("nothing")
    with pytest.raises(qt.QuarterturnError, match="set_opponent for all games at once"):
        envs.env_method("set_opponent", "random", indices=[0])
    with pytest.raises(qt.QuarterturnError, match="cannot set 'opponent'"):
        envs.set_attr("opponent", "random")
    assert envs.games.opponent.name == "greedy"


@pytest.mark.extra("PIL")
def test_pictures_are_tiled():
    envs = vec_env("turning_points", 4, board="3x3", render_mode="rgb_array")
    envs.reset()
    height, width, _ = envs.get_images()[0].shape
    assert envs.render().shape == (2 * height, 2 * width, 3)


def test_maskable_ppo_trains_on_the_full_board_for_100_000_steps():
    envs = vec_env("turning_points", 250, board="8x8", flat=True, illegal="raise")
    model = maskable_ppo("MlpPolicy", envs, n_steps=20, batch_size=250, n_epochs=2, learning_rate=2e-3).learn(100_000)
    assert model.num_timesteps == 100_000
    assert all(weights.isfinite().all() for weights in model.policy.parameters())


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_worker_processes_play_as_this_one_does(method):
    script = f"""
        import numpy as np
        from sb3_contrib.common.maskable.utils import get_action_masks
        from stable_baselines3.common.env_util import make_vec_env
        from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

        def run(kind, **vector):
            envs = make_vec_env("quarterturn:{DOORS}", 2, 0, env_kwargs=dict(max_cycles=5, illegal="raise"),
                                vec_env_cls=kind, vec_env_kwargs=vector)
            envs.reset()
            steps = [envs.step(get_action_masks(envs).argmax(axis=1))[:3] for _ in range(30)]
            envs.close()
            return steps

        here = run(DummyVecEnv)
        np.testing.assert_equal(run(SubprocVecEnv, start_method="{method}"), here)
        print(len({{board.tobytes() for seen, _, _ in here for board in seen["observation"]}}))
    """
    assert int(python(script)) > 30


@pytest.mark.extra("onnx", "onnxruntime", "onnxscript")
def test_the_manuals_export_plays_the_models_moves_and_has_its_values(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    game = qt.game("turning_points", board="4x4")
    model = maskable_ppo("MlpPolicy", envs := vec_env(game, 8, flat=True), n_steps=8).learn(64)
    [snippet] = re.findall(r"```python\n([^`]*onnx\.export[^`]*)```", (ROOT / "docs/frameworks.md").read_text("utf-8"))
    exec(snippet, {"model": model, "envs": envs})
    for state in list(walk(game.start()))[:-1]:
        board, mask = state.observation()[None], state.action_mask()[None]
        assert [qt.agent("sb3.onnx").act(state)] == model.predict(board.reshape(1, -1), None, None, True, mask)[0]
        value = model.policy.predict_values(model.policy.obs_to_tensor(board.ravel())[0]).item()
        assert qt.load_weights("sb3.onnx")(board, mask)[1][0] == pytest.approx([value, -value], abs=1e-5)
    assert len(qt.match(game, ["sb3.onnx:8", "random"], 2).games) == 2
