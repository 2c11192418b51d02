"""Train RLlib's PPO by self-play in this one process, without starting Ray, and print its scores.

    python examples/train_rllib.py
    python examples/train_rllib.py house_of_doors
    python examples/train_rllib.py --players 4 --teams 2
    python examples/train_rllib.py --task teams

One policy plays every seat. In a team game, each team has its own.
"""

import argparse
import os
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import track

import quarterturn as qt
from quarterturn import training

# Ray reads these as it is imported. With them it never starts by itself, seeks no address and reports to nobody.
for variable in "RAY_ENABLE_AUTO_CONNECT", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "RAY_USAGE_STATS_ENABLED":
    os.environ.setdefault(variable, "0")

try:
    import torch
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core.rl_module.rl_module import RLModuleSpec
    from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
    from torch import nn

    from quarterturn.adapters import rllib
except ModuleNotFoundError as error:
    raise SystemExit(f'{error}; in the quarterturn checkout, run: pip install ".[rllib]"') from None

SELF_PLAY_STEPS = 100_000
BATCH = 2048  # actions between updates
GAMES = 1000  # of each match


class Cells(nn.Module):
    """Logits for the actions of each cell. Convolutions learn from far fewer games than dense layers do."""

    def __init__(self, planes: int, actions: int, channels: int = 32) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(planes, channels, 3, padding=1), nn.ReLU(), nn.Conv2d(channels, channels, 3, padding=1), nn.ReLU()
        )
        self.layers.append(nn.Conv2d(channels, actions, 1))

    def forward(self, boards: torch.Tensor) -> Any:
        return self.layers(boards.permute(0, 3, 1, 2)).permute(0, 2, 3, 1).flatten(1)


class Module(rllib.MaskedModule):
    """A convolutional policy beside a dense value, which share no layers."""

    def setup(self) -> None:
        height, width, planes = self.observation_space["observation"].shape
        self.body = nn.Sequential()
        self.policy = Cells(planes, int(self.action_space.n) // (height * width))
        self.value = nn.Sequential(nn.Flatten(), nn.Linear(height * width * planes, 128), nn.ReLU(), nn.Linear(128, 1))


def policy_names(game: qt.Game) -> dict[str, str]:
    """Of each agent."""
    has_teams = len(game.teams) < game.players
    names = [f"team_{number}" if has_teams else "shared" for number in range(len(game.teams))]
    return {f"player_{seat}": name for name, team in zip(names, game.teams, strict=True) for seat in team}


def configure(game: qt.Game, seed: int = 0, starts: qt.States | None = None) -> Any:
    rllib.register()
    policies = policy_names(game)
    return (
        PPOConfig()
        .environment(
            f"quarterturn_{game.name}", env_config={**game.options, "starts": starts}, disable_env_checking=True
        )
        .env_runners(num_env_runners=0, num_envs_per_env_runner=64)
        .multi_agent(policies={*policies.values()}, policy_mapping_fn=lambda agent, *_, **__: policies[agent])
        .rl_module(rl_module_spec=RLModuleSpec(Module))
        .training(
            train_batch_size_per_learner=BATCH,
            minibatch_size=256,
            num_epochs=4,
            lr=2e-3,
            gamma=0.98,
            lambda_=0.8,
            clip_param=0.2,
            entropy_coeff=0.02,
            vf_loss_coeff=0.5,
            use_kl_loss=False,
        )
        .debugging(seed=seed)
    )


class Trained:
    """RLlib's modules as a quarterturn agent, which plays its likeliest action."""

    name = "rllib_ppo"

    def __init__(self, modules: Any) -> None:
        self.modules = modules

    @torch.no_grad()
    def act(self, states: qt.States) -> Any:
        seen = {"observation": torch.tensor(states.observations()), "action_mask": torch.tensor(states.action_masks())}
        policies = policy_names(states.game)
        outputs = self.modules.forward_inference({policy: {"obs": seen} for policy in policies.values()})
        by_seat = [outputs[policies[f"player_{seat}"]]["action_dist_inputs"].argmax(1) for seat in range(len(policies))]
        return torch.stack(by_seat).numpy()[states.movers, np.arange(len(states))]


def train(
    game: qt.Game, steps: int, seed: int = 0, starts: qt.States | None = None, log: training.Log | None = None
) -> Trained:
    """What an RLlib `Algorithm` does at each iteration. Building one would start Ray."""
    config = configure(game, seed, starts)
    runner = MultiAgentEnvRunner(config)
    learner = config.build_learner(spaces=runner.get_spaces())
    runner.module.set_state(learner.module.get_state())
    for done in track(range(0, steps, BATCH), "training", console=Console(stderr=True)):
        learner.update(
            episodes=runner.sample(num_timesteps=BATCH),
            timesteps={"num_env_steps_sampled_lifetime": done + BATCH},
            num_epochs=config.num_epochs,
            minibatch_size=config.minibatch_size,
            shuffle_batch_per_epoch=True,
        )
        runner.module.set_state(learner.module.get_state())
        runner.get_metrics()  # it keeps every finished episode until it is asked for these
        if log:
            log.add(done + BATCH, Trained(runner.module))
    runner.stop()
    return Trained(runner.module)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("game", nargs="?", default="turning_points", choices=qt.game_names(), help="what to learn")
    parser.add_argument("--players", type=int, help="of Turning Points (default: 2)")
    parser.add_argument("--teams", type=int, help="of Turning Points (default: none)")
    parser.add_argument("--board", help="of Turning Points (default: 4x4, or hexagon:3 for 3, 5 or 6 players)")
    parser.add_argument("--steps", type=int, help=f"actions to train on (default: {SELF_PLAY_STEPS:,})")
    parser.add_argument("--seed", type=int, default=0, help="fixes the whole run (default: 0)")
    parser.add_argument("--task", choices=qt.task_names(), help="train on it in place of a game, and log to runs/")
    given = parser.parse_args(arguments)
    options = {name: value for name in ("players", "teams", "board") if (value := getattr(given, name)) is not None}
    if given.game == "turning_points":
        options.setdefault("board", "hexagon:3" if given.players in (3, 5, 6) else "4x4")
    try:
        game = qt.game(given.game, **options)
    except qt.QuarterturnError as error:
        parser.error(str(error))
    steps = SELF_PLAY_STEPS if given.steps is None else given.steps
    if steps < 0 or not 0 <= given.seed < 2**31:
        parser.error("--steps must be at least 0, and --seed from 0 to 2**31 - 1")
    torch.set_num_threads(1)  # the network is too small to gain from more
    if given.task:
        if given.game != "turning_points" or given.players or given.teams or given.board:
            parser.error("a --task has its own game")
        task, out = qt.task(given.task), f"runs/rllib-{given.task}-{given.seed}"
        log = training.Log(task, out, algorithm="rllib", seed=given.seed)
        train(task.game, given.steps or task.steps, given.seed, task.starts, log)
        return
    trained = train(game, steps, given.seed)
    for rival in "random", "greedy":
        print(qt.match(game, [trained, *[rival] * (len(game.teams) - 1)], games=GAMES, seed=given.seed))


if __name__ == "__main__":
    main()
