"""The built-in network as a run trains it, with the heads that serve only to learn."""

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
from quarterturn.training.learning.network import Network, by_position, for_actions
from quarterturn.training.settings import Settings, is_shaped

_ROWS_AT_ONCE = 128  # keeps a layer's input in the processor's cache


class ResidualModel(Network, Model):
    suffix = ".npz"

    def __init__(self, game: Game, settings: Settings, start: ResidualNetwork | None = None) -> None:
        stored_as = torch.float16 if settings.half else torch.float32
        shapes = parameter_shapes(game, settings.channels, settings.blocks, settings.dense)
        check_size(sum(map(math.prod, shapes.values())) * stored_as.itemsize)
        super().__init__(game, settings.channels, settings.blocks, settings.dense)
        self._stored_as, self._shapes, (actions, features) = stored_as, shapes, shapes["policy.weight"]
        self.ending = nn.Linear(settings.channels, shapes["stem.weight"][1]) if "ending" in settings.heads() else None
        self.gain = nn.Linear(features, actions) if "gain" in settings.heads() else None
        for parameter in self.ending.parameters() if self.ending else ():
            nn.init.zeros_(parameter)
        if start:
            # Values carry to another board: a search without them plays for the next reward alone, and its answers
            # would spoil the policy. But other rewards may be of quite another size, and that error would swamp all.
            pays_alike = is_shaped(start.game) == is_shaped(game)
            carried = [name for name in start.parameters if pays_alike or not name.startswith("value")]
            self.load_state_dict(self.state_dict() | {name: torch.tensor(start.parameters[name]) for name in carried})

    def forward(self, observations: Tensor, masks: Tensor) -> Outputs:  # type: ignore[override]
        logits, values = self._heads(x := self._features(observations))
        return Outputs(
            masked(logits, masks),
            values,
            by_position(self.ending(x)).view(observations.shape) if self.ending and self.training else None,
            for_actions(self.gain, x) if self.gain and self.training else None,
        )

    @torch.no_grad()
    def forecast(self, observations: Array) -> Array:
        assert self.ending
        given = torch.as_tensor(observations, device=self.stem.weight.device)
        rows = _ROWS_AT_ONCE if given.is_cpu else len(given)
        endings = torch.cat([by_position(self.ending(self._features(part))) for part in torch.split(given, rows)])
        forecasts = endings.view(given.shape).cpu().numpy()
        if not np.isfinite(forecasts).all():
            raise QuarterturnError(DIVERGED)
        return forecasts

    def file_content(self, game: Game, steps: int) -> bytes:
        state = self.state_dict()
        return npz_content(game, {name: state[name].to("cpu", self._stored_as) for name in self._shapes}, steps)


def starting_weights(path: str | os.PathLike[str], game: Game) -> ResidualNetwork:
    """The network in a file, if it can learn this game. Convolutions fit a board of any size."""
    source = baseline.baseline(str(path), game) if path in baseline.NAMES else load_weights(path)
    if not isinstance(source, ResidualNetwork):
        raise OptionError(f"cannot start from {os.fspath(path)!r}: ONNX files only play; --resume carries a run on")
    if source.game.name != game.name or not source.fits(game):
        advice = "; a dense network fits only its own board, so train it with --no-dense" * source.architecture.dense
        raise OptionError(f"cannot start from {os.fspath(path)!r}: its layers fit {source.game}, not {game}{advice}")
    return source
