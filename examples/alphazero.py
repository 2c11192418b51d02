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
    handicap: float = setting(0.0, "one seat in each game plays up to this share of its moves at random", most=1)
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


def train(settings: Settings) -> Run:
    run = Run("AlphaZero", settings)
    games = run.selfplay.batch
    recent: deque[Samples] = deque(maxlen=settings.window)
    # Between equals nobody gets far ahead, so without a handicap the network never learns to keep a lead.
    weak_seats = np.arange(settings.games) % run.game.players
    handicaps = np.linspace(0, settings.handicap, settings.games)

    def decide(step: qt.Step) -> tuple[Array, Array, Array]:
        seed = int(run.random.integers(2**63))
        found = qt.search(games, run.network.evaluate, settings.simulations, seed, value_scale=settings.value_scale)
        if settings.handicap:
            strays = (step.mover == weak_seats) & (run.random.random(settings.games) < handicaps)
            found.actions[strays] = games.random_actions()[strays]
        return found

    def iteration() -> dict[str, float]:
        fresh = run.selfplay.collect(settings.horizon, decide, run.network.evaluate, settings.discount, settings.trace)
        recent.append(fresh)
        samples = Samples(*map(np.concatenate, zip(*recent, strict=True)))
        augment(samples, run.game, run.random)
        for minibatch in run.minibatches(samples, settings.reuse * len(fresh.actions)):
            observations, masks, _, improved_policy, searched_values, returns = minibatch
            log_policy, values = run.model(observations, masks)
            # The search's value is steadier, and the game's course less biased, unless random moves have bent it.
            target = searched_values if settings.handicap else (searched_values + returns) / 2
            policy_loss = -(improved_policy * log_policy).sum(dim=1).mean()
            value_loss = (values - target).square().mean() / (target.square().mean() + 1e-4)
            run.descend(policy_loss + value_loss)
        return {"policy": policy_loss.item(), "value": value_loss.item()}

    run.repeat(iteration)
    return run


if __name__ == "__main__":
    run_from_command_line(Settings, train, __doc__)
