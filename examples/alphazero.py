"""AlphaZero with Gumbel search: the network guides a search in self-play, and learns to predict its results.

python examples/alphazero.py --board 3x3 --opening 6 --out runs/alphazero
"""

from collections import deque
from dataclasses import dataclass

import numpy as np

import quarterturn as qt
from selfplay.rollouts import Array, Samples
from selfplay.run import Run
from selfplay.settings import RunSettings, run_from_command_line, setting


@dataclass(frozen=True)
class Settings(RunSettings):
    simulations: int = setting(16, "for each move", least=1)
    value_scale: float = setting(0.1, "how much the search trusts values over priors", least=0.001)
    window: int = setting(16, "how many of the latest rollouts are learnt from", least=1)
    reuse: int = setting(3, "how often a sample is learnt from, on average", least=1)


def augment(samples: Samples, game: qt.Game, random: np.random.Generator) -> None:
    """Replace each sample by its image under a random symmetry. Values stay as they are; actions are not used."""
    drawn = random.integers(len(game.symmetries), size=len(samples.actions))
    for number, symmetry in enumerate(game.symmetries[1:], 1):
        rows = drawn == number
        samples.observations[rows] = symmetry.observation(samples.observations[rows])
        samples.masks[rows] = symmetry.policy(samples.masks[rows])
        samples.policy[rows] = symmetry.policy(samples.policy[rows])
        if samples.endings.size:
            samples.endings[rows] = symmetry.observation(samples.endings[rows])


def train(settings: Settings) -> Run:
    run = Run("AlphaZero", settings)
    games = run.selfplay.batch
    recent: deque[Samples] = deque(maxlen=settings.window)

    def decide(step: qt.Step) -> tuple[Array, Array, Array]:
        seed = int(run.random.integers(2**63))
        return qt.search(games, run.network.evaluate, settings.simulations, seed, value_scale=settings.value_scale)

    def iteration() -> dict[str, float]:
        fresh = run.selfplay.collect(decide, run.network.evaluate)
        recent.append(fresh)
        samples = Samples(*map(np.concatenate, zip(*recent, strict=True)))
        augment(samples, run.game, run.random)
        for minibatch in run.minibatches(samples, settings.reuse * len(fresh.actions)):
            observations, masks, _, improved_policy, searched_values, returns, endings = minibatch
            outputs = run.model(observations, masks)
            policy_loss = -(improved_policy * outputs.log_policy).sum(dim=1).mean()
            # The search's value is steadier, and the game's course less biased.
            value_loss = outputs.forecast_loss((searched_values + returns) / 2, endings)
            run.descend(policy_loss + value_loss)
        return {"policy": policy_loss.item(), "value": value_loss.item()}

    run.repeat(iteration)
    return run


if __name__ == "__main__":
    run_from_command_line(Settings, train, __doc__)
