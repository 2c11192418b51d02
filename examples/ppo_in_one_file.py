"""Masked self-play PPO from top to bottom, to copy and change. It needs only quarterturn and PyTorch.

    python examples/ppo_in_one_file.py
    python examples/ppo_in_one_file.py --game house_of_doors --options '{}' --discount 0.98
    python examples/ppo_in_one_file.py --task trio --seed 1

One network plays every seat of every game, for any number of players, whether or not their turns alternate.
"""

import argparse
import dataclasses
import json
from datetime import datetime
from typing import NamedTuple

import torch
from torch import Tensor, nn

import quarterturn as qt
from quarterturn.training import Log, Network

NAME = "one-file-ppo"  # of its row in the benchmark


@dataclasses.dataclass(frozen=True)
class Settings:
    game: str = "turning_points"
    options: str = '{"board": "4x4"}'  # the game's, as JSON
    task: str = ""  # of the benchmark, in place of the game and its options
    out: str = ""  # the run's folder, or else one in runs/
    seed: int = 0
    steps: int = 0  # actions in all; 0 is the task's budget, or else 300,000
    games: int = 256  # played at once
    horizon: int = 16  # actions in each game between updates
    width: int = 32
    epochs: int = 2
    minibatch: int = 512
    learning_rate: float = 2e-3  # it falls to zero
    discount: float = 1.0  # for each action
    trace: float = 0.8  # the lambda of generalised advantage estimation
    clip: float = 0.2
    entropy: float = 0.05  # the bonus falls to zero too
    value_weight: float = 0.5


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


def train(settings: Settings) -> Network:
    torch.manual_seed(settings.seed)
    task = qt.task(settings.task) if settings.task else None
    game = task.game if task else qt.game(settings.game, **json.loads(settings.options))
    steps = settings.steps or (task.steps if task else 300_000)
    out = settings.out or f"runs/{NAME}-{settings.task or datetime.now().strftime('%Y%m%d-%H%M%S')}-{settings.seed}"
    tuned = {name: value for name, value in vars(settings).items() if name not in ("game", "options", "out", "steps")}
    log = Log(task or game, out, algorithm=NAME, seed=settings.seed, steps=steps, settings=tuned)

    network = Network(game, settings.width)
    optimizer = torch.optim.Adam(network.parameters())
    batch = qt.batch(game, settings.games, seed=settings.seed, starts=task.starts if task else None, dtype="float32")
    step, size = batch.reset(), settings.games * settings.horizon
    for done in range(0, steps, size):
        left = 1 - done / steps
        optimizer.param_groups[0]["lr"] = settings.learning_rate * left
        rollout, step = collect(network, batch, step, settings)
        returns = lambda_returns(rollout, values_of(network, batch.states()), settings)
        update(network, optimizer, rollout, returns, settings.entropy * left, settings)
        log.add(done + size, network)
    qt.save_weights(f"{out}/weights.npz", game, network.state_dict())
    return network


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in dataclasses.asdict(Settings()).items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=type(default), default=default, help=f"{default}")
    try:
        train(Settings(**vars(parser.parse_args(arguments))))
    except qt.QuarterturnError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
