"""AlphaZero with Gumbel search: the network guides a search in self-play, and learns to predict its results."""

from quarterturn.agents.search import search
from quarterturn.core.batch import Step
from quarterturn.jit.arrays import Array
from quarterturn.training.imitation import imitate
from quarterturn.training.run import Run
from quarterturn.training.settings import AlphaZeroSettings


def learn(run: Run[AlphaZeroSettings]) -> None:
    settings, selfplay = run.settings, run.selfplay

    def evaluate(observations: Array, masks: Array) -> tuple[Array, Array]:
        priors, values = run.evaluate(observations, masks)
        return priors ** (1 / settings.temperature), values

    def decide(step: Step) -> tuple[Array, Array, Array]:
        seed = int(run.random.integers(2**63))
        return search(selfplay.batch, evaluate, settings.simulations, seed, value_scale=settings.value_scale)

    imitate(run, lambda: selfplay.collect(decide), settings.window, settings.reuse)
