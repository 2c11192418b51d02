"""Train Tianshou's PPO against a random opponent or by self-play, and print its scores."""

import argparse
import logging
import math
from typing import Any

import gymnasium
import numpy as np
from rich.console import Console
from rich.progress import Progress

import quarterturn as qt
from quarterturn import training
from quarterturn.adapters.gym import LearnerEnv

try:
    import torch
    from tianshou.algorithm import PPO
    from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
    from tianshou.algorithm.multiagent.marl import MultiAgentOnPolicyAlgorithm
    from tianshou.algorithm.optim import AdamOptimizerFactory
    from tianshou.data import Batch, Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv, PettingZooEnv
    from tianshou.utils.torch_utils import policy_within_training_step
    from torch import nn
except ModuleNotFoundError as error:
    raise SystemExit(f'{error}; in the quarterturn checkout, run: pip install ".[tianshou]"') from None

STEPS, SELF_PLAY_STEPS = 50_000, 150_000
ENVS = 256
LONGEST = 1000  # more actions than any episode has


def make_env(game: qt.Game) -> gymnasium.Env[Any, Any]:
    """One learner against an opponent, so that no reward goes astray. Tianshou looks for "obs" and "mask"."""
    env = LearnerEnv(game, opponent="random", illegal="raise")
    spaces: Any = env.observation_space

    def rename(seen: Any) -> dict[str, Any]:
        return {"obs": seen["observation"], "mask": seen["action_mask"]}

    return gymnasium.wrappers.TransformObservation(env, rename, gymnasium.spaces.Dict(rename(spaces)))


