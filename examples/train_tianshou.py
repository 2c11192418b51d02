"""Train Tianshou's DQN against a random opponent, and print its score."""

import argparse
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from rich.console import Console
from rich.progress import track

import quarterturn as qt
from quarterturn.adapters.gym import LearnerEnv

try:
    import torch
    from tianshou.algorithm import DQN
    from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
    from tianshou.algorithm.optim import AdamOptimizerFactory
    from tianshou.data import Batch, Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv
    from tianshou.utils.torch_utils import policy_within_training_step
    from torch import nn
except ModuleNotFoundError as error:
    raise SystemExit(f'{error}; in the quarterturn checkout, run: pip install ".[tianshou]"') from None

ENVS = 64
UPDATES = 2  # for each step of all environments


def make_env(game: qt.Game) -> gymnasium.Env[Any, Any]:
    """One learner against an opponent, so that no reward goes astray. Tianshou looks for "obs" and "mask"."""
    env = LearnerEnv(game, opponent="random", illegal="raise")
    spaces: Any = env.observation_space

    def rename(seen: Any) -> dict[str, Any]:
        return {"obs": seen["observation"], "mask": seen["action_mask"]}

    return gymnasium.wrappers.TransformObservation(env, rename, gymnasium.spaces.Dict(rename(spaces)))


class Network(nn.Module):
    """Action ids run cell by cell, so a convolution gives each action's advantage over the position's value."""

    def __init__(self, game: qt.Game, channels: int = 32) -> None:
        super().__init__()
        height, width, planes = game.observation_shape
        self.body = nn.Sequential(
            nn.Conv2d(planes, channels, 3, padding=1), nn.ReLU(), nn.Conv2d(channels, channels, 3, padding=1), nn.ReLU()
        )
        self.advantages = nn.Conv2d(channels, game.num_actions // (height * width), 1)
        self.value = nn.Linear(channels, 1)

    def forward(self, boards: Any, state: Any = None, info: Any = None) -> tuple[torch.Tensor, Any]:
        features = self.body(torch.as_tensor(boards).float().permute(0, 3, 1, 2))
        return self.value(features.mean((2, 3))) + self.advantages(features).permute(0, 2, 3, 1).flatten(1), state


def train(game: qt.Game, steps: int, seed: int = 0) -> Callable[[Any, Any], Any]:
    """Return a policy, as `qt.match` and `opponent=` take it."""
    np.random.seed(seed)
    torch.manual_seed(seed)
    envs = DummyVectorEnv([lambda: make_env(game)] * ENVS)
    envs.seed(seed)
    policy = DiscreteQLearningPolicy(model=Network(game), action_space=envs.action_space[0])
    dqn = DQN(policy=policy, optim=AdamOptimizerFactory(lr=1e-3), n_step_return_horizon=3, target_update_freq=100)
    buffer = VectorReplayBuffer(100_000, ENVS)
    # Exploration heeds the mask, but `collect(random=True)` would not.
    collector: Any = Collector(dqn, envs, buffer, exploration_noise=True)
    collector.reset()

    with policy_within_training_step(policy):
        for done in track(range(0, steps, ENVS), "training", console=Console(stderr=True)):
            policy.set_eps_training(max(0.05, 1 - 4 * done / steps))
            collector.collect(n_step=ENVS)
            for _ in range(UPDATES):
                dqn.update(buffer, sample_size=128)

    @torch.no_grad()
    def tianshou_dqn(observations: Any, masks: Any) -> Any:
        return policy(Batch(obs=Batch(obs=observations, mask=masks), info=None)).act

    return tianshou_dqn


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("game", nargs="?", default="turning_points", choices=qt.game_names(), help="what to learn")
    parser.add_argument("--board", default="4x4", help="the board of Turning Points")
    parser.add_argument("--steps", type=int, default=50_000, help="how many of the learner's actions to train on")
    parser.add_argument("--seed", type=int, default=0, help="fixes the whole run")
    given = parser.parse_args(arguments)
    try:
        game = qt.game(given.game, board=given.board) if given.game == "turning_points" else qt.game(given.game)
    except qt.QuarterturnError as error:
        parser.error(str(error))
    if given.steps < 0 or not 0 <= given.seed < 2**31:
        parser.error("--steps must be at least 0, and --seed from 0 to 2**31 - 1")
    torch.set_num_threads(1)  # the network is too small to gain from more
    learner = train(game, given.steps, given.seed)
    print(qt.match(game, [learner, *["random"] * (game.players - 1)], games=1000, seed=given.seed, dtype="float32"))


if __name__ == "__main__":
    main()
