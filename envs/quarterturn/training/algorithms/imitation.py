"""Learning to imitate a teacher, a search or a tablebase, from a window of its recent answers."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from quarterturn.core.game import Game
from quarterturn.training.learning.samples import Column, Samples

if TYPE_CHECKING:
    from quarterturn.training.learning.model import Outputs
    from quarterturn.training.learning.trainer import Trainer


@dataclass
class Answers(Samples):
    policy: Column
    values: Column  # positions x seats, the mover first

    def value_loss(self, outputs: "Outputs") -> Any:
        return outputs.value_loss(self.values)


def imitate(
    trainer: "Trainer", game: Game, collect: Callable[[], Answers], window: int, reuse: int
) -> Iterator[dict[str, float]]:
    recent: deque[Answers] = deque(maxlen=window)
    while True:
        recent.append(collect())
        samples = replayed(recent, reuse, trainer.random)
        augment(samples, game, trainer.random)
        for minibatch in trainer.minibatches(samples, trainer.settings.minibatch):
            outputs = trainer.outputs(minibatch)
            policy_loss, value_loss = outputs.policy_loss(minibatch.policy), minibatch.value_loss(outputs)
            trainer.descend(policy_loss + value_loss)
        yield {"policy": policy_loss.item(), "value": value_loss.item()}


def replayed(rollouts: Sequence[Answers], reuse: int, random: np.random.Generator) -> Answers:
    """As many samples as `reuse` rollouts have, evenly from all of them."""
    size = len(rollouts[0])
    share = -(-reuse * size // len(rollouts))
    return Answers.joined([rollout[np.resize(random.permutation(size), share)] for rollout in rollouts])


def augment(samples: Answers, game: Game, random: np.random.Generator) -> None:
    """Replace each sample by its image under a random symmetry.

    Args:
        samples: Their `observations`, `masks`, `policy` and any `endings` are changed in place.
        game: It has the symmetries.
        random: It draws them.
    """
    drawn = random.integers(len(game.symmetries), size=len(samples.masks))
    boards = [getattr(samples, name) for name in ("observations", "endings") if np.size(getattr(samples, name, ()))]
    for number, symmetry in enumerate(game.symmetries[1:], 1):
        rows = drawn == number
        for column in boards:
            column[rows] = symmetry.observation(column[rows])
        for column in (samples.masks, samples.policy):
            column[rows] = symmetry.policy(column[rows])
