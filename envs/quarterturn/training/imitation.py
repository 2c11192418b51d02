"""Learning to imitate a teacher, a search or a tablebase, from a window of its recent answers."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from quarterturn.core.game import Game
from quarterturn.training.rollouts import Samples, joined
from quarterturn.training.run import Run


def imitate(run: Run[Any], collect: Callable[[], Samples], window: int, reuse: int) -> None:
    recent: deque[Samples] = deque(maxlen=window)

    def iteration() -> dict[str, float]:
        recent.append(collect())
        samples = replayed(recent, reuse, run.random)
        augment(samples, run.game, run.random)
        for observations, masks, _, policy, values, returns, endings, _ in run.minibatches(samples):
            outputs = run.model(observations, masks)
            policy_loss = -(policy * outputs.log_policy).sum(dim=1).mean()
            # A search's value is steadier, and the game's course less biased.
            value_loss = outputs.forecast_loss((values + returns) / 2, endings)
            run.descend(policy_loss + value_loss)
        return {"policy": policy_loss.item(), "value": value_loss.item()}

    run.repeat(iteration)


def replayed(rollouts: Sequence[Samples], reuse: int, random: np.random.Generator) -> Samples:
    """As many samples as `reuse` rollouts have, evenly from all of them."""
    size = len(rollouts[0].actions)
    drawn = [np.resize(random.permutation(size), -(-reuse * size // len(rollouts))) for _ in rollouts]
    return joined([column[rows] for column in rollout] for rollout, rows in zip(rollouts, drawn, strict=True))


def augment(samples: Samples, game: Game, random: np.random.Generator) -> None:
    """Replace each sample by its image under a random symmetry, but for its action and advantages, which go unused."""
    drawn = random.integers(len(game.symmetries), size=len(samples.actions))
    for number, symmetry in enumerate(game.symmetries[1:], 1):
        rows = drawn == number
        samples.observations[rows] = symmetry.observation(samples.observations[rows])
        samples.masks[rows] = symmetry.policy(samples.masks[rows])
        samples.policy[rows] = symmetry.policy(samples.policy[rows])
        if samples.endings.size:
            samples.endings[rows] = symmetry.observation(samples.endings[rows])
