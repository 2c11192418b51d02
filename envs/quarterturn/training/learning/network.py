"""The built-in network, which `networks.residual` describes, in PyTorch.

Its boards are height x width x positions x channels. With the positions inside, one thread works through long runs
of memory even on a small board. With AVX-512 that is about 1.7 times as fast, but with AVX2 less than half as fast.
"""

from __future__ import annotations

import numpy as np

from quarterturn.core.errors import OptionError, quote, true_or_false, whole_number
from quarterturn.core.game import Game
from quarterturn.core.states import States
from quarterturn.extras import require
from quarterturn.jit.arrays import Integers
from quarterturn.networks.residual import parameter_shapes

require("torch", "train")

import torch  # noqa: E402
from torch import Tensor, nn  # noqa: E402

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


class Network(nn.Module):
    """The built-in network, as a PyTorch module. It starts with equal logits, and is an agent as it is.

    `quarterturn.save_weights` takes its `state_dict()`.

    Args:
        game: The `Game` whose observations it takes.
        channels: Its width.
        blocks: How many residual blocks it has.
        dense: Linear layers that take the whole board for one cell, in place of convolutions.

    Raises:
        OptionError: If a setting is wrong.
    """

    is_costly = False

    def __init__(self, game: Game, channels: int = 32, blocks: int = 2, dense: bool = False) -> None:
        super().__init__()
        if not isinstance(game, Game):
            raise OptionError(f"a Network takes a Game, such as a task's game, not {quote(game)}")
        channels, blocks = whole_number("channels", channels, 1, 1024), whole_number("blocks", blocks, 0, 64)
        self.dense, shapes = true_or_false("dense", dense), parameter_shapes(game, channels, blocks, dense)
        self.stem = (nn.Linear if dense else Convolution)(shapes["stem.weight"][1], channels)
        self.blocks = nn.Sequential(*((DenseBlock if dense else Block)(channels) for _ in range(blocks)))
        self.policy = nn.Linear(shapes["policy.weight"][1], shapes["policy.weight"][0])
        self.summary = nn.Linear(channels, channels)
        self.value = nn.Linear(channels, game.players)
        nn.init.kaiming_normal_(self.stem.weight)
        for parameter in (*self.policy.parameters(), *self.value.parameters()):
            nn.init.zeros_(parameter)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """From a tensor of `observations` to `(logits, values)`.

        The logits are not masked. Column k of the values is for the seat k places after the mover.
        """
        return self._heads(self._features(observations))

    @torch.no_grad()
    def act(self, states: States) -> Integers:
        """The likeliest legal action in each of the `states`."""
        logits, _ = self._heads(self._features(torch.as_tensor(states.observations(), device=self.stem.weight.device)))
        actions: Integers = np.where(states.action_masks(), logits.cpu().numpy(), -np.inf).argmax(axis=1)
        return actions

    def _features(self, observations: Tensor) -> Tensor:
        x = observations.flatten(1)[None, None] if self.dense else observations.permute(1, 2, 0, 3).contiguous()
        features: Tensor = self.blocks(self.stem(x.float()).relu())
        return features

    def _heads(self, x: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast(x.device.type, enabled=False):
            values = self.value(self.summary(_mean(x).float()).relu())
        return for_actions(self.policy, x), values


def for_actions(head: nn.Linear, x: Tensor) -> Tensor:
    is_per_cell = head.in_features == x.shape[-1]
    outputs: Tensor = by_position(head(x)) if is_per_cell else head(by_position(x)).float()
    return outputs


def by_position(x: Tensor) -> Tensor:
    return x.permute(2, 0, 1, 3).flatten(1).float()


def _mean(x: Tensor) -> Tensor:
    """Over the cells. The gradient of PyTorch's own mean takes a slow pass over all of them."""
    return x.sum(dim=(0, 1)) / (x.shape[0] * x.shape[1])
