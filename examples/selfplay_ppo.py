"""Masked PPO in self-play, with one network for all seats.

    python examples/selfplay_ppo.py --board 4x4 --out runs/ppo

Plain self-play goes round in circles, as each policy learns to beat only the last. So the loss also pulls the
policy towards a slow average of its own earlier versions.
"""

import copy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

import quarterturn as qt
from selfplay.rollouts import Array
from selfplay.run import Run
from selfplay.settings import RunSettings, run_from_command_line, setting


@dataclass(frozen=True)
class Settings(RunSettings):
    epochs: int = setting(1, "passes over each rollout", least=1)
    clip: float = setting(0.2, "how far an action's probability ratio may move from 1")
    entropy: float = setting(0.05, "weight of the entropy bonus at the start; it falls to zero")
    anchor: float = setting(0.05, "weight of the pull towards earlier versions")
    anchor_rate: float = setting(0.02, "how far their average moves towards the network after a rollout", most=1)


def train(settings: Settings) -> Run:
    run = Run("PPO", settings)
    earlier = copy.deepcopy(run.network).requires_grad_(False)

    def decide(step: qt.Step) -> tuple[Array, Array, Array]:
        policy, values = run.network.evaluate(step.observation, step.action_mask)
        # The largest probability over an exponential draw is a sample, and never one with probability 0.
        draws = run.random.standard_exponential(policy.shape, np.float32) + 1e-30
        return (policy / draws).argmax(axis=1), policy, values

    def losses(minibatch: list[Tensor]) -> dict[str, Tensor]:
        observations, masks, actions, old_policy, old_values, returns, endings = minibatch
        outputs = run.model(observations, masks)
        advantages = returns[:, 0] - old_values[:, 0]
        advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-6)
        log_policy, policy = outputs.log_policy, outputs.log_policy.exp()
        log_earlier = earlier(observations, masks).log_policy if settings.anchor else log_policy
        ratio = (policy.gather(1, actions[:, None]) / old_policy.gather(1, actions[:, None]))[:, 0]
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        return {
            "policy": -torch.min(ratio * advantages, clipped * advantages).mean(),
            "value": outputs.forecast_loss(returns, endings),
            "entropy": -(policy * log_policy).sum(dim=1).mean(),
            "drift": (policy * (log_policy - log_earlier)).sum(dim=1).mean(),
        }

    def iteration() -> dict[str, float]:
        samples = run.selfplay.collect(decide, run.network.evaluate)
        bonus = settings.entropy * (1 - run.progress)
        for minibatch in run.minibatches(samples, settings.epochs * len(samples.actions)):
            loss = losses(minibatch)
            run.descend(loss["policy"] + loss["value"] - bonus * loss["entropy"] + settings.anchor * loss["drift"])
        for average, current in zip(earlier.parameters(), run.network.parameters(), strict=True):
            average.lerp_(current.detach(), settings.anchor_rate)
        return {name: value.item() for name, value in loss.items()}

    run.repeat(iteration)
    return run


if __name__ == "__main__":
    run_from_command_line(Settings, train, __doc__)
