"""What Tianshou, TorchRL and OpenSpiel store: through the examples' environments, and through PettingZoo's."""

import functools

import numpy as np
import pytest

import quarterturn as qt
from tests.adapters.episodes import MAX_CYCLES, check_episodes, every_trained_game
from tests.adapters.learners import scrambled

pytestmark = pytest.mark.slow


@pytest.fixture
def _seeded():
    import torch

    np.random.seed(0)
    torch.manual_seed(0)


def dqn(game, horizon):
    import gymnasium
    from tianshou.algorithm import DQN
    from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
    from tianshou.algorithm.optim import AdamOptimizerFactory
    from tianshou.utils.net.common import Net

    model, space = (
        Net(state_shape=game.observation_shape, action_shape=game.num_actions),
        gymnasium.spaces.Discrete(game.num_actions),
    )
    policy = DiscreteQLearningPolicy(model=model, action_space=space, eps_inference=0.9)
    return DQN(policy=policy, optim=AdamOptimizerFactory(), gamma=1, n_step_return_horizon=horizon)


def tianshou_buffer(algorithm, env):
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv

    collector = Collector(algorithm, DummyVectorEnv([lambda: env]), VectorReplayBuffer(2000, 1), exploration_noise=True)
    collector.collect(n_episode=20, reset_before_collect=True)
    return collector.buffer


def tianshou_steps(buffer):
    kept, _ = buffer.sample(0)
    return zip(kept.obs.obs, kept.obs.mask, kept.act, kept.rew, kept.done, strict=True)


def tianshou_table(game, algorithms):
    from tianshou.algorithm import DQN
    from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm, MultiAgentOnPolicyAlgorithm
    from tianshou.env import PettingZooEnv

    env = PettingZooEnv(qt.env(game, max_cycles=MAX_CYCLES))
    kind = MultiAgentOffPolicyAlgorithm if isinstance(algorithms[0], DQN) else MultiAgentOnPolicyAlgorithm
    table = kind(algorithms=algorithms, env=env)
    return table, tianshou_buffer(table, env)


@pytest.mark.extra("tianshou")
@pytest.mark.usefixtures("_seeded")
class TestTianshou:
    @every_trained_game
    def test_one_learner(self, game, monkeypatch):
        import train_tianshou as example

        make = example.LearnerEnv
        for seat in range(game.players):
            settings = {"opponent": scrambled, "seat": seat, "max_cycles": MAX_CYCLES}
            monkeypatch.setattr(
                example, "LearnerEnv", lambda game, fixed=settings, **given: make(game, **given | fixed)
            )
            env = example.make_env(game)
            assert np.any(check_episodes(game, tianshou_steps(tianshou_buffer(example.SeatPPO(game), env)), seat))

    @every_trained_game
    def test_all_seats(self, game):
        from train_tianshou import SeatPPO

        seats = [SeatPPO(game) for _ in range(game.players)]
        buffer = tianshou_table(game, seats)[1]
        assert np.any(check_episodes(game, tianshou_steps(buffer)))
        kept, horizon = buffer.sample(0)[0], seats[0].horizon
        episodes = np.cumsum(kept.done) - kept.done
        within = episodes[horizon:] == episodes[:-horizon]
        assert set(kept.obs.agent_id[horizon:][within] == kept.obs.agent_id[:-horizon][within]) == {True}

    @pytest.mark.parametrize(("horizon", "all_are_told"), [(1, False), (4, True)])
    def test_the_seat_that_did_not_move_last_learns_of_the_end_only_with_a_longer_horizon(self, horizon, all_are_told):
        game = qt.game("house_of_doors")
        table, buffer = tianshou_table(game, [dqn(game, horizon), dqn(game, horizon)])
        kept, indices = buffer.sample(0)
        targets = table._preprocess_batch(kept, buffer, indices)
        told = []
        for end in np.flatnonzero(kept.terminated):
            for seat, agent in enumerate(("player_0", "player_1")):
                last_own = np.sum(kept.obs.agent_id[: end + 1] == agent) - 1
                told.append(targets[agent].returns[last_own].item() == kept.rew[end, seat])
        assert (any(told), all(told)) == (True, all_are_told)


@pytest.mark.extra("torchrl")
@pytest.mark.usefixtures("_seeded")
class TestTorchRL:
    @every_trained_game
    def test_one_learner(self, game):
        import train_torchrl as example

        for seat in range(game.players):
            env = example.Games(game, opponent=scrambled, seat=seat, max_cycles=MAX_CYCLES)
            collect = functools.partial(example.Collector, auto_register_policy_transforms=False)
            kept = next(iter(collect(env, example.make_actor(game)[1], frames_per_batch=60 * example.ENVS)))
            own, after = kept["players"][..., 0], kept["next"]
            columns = own["observation"], own["action_mask"][..., :-1], own["action"], after[example.REWARD]
            games = (zip(*(x[row].numpy() for x in (*columns, after["done"])), strict=True) for row in range(16))
            assert np.any([total for steps in games for total in check_episodes(game, steps, seat)])
            assert not after[example.MASK][after["terminated"][..., 0]].any()  # the end, and not the next start
            assert after["truncated"].any() == (game.name == "house_of_doors")

    @every_trained_game
    @pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested")
    def test_all_seats(self, game):
        from torchrl.collectors import Collector
        from torchrl.envs import PettingZooWrapper

        table = qt.env(game, dtype="float32", max_cycles=MAX_CYCLES)
        env = PettingZooWrapper(table, use_mask=True, seed=0)
        kept = next(iter(Collector(env, env.rand_action, frames_per_batch=400, auto_register_policy_transforms=False)))
        steps = []
        for frame in kept:
            [own] = (frame[agent] for agent in table.possible_agents if frame[agent, "mask"])
            rewards = [frame["next", agent, "reward"].item() for agent in table.possible_agents]
            seen = own["observation", "observation"].numpy(), own["action_mask"].numpy()
            steps.append((*seen, own["action"].item(), rewards, frame["next", "done"]))
        assert np.any(check_episodes(game, steps))


@pytest.mark.extra("pyspiel", "torch")
@pytest.mark.usefixtures("_seeded")
@every_trained_game
def test_openspiels_ppo_stores_legal_actions_and_each_seats_returns(game, monkeypatch):
    import train_openspiel as example

    ends, learners = {}, []

    class Watched(example.Table):
        def __init__(self, *arguments):
            ends[self] = []
            super().__init__(*arguments)

        def step(self, action):
            state, seat = self.env.get_state, self.seat
            reward, ended = super().step(action)
            if ended:
                ends[self].append((seat, state.position.returns[seat]))
            return reward, ended

    monkeypatch.setattr(example, "Table", Watched)
    monkeypatch.setattr(example.PPO, "learn", lambda ppo, _: learners.append(ppo))
    example.train(game, 1)
    [ppo] = learners
    assert ppo.legal_actions_mask.gather(2, ppo.actions.long()[..., None]).all()
    for row, results in enumerate(ends.values()):
        totals = np.diff(ppo.rewards[:, row].cumsum(0)[ppo.dones[:, row] == 1].numpy(), prepend=0)
        assert totals.tolist() == pytest.approx([total for _, total in results], abs=1e-5)
    assert {seat for results in ends.values() for seat, total in results if total} == set(range(game.players))
