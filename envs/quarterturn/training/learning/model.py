"""What a run needs of its network, and a user's own module made to fit. One network plays every seat."""

import contextlib
import copy
import io
import logging
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from quarterturn.core.errors import OptionError, QuarterturnError, quote
from quarterturn.core.game import Game
from quarterturn.extras import require
from quarterturn.jit.arrays import Array
from quarterturn.networks.onnx_runtime import runtime
from quarterturn.networks.weights import onnx_content

ILLEGAL = -1e30  # a logit whose probability is exactly 0, yet finite, so that 0 times it is 0
ENDING_WEIGHT = 100
DIVERGED = "training diverged: the network's numbers are not finite; lower the learning rate. Saved files are untouched"


class Outputs(NamedTuple):
    log_policy: Tensor
    values: Tensor  # the rewards still to come for the mover and each seat after it
    endings: "Tensor | None" = None  # the mover's last observation; this and the next are the built-in network's
    gains: "Tensor | None" = None  # what each action pays at once

    def policy_loss(self, policy: Tensor) -> Tensor:
        return -(policy * self.log_policy).sum(dim=1).mean()

    def value_loss(self, values: Tensor) -> Tensor:
        return (self.values - values).square().mean() / (values.square().mean() + 1e-4)

    def ending_loss(self, endings: Tensor) -> "Tensor | float":
        """A value is one number for the whole board. An ending has some for each cell, and so teaches far faster."""
        return 0.0 if self.endings is None else ENDING_WEIGHT * (self.endings - endings).square().mean()


def masked(logits: Tensor, masks: Tensor) -> Tensor:
    return logits.float().masked_fill(masks == 0, ILLEGAL).log_softmax(dim=1)


class Model(nn.Module, ABC):
    suffix: ClassVar[str]  # of its weight files

    @abstractmethod
    def forward(self, observations: Tensor, masks: Tensor) -> Outputs: ...

    @abstractmethod
    def file_content(self, game: Game, steps: int) -> bytes:
        """Its weight file."""

    @torch.no_grad()
    def evaluate(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        """The network as a quarterturn evaluator."""
        device = next(self.parameters()).device
        log_policy, values, *_ = self(*(torch.as_tensor(array, device=device) for array in (observations, masks)))
        outputs = torch.cat([log_policy.exp(), values], dim=1).cpu().numpy()  # one wait for the device
        if not np.isfinite(outputs).all():
            raise QuarterturnError(DIVERGED)
        return outputs[:, : masks.shape[1]], outputs[:, masks.shape[1] :]

    def frozen(self) -> Self:
        return copy.deepcopy(self).requires_grad_(False).eval()


class OwnModel(Model):
    """A user's module, from observations to `(logits, values)`. Whatever is wrong with it shows before it trains."""

    suffix = ".onnx"

    def __init__(self, make: Callable[[Game], Any], game: Game) -> None:
        super().__init__()
        if isinstance(make, nn.Module) or not callable(make):
            raise OptionError(f"network must be a class or function that takes the game, not a {type(make).__name__}")
        try:
            self.module = make(game)
        except TypeError as error:
            raise OptionError(f"the network must take the game as its one argument: {error}") from error
        if not isinstance(self.module, nn.Module):
            raise OptionError(f"network must make a torch.nn.Module, not {quote(self.module)}")
        for count in (game.players + 1, 1):  # neither swapped axes nor squeezed ones pass both
            self._check_outputs(game, count)
        if not any(weight.requires_grad for weight in self.parameters()):
            raise OptionError("the network has no parameters to train")
        self.file_content(game, 0)

    def forward(self, observations: Tensor, masks: Tensor) -> Outputs:
        logits, values = self.module(observations.float())
        return Outputs(masked(logits, masks), values.float())

    @torch.no_grad()
    def _check_outputs(self, game: Game, count: int) -> None:
        shape, expected = (count, *game.observation_shape), [(count, game.num_actions), (count, game.players)]
        try:
            outputs = self.module.cpu().eval()(torch.zeros(shape))
        except Exception as error:  # the user's code may raise anything
            raise OptionError(f"the network fails on float32 observations of shape {shape}: {error}") from error
        parts = outputs if isinstance(outputs, tuple | list) else [outputs]
        found = [tuple(part.shape) if isinstance(part, Tensor) else type(part).__name__ for part in parts]
        if found != expected:
            raise OptionError(
                f"for observations of shape {shape}, the network must return (logits, values) of shapes "
                f"{expected[0]} and {expected[1]}, not {' and '.join(map(str, found))}"
            )
        if any(part.isnan().any() for part in parts):
            raise OptionError("the network gives NaN before it has learnt anything")

    def file_content(self, game: Game, steps: int) -> bytes:
        runtime()  # before the exporter can import it
        require("onnxscript", "train")
        with _quiet_exporter():
            try:
                program = torch.onnx.export(
                    self.frozen().module.cpu(),
                    (torch.zeros(2, *game.observation_shape),),
                    input_names=["observation"],
                    output_names=["logits", "values"],
                    dynamic_shapes=({0: torch.export.Dim("positions")},),
                    dynamo=True,
                    verbose=False,
                )
            except torch.onnx.OnnxExporterError as error:
                cause = str(error.__cause__ or error).strip().splitlines()[0]
                raise OptionError(f"PyTorch cannot export the network to ONNX: {cause}") from error
        assert program is not None
        try:
            return onnx_content(game, program.model_proto, steps)
        except QuarterturnError as error:
            advice = "in forward, len(x) fixes the number of positions, and x.shape[0] does not"
            raise OptionError(f"the network's ONNX file would be refused, as {error} ({advice})") from None


@contextlib.contextmanager
def _quiet_exporter() -> Iterator[None]:
    """It warns of its own internals at every export, and prints whole graphs beside an error."""
    disabled = logging.root.manager.disable
    logging.disable()
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(disabled)
