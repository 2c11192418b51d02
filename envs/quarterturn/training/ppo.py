"""Masked PPO, with one network for all seats.

Plain self-play goes round in circles, as each policy learns to beat only the last. So the loss also pulls the
policy towards a slow average of its own earlier versions.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from quarterturn.core.batch import Step
from quarterturn.jit.arrays import Array
from quarterturn.training.rollouts import Samples, sampled
from quarterturn.training.run import Run
from quarterturn.training.settings import PPOSettings


def scaled_advantages(samples: Samples) -> Array:
    """Positions x actions, of about size 1 in each row. Playouts judge many actions, and a game only the one played."""
    advantages: Array = samples.advantages
    if advantages.size:
        return advantages / np.float32(np.abs(advantages).sum(axis=1).mean() + 1e-9)
    gains, advantages = samples.returns[:, 0] - samples.values[:, 0], np.zeros_like(samples.policy)
    advantages[np.arange(len(gains)), samples.actions] = (gains - gains.mean()) / (gains.std() + 1e-6)
    return advantages


def learn(run: Run[PPOSettings]) -> None:
    settings, earlier = run.settings, run.learner.frozen()

    def decide(step: Step) -> tuple[Array, Array, Array]:
        policy, values = run.evaluate(step.observation, step.action_mask)
        return sampled(policy, run.random), policy, values

    def losses(minibatch: Sequence[Tensor]) -> dict[str, Tensor]:
        observations, masks, _, old_policy, _, returns, endings, advantages = minibatch
        outputs = run.model(observations, masks)
        log_policy, policy = outputs.log_policy, outputs.log_policy.exp()
        log_earlier = earlier(observations, masks).log_policy if settings.anchor else log_policy
        ratio = policy / old_policy.clamp(min=1e-9)
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        return {
            "policy": -torch.min(ratio * advantages, clipped * advantages).sum(dim=1).mean(),
            "value": outputs.forecast_loss(returns, endings),
            "entropy": -(policy * log_policy).sum(dim=1).mean(),
            "drift": (policy * (log_policy - log_earlier)).sum(dim=1).mean(),
        }

    def iteration() -> dict[str, float]:
        samples = run.selfplay.collect(decide)
        samples = samples._replace(advantages=scaled_advantages(samples))
        bonus = settings.entropy * (1 - run.progress)
        for minibatch in run.minibatches(samples, settings.epochs):
            loss = losses(minibatch)
            run.descend(loss["policy"] + loss["value"] - bonus * loss["entropy"] + settings.anchor * loss["drift"])
        for average, current in zip(earlier.state_dict().values(), run.learner.state_dict().values(), strict=True):
            if average.is_floating_point():
                average.lerp_(current, settings.anchor_rate)
        return {name: value.item() for name, value in loss.items()}

    run.repeat(iteration)
