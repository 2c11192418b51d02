"""AlphaZero with Gumbel search: the network guides a search in self-play, and learns to predict its results."""

from collections import deque

import numpy as np

from quarterturn.agents.search import search
from quarterturn.core.batch import Step
from quarterturn.core.game import Game
from quarterturn.jit.arrays import Array
from quarterturn.training.rollouts import Samples
from quarterturn.training.run import Run
from quarterturn.training.settings import AlphaZeroSettings


def augment(samples: Samples, game: Game, random: np.random.Generator) -> None:
    """Replace each sample by its image under a random symmetry. Values stay as they are; actions are not used."""
    drawn = random.integers(len(game.symmetries), size=len(samples.actions))
    for number, symmetry in enumerate(game.symmetries[1:], 1):
        rows = drawn == number
        samples.observations[rows] = symmetry.observation(samples.observations[rows])
        samples.masks[rows] = symmetry.policy(samples.masks[rows])
        samples.policy[rows] = symmetry.policy(samples.policy[rows])
        if samples.endings.size:
            samples.endings[rows] = symmetry.observation(samples.endings[rows])


def learn(run: Run[AlphaZeroSettings]) -> None:
    settings, games = run.settings, run.selfplay.batch
    recent: deque[Samples] = deque(maxlen=settings.window)

    def decide(step: Step) -> tuple[Array, Array, Array]:
        seed = int(run.random.integers(2**63))
        return search(games, run.evaluate, settings.simulations, seed, value_scale=settings.value_scale)

    def replayed() -> Samples:
        """As many samples as `reuse` rollouts have, evenly from those in the window."""
        size = len(recent[0].actions)
        count = -(-settings.reuse * size // len(recent))
        drawn = [np.resize(run.random.permutation(size), count) for _ in recent]
        parts = ([column[rows] for column in rollout] for rollout, rows in zip(recent, drawn, strict=True))
        return Samples(*map(np.concatenate, zip(*parts, strict=True)))

    def iteration() -> dict[str, float]:
        recent.append(run.selfplay.collect(decide))
        samples = replayed()
        augment(samples, run.game, run.random)
        for observations, masks, _, improved_policy, searched_values, returns, endings in run.minibatches(samples):
            outputs = run.model(observations, masks)
            policy_loss = -(improved_policy * outputs.log_policy).sum(dim=1).mean()
            # The search's value is steadier, and the game's course less biased.
            value_loss = outputs.forecast_loss((searched_values + returns) / 2, endings)
            run.descend(policy_loss + value_loss)
        return {"policy": policy_loss.item(), "value": value_loss.item()}

    run.repeat(iteration)
