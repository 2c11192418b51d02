"""What every network that comes from a file can do."""

from abc import ABC, abstractmethod

import numpy as np

from quarterturn.core.errors import quote
from quarterturn.core.game import Game
from quarterturn.jit.arrays import Array, Flags


class Network(ABC):
    """A network from a weight file. It is an evaluator: `network(observations, masks)` gives `(priors, values)`.

    Attributes:
        game: the `Game` that it was trained on, or None if its file does not say.
        steps: the actions that its training run had played, or None if its file does not say.
    """

    game: Game | None
    steps: int | None = None
    has_values = True  # without them it cannot guide a search
    _rows_at_once = 256

    @abstractmethod
    def _outputs(self, observations: Array) -> tuple[Array, Array]:
        """Logits and values, for float32 observations."""

    def __call__(self, observations: Array, masks: Flags) -> tuple[Array, Array]:
        """Priors, positions x actions, and values, positions x seats, for these `observations` and `masks`."""
        parts = np.split(observations, range(self._rows_at_once, len(observations), self._rows_at_once))
        outputs = (self._outputs(np.ascontiguousarray(part, np.float32)) for part in parts)
        logits, values = map(np.concatenate, zip(*outputs, strict=True))
        logits = np.where(masks, logits, -np.inf)
        priors = np.exp(logits - logits.max(axis=1, keepdims=True))
        return priors / priors.sum(axis=1, keepdims=True), values

    def why_not(self, game: Game) -> str | None:
        """Why it cannot play this `game` as it is, or None if it can."""
        trained = self.game or game
        if (trained.name, trained.version) != (game.name, game.version):
            return f"these weights are for {trained.name}_v{trained.version}, not {game.name}_v{game.version}"
        ours, theirs = trained.engine.fixed_options, game.engine.fixed_options
        boards = game.definition.board_options
        differences = [
            f"{name}={quote(ours.get(name))}, not {quote(theirs.get(name))}"
            for name in sorted(ours | theirs, key=boards.__contains__)  # another board is the least obstacle
            if ours.get(name) != theirs.get(name)
        ]
        return f"these weights are for {', and for '.join(differences)}" if differences else None
