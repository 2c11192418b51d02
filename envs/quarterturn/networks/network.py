"""What every network that comes from a file can do."""

from abc import ABC, abstractmethod

import numpy as np

from quarterturn.core.errors import quote
from quarterturn.core.game import Game
from quarterturn.jit.arrays import Array, Flags


class Network(ABC):
    """An evaluator: ``network(observations, masks)`` gives ``(priors, values)``."""

    game: Game | None  # that it was trained on, if its file says
    has_values = True  # without them it cannot guide a search
    _rows_at_once = 256

    @abstractmethod
    def _outputs(self, observations: Array) -> tuple[Array, Array]:
        """Logits and values, for float32 observations."""

    def __call__(self, observations: Array, masks: Flags) -> tuple[Array, Array]:
        parts = np.split(observations, range(self._rows_at_once, len(observations), self._rows_at_once))
        outputs = (self._outputs(np.ascontiguousarray(part, np.float32)) for part in parts)
        logits, values = map(np.concatenate, zip(*outputs, strict=True))
        logits = np.where(masks, logits, -np.inf)
        priors = np.exp(logits - logits.max(axis=1, keepdims=True))
        return priors / priors.sum(axis=1, keepdims=True), values

    def why_not(self, game: Game) -> str | None:
        """Why it cannot play this game, or None if it can."""
        trained = self.game or game
        if (trained.name, trained.version) != (game.name, game.version):
            return f"these weights are for {trained.name}_v{trained.version}, not {game.name}_v{game.version}"
        for name, value in trained._engine.fixed_options.items():
            if value != game.options[name]:
                return f"these weights are for {name}={quote(value)}, not {quote(game.options[name])}"
        return None
