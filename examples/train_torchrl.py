"""Train TorchRL's PPO against a random opponent or by self-play, and print its scores."""

import argparse
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import track

import quarterturn as qt
from quarterturn import training
from quarterturn.adapters.gym import LearnerVectorEnv

try:
    import torch
    from tensordict import TensorDict
    from tensordict.nn import TensorDictModule
    from torch import nn
    from torchrl.collectors import Collector
    from torchrl.data import Composite
    from torchrl.envs import EnvBase
    from torchrl.modules import MaskedCategorical, ProbabilisticActor
    from torchrl.objectives import ClipPPOLoss
    from torchrl.objectives.value.functional import generalized_advantage_estimate

    from quarterturn.adapters.torchrl import BatchEnv
except ModuleNotFoundError as error:
    raise SystemExit(f'{error}; in the quarterturn checkout, run: pip install ".[torchrl]"') from None

STEPS, SELF_PLAY_STEPS = 100_000, 150_000
ENVS = 128
EPOCHS = 3
MINIBATCHES = 8
OBSERVATION, MASK, ACTION, REWARD = (("players", key) for key in ("observation", "action_mask", "action", "reward"))


class Games(EnvBase):  # type: ignore[misc]
    """One learner against an opponent, laid out as `BatchEnv` is: a group of one player, who never has to wait."""

    def __init__(self, game: qt.Game, **settings: Any) -> None:
        super().__init__(batch_size=[ENVS])
        settings |= {"dtype": "float32", "illegal": "raise", "autoreset_mode": "Disabled"}  # TorchRL does the resets
        self.envs = LearnerVectorEnv(game, ENVS, **settings)
        table = BatchEnv(game, ENVS)
        for name in "full_observation_spec", "full_action_spec", "full_reward_spec":
            setattr(self, name, Composite(players=getattr(table, name)["players"][:, :1], shape=[ENVS]))
        self.done_spec = table.full_done_spec

    def _set_seed(self, seed: int) -> None:
        self.envs.reset(seed=seed)

    def _reset(self, frame: Any, **_: Any) -> Any:
        ended = frame["_reset"][:, 0].numpy() if frame is not None and "_reset" in frame else None
        return self.tensors(self.envs.reset(options={"reset_mask": ended})[0])

    def _step(self, frame: Any) -> Any:
        seen, rewards, terminated, truncated, _ = self.envs.step(frame[ACTION][:, 0].numpy())
        after = self.tensors(seen).set(REWARD, torch.tensor(rewards[:, None, None], dtype=torch.float32))
        return after.update({"terminated": terminated[:, None], "truncated": truncated[:, None]})

    def tensors(self, seen: Any) -> Any:
        masks = np.pad(seen["action_mask"] == 1, [(0, 0), (0, 1)])
        learner = TensorDict(observation=seen["observation"], action_mask=masks, batch_size=[ENVS])
        return TensorDict(players=learner[:, None], batch_size=[ENVS])


class Cells(nn.Module):
    """A few numbers for each cell, in the order of the action ids."""

    def __init__(self, planes: int, outputs: int, channels: int = 32) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(planes, channels, 3, padding=1), nn.ReLU(), nn.Conv2d(channels, channels, 3, padding=1), nn.ReLU()
        )
        self.layers.append(nn.Conv2d(channels, outputs, 1))

    def forward(self, boards: torch.Tensor) -> Any:
        planes = boards.reshape(-1, *boards.shape[-3:]).permute(0, 3, 1, 2)
        return self.layers(planes).permute(0, 2, 3, 1).reshape(*boards.shape[:-3], -1)


def make_actor(game: qt.Game) -> tuple[nn.Module, Any]:
    """A network that gives logits, and the actor that draws legal actions from them."""
    height, width, planes = game.observation_shape
    network = Cells(planes, game.num_actions // (height * width))
    with_wait = nn.Sequential(network, nn.ConstantPad1d((0, 1), 0.0))  # waiting is never a choice, so any logit will do
    module = TensorDictModule(with_wait, [OBSERVATION], [("players", "logits")])
    keys = {"logits": ("players", "logits"), "mask": MASK}
    actor = ProbabilisticActor(module, keys, [ACTION], distribution_class=MaskedCategorical, return_log_prob=True)
    return network, actor


def train(
    game: qt.Game,
    steps: int,
    seed: int = 0,
    self_play: bool = False,
    starts: qt.States | None = None,
    log: training.Log | None = None,
) -> Callable[[Any, Any], Any]:
    """Return a policy, as `qt.match` and `opponent=` take it."""
    torch.manual_seed(seed)
    env = BatchEnv(game, ENVS, starts=starts, illegal="raise") if self_play else Games(game, opponent="random")
    env.set_seed(seed)
    network, actor = make_actor(game)
    inputs = math.prod(game.observation_shape)
    critic = nn.Sequential(nn.Flatten(-3), nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 1))
    # The actor learns from the movers alone, and the critic, apart from it, from all seats.
    losses = ClipPPOLoss(actor, None, critic_coeff=None, normalize_advantage=True, entropy_coeff=0.02)
    losses.set_keys(action=ACTION, advantage=("players", "advantage"), sample_log_prob=("players", "action_log_prob"))
    optimizer = torch.optim.Adam([*network.parameters(), *critic.parameters()], lr=2e-3)
    size = ENVS * (32 if self_play else 16)  # frames in one round of collecting and learning
    rounds = iter(Collector(env, actor, frames_per_batch=size, total_frames=-1, auto_register_policy_transforms=False))

    @torch.no_grad()
    def torchrl_ppo(observations: Any, masks: Any) -> Any:
        logits = network(torch.as_tensor(observations).float())
        return logits.masked_fill(torch.as_tensor(masks == 0), -torch.inf).argmax(1).numpy()

    for played in track(range(0, steps, size), "training", console=Console(stderr=True)):
        # A seat is paid while it waits, too. So advantages come from all its frames: games x time x seats.
        frames = next(rounds)
        seats, after = frames["players"], frames["next"]
        with torch.no_grad():
            values, rewards = critic(frames[OBSERVATION]), after[REWARD]
            done, terminated = (after[key][..., None].expand_as(rewards) for key in ("done", "terminated"))
            seats["advantage"], seats["target"] = generalized_advantage_estimate(
                0.99, 0.8, values, critic(after[OBSERVATION]), rewards, done, terminated, time_dim=1
            )
        seats = seats.reshape(-1)
        for _ in range(EPOCHS):
            for rows in torch.randperm(len(seats)).view(MINIBATCHES, -1):
                some = seats[rows]
                movers = some[~some["action_mask"][:, -1]]
                loss = losses(TensorDict(players=movers, batch_size=movers.batch_size))
                error = nn.functional.mse_loss(critic(some["observation"]), some["target"])
                optimizer.zero_grad()
                (loss["loss_objective"] + loss["loss_entropy"] + error).backward()
                optimizer.step()
        if log:
            log.add(played + size, torchrl_ppo)
    return torchrl_ppo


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
        task, out = qt.task(given.task), f"runs/torchrl-{given.task}-{given.seed}"
        log = training.Log(task, out, algorithm="torchrl", seed=given.seed)
        train(task.game, given.steps or task.steps, given.seed, True, task.starts, log)
        return
    learner = train(game, steps, given.seed, given.self_play)
    for rival in ["random", "greedy"] if given.self_play else ["random"]:
        print(qt.match(game, [learner, *[rival] * (game.players - 1)], games=1000, seed=given.seed, dtype="float32"))


if __name__ == "__main__":
    main()
