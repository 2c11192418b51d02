"""Masked self-play PPO from top to bottom, to copy and change. It needs only `qt.batch` and PyTorch.

    python examples/ppo_in_one_file.py
    python examples/ppo_in_one_file.py --game house_of_doors --options '{}' --discount 0.98

One network plays every seat of every game, for any number of players, whether or not their turns alternate.
"""

import argparse
import dataclasses
import json
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

import quarterturn as qt


@dataclasses.dataclass(frozen=True)
class Settings:
    game: str = "turning_points"
    options: str = '{"board": "4x4"}'  # the game's, as JSON
    seed: int = 0
    steps: int = 1_000_000  # actions in all
    games: int = 256  # played at once
    horizon: int = 16  # actions in each game between updates
    width: int = 256
    epochs: int = 2
    minibatch: int = 512
    learning_rate: float = 2e-3  # it falls to zero
    discount: float = 1.0  # for each action
    trace: float = 0.8  # the lambda of generalised advantage estimation
    clip: float = 0.2
    entropy: float = 0.05  # the bonus falls to zero too
    value_weight: float = 0.5
    evaluations: int = 10


class Network(nn.Module):
    """Observations to logits, and to values: what is still to come for the mover and each seat after it.

    It also fits `quarterturn train --network`.
    """

    def __init__(self, game: qt.Game, width: int = 256) -> None:
        super().__init__()
        inputs = int(np.prod(game.observation_shape))
        self.body = nn.Sequential(nn.Flatten(), nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU())
        self.policy, self.value = nn.Linear(width, game.num_actions), nn.Linear(width, game.players)
        for parameter in self.policy.parameters():
            nn.init.zeros_(parameter)  # it starts as a random player

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        features = self.body(observations)
        return self.policy(features), self.value(features)


class Rollout(NamedTuple):
    """Each is steps x games x ... The last two have a column for each seat, by its number."""

    observations: Tensor
    masks: Tensor
    actions: Tensor
    log_probabilities: Tensor
    movers: Tensor
    ended: Tensor
    values: Tensor
    rewards: Tensor


def log_policy_of(logits: Tensor, masks: Tensor) -> Tensor:
    return logits.masked_fill(masks == 0, -1e9).log_softmax(dim=1)  # not -inf, as 0 times that is no number


def from_mover(by_seat: Tensor, movers: Tensor) -> Tensor:
    """Turn the last axis so that the mover comes first. With -movers it turns back."""
    players = by_seat.shape[-1]
    return by_seat.gather(-1, (movers[..., None] + torch.arange(players)) % players)


@torch.no_grad()
def values_of(network: Network, states: qt.States) -> Tensor:
    _, values = network(torch.tensor(states.observations(), dtype=torch.float32))
    return from_mover(values, -torch.tensor(states.movers))


@torch.no_grad()
def collect(network: Network, batch: qt.Batch, step: qt.Step, settings: Settings) -> tuple[Rollout, qt.Step]:
    """Play on from `step`. A game that ends starts again in the same step."""
    rows = []
    for _ in range(settings.horizon):
        observations, masks, movers = map(torch.from_numpy, (step.observation, step.action_mask, step.mover))
        logits, values = network(observations)
        log_policy = log_policy_of(logits, masks)
        actions = torch.multinomial(log_policy.exp(), 1)[:, 0]
        log_probabilities = log_policy[torch.arange(len(actions)), actions]
        step = batch.step(actions.numpy())
        rewards, ended = torch.from_numpy(step.rewards), torch.from_numpy(step.terminated | step.truncated)
        if step.truncated.any():  # such a game is not over, so it is still worth its estimate
            cut = batch.states(final=True)[step.truncated]
            rewards[step.truncated] += settings.discount * values_of(network, cut)
        by_seat = from_mover(values, -movers), rewards
        rows.append((observations, masks, actions, log_probabilities, movers, ended, *by_seat))
    return Rollout(*map(torch.stack, zip(*rows, strict=True))), step


def lambda_returns(rollout: Rollout, afterwards: Tensor, settings: Settings) -> Tensor:
    """A seat collects every reward, whoever moved, and leans on an estimate only at its own turns."""
    returns, future = torch.empty_like(rollout.values), afterwards
    is_mover = rollout.movers[..., None] == torch.arange(returns.shape[-1])
    for time in reversed(range(len(returns))):
        returns[time] = rollout.rewards[time] + settings.discount * future * ~rollout.ended[time, :, None]
        mixed = torch.lerp(rollout.values[time], returns[time], settings.trace)
        future = torch.where(is_mover[time], mixed, returns[time])
    return returns


def update(
    network: Network,
    optimizer: torch.optim.Optimizer,
    rollout: Rollout,
    returns: Tensor,
    bonus: float,
    settings: Settings,
) -> None:
    targets = from_mover(returns, rollout.movers).flatten(0, 1)
    advantages = from_mover(returns - rollout.values, rollout.movers)[..., 0].flatten()
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-6)
    observations, masks, actions, old_log_probabilities = (column.flatten(0, 1) for column in rollout[:4])
    for _ in range(settings.epochs):
        for rows in torch.split(torch.randperm(len(actions)), settings.minibatch):
            logits, values = network(observations[rows])
            log_policy = log_policy_of(logits, masks[rows])
            ratio = (log_policy[torch.arange(len(rows)), actions[rows]] - old_log_probabilities[rows]).exp()
            clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
            policy_loss = -torch.min(ratio * advantages[rows], clipped * advantages[rows]).mean()
            value_loss = (values - targets[rows]).square().mean()
            entropy = -(log_policy.exp() * log_policy).sum(dim=1).mean()
            optimizer.zero_grad()
            (policy_loss + settings.value_weight * value_loss - bonus * entropy).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()


def as_agent(network: Network) -> qt.Agent:
    @torch.no_grad()
    def best_moves(observations: NDArray[Any], masks: NDArray[Any]) -> Any:
        logits, _ = network(torch.from_numpy(observations))
        return np.where(masks, logits.numpy(), -np.inf).argmax(axis=1)

    return qt.agent(best_moves, dtype="float32")


def train(settings: Settings) -> Network:
    torch.manual_seed(settings.seed)
    game = qt.game(settings.game, **json.loads(settings.options))
    network = Network(game, settings.width)
    optimizer = torch.optim.Adam(network.parameters())
    batch = qt.batch(game, settings.games, seed=settings.seed, dtype="float32")
    step = batch.reset()

    rollouts = -(-settings.steps // (settings.games * settings.horizon))
    for done in range(rollouts):
        left = 1 - done / rollouts
        optimizer.param_groups[0]["lr"] = settings.learning_rate * left
        rollout, step = collect(network, batch, step, settings)
        returns = lambda_returns(rollout, values_of(network, batch.states()), settings)
        update(network, optimizer, rollout, returns, settings.entropy * left, settings)

        if (done + 1) * settings.evaluations // rollouts > done * settings.evaluations // rollouts:
            result = qt.match(game, [as_agent(network), *["random"] * (game.players - 1)], games=200)
            print(f"{(done + 1) * rollout.actions.numel():>11,} actions  against random {result.scores[0]:.3f}")
    return network


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in dataclasses.asdict(Settings()).items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=type(default), default=default, help=f"{default}")
    train(Settings(**vars(parser.parse_args())))
