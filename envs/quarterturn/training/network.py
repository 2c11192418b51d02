"""The network that `quarterturn.save_weights` stores, in PyTorch. One network plays every seat."""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

import quarterturn as qt
from selfplay.settings import RunSettings

ILLEGAL = -1e4  # a logit whose probability is exactly 0, yet finite, so that 0 times it is 0
ENDING_WEIGHT = 100


class Outputs(NamedTuple):
    log_policy: Tensor
    values: Tensor  # the rewards still to come for the mover and each seat after it
    endings: Tensor | None  # the game's last observation, where there are playouts to learn it from

    def forecast_loss(self, values: Tensor, endings: Tensor) -> Tensor:
        """A value is one number for the whole board. An ending has some for each cell, and so teaches far faster."""
        loss = (self.values - values).square().mean() / (values.square().mean() + 1e-4)
        return loss if self.endings is None else loss + ENDING_WEIGHT * (self.endings - endings).square().mean()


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


class Network(nn.Module):
    """Convolutions over the cells; or, if `dense`, linear layers that take the whole board for one cell."""

    def __init__(self, game: qt.Game, settings: RunSettings) -> None:
        super().__init__()
        self.dense, self.autocasts, channels = settings.dense, settings.bfloat16, settings.channels
        height, width, planes = game.observation_shape
        cells, planes = (1, height * width * planes) if self.dense else (height * width, planes)
        self.per_cell = game.num_actions % cells == 0
        self.stem = nn.Linear(planes, channels) if self.dense else nn.Conv2d(planes, channels, 3, padding=1)
        self.blocks = nn.Sequential(*((DenseBlock if self.dense else Block)(channels) for _ in range(settings.blocks)))
        sizes = (channels, game.num_actions // cells) if self.per_cell else (cells * channels, game.num_actions)
        self.policy = nn.Linear(*sizes)
        self.summary = nn.Linear(channels, channels)
        self.value = nn.Linear(channels, game.players)
        self.ending = nn.Linear(channels, planes) if settings.playouts else None
        nn.init.kaiming_normal_(self.stem.weight)
        for head in filter(None, (self.policy, self.value, self.ending)):
            for parameter in head.parameters():
                nn.init.zeros_(parameter)  # so it starts as a random player with no opinion

    def forward(self, observations: Tensor, masks: Tensor) -> Outputs:
        x = observations.flatten(1) if self.dense else observations.permute(0, 3, 1, 2)
        with torch.autocast(observations.device.type, torch.bfloat16, enabled=self.autocasts):
            x = self.blocks(self.stem(x.float()).relu_())
        cells = (x[:, None, None] if self.dense else x.permute(0, 2, 3, 1)).float()
        logits = self.policy(cells if self.per_cell else cells.flatten(1)).flatten(1)
        return Outputs(
            logits.masked_fill(masks == 0, ILLEGAL).log_softmax(dim=1),
            self.value(self.summary(cells.mean(dim=(1, 2))).relu()),
            self.ending(cells).view(observations.shape) if self.ending else None,
        )

    def save_weights(self, path: str, game: qt.Game) -> None:
        playing = {name: tensor.cpu() for name, tensor in self.state_dict().items() if not name.startswith("ending")}
        qt.save_weights(path, game, playing)

    def load_weights(self, path: str, game: qt.Game) -> None:
        if cause := qt.load_weights(path).why_not(game):
            raise qt.OptionError(f"cannot start from {path}: {cause}")
        with np.load(path) as file:
            parameters = {name: torch.as_tensor(file[name]) for name in file if name != "quarterturn"}
        stem, blocks = parameters["stem.weight"], sum(name.endswith("first.bias") for name in parameters)
        if (stem.shape, blocks) != (self.stem.weight.shape, len(self.blocks)):
            kind = "with" if stem.ndim == 2 else "without"
            raise qt.OptionError(f"{path} needs --channels {len(stem)} --blocks {blocks}, {kind} --dense")
        self.load_state_dict(self.state_dict() | parameters)

    @torch.inference_mode()
    def evaluate(self, observations: NDArray[Any], masks: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """The network as a quarterturn evaluator."""
        inputs = (torch.as_tensor(array, device=self.value.weight.device) for array in (observations, masks))
        log_policy, values, _ = self(*inputs)
        if not (log_policy.sum() + values.sum()).isfinite():
            raise qt.QuarterturnError(
                "training diverged: the network's outputs are not finite; lower the learning rate"
            )
        return log_policy.exp().cpu().numpy(), values.cpu().numpy()
