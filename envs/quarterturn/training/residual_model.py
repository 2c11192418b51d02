"""The built-in network, which `networks.residual` describes, in PyTorch."""

import math
import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn

from quarterturn.core.errors import OptionError
from quarterturn.core.game import Game
from quarterturn.networks import baseline
from quarterturn.networks.residual import ResidualNetwork, parameter_shapes
from quarterturn.networks.weights import check_size, load_weights, save_weights
from quarterturn.training.model import Model
from quarterturn.training.settings import AnySettings, Settings, flag_of


class Block(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(channels, channels, 3, padding=1)
        self.context = nn.Linear(channels, channels)  # tells each cell about the whole board
        self.second = nn.Conv2d(channels, channels, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.first(x) + self.context(x.mean(dim=(2, 3)))[:, :, None, None]
        output: Tensor = (x + self.second(hidden.relu_())).relu_()
        return output


class DenseBlock(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(channels, channels), nn.Linear(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        output: Tensor = (x + self.second(self.first(x).relu_())).relu_()
        return output


class ResidualModel(Model):
    """Convolutions over the cells; or, if `dense`, linear layers that take the whole board for one cell."""

    suffix = ".npz"

    def __init__(self, game: Game, settings: Settings, source: ResidualNetwork | None = None) -> None:
        super().__init__(settings.bfloat16)
        self.dense, channels = settings.dense, settings.channels
        self._stored_as = torch.float16 if settings.half else torch.float32
        shapes = parameter_shapes(game, channels, settings.blocks, self.dense)
        check_size(sum(map(math.prod, shapes.values())) * self._stored_as.itemsize)
        planes = shapes["stem.weight"][1]
        self.stem = nn.Linear(planes, channels) if self.dense else nn.Conv2d(planes, channels, 3, padding=1)
        self.blocks = nn.Sequential(*((DenseBlock if self.dense else Block)(channels) for _ in range(settings.blocks)))
        self.policy = nn.Linear(shapes["policy.weight"][1], shapes["policy.weight"][0])
        self.summary = nn.Linear(channels, channels)
        self.value = nn.Linear(channels, game.players)
        self.ending = nn.Linear(channels, planes) if settings.playouts else None
        nn.init.kaiming_normal_(self.stem.weight)
        for head in filter(None, (self.policy, self.value, self.ending)):
            for parameter in head.parameters():
                nn.init.zeros_(parameter)  # so it starts as a random player with no opinion
        if source:
            # In another game, returns may be of quite another size, and their error would swamp all else.
            carried = [name for name in source.parameters if source.game == game or not name.startswith("value")]
            self.load_state_dict(self.state_dict() | {name: torch.tensor(source.parameters[name]) for name in carried})
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def heads(self, observations: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        x = observations.flatten(1) if self.dense else observations.permute(0, 3, 1, 2)
        with self._precision(x.device):
            x = self.blocks(self.stem(x).relu_())
        cells = (x[:, None, None] if self.dense else x.permute(0, 2, 3, 1)).float()
        return (
            self.policy(cells.reshape(-1, self.policy.in_features)).view(len(x), -1),
            self.value(self.summary(cells.mean(dim=(1, 2))).relu()),
            self.ending(cells).view(observations.shape) if self.ending else None,
        )

    def save_weights(self, path: Path, game: Game) -> None:
        playing = {name: tensor for name, tensor in self.state_dict().items() if not name.startswith("ending")}
        save_weights(path, game, {name: tensor.to("cpu", self._stored_as) for name, tensor in playing.items()})


def starting_weights(path: str | os.PathLike[str], game: Game) -> ResidualNetwork:
    """The network in a file, if it can learn this game. Convolutions fit a board of any size."""
    source = baseline.baseline(str(path), game) if path in baseline.NAMES else load_weights(path)
    if not isinstance(source, ResidualNetwork):
        raise OptionError(f"cannot start from {os.fspath(path)!r}: ONNX files only play; --resume carries a run on")
    shapes = {name: array.shape for name, array in source.parameters.items()}
    if source.game.name != game.name or shapes != parameter_shapes(game, *source.architecture):
        advice = (
            "; a dense network fits only its own board, so train it with --no-dense"
            if source.architecture.dense
            else ""
        )
        raise OptionError(f"cannot start from {os.fspath(path)!r}: its layers fit {source.game}, not {game}{advice}")
    return source


def with_architecture_of(source: ResidualNetwork, settings: AnySettings, unset: Collection[str]) -> AnySettings:
    for name, value in source.architecture._asdict().items():
        if name not in unset and getattr(settings, name) not in (value, getattr(Settings, name)):
            raise OptionError(f"{os.fspath(settings.weights)!r} has {flag_of(name)} {value}; leave that flag out")
    return replace(settings, **source.architecture._asdict())
