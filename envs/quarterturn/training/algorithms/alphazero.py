"""AlphaZero with Gumbel search: the network guides a search in self-play, and learns to predict its results."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from quarterturn.agents.search import MAX_SIMULATIONS, search
from quarterturn.core.errors import OptionError
from quarterturn.core.game import Game
from quarterturn.jit.arrays import Array
from quarterturn.training.algorithms.imitation import Imitation
from quarterturn.training.algorithms.playouts import LONG_GAME, play_out
from quarterturn.training.algorithms.selfplay import SelfPlay, suited_to_self_play
from quarterturn.training.learning.samples import Samples
from quarterturn.training.settings import LONG, SHORT, is_shaped, setting, shared

if TYPE_CHECKING:
    from quarterturn.training.learning.trainer import Trainer

_SHORT_GAME = {
    **{"channels": 144, "blocks": 3, "games": 1024, "horizon": 4, "minibatch": 1024, "window": 8},
    **{"trace": 0.0, "value_scale": 0.3, "temperature": 2.0},
    # The blocks gain from steps so large that they would leave most units of the other layers dead.
    **{"learning_rate": 3e-3, "block_rate": 4.0, "block_decay": 0.05},
}


@dataclass(frozen=True, kw_only=True)
class AlphaZero(Imitation):
    algorithm = "alphazero"
    summary = "it guides a search in games against itself, and learns what the search finds"

    opening: int = shared("opening", 0)
    max_cycles: int = shared("max_cycles", 0)
    discount: float = shared("discount", 1.0)
    trace: float = shared("trace", 0.8)
    league: float = shared("league", 0.0)
    playouts: int = shared("playouts", 0, may_change=False)
    simulations: int = setting(16, "For each move", 1, MAX_SIMULATIONS)
    value_scale: float = setting(0.1, "How much the search trusts values over priors", 0.001, 1000)
    temperature: float = setting(1.0, "Of the search's priors: above 1, unlikely actions stay in view", least=1)

    @classmethod
    def suited(cls, game: Game, given: Mapping[str, Any], trained_on: Game | None) -> dict[str, Any]:
        chosen, length = suited_to_self_play(game), game.engine.length
        if length > LONG:  # playouts take no notice of opponents
            chosen |= LONG_GAME | {"value_scale": 0.2} | ({"playouts": 0} if given.get("league") else {})
        elif 0 < length <= SHORT:
            chosen |= _SHORT_GAME
        if trained_on:
            # A search spoils a good policy unless its values are good too. Playouts would teach it those of random
            # play, and other rewards than its own would leave it none.
            shaped = is_shaped(trained_on) and not is_shaped(game)
            chosen |= {"playouts": 0, "shaped": shaped, "horizon": 8, "minibatch": 256, "learning_rate": 1e-3}
        return chosen

    def check(self) -> None:
        if self.league and self.playouts:
            raise OptionError("--playouts takes the place of all opponents; omit --league")
        super().check()

    def idle(self) -> dict[str, str]:
        return super().idle() | ({"trace": "unless --playouts is 0, as they replace results"} if self.playouts else {})

    def heads(self) -> tuple[str, ...]:
        return ("ending",) if self.playouts else ()

    def learn(self, trainer: "Trainer", game: Game) -> Iterator[dict[str, float]]:
        """A value's target is the mean of the search's, which is steadier, and of what followed, less biased."""
        selfplay = SelfPlay(trainer, game, self.opening, self.max_cycles, self.discount)

        def evaluate(observations: Array, masks: Array) -> tuple[Array, Array]:
            priors, values = trainer.evaluate(observations, masks)
            return priors ** (1 / self.temperature), values

        def decide() -> tuple[Array, Array, Array]:
            return search(selfplay.states, evaluate, self.simulations, trainer.new_seed(), value_scale=self.value_scale)

        def from_games() -> Samples:
            played, _, returns = selfplay.rollout(decide, self.trace)
            return replace(played, values=(played.values + returns) / 2)

        def move() -> Samples:
            states, views = selfplay.states, selfplay.views
            actions, policy, values = decide()
            selfplay.advance(actions)
            rewards, endings, _ = play_out(states, policy, self.playouts, self.discount, trainer.random)
            return Samples(*views, policy, (values + rewards) / 2, endings)

        def from_playouts() -> Samples:
            return Samples.joined([move() for _ in range(self.horizon)])

        yield from self.imitate(trainer, game, from_playouts if self.playouts else from_games)
