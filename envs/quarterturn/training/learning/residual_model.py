"""The built-in network, which `networks.residual` describes, in PyTorch.

Its boards are height x width x positions x channels. With the positions inside, one thread works through long runs
of memory even on a small board. With AVX-512 that is about 1.7 times as fast, but with AVX2 less than half as fast.
"""

import math
import os

import numpy as np
import torch
from torch import Tensor, nn

from quarterturn.core.errors import OptionError, QuarterturnError
from quarterturn.core.game import Game
from quarterturn.jit.arrays import Array
from quarterturn.networks import baseline
from quarterturn.networks.residual import ResidualNetwork, parameter_shapes
from quarterturn.networks.weights import check_size, load_weights, npz_content
from quarterturn.training.learning.model import DIVERGED, Model, Outputs, masked
from quarterturn.training.settings import Settings, is_shaped

_ROWS_AT_ONCE = 128  # keeps a layer's input in the processor's cache
_HAS_AVX512 = torch.backends.cpu.get_cpu_capability() == "AVX512"


class Convolution(nn.Conv2d):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        # With two rows, oneDNN's 16-bit gradient of these weights is wrong. Several threads share out positions.
        if _HAS_AVX512 and x.is_cpu and len(x) > 2 and torch.get_num_threads() == 1:
            x, weight = x[None].permute(0, 4, 1, 2, 3), self.weight[..., None]
            return nn.functional.conv3d(x, weight, self.bias, padding=(1, 1, 0)).permute(0, 2, 3, 4, 1).squeeze(0)
        layout = torch.channels_last if x.is_cpu or x.is_cuda else torch.contiguous_format
        return super().forward(x.permute(2, 3, 0, 1).contiguous(memory_format=layout)).permute(2, 3, 0, 1)


class Block(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = Convolution(channels, channels)
        self.context = nn.Linear(channels, channels)  # tells each cell about the whole board
        self.second = Convolution(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        output: Tensor = (x + self.second((self.first(x) + self.context(_mean(x))).relu_())).relu_()
        return output


class DenseBlock(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(channels, channels), nn.Linear(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        output: Tensor = (x + self.second(self.first(x).relu())).relu_()
        return output


class ResidualModel(Model):
    """Convolutions over the cells; or, if `dense`, linear layers that take the whole board for one cell."""

    suffix = ".npz"

    def __init__(self, game: Game, settings: Settings, start: ResidualNetwork | None = None) -> None:
        super().__init__()
        self.dense, channels = settings.dense, settings.channels
        self._stored_as = torch.float16 if settings.half else torch.float32
        self._shapes = shapes = parameter_shapes(game, channels, settings.blocks, self.dense)
        check_size(sum(map(math.prod, shapes.values())) * self._stored_as.itemsize)
        planes, (actions, features) = shapes["stem.weight"][1], shapes["policy.weight"]
        self.stem = (nn.Linear if self.dense else Convolution)(planes, channels)
        self.blocks = nn.Sequential(*((DenseBlock if self.dense else Block)(channels) for _ in range(settings.blocks)))
        self.policy = nn.Linear(features, actions)
        self.summary = nn.Linear(channels, channels)
        self.value = nn.Linear(channels, game.players)
        self.ending = nn.Linear(channels, planes) if "ending" in settings.heads() else None
        self.gain = nn.Linear(features, actions) if "gain" in settings.heads() else None
        nn.init.kaiming_normal_(self.stem.weight)
        for head in filter(None, (self.policy, self.value, self.ending)):
            for parameter in head.parameters():
                nn.init.zeros_(parameter)  # so it starts as a random player with no opinion
        if start:
            # Values carry to another board: a search without them plays for the next reward alone, and its answers
            # would spoil the policy. But other rewards may be of quite another size, and that error would swamp all.
            pays_alike = is_shaped(start.game) == is_shaped(game)
            carried = [name for name in start.parameters if pays_alike or not name.startswith("value")]
            self.load_state_dict(self.state_dict() | {name: torch.tensor(start.parameters[name]) for name in carried})

    def forward(self, observations: Tensor, masks: Tensor) -> Outputs:
        x = self._features(observations)
        with torch.autocast(x.device.type, enabled=False):
            values = self.value(self.summary(_mean(x).float()).relu())
        learning = self.training
        return Outputs(
            masked(self._for_actions(self.policy, x), masks),
            values,
            _by_position(self.ending(x)).view(observations.shape) if self.ending and learning else None,
            self._for_actions(self.gain, x) if self.gain and learning else None,
        )

    @torch.no_grad()
    def forecast(self, observations: Array) -> Array:
        assert self.ending
        given = torch.as_tensor(observations, device=self.stem.weight.device)
        rows = _ROWS_AT_ONCE if given.is_cpu else len(given)
        endings = torch.cat([_by_position(self.ending(self._features(part))) for part in torch.split(given, rows)])
        forecasts = endings.view(given.shape).cpu().numpy()
        if not np.isfinite(forecasts).all():
            raise QuarterturnError(DIVERGED)
        return forecasts

    def file_content(self, game: Game, steps: int) -> bytes:
        state = self.state_dict()
        return npz_content(game, {name: state[name].to("cpu", self._stored_as) for name in self._shapes}, steps)

    def _features(self, observations: Tensor) -> Tensor:
        x = observations.flatten(1)[None, None] if self.dense else observations.permute(1, 2, 0, 3).contiguous()
        features: Tensor = self.blocks(self.stem(x.float()).relu())
        return features

    def _for_actions(self, head: nn.Linear, x: Tensor) -> Tensor:
        is_per_cell = head.in_features == x.shape[-1]
        outputs: Tensor = _by_position(head(x)) if is_per_cell else head(_by_position(x)).float()
        return outputs


def _mean(x: Tensor) -> Tensor:
    """Over the cells. The gradient of PyTorch's own mean takes a slow pass over all of them."""
    return x.sum(dim=(0, 1)) / (x.shape[0] * x.shape[1])


def _by_position(x: Tensor) -> Tensor:
    return x.permute(2, 0, 1, 3).flatten(1).float()


def starting_weights(path: str | os.PathLike[str], game: Game) -> ResidualNetwork:
    """The network in a file, if it can learn this game. Convolutions fit a board of any size."""
    source = baseline.baseline(str(path), game) if path in baseline.NAMES else load_weights(path)
    if not isinstance(source, ResidualNetwork):
        raise OptionError(f"cannot start from {os.fspath(path)!r}: ONNX files only play; --resume carries a run on")
    if source.game.name != game.name or not source.fits(game):
        advice = "; a dense network fits only its own board, so train it with --no-dense" * source.architecture.dense
        raise OptionError(f"cannot start from {os.fspath(path)!r}: its layers fit {source.game}, not {game}{advice}")
    return source