class Actor(nn.Module):
    """Logits for each cell, in the order of the action ids. Tianshou's PPO ignores masks, so they are applied here."""

    def __init__(self, game: qt.Game, channels: int = 32) -> None:
        super().__init__()
        height, width, planes = game.observation_shape
        self.layers = nn.Sequential(
            nn.Conv2d(planes, channels, 3, padding=1), nn.ReLU(), nn.Conv2d(channels, channels, 3, padding=1), nn.ReLU()
        )
        self.layers.append(nn.Conv2d(channels, game.num_actions // (height * width), 1))

    def forward(self, seen: Any, state: Any = None, info: Any = None) -> tuple[torch.Tensor, Any]:
        logits = self.layers(torch.as_tensor(seen.obs).float().permute(0, 3, 1, 2)).permute(0, 2, 3, 1).flatten(1)
        return logits.masked_fill(torch.as_tensor(seen.mask == 0), -torch.inf), state


class Critic(nn.Module):
    def __init__(self, game: qt.Game) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(math.prod(game.observation_shape), 128), nn.ReLU(), nn.Linear(128, 1))

    def forward(self, seen: Any) -> Any:
        has_turn = torch.as_tensor(seen.mask.any(axis=1))  # at a truncation the board may be another seat's view
        return self.layers(torch.as_tensor(seen.obs).float().flatten(1))[:, 0] * has_turn


class SeatPPO(PPO):  # type: ignore[misc]
    """Tianshou's GAE would see only the rewards of a seat's own moves. Its n-step return reads all in the buffer."""

    def __init__(self, game: qt.Game) -> None:
        policy = DiscreteActorPolicy(actor=Actor(game), action_space=gymnasium.spaces.Discrete(game.num_actions))
        # Much entropy keeps the seats from settling on a few lines of play against each other.
        super().__init__(policy=policy, critic=Critic(game), optim=AdamOptimizerFactory(lr=2e-3), ent_coef=0.05)
        self.horizon = 2 * game.players  # the same seat is to move again then, whether a turn is one action or two

    @torch.no_grad()
    def _add_returns_and_advantages(self, batch: Any, buffer: Any, indices: Any) -> Any:
        def value_after(buffer: Any, indices: Any) -> Any:
            return self.critic(buffer.obs_next[indices])

        batch = self.compute_nstep_return(batch, buffer, indices, value_after, self.gamma, self.horizon)
        batch.returns, batch.v_s = batch.returns.flatten(), self.critic(batch.obs)
        batch.adv = batch.returns - batch.v_s
        return batch

    @torch.no_grad()
    def tianshou_ppo(self, observations: Any, masks: Any) -> Any:
        return self.policy.actor(Batch(obs=observations, mask=masks))[0].argmax(1).numpy()


def train(
    game: qt.Game,
    steps: int,
    seed: int = 0,
    self_play: bool = False,
    starts: qt.States | None = None,
    log: training.Log | None = None,
) -> Any:
    """Return a policy, or with self-play a dict with one for each seat, as `qt.match` and `opponent=` take them."""
    np.random.seed(seed)
    torch.manual_seed(seed)
    logging.getLogger("tianshou.data.stats").setLevel(logging.ERROR)  # it remarks on every vector of returns
    seats = [SeatPPO(game) for _ in range(game.players if self_play else 1)]
    table = PettingZooEnv(qt.env(game))
    algorithm = MultiAgentOnPolicyAlgorithm(algorithms=seats, env=table) if self_play else seats[0]
    envs = DummyVectorEnv([lambda: PettingZooEnv(qt.env(game, starts=starts)) if self_play else make_env(game)] * ENVS)
    envs.seed(seed)
    collector: Any = Collector(algorithm, envs, VectorReplayBuffer(ENVS * LONGEST, ENVS))
    learner = {seat: ppo.tianshou_ppo for seat, ppo in enumerate(seats)} if self_play else algorithm.tianshou_ppo

    with policy_within_training_step(algorithm.policy), Progress(console=Console(stderr=True)) as progress:
        task, done = progress.add_task("training", total=steps), 0
        while done < steps:
            done += collector.collect(n_episode=ENVS, reset_before_collect=True).n_collected_steps
            if done <= steps or not log:  # whole games may go far past a task's budget, and then go unused
                algorithm.update(collector.buffer, batch_size=512, repeat=3)
            if log:
                log.add(min(done, steps), learner)
            collector.reset_buffer()
            progress.update(task, completed=done)
    return learner


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", nargs="?", default="turning_points", choices=qt.game_names(), help="what to learn")
    parser.add_argument("--players", type=int, default=2, help="of Turning Points (default: 2)")
    parser.add_argument("--board", help="of Turning Points (default: 4x4, or hexagon:3 for 3, 5 or 6 players)")
    parser.add_argument("--self-play", action="store_true", help="train every seat, and never meet `random`")
    parser.add_argument("--steps", type=int, help="how many actions to train on")
    parser.add_argument("--seed", type=int, default=0, help="fixes the whole run (default: 0)")
    parser.add_argument("--task", choices=qt.task_names(), help="train on it in place of a game, and log to runs/")
    given = parser.parse_args(arguments)
    board = given.board or ("4x4" if given.players in (2, 4) else "hexagon:3")
    options = {"players": given.players, "board": board} if given.game == "turning_points" else {}
    try:
        game = qt.game(given.game, **options)
    except qt.QuarterturnError as error:
        parser.error(str(error))
    steps = (SELF_PLAY_STEPS if given.self_play else STEPS) if given.steps is None else given.steps
    if steps < 0 or not 0 <= given.seed < 2**31 or given.players != game.players:
        parser.error("--steps must be at least 0, --seed from 0 to 2**31 - 1, and --players a number that the game has")
    torch.set_num_threads(1)  # the network is too small to gain from more
    if given.task:
        if given.game != "turning_points" or given.players != 2 or given.board:
            parser.error("a --task has its own game")
        task, out = qt.task(given.task), f"runs/tianshou-{given.task}-{given.seed}"
        log = training.Log(task, out, algorithm="tianshou", seed=given.seed)
        train(task.game, given.steps or task.steps, given.seed, True, task.starts, log)
        return
    learner = train(game, steps, given.seed, given.self_play)
    for rival in ["random", "greedy"] if given.self_play else ["random"]:
        print(qt.match(game, [learner, *[rival] * (game.players - 1)], games=1000, seed=given.seed, dtype="float32"))


if __name__ == "__main__":
    main()
