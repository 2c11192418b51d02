"""Masked PPO in self-play, with one network for all seats; or against a league, or one agent.

Plain self-play goes round in circles, as each policy learns to beat only the last. So the loss also pulls the
policy towards a slow average of its own earlier versions.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from quarterturn.agents.making import AgentLike
from quarterturn.core.errors import OptionError
from quarterturn.core.game import Game
from quarterturn.jit.arrays import Array
from quarterturn.training.algorithms.selfplay import SelfPlay, sampled, suited_to_self_play
from quarterturn.training.learning.samples import Samples
from quarterturn.training.settings import LONG, RUN, Settings, setting, shared

if TYPE_CHECKING:
    from quarterturn.training.learning.trainer import Trainer


@dataclass(frozen=True, kw_only=True)
class Clipped(Settings):
    """PPO's update, from advantages that may come from games or from playouts."""

    opening: int = shared("opening", 0)
    max_cycles: int = shared("max_cycles", 0)
    discount: float = shared("discount", 1.0)
    epochs: int = setting(1, "Passes over each rollout", 1, 1000)
    clip: float = setting(0.2, "How far an action's probability ratio may move from 1")
    entropy: float = setting(0.05, "Weight of the entropy bonus at the start; it falls to zero")
    anchor: float = setting(0.05, "Weight of the pull towards earlier versions")
    anchor_rate: float = setting(0.02, "How far their average moves towards the network after a rollout", most=1)

    def idle(self) -> dict[str, str]:
        return super().idle() | ({} if self.anchor else {"anchor_rate": "with --anchor 0"})

    def improve(self, trainer: "Trainer", collect: Callable[[], Samples]) -> Iterator[dict[str, float]]:
        earlier = trainer.model.frozen()

        def losses(samples: Samples) -> dict[str, Any]:
            outputs = trainer.outputs(samples)
            log_policy, policy = outputs.log_policy, outputs.log_policy.exp()
            log_earlier = earlier(samples.observations, samples.masks).log_policy if self.anchor else log_policy
            ratio = policy / samples.policy.clamp(min=1e-9)
            clipped = ratio.clamp(1 - self.clip, 1 + self.clip)
            return {
                "policy": -(ratio * samples.advantages).minimum(clipped * samples.advantages).sum(dim=1).mean(),
                "value": outputs.value_loss(samples.values) + outputs.ending_loss(samples.endings),
                "entropy": -(policy * log_policy).sum(dim=1).mean(),
                "drift": (policy * (log_policy - log_earlier)).sum(dim=1).mean(),
            }

        while True:
            bonus = self.entropy * (1 - trainer.progress)
            for minibatch in trainer.minibatches(collect(), self.minibatch, self.epochs):
                loss = losses(minibatch)
                trainer.descend(loss["policy"] + loss["value"] - bonus * loss["entropy"] + self.anchor * loss["drift"])
            for average, now in zip(earlier.state_dict().values(), trainer.model.state_dict().values(), strict=True):
                if average.is_floating_point():
                    average.lerp_(now, self.anchor_rate)
            yield {name: value.item() for name, value in loss.items()}


@dataclass(frozen=True, kw_only=True)
class PPO(Clipped):
    algorithm = "ppo"
    summary = "it plays games, and makes the actions likelier that did better than expected"
    plans = False

    trace: float = shared("trace", 0.8)
    league: float = shared("league", 0.0)
    against: AgentLike | None = setting(None, "Learn a best response to this agent in all other seats", group=RUN)

    @classmethod
    def suited(cls, game: Game, given: Mapping[str, Any], trained_on: Game | None) -> dict[str, Any]:
        if "against" in given:
            # The opponent stands still, and only the game itself, played from its start, shows what can be gained.
            return suited_to_self_play(game) | {"anchor": 0.0, "opening": 0, "max_cycles": 0, "snapshots": 0}
        return suited_to_self_play(game) | {"shaped": game.engine.length > LONG}

    def check(self) -> None:
        if self.league and self.against is not None:
            raise OptionError("--against takes the place of all opponents; omit --league")
        super().check()

    def learn(self, trainer: "Trainer", game: Game) -> Iterator[dict[str, float]]:
        selfplay = SelfPlay(trainer, game, self.opening, self.max_cycles, self.discount)

        def decide() -> tuple[Array, Array, Array]:
            policy, values = trainer.evaluate(*selfplay.views)
            return sampled(policy, trainer.random), policy, values

        def collect() -> Samples:
            played, actions, returns = selfplay.rollout(decide, self.trace)
            gains, advantages = returns[:, 0] - played.values[:, 0], np.zeros_like(played.policy)
            advantages[np.arange(len(gains)), actions] = (gains - gains.mean()) / (gains.std() + 1e-6)
            return replace(played, values=returns, advantages=advantages)

        yield from self.improve(trainer, collect)
