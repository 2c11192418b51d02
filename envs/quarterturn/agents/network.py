"""The small residual network that weight files hold, evaluated with NumPy alone.

Parameters have PyTorch's names and layouts. With relu after each layer but the two outputs:

    x = stem(observation)                                  3 x 3 convolution
    x = x + second(first(x) + context(mean of x))          for each block: two 3 x 3 convolutions, one linear
    logits = policy(x)                                     linear, at each cell; or over all cells at once,
                                                           where the actions are not a multiple of the cells
    values = value(summary(mean of x))                     linear

A dense network takes the whole board for one cell. So its convolutions are linear layers, and it has no context.
"""

from collections.abc import Mapping

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from quarterturn.core.errors import quote
from quarterturn.core.game import Game
from quarterturn.jit.arrays import Array, Flags

_CELLS_AT_ONCE = 2048  # keeps a convolution's unfolded input in the processor's cache


def architecture(parameters: Mapping[str, Array]) -> tuple[int, int, bool]:
    """The channels, the blocks and whether it is dense, as far as these parameters tell: some may be missing."""
    channels = parameters["stem.bias"].size if "stem.bias" in parameters else 1
    blocks = sum(name.endswith(".first.weight") for name in parameters)
    return channels, blocks, "stem.weight" in parameters and parameters["stem.weight"].ndim == 2


def parameter_shapes(game: Game, channels: int, blocks: int, dense: bool) -> dict[str, tuple[int, ...]]:
    height, width, planes = game.observation_shape
    cells, planes, window = (1, height * width * planes, ()) if dense else (height * width, planes, (3, 3))
    layers = {
        "stem": (channels, planes, *window),
        "policy": (game.num_actions, cells * channels)
        if game.num_actions % cells
        else (game.num_actions // cells, channels),
        "summary": (channels, channels),
        "value": (game.players, channels),
    }
    for block in range(blocks):
        layers[f"blocks.{block}.first"] = layers[f"blocks.{block}.second"] = channels, channels, *window
        if not dense:
            layers[f"blocks.{block}.context"] = channels, channels
    weights = {f"{name}.weight": shape for name, shape in layers.items()}
    return weights | {f"{name}.bias": shape[:1] for name, shape in layers.items()}


class Network:
    """An evaluator: ``network(observations, masks)`` gives ``(priors, values)``."""

    def __init__(self, game: Game, parameters: Mapping[str, Array]) -> None:
        self.game = game
        _, self._blocks, self._dense = architecture(parameters)
        self._layers = {}
        for name in (key.removesuffix(".weight") for key in parameters if key.endswith(".weight")):
            weight = np.moveaxis(parameters[f"{name}.weight"], (1, 0), (-2, -1))  # ..., inputs, outputs
            matrix = np.ascontiguousarray(weight.reshape(-1, weight.shape[-1]), np.float32)
            self._layers[name] = matrix, parameters[f"{name}.bias"].astype(np.float32)

    def __call__(self, observations: Array, masks: Flags) -> tuple[Array, Array]:
        if self._dense:
            observations = observations.reshape(len(observations), 1, 1, -1)
        rows = max(1, _CELLS_AT_ONCE // (observations.shape[1] * observations.shape[2]))
        parts = [self._forward(observations[first : first + rows]) for first in range(0, len(observations), rows)]
        logits, values = map(np.concatenate, zip(*parts, strict=True))
        logits = np.where(masks, logits, -np.inf)
        priors = np.exp(logits - logits.max(axis=1, keepdims=True))
        return priors / priors.sum(axis=1, keepdims=True), values

    def why_not(self, game: Game) -> str | None:
        trained = self.game
        if (trained.name, trained.version) != (game.name, game.version):
            return f"these weights are for {trained.name}_v{trained.version}, not {game.name}_v{game.version}"
        for name, value in trained._engine.fixed_options.items():
            if value != game.options[name]:
                return f"these weights are for {name}={quote(value)}, not {quote(game.options[name])}"
        return None

    def _forward(self, observations: Array) -> tuple[Array, Array]:
        x = _relu(self._convolve("stem", observations))
        for block in range(self._blocks):
            hidden = self._convolve(f"blocks.{block}.first", x)
            if not self._dense:
                hidden += self._linear(f"blocks.{block}.context", x.mean(axis=(1, 2)))[:, None, None]
            x = _relu(x + self._convolve(f"blocks.{block}.second", _relu(hidden)))
        summary = _relu(self._linear("summary", x.mean(axis=(1, 2))))
        return self._linear("policy", x).reshape(len(x), -1), self._linear("value", summary)

    def _linear(self, name: str, x: Array) -> Array:
        matrix, bias = self._layers[name]
        outputs: Array = x.reshape(-1, len(matrix)) @ matrix
        outputs += bias
        return outputs

    def _convolve(self, name: str, x: Array) -> Array:
        if self._dense:
            return self._linear(name, x)[:, None, None]
        count, height, width, channels = x.shape
        padded = np.zeros((count, height + 2, width + 2, channels), np.float32)
        padded[:, 1:-1, 1:-1] = x
        windows = np.moveaxis(sliding_window_view(padded, (3, 3), (1, 2)), 3, -1)
        return self._linear(name, windows).reshape(count, height, width, -1)


def _relu(x: Array) -> Array:
    return np.maximum(x, 0, out=x)
