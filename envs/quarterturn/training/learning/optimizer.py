"""Muon (Jordan and others, 2024) for the matrices in the built-in network's blocks, and Adam for all else.

PyTorch's own Muon takes no convolutions, and computes in 16 bits, which most processors do slowly.
"""

from typing import Any

import torch
from torch import Tensor

from quarterturn.training.learning.model import Model
from quarterturn.training.learning.residual_model import ResidualModel
from quarterturn.training.settings import Settings

MOMENTUM = 0.9


def orthogonalised(matrices: Tensor) -> Tensor:
    """The same directions, all with about the same length: Newton-Schulz steps take each singular value near 1."""
    x: Tensor = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class Optimizer:
    def __init__(self, network: Model, settings: Settings, typical_return: float) -> None:
        self._settings = settings
        matrices, value, biases = [], [], []
        if isinstance(network, ResidualModel):
            matrices = [weight for weight in network.blocks.parameters() if weight.ndim > 1]
            value = list(network.value.parameters())
            biases = [bias for name, bias in network.named_parameters() if name.endswith(("stem.bias", "first.bias"))]
        self._biases = biases  # of the units that can fall silent
        self._momenta = {weight: torch.zeros_like(weight) for weight in matrices}
        rest = [weight for weight in network.parameters() if weight not in {*matrices, *value}]
        # Adam's steps have one size whatever the loss, and would drown small returns in noise.
        groups = [{"params": rest, "scale": 1.0}, {"params": value, "scale": typical_return}]
        self._adam = torch.optim.Adam(groups, betas=(0.9, 0.99))

    def set_rate(self, rate: float) -> None:
        for group in self._adam.param_groups:
            group["lr"] = rate * group["scale"]

    @torch.no_grad()
    def step(self) -> None:
        self._adam.step()
        for bias in self._biases:  # a silent unit gets no gradient, so it is raised until it fires again
            bias.add_(bias.grad == 0, alpha=self._adam.param_groups[0]["lr"])
        rate = self._settings.block_rate * self._adam.param_groups[0]["lr"]
        for shape in {weight.shape for weight in self._momenta}:  # small matrices are faster together
            steps = {}
            for weight, momentum in self._momenta.items():
                if weight.shape == shape:
                    assert weight.grad is not None
                    steps[weight] = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM).flatten(1)
            for weight, change in zip(steps, orthogonalised(torch.stack([*steps.values()])), strict=True):
                assert weight.grad is not None
                # A silent unit's fading momentum is stretched to a full step too, which would bury it for good.
                change *= weight.grad.flatten(1).any(dim=1, keepdim=True)
                size = 0.2 * change.shape[1] ** 0.5  # as Adam's steps tend to be, so that their rates compare
                weight.mul_(1 - rate * self._settings.block_decay).sub_(change.view(shape), alpha=rate * size)

    def state_dict(self) -> dict[str, Any]:
        return {"adam": self._adam.state_dict(), "momenta": list(self._momenta.values())}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._adam.load_state_dict(state["adam"])
        for momentum, saved in zip(self._momenta.values(), state["momenta"], strict=True):
            momentum.copy_(saved)
