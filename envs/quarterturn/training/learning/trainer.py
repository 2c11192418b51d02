"""All that an algorithm works with: the network, its gradient steps, its opponents and its random stream."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import nn

from quarterturn.agents.making import agent
from quarterturn.core.errors import QuarterturnError
from quarterturn.core.game import Game
from quarterturn.core.states import States, rows_of, states_of
from quarterturn.evaluation.matches.schedule import match
from quarterturn.jit.arrays import Array
from quarterturn.networks.residual import ResidualNetwork
from quarterturn.training.checkpoint import Checkpoint
from quarterturn.training.learning.league import League
from quarterturn.training.learning.model import DIVERGED, Model, Outputs, OwnModel
from quarterturn.training.learning.optimizer import Optimizer
from quarterturn.training.learning.processes import Processes
from quarterturn.training.learning.residual_model import ResidualModel
from quarterturn.training.learning.samples import Samples
from quarterturn.training.settings import Settings


class Trainer:
    def __init__(
        self, settings: Settings, processes: Processes, saved: Checkpoint, start: ResidualNetwork | None
    ) -> None:
        self.game = game = settings.rewarded_game()
        self.settings, self.progress, self._device = settings, 0.0, processes.device
        self.random = np.random.default_rng([settings.seed, processes.rank, saved.steps])
        self.starts = None if settings.starts is None else states_of(game, rows_of(settings.starts))
        torch.set_num_threads(settings.threads)
        torch.manual_seed(settings.seed)
        self.model: Model = (
            ResidualModel(game, settings, start) if settings.network is None else OwnModel(settings.network, game)
        )
        self.model.to(self._device).eval()
        self._shared = processes.shared(self.model, may_skip_parameters=settings.network is not None)
        self._optimizer = Optimizer(self.model, settings, _typical_return(game))
        self.league = League(game, settings.league if settings.against is None else 1, self.random)
        self._enrolled: list[Model] = []
        if settings.against is not None:
            self.league.add(agent(settings.against))
            self.league.players[0].admit(self.starts)
        if saved.steps:
            self._restore(saved)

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

    def minibatches(self, samples: Samples, size: int, epochs: int = 1) -> Iterator[Samples]:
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
        start = States([self.game.start(0)])
        self.model.evaluate(start.observations(), start.action_masks())

    def enrol(self) -> None:
        """Add the network, as it is now, to the league, if there is one."""
        if self.settings.league:
            self._enrolled.append(member := self.model.frozen())
            self.league.add(agent(member.evaluate, temperature=1.0))

    def weights(self, steps: int) -> bytes:
        return self.model.file_content(self.game, steps)

    def store(self, checkpoint: Checkpoint) -> None:
        checkpoint.network, checkpoint.optimizer = self.model.state_dict(), self._optimizer.state_dict()
        checkpoint.league = [member.state_dict() for member in self._enrolled]

    def _restore(self, checkpoint: Checkpoint) -> None:
        for member in checkpoint.league:
            self.model.load_state_dict(member)
            self.enrol()
        self.model.load_state_dict(checkpoint.network)
        self._optimizer.load_state_dict(checkpoint.optimizer)

    def _precision(self) -> torch.autocast:
        return torch.autocast(self._device.type, torch.bfloat16, enabled=self.settings.bfloat16)


def _typical_return(game: Game) -> float:
    """The size of a return in random play, or 1 if those games all give 0."""
    return float(match(game, ["random"] * len(game.teams), 200).log.returns.std()) or 1.0
