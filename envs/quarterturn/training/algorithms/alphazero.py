"""AlphaZero with Gumbel search: the network guides a search in self-play, and learns to predict its results."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from quarterturn.agents.search import MAX_SIMULATIONS, search
from quarterturn.core.batch import Step
from quarterturn.core.game import Game
from quarterturn.jit.arrays import Array
from quarterturn.training.algorithms import random_play
from quarterturn.training.algorithms.imitation import Answers, imitate
from quarterturn.training.algorithms.selfplay import SelfPlay, suited_to_self_play
from quarterturn.training.learning.samples import Column
from quarterturn.training.settings import LONG, SHORT, Settings, length_of, setting, shared

if TYPE_CHECKING:
    from quarterturn.training.learning.model import Outputs
    from quarterturn.training.learning.trainer import Trainer

_SHORT_GAME = {
    **{"channels": 144, "blocks": 3, "games": 1024, "horizon": 4, "minibatch": 1024, "window": 8},
    **{"trace": 0.0, "value_scale": 0.3, "temperature": 2.0},
    # The blocks gain from steps so large that they would leave most units of the other layers dead.
    **{"learning_rate": 3e-3, "block_rate": 4.0, "block_decay": 0.05},
}


@dataclass(frozen=True, kw_only=True)
class AlphaZeroSettings(Settings):
    algorithm = "alphazero"
    summary = "it guides a search in games against itself, and learns what the search finds"

    opening: int = shared("opening", 0)
    max_cycles: int = shared("max_cycles", 0)
    discount: float = shared("discount", 1.0)
    trace: float = shared("trace", 0.8)
    league: float = shared("league", 0.0)
    playouts: int = shared("playouts", 0)
    window: int = shared("window", 16)
    reuse: int = shared("reuse", 3)
    simulations: int = setting(16, "For each move", 1, MAX_SIMULATIONS)
    value_scale: float = setting(0.1, "How much the search trusts values over priors", 0.001, 1000)
    temperature: float = setting(1.0, "Of the search's priors: above 1, unlikely actions stay in view", least=1)

    @classmethod
    def suited(cls, game: Game) -> dict[str, Any]:
        if (length := length_of(game)) > LONG:
            return suited_to_self_play(game) | random_play.SUITED | {"value_scale": 0.2}
        return suited_to_self_play(game) | (_SHORT_GAME if 0 < length <= SHORT else {})

    def idle(self) -> dict[str, str]:
        return {"trace": "unless --playouts is 0, as playouts replace the games' results"} if self.playouts else {}

    def heads(self) -> tuple[str, ...]:
        return ("ending",) if self.playouts else ()

    def rollouts_held(self) -> int:
        return self.window + self.reuse


@dataclass
class AnswersWithEndings(Answers):
    endings: Column  # the mean of the mover's last observations in the playouts

    def value_loss(self, outputs: "Outputs") -> Any:
        return outputs.value_loss(self.values) + outputs.ending_loss(self.endings)


def learn(trainer: "Trainer", settings: AlphaZeroSettings, game: Game) -> Iterator[dict[str, float]]:
    """A value's target is the mean of the search's, which is steadier, and of what followed, which is less biased."""
    selfplay = SelfPlay(trainer, game, settings.opening, settings.max_cycles, settings.discount)

    def evaluate(observations: Array, masks: Array) -> tuple[Array, Array]:
        priors, values = trainer.evaluate(observations, masks)
        return priors ** (1 / settings.temperature), values

    def decide(_: Step) -> tuple[Array, Array, Array]:
        scale = settings.value_scale
        return search(selfplay.batch, evaluate, settings.simulations, trainer.new_seed(), value_scale=scale)

    def from_games() -> Answers:
        played = selfplay.rollout(decide, settings.trace)
        return Answers(played.observations, played.masks, played.policy, (played.values + played.returns) / 2)

    def move() -> Answers:
        step, states = selfplay.step, selfplay.batch.states()
        actions, policy, values = decide(step)
        selfplay.advance(actions)
        rewards, endings, _ = random_play.play_out(states, policy, settings.playouts, settings.discount, trainer.random)
        return AnswersWithEndings(step.observation, step.action_mask, policy, (values + rewards) / 2, endings)

    def from_playouts() -> Answers:
        return Answers.joined([move() for _ in range(settings.horizon)])

    collect = from_playouts if settings.playouts else from_games
    yield from imitate(trainer, game, collect, settings.window, settings.reuse)
