"""Learning from playouts: random continuations judge many of a position's actions at once.

It learns fast on large boards, and with any network. But all that it can learn is how to beat random play.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from quarterturn.core.errors import OptionError
from quarterturn.core.game import Game
from quarterturn.training.algorithms import random_play
from quarterturn.training.algorithms.clipped import ClippedSettings, Judged, improve
from quarterturn.training.algorithms.selfplay import SelfPlay, sampled, suited_to_self_play
from quarterturn.training.learning.samples import Column
from quarterturn.training.settings import LONG, length_of, shared

if TYPE_CHECKING:
    from quarterturn.training.learning.model import Outputs
    from quarterturn.training.learning.trainer import Trainer


@dataclass(frozen=True, kw_only=True)
class PlayoutsSettings(ClippedSettings):
    algorithm = "playouts"
    summary = "it makes the actions likelier that do best when random play follows"

    playouts: int = shared("playouts", 128)

    @classmethod
    def suited(cls, game: Game) -> dict[str, Any]:
        return suited_to_self_play(game) | (random_play.SUITED | {"anchor": 0.0} if length_of(game) > LONG else {})

    def check(self, game: Game) -> None:
        if not self.playouts:
            raise OptionError("learning from playouts needs --playouts 1 or more")

    def heads(self) -> tuple[str, ...]:
        return ("ending",)


@dataclass
class PlayedOut(Judged):
    endings: Column  # the mean of the mover's last observations

    def value_loss(self, outputs: "Outputs") -> Any:
        return outputs.value_loss(self.returns) + outputs.ending_loss(self.endings)


def learn(trainer: "Trainer", settings: PlayoutsSettings, game: Game) -> Iterator[dict[str, float]]:
    selfplay = SelfPlay(trainer, game, settings.opening, settings.max_cycles)

    def move() -> PlayedOut:
        step, states = selfplay.step, selfplay.batch.states()
        policy, _ = trainer.evaluate(step.observation, step.action_mask)
        selfplay.advance(sampled(policy, trainer.random))
        means = random_play.play_out(states, policy, settings.playouts, settings.discount, trainer.random)
        return PlayedOut(step.observation, step.action_mask, policy, means.advantages, means.rewards, means.endings)

    def collect() -> PlayedOut:
        samples = PlayedOut.joined([move() for _ in range(settings.horizon)])
        samples.advantages /= np.abs(samples.advantages).sum(axis=1).mean() + 1e-9
        return samples

    yield from improve(trainer, settings, collect)
