"""PPO's clipped update, from advantages that may come from games or from playouts.

Plain self-play goes round in circles, as each policy learns to beat only the last. So the loss also pulls the
policy towards a slow average of its own earlier versions.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from quarterturn.training.learning.samples import Column, Samples
from quarterturn.training.settings import Settings, setting, shared

if TYPE_CHECKING:
    from quarterturn.training.learning.model import Outputs
    from quarterturn.training.learning.trainer import Trainer


@dataclass(frozen=True, kw_only=True)
class ClippedSettings(Settings):
    opening: int = shared("opening", 0)
    max_cycles: int = shared("max_cycles", 0)
    discount: float = shared("discount", 1.0)
    epochs: int = setting(1, "Passes over each rollout", 1, 1000)
    clip: float = setting(0.2, "How far an action's probability ratio may move from 1")
    entropy: float = setting(0.05, "Weight of the entropy bonus at the start; it falls to zero")
    anchor: float = setting(0.05, "Weight of the pull towards earlier versions")
    anchor_rate: float = setting(0.02, "How far their average moves towards the network after a rollout", most=1)

    def idle(self) -> dict[str, str]:
        return {} if self.anchor else {"anchor_rate": "with --anchor 0"}


@dataclass
class Judged(Samples):
    policy: Column  # that played
    advantages: Column  # positions x actions, of about size 1 in each row
    returns: Column  # positions x seats, the mover first

    def value_loss(self, outputs: "Outputs") -> Any:
        return outputs.value_loss(self.returns)


AnyJudged = TypeVar("AnyJudged", bound=Judged)


def improve(
    trainer: "Trainer", settings: ClippedSettings, collect: Callable[[], AnyJudged]
) -> Iterator[dict[str, float]]:
    earlier = trainer.model.frozen()

    def losses(samples: AnyJudged) -> dict[str, Any]:
        outputs = trainer.outputs(samples)
        log_policy, policy = outputs.log_policy, outputs.log_policy.exp()
        log_earlier = earlier(samples.observations, samples.masks).log_policy if settings.anchor else log_policy
        ratio = policy / samples.policy.clamp(min=1e-9)
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        return {
            "policy": -(ratio * samples.advantages).minimum(clipped * samples.advantages).sum(dim=1).mean(),
            "value": samples.value_loss(outputs),
            "entropy": -(policy * log_policy).sum(dim=1).mean(),
            "drift": (policy * (log_policy - log_earlier)).sum(dim=1).mean(),
        }

    while True:
        bonus = settings.entropy * (1 - trainer.progress)
        for minibatch in trainer.minibatches(collect(), settings.minibatch, settings.epochs):
            loss = losses(minibatch)
            trainer.descend(loss["policy"] + loss["value"] - bonus * loss["entropy"] + settings.anchor * loss["drift"])
        for average, current in zip(earlier.state_dict().values(), trainer.model.state_dict().values(), strict=True):
            if average.is_floating_point():
                average.lerp_(current, settings.anchor_rate)
        yield {name: value.item() for name, value in loss.items()}
