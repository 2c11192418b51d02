"""Train TorchRL's PPO against a random opponent, and print its score."""

import argparse
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import track

import quarterturn as qt
from quarterturn.adapters.gym import LearnerVectorEnv

try:
    import torch
    from tensordict import TensorDict
    from tensordict.nn import TensorDictModule
    from torch import nn
    from torchrl.collectors import Collector
    from torchrl.data import Binary, Bounded, Categorical, Composite, Unbounded
    from torchrl.envs import EnvBase
    from torchrl.modules import MaskedCategorical, ProbabilisticActor, ValueOperator
    from torchrl.objectives import ClipPPOLoss
    from torchrl.objectives.value import GAE
except ModuleNotFoundError as error:
    raise SystemExit(f'{error}; in the quarterturn checkout, run: pip install ".[torchrl]"') from None

ENVS = 128
FRAMES = 16 * ENVS  # in one round of collecting and learning
EPOCHS = 3
MINIBATCH = 256
ENDINGS = ("done", "terminated", "truncated")


class Games(EnvBase):  # type: ignore[misc]
    """One learner against an opponent, so that every frame is a turn of its own, with all of its reward."""

    def __init__(self, game: qt.Game, **settings: Any) -> None:
        super().__init__(batch_size=[ENVS])
        self.envs = LearnerVectorEnv(game, ENVS, dtype="float32", illegal="raise", **settings)
        self.observation_spec = Composite(
            observation=Bounded(0, 1, (ENVS, *game.observation_shape)),
            action_mask=Binary(game.num_actions, (ENVS, game.num_actions), dtype=torch.bool),
            shape=[ENVS],
        )
        self.action_spec = Categorical(game.num_actions, (ENVS,))
        self.reward_spec = Unbounded((ENVS, 1))
        self.done_spec = Composite({key: Binary(1, (ENVS, 1), dtype=torch.bool) for key in ENDINGS}, shape=[ENVS])

    def _set_seed(self, seed: int) -> None:
        self.envs.reset(seed=seed)

    def _reset(self, frame: Any, **_: Any) -> Any:
        # Games that end are replaced at once, so TorchRL's call for those only has to show the new ones.
        if frame is None or "_reset" not in frame:
            self.seen, _ = self.envs.reset()
        return self.tensors(self.seen)

    def _step(self, frame: Any) -> Any:
        self.seen, rewards, terminated, truncated, infos = self.envs.step(frame["action"].numpy())
        after = self.tensors(self.seen)
        for row in np.flatnonzero(terminated | truncated):  # a truncated game's value comes from where it stopped
            for key, value in infos["final_obs"][row].items():
                after[key][row] = torch.as_tensor(value)
        for key, flags in zip(ENDINGS, (terminated | truncated, terminated, truncated), strict=True):
            after[key] = torch.tensor(flags[:, None])
        return after.set("reward", torch.tensor(rewards[:, None], dtype=torch.float32))

    def tensors(self, seen: Any) -> Any:
        boards, masks = torch.tensor(seen["observation"]), torch.tensor(seen["action_mask"] == 1)
        return TensorDict(observation=boards, action_mask=masks, batch_size=[ENVS])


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
    module = TensorDictModule(network, ["observation"], ["logits"])
    keys = {"logits": "logits", "mask": "action_mask"}
    return network, ProbabilisticActor(module, keys, distribution_class=MaskedCategorical, return_log_prob=True)


def train(game: qt.Game, steps: int, seed: int = 0) -> Callable[[Any, Any], Any]:
    """Return a policy, as `qt.match` and `opponent=` take it."""
    torch.manual_seed(seed)
    env = Games(game, opponent="random")
    env.set_seed(seed)
    network, actor = make_actor(game)
    critic = ValueOperator(
        nn.Sequential(nn.Flatten(-3), nn.Linear(math.prod(game.observation_shape), 128), nn.ReLU(), nn.Linear(128, 1))
    )
    add_advantages = GAE(gamma=0.99, lmbda=0.8, value_network=critic, average_gae=True)
    losses = ClipPPOLoss(actor, critic)
    optimizer = torch.optim.Adam(losses.parameters(), lr=2e-3)
    rounds = iter(
        Collector(env, actor, frames_per_batch=FRAMES, total_frames=-1, auto_register_policy_transforms=False)
    )

    for _ in track(range(0, steps, FRAMES), "training", console=Console(stderr=True)):
        with torch.no_grad():
            frames = add_advantages(next(rounds)).reshape(-1)
        for _ in range(EPOCHS):
            for rows in torch.randperm(FRAMES).view(-1, MINIBATCH):
                loss = losses(frames[rows])
                optimizer.zero_grad()
                (loss["loss_objective"] + loss["loss_critic"] + loss["loss_entropy"]).backward()
                optimizer.step()

    @torch.no_grad()
    def torchrl_ppo(observations: Any, masks: Any) -> Any:
        logits = network(torch.as_tensor(observations).float())
        return logits.masked_fill(torch.as_tensor(masks == 0), -torch.inf).argmax(1).numpy()

    return torchrl_ppo


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("game", nargs="?", default="turning_points", choices=qt.game_names(), help="what to learn")
    parser.add_argument("--board", default="4x4", help="the board of Turning Points")
    parser.add_argument("--steps", type=int, default=100_000, help="how many of the learner's actions to train on")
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
