"""Masked PPO in self-play, with one network for all seats; or against a league, or one agent."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from quarterturn.agents import AgentLike
from quarterturn.core.batch import Step
from quarterturn.core.game import Game
from quarterturn.jit.arrays import Array
from quarterturn.training.algorithms.clipped import ClippedSettings, Judged, improve
from quarterturn.training.algorithms.selfplay import SelfPlay, sampled, suited_to_self_play
from quarterturn.training.settings import COMMON, LONG, length_of, setting, shared

if TYPE_CHECKING:
    from quarterturn.training.learning.trainer import Trainer


@dataclass(frozen=True, kw_only=True)
class PPOSettings(ClippedSettings):
    algorithm = "ppo"
    summary = "it plays games, and makes the actions likelier that did better than expected"

    trace: float = shared("trace", 0.8)
    league: float = shared("league", 0.0)
    against: AgentLike | None = setting(None, "Learn a best response to this agent in all other seats", group=COMMON)

    @classmethod
    def suited(cls, game: Game) -> dict[str, Any]:
        return suited_to_self_play(game) | {"shaped": length_of(game) > LONG}


def learn(trainer: "Trainer", settings: PPOSettings, game: Game) -> Iterator[dict[str, float]]:
    selfplay = SelfPlay(trainer, game, settings.opening, settings.max_cycles, settings.discount)

    def decide(step: Step) -> tuple[Array, Array, Array]:
        policy, values = trainer.evaluate(step.observation, step.action_mask)
        return sampled(policy, trainer.random), policy, values

    def collect() -> Judged:
        played = selfplay.rollout(decide, settings.trace)
        gains, advantages = played.returns[:, 0] - played.values[:, 0], np.zeros_like(played.policy)
        advantages[np.arange(len(gains)), played.actions] = (gains - gains.mean()) / (gains.std() + 1e-6)
        return Judged(played.observations, played.masks, played.policy, advantages, played.returns)

    yield from improve(trainer, settings, collect)
