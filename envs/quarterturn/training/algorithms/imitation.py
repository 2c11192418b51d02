"""Learning to imitate a teacher, a search or a tablebase, from a window of its recent answers."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from quarterturn.core.game import Game
from quarterturn.training.learning.samples import Samples
from quarterturn.training.settings import Settings, shared

if TYPE_CHECKING:
    from quarterturn.training.learning.trainer import Trainer


@dataclass(frozen=True, kw_only=True)
class Imitation(Settings):
    window: int = shared("window", 16)
    reuse: int = shared("reuse", 3)

    def rollouts_held(self) -> int:
        return self.window + self.reuse

    def imitate(self, trainer: "Trainer", game: Game, collect: Callable[[], Samples]) -> Iterator[dict[str, float]]:
        recent: deque[Samples] = deque(maxlen=self.window)
        while True:
            recent.append(collect())
            samples = replayed(recent, self.reuse, trainer.random)
            augment(samples, game, trainer.random)
            for minibatch in trainer.minibatches(samples, self.minibatch):
                outputs = trainer.outputs(minibatch)
                policy_loss = outputs.policy_loss(minibatch.policy)
                value_loss = outputs.value_loss(minibatch.values) + outputs.ending_loss(minibatch.endings)
                trainer.descend(policy_loss + value_loss)
            yield {"policy": policy_loss.item(), "value": value_loss.item()}


def replayed(rollouts: Sequence[Samples], reuse: int, random: np.random.Generator) -> Samples:
    """As many samples as `reuse` rollouts have, evenly from all of them."""
    size = len(rollouts[0])
    share = -(-reuse * size // len(rollouts))
    return Samples.joined([rollout[np.resize(random.permutation(size), share)] for rollout in rollouts])


def augment(samples: Samples, game: Game, random: np.random.Generator) -> None:
    """Replace each sample, in place, by its image under a random symmetry."""
    drawn = random.integers(len(game.symmetries), size=len(samples))
    boards = [column for column in (samples.observations, samples.endings) if column is not None]
    for number, symmetry in enumerate(game.symmetries[1:], 1):
        rows = drawn == number
        for column in boards:
            column[rows] = symmetry.observation(column[rows])
        for column in (samples.masks, samples.policy):
            column[rows] = symmetry.policy(column[rows])
