"""The network that `quarterturn.save_weights` stores, in PyTorch. One network plays every seat."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

import quarterturn as qt

ILLEGAL = -1e4  # a logit whose probability is exactly 0, yet finite, so that 0 times it is 0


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


class Network(nn.Module):
    def __init__(self, game: qt.Game, channels: int, blocks: int, bfloat16: bool = False) -> None:
        super().__init__()
        height, width, planes = game.observation_shape
        cells = height * width
        self.autocasts, self.per_cell = bfloat16, game.num_actions % cells == 0
        self.stem = nn.Conv2d(planes, channels, 3, padding=1)
        self.blocks = nn.Sequential(*(Block(channels) for _ in range(blocks)))
        sizes = (channels, game.num_actions // cells) if self.per_cell else (cells * channels, game.num_actions)
        self.policy = nn.Linear(*sizes)
        self.summary = nn.Linear(channels, channels)
        self.value = nn.Linear(channels, game.players)
        nn.init.kaiming_normal_(self.stem.weight)
        for parameter in (*self.policy.parameters(), *self.value.parameters()):
            nn.init.zeros_(parameter)  # so it starts as a random player with no opinion

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """Log-probabilities, and the rewards still to come for the mover and each seat after it."""
        with torch.autocast(observations.device.type, torch.bfloat16, enabled=self.autocasts):
            x = self.blocks(self.stem(observations.float().permute(0, 3, 1, 2)).relu_())
        cells = x.permute(0, 2, 3, 1).float()
        logits = self.policy(cells if self.per_cell else cells.flatten(1)).flatten(1)
        values = self.value(self.summary(cells.mean(dim=(1, 2))).relu())
        return logits.masked_fill(masks == 0, ILLEGAL).log_softmax(dim=1), values

    def load_weights(self, path: str, game: qt.Game) -> None:
        qt.agent(qt.load_weights(path)).act(game.start(0))  # refuses a damaged file, or one for another game
        with np.load(path) as file:
            parameters = {name: torch.as_tensor(file[name]) for name in file if name != "quarterturn"}
        try:
            self.load_state_dict(parameters)
        except RuntimeError:
            channels, blocks = len(parameters["stem.bias"]), sum(name.endswith("first.bias") for name in parameters)
            raise qt.OptionError(f"{path} needs --channels {channels} --blocks {blocks}") from None

    @torch.inference_mode()
    def evaluate(self, observations: NDArray[Any], masks: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """The network as a quarterturn evaluator."""
        inputs = (torch.as_tensor(array, device=self.value.weight.device) for array in (observations, masks))
        log_policy, values = self(*inputs)
        if not (log_policy.sum() + values.sum()).isfinite():
            raise qt.QuarterturnError(
                "training diverged: the network's outputs are not finite; lower the learning rate"
            )
        return log_policy.exp().cpu().numpy(), values.cpu().numpy()
