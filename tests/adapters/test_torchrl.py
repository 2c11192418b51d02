"""CI runs this on the newest TorchRL, and on the older one that BenchMARL needs."""

import numpy as np
import pytest

import quarterturn as qt
from tests.adapters.episodes import MAX_CYCLES, check_episodes, every_trained_game
from tests.samples import every_game

pytestmark = [pytest.mark.extra("torchrl"), pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*forfeits")]
ACTION = "players", "action"


def batch_env(*arguments, **settings):
    from quarterturn.adapters.torchrl import BatchEnv

    return BatchEnv(*arguments, **settings)


def collect(env, policy, frames):
    from torchrl.collectors import Collector

    return next(iter(Collector(env, policy, frames_per_batch=frames)))


def check_frames(game, frames):
    """Replay a collector's games x time frames, and return the whole episodes' returns."""
    moves = ~frames["players", "action_mask"][..., -1]
    own = frames["players"][moves].reshape(frames.shape)
    columns = own["observation"], own["action_mask"][..., :-1], own["action"]
    columns += frames["next", "players", "reward"], frames["next", "done"]
    games = (zip(*(column[row].numpy() for column in columns), strict=True) for row in range(len(frames)))
    return [total for steps in games for total in check_episodes(game, steps)]


@every_game
@pytest.mark.parametrize("settings", [{}, {"flat": True}, {"dtype": "int8", "device": "cpu"}])
def test_the_specs_are_right(game, settings):
    from torchrl.envs import check_env_specs

    check_env_specs(env := batch_env(game, 3, illegal="raise", **settings))
    assert env.observation_spec.is_in(env.reset())


@every_trained_game
def test_a_collector_stores_legal_actions_and_each_seats_returns(game):
    import torch
    from torchrl.envs import RewardSum

    torch.manual_seed(0)
    env = batch_env(game, 8, seed=0, max_cycles=MAX_CYCLES, illegal="raise")
    frames = collect(env.append_transform(RewardSum(reset_keys=["_reset"])), env.rand_action, 8 * 100)
    returns, after = check_frames(game, frames), frames["next"]
    assert np.any(returns)
    np.testing.assert_allclose(after["players", "episode_reward"][after["done"][..., 0]][..., 0], returns, atol=1e-6)
    assert after["truncated"].any() == (game.name == "house_of_doors")


@pytest.mark.parametrize("games", [1, 3])
def test_the_action_mask_transform_gives_legal_actions(games):
    from torchrl.envs import ActionMask
    from torchrl.modules import QValueModule

    def masked():
        env = batch_env("turning_points", games, board="2x2", illegal="raise")
        return env.append_transform(ActionMask(ACTION, ("players", "action_mask")))

    env = masked()
    assert env.rollout(12, break_when_any_done=False)["next", "terminated"].sum() == 3 * games
    assert env.rollout(4, lambda frame: frame.update(env.full_action_spec.rand()))["next", "terminated"].sum() == games
    assert QValueModule(spec=env.full_action_spec[ACTION]).action_space == "categorical"


def test_a_collector_without_masks_runs_or_is_told_how():
    assert collect(batch_env("house_of_doors", 4), None, 40)["next", "terminated"].any()
    with pytest.raises(qt.IllegalMove, match=r'row \d.*illegal="lose"'):
        collect(batch_env("house_of_doors", 4, illegal="raise"), None, 40)


def test_a_game_that_ended_stays_until_it_is_reset_and_the_others_go_on():
    import torch

    env = batch_env("turning_points", 2, board="2x2", seed=0)
    frame = env.rand_action(env.reset())
    frame[ACTION][0] = env.game.num_actions
    first = env.step(frame)["next"]
    second = env.step(env.rand_action(first.exclude(("players", "reward"))))["next"]
    assert first["players", "reward"][..., 0].tolist() == [[-1, 1], [0, 0]]
    assert (second["done"].tolist(), second["players", "reward"].any()) == ([[True], [False]], False)
    env.reset(second.set("_reset", second["done"]))
    env.step(env.rand_action().set("_step", torch.tensor([True, False])))
    assert [len(str(env.position(row)).split()) for row in range(2)] == [1, 2]


def test_games_start_as_a_batch_with_the_same_seed_does():
    env, games = batch_env("house_of_doors", 5, start="random", seed=4), qt.batch("house_of_doors", 5, start="random")
    env.reset(), games.reset(seed=4)
    assert [env.position(row) for row in range(5)] == list(games.states())


def test_misuse_is_named_and_changes_nothing():
    import torch

    env = batch_env("turning_points", 3, board="2x2")
    with pytest.raises(qt.QuarterturnError, match=r"call reset\(\)"):
        env.step(env.full_action_spec.zero())
    frame = env.reset()
    for actions in None, torch.zeros(3, 2, 17, dtype=torch.int64), torch.zeros(3, 2):
        with pytest.raises(qt.QuarterturnError, match=r"for each game"):
            env.step(frame.clone() if actions is None else frame.clone().set(ACTION, actions))
    assert {str(env.position(row)) for row in range(3)} == {"-"}


@pytest.mark.parametrize("name", ["TurningPoints", "HouseOfDoors"])
def test_torchrl_makes_the_gymnasium_environment_by_name(name):
    from torchrl.envs import GymEnv

    assert GymEnv(f"quarterturn/{name}-v0").rollout(200)["next", "done"].any()


@pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested")
def test_a_serial_env_of_aec_environments_runs_with_the_setting_that_the_error_names():
    from torchrl.envs import PettingZooWrapper, SerialEnv

    def rollout(**settings):
        table = SerialEnv(2, lambda: PettingZooWrapper(qt.env("house_of_doors", **settings), use_mask=True))
        return table.rollout(20, break_when_any_done=False)

    with pytest.raises(qt.IllegalMove, match='illegal="lose"'):
        rollout()
    assert rollout(illegal="lose").shape == (2, 20)


@pytest.mark.parametrize("teams", [2, 3])
def test_each_team_is_a_group_and_the_state_is_global(teams):
    game = qt.game("turning_points", players=6, teams=teams, board="hexagon:2", reward="margin")
    env = batch_env(game, 2, illegal="raise")
    assert env.group_map == {f"team_{n}": [f"player_{seat}" for seat in team] for n, team in enumerate(game.teams)}
    frames, state = env.rollout(7)[1], game.start()
    for frame in frames:
        assert np.array_equal(frame["state"], state.observation(0))
        before, state = state, state.play(int(frame[f"team_{state.mover % teams}", "action"][state.mover // teams]))
        for group, team in zip(env.group_map, game.teams, strict=True):
            assert np.array_equal(frame[group, "observation"], [before.observation(seat) for seat in team])
            gains = np.subtract(state.returns, before.returns)[list(team)]
            np.testing.assert_allclose(frame["next", group, "reward"][:, 0], gains, atol=1e-6)
    assert state == env.position(1)
