"""Masked PPO, with one network for all seats.

Plain self-play goes round in circles, as each policy learns to beat only the last. So the loss also pulls the
policy towards a slow average of its own earlier versions.
"""

import torch
from torch import Tensor

from quarterturn.core.batch import Step
from quarterturn.jit.arrays import Array
from quarterturn.training.rollouts import sampled
from quarterturn.training.run import Run
from quarterturn.training.settings import PPOSettings


def learn(run: Run[PPOSettings]) -> None:
    settings, earlier = run.settings, run.learner.frozen()

    def decide(step: Step) -> tuple[Array, Array, Array]:
        policy, values = run.evaluate(step.observation, step.action_mask)
        return sampled(policy, run.random), policy, values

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
        samples = run.selfplay.collect(decide)
        bonus = settings.entropy * (1 - run.progress)
        for minibatch in run.minibatches(samples, settings.epochs):
            loss = losses(minibatch)
            run.descend(loss["policy"] + loss["value"] - bonus * loss["entropy"] + settings.anchor * loss["drift"])
        for average, current in zip(earlier.state_dict().values(), run.learner.state_dict().values(), strict=True):
            if average.is_floating_point():
                average.lerp_(current, settings.anchor_rate)
        return {name: value.item() for name, value in loss.items()}

    run.repeat(iteration)
