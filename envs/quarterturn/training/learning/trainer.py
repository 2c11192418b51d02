"""All that an algorithm works with: the network, its gradient steps, its opponents and its random stream."""

from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np
import torch
from torch import nn

from quarterturn.agents import agent
from quarterturn.core.errors import QuarterturnError
from quarterturn.core.game import Game, row_of
from quarterturn.core.rows import views
from quarterturn.core.states import States, rows_of
from quarterturn.evaluation.matches.schedule import match
from quarterturn.jit.arrays import Array
from quarterturn.training.learning.league import League
from quarterturn.training.learning.model import DIVERGED, Model, Outputs, OwnModel
from quarterturn.training.learning.optimizer import Optimizer
from quarterturn.training.learning.processes import Processes
from quarterturn.training.learning.residual_model import ResidualModel, StartingWeights
from quarterturn.training.learning.samples import Samples
from quarterturn.training.settings import Settings

AnySamples = TypeVar("AnySamples", bound=Samples)
StateDict = dict[str, Any]


class Trainer:
    def __init__(
        self, game: Game, settings: Settings, processes: Processes, steps: int, start: StartingWeights | None
    ) -> None:
        self.game, self.settings, self.progress = game, settings, 0.0
        self.random = np.random.default_rng([settings.seed, processes.rank, steps])
        self.start_rows = (
            rows_of(settings.starts) if isinstance(settings.starts, States) else np.zeros((0, 0), np.uint8)
        )
        torch.manual_seed(settings.seed)
        self.model: Model = (
            ResidualModel(game, settings, start) if settings.network is None else OwnModel(settings.network, game)
        )
        self._device = processes.device
        self.model.to(self._device).eval()
        self._shared = processes.shared(self.model, may_skip_parameters=settings.network is not None)
        self._optimizer = Optimizer(self.model, settings, _typical_return(game))
        self._league_share = vars(settings).get("league", 0.0)
        share = self._league_share if vars(settings).get("against") is None else 1
        self.league = League(settings.games, game, share, self.random)
        self._enrolled: list[Model] = []

    def new_seed(self) -> int:
        return int(self.random.integers(2**63))

    def evaluate(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        with self._precision():
            return self.model.evaluate(observations, masks)

    def forecast(self, observations: Array) -> Array:
        """The last observation that the built-in network expects each mover to have."""
        assert isinstance(self.model, ResidualModel)
        with self._precision():
            return self.model.forecast(observations)

    def outputs(self, minibatch: Samples) -> Outputs:
        with self._precision():
            outputs: Outputs = self._shared(minibatch.observations, minibatch.masks)
        return outputs

    def minibatches(self, samples: AnySamples, size: int, epochs: int = 1) -> Iterator[AnySamples]:
        """The samples as tensors, shuffled, so many times over. Meanwhile the network is in training mode."""
        tensors = samples.converted(lambda column: torch.as_tensor(column, device=self._device))
        order = np.concatenate([self.random.permutation(len(samples)) for _ in range(epochs)])
        self.model.train()
        for rows in torch.as_tensor(order, device=self._device).tensor_split(max(1, len(order) // size)):
            yield tensors[rows]
        self.model.eval()

    def descend(self, loss: Any) -> None:
        self.model.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.model.parameters(), 1.0, foreach=self._device.type == "cpu" or None)
        self._optimizer.step()

    # The rest serves the run.

    def set_progress(self, progress: float) -> None:
        self.progress = progress
        self._optimizer.set_rate(self.settings.learning_rate * (1 - progress))

    def check_sound(self) -> None:
        """Raise if the network is not fit to take the place of the last one that was saved."""
        if not all(weight.isfinite().all() for weight in self.model.parameters()):
            raise QuarterturnError(DIVERGED)
        self.model.evaluate(*views(self.game, row_of(self.game.start(0))[None]))

    def enrol(self) -> None:
        """Add the network, as it is now, to the league, if there is one."""
        if self._league_share:
            self._enrolled.append(member := self.model.frozen())
            self.league.add(agent(member.evaluate, self.new_seed(), temperature=1.0))

    def weights(self, steps: int) -> bytes:
        return self.model.file_content(self.game, steps)

    def state(self) -> tuple[StateDict, StateDict, list[StateDict]]:
        return self.model.state_dict(), self._optimizer.state_dict(), [each.state_dict() for each in self._enrolled]

    def restore(self, network: StateDict, optimizer: StateDict, league: list[StateDict]) -> None:
        for member in league:
            self.model.load_state_dict(member)
            self.enrol()
        self.model.load_state_dict(network)
        self._optimizer.load_state_dict(optimizer)

    def _precision(self) -> torch.autocast:
        return torch.autocast(self._device.type, torch.bfloat16, enabled=self.settings.bfloat16)


def _typical_return(game: Game) -> float:
    """The size of a return in random play, or 1 if those games all give 0."""
    games = match(game, ["random"] * len(game.teams), 200).games
    return float(np.std([played.returns for played in games])) or 1.0
