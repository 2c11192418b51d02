"""The small residual network that .npz files hold. It runs in onnxruntime if that is installed, or else in NumPy.

Parameters have PyTorch's names and layouts. A dense network takes the whole board for one cell, so its convolutions
are linear layers, and it has no context.
"""

import functools
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any, NamedTuple, Protocol, Self, TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from quarterturn.core.game import Game
from quarterturn.jit.arrays import Array
from quarterturn.networks.network import Network
from quarterturn.networks.onnx_graph import Graph
from quarterturn.networks.onnx_runtime import Session

_CELLS_AT_ONCE = 2048  # keeps a convolution's input in the processor's cache

Board = TypeVar("Board")  # positions x height x width x channels


class Architecture(NamedTuple):
    channels: int
    blocks: int
    dense: bool

    @classmethod
    def of(cls, parameters: Mapping[str, Array]) -> Self:
        """As far as these parameters tell: some may be missing."""
        channels = (1, *parameters["stem.bias"].shape)[-1] if "stem.bias" in parameters else 1
        blocks = sum(name.endswith(".first.weight") for name in parameters)
        return cls(channels, blocks, "stem.weight" in parameters and parameters["stem.weight"].ndim == 2)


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


class Operations(Protocol[Board]):
    def layer(self, x: Board, weight: Array, bias: Array) -> Board:
        """A 3 x 3 convolution; or, with a matrix for its weight, a linear layer at each cell."""

    def add(self, x: Board, y: Board) -> Board: ...

    def relu(self, x: Board) -> Board: ...

    def mean(self, x: Board) -> Board:
        """A board of one cell, with the mean of all."""

    def flat(self, x: Board) -> Board:
        """A board of one cell, with the channels of all."""


def forward(do: Operations[Board], parameters: Mapping[str, Any], x: Board) -> tuple[Board, Board]:
    """Logits and values, each as a board."""

    def layer(name: str, x: Board) -> Board:
        return do.layer(x, parameters[f"{name}.weight"], parameters[f"{name}.bias"])

    channels, blocks, dense = Architecture.of(parameters)
    x = do.relu(layer("stem", do.flat(x) if dense else x))
    for block in range(blocks):
        hidden = layer(f"blocks.{block}.first", x)
        if not dense:
            hidden = do.add(hidden, layer(f"blocks.{block}.context", do.mean(x)))
        x = do.relu(do.add(layer(f"blocks.{block}.second", do.relu(hidden)), x))
    is_per_cell = parameters["policy.weight"].shape[1] == channels
    return layer("policy", x if is_per_cell else do.flat(x)), layer("value", do.relu(layer("summary", do.mean(x))))


class ResidualNetwork(Network):
    game: Game

    def __init__(self, game: Game, parameters: Mapping[str, Array]) -> None:
        self.game, self.architecture = game, Architecture.of(parameters)
        # In memory the input channels come last, so that NumPy can take a convolution's weight for a matrix.
        self.parameters = {name: _inputs_last(array) for name, array in parameters.items()}
        height, width, _ = game.observation_shape
        self._rows_at_once = max(1, _CELLS_AT_ONCE // (1 if self.architecture.dense else height * width))

    def fits(self, game: Game) -> bool:
        """Whether its layers have the shapes that this game needs."""
        shapes = {name: array.shape for name, array in self.parameters.items()}
        return shapes == parameter_shapes(game, *self.architecture)

    def _outputs(self, observations: Array) -> tuple[Array, Array]:
        session = self._session
        logits, values = session.run(observations) if session else forward(_NumPy(), self.parameters, observations)
        return logits.reshape(-1, self.game.num_actions), values.reshape(-1, self.game.players)

    @functools.cached_property
    def _session(self) -> Session | None:
        if not (find_spec("onnx") and find_spec("onnxruntime")):
            return None
        graph = Graph(self.game.observation_shape)
        return Session(graph.model(*forward(graph, self.parameters, graph.observation)))


class _NumPy:
    def layer(self, x: Array, weight: Array, bias: Array) -> Array:
        count, height, width, channels = x.shape
        if weight.ndim == 4:
            padded = np.zeros((count, height + 2, width + 2, channels), np.float32)
            padded[:, 1:-1, 1:-1] = x
            x = np.moveaxis(sliding_window_view(padded, (3, 3), (1, 2)), 3, -1)
        matrix = np.moveaxis(weight, 1, -1).reshape(len(weight), -1)
        outputs: Array = x.reshape(-1, matrix.shape[1]) @ matrix.T
        outputs += bias
        return outputs.reshape(count, height, width, len(bias))

    def add(self, x: Array, y: Array) -> Array:
        return np.add(x, y, out=x)

    def relu(self, x: Array) -> Array:
        return np.maximum(x, 0, out=x)

    def mean(self, x: Array) -> Array:
        means: Array = np.mean(x, axis=(1, 2), keepdims=True)
        return means

    def flat(self, x: Array) -> Array:
        return x.reshape(len(x), 1, 1, -1)


def _inputs_last(array: Array) -> Array:
    inputs = min(1, array.ndim - 1)
    return np.moveaxis(np.ascontiguousarray(np.moveaxis(array, inputs, -1), np.float32), -1, inputs)
