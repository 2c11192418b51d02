"""All of a training run but its algorithm: the network, the schedule, snapshots, logs and checkpoints."""

import contextlib
import signal
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Generic

import numpy as np
import torch
from torch import Tensor, nn

from quarterturn.agents import agent
from quarterturn.core import registry
from quarterturn.core.game import Game, build
from quarterturn.evaluation.match import match
from quarterturn.evaluation.tournaments.tournament import Tournament
from quarterturn.files import atomic_write
from quarterturn.jit.arrays import Array
from quarterturn.training import checkpoints
from quarterturn.training.checkpoints import Checkpoint
from quarterturn.training.evaluation import Gain
from quarterturn.training.league import League
from quarterturn.training.model import Model, OwnModel
from quarterturn.training.optimizer import Optimizer
from quarterturn.training.processes import Processes
from quarterturn.training.reports import Reports
from quarterturn.training.residual_model import ResidualModel, starting_weights, with_architecture_of
from quarterturn.training.rollouts import SelfPlay
from quarterturn.training.settings import AnySettings


class Run(Generic[AnySettings]):
    """Under `torchrun` each process has its own games and the same weights, and only rank 0 evaluates and writes."""

    def __init__(self, settings: AnySettings, unset: Collection[str] = ()) -> None:
        self.game, self.folder = registry.game_for(Run, settings.game, settings.options), Path(settings.out)
        self.processes = Processes(settings.device)
        saved = self.processes.from_first(lambda: checkpoints.load(self.folder / "checkpoint.pt", settings.resume))
        source = starting_weights(settings.weights, self.game) if settings.weights else None
        if source:
            settings = with_architecture_of(source, settings, unset)
        if saved:
            settings = checkpoints.continued(settings, self.game, unset, saved.settings)
        self.settings, against = settings, settings.against
        self._trained_on = _shaped(self.game) if settings.shaped else self.game

        torch.set_num_threads(settings.threads)
        torch.manual_seed(settings.seed)
        self.learner: Model = (
            ResidualModel(self._trained_on, settings, source)
            if settings.network is None
            else OwnModel(settings.network, self.game, settings.bfloat16)
        )
        self.learner.to(self.processes.device).eval()
        self.evaluate = self.learner.evaluate
        self._optimizer = Optimizer(self.learner, settings, _typical_return(self._trained_on))
        self.steps, self.seconds = (saved.steps, saved.seconds) if saved else (0, 0.0)
        self.history = saved.history if saved else []
        self.snapshots = [self._snapshot(number + 1) for number in range(saved.snapshots if saved else 0)]
        self.tournament: Tournament | None = None
        self.gain: Gain | None = None

        self.random = np.random.default_rng([settings.seed, self.processes.rank, self.steps])
        share = settings.league if against is None else 1
        self.league = League(settings.games, self.game.players, share, self.random)
        self._enrolled: list[Model] = []
        if against is not None:
            self.league.add(agent(against, int(self.random.integers(2**63))))
            self.league.members[0].admit(self._trained_on)
        if saved:
            for member in saved.league:
                self.learner.load_state_dict(member)
                self._enrol()
            self.learner.load_state_dict(saved.network)
            self._optimizer.load_state_dict(saved.optimizer)
        self.model = self.processes.shared(self.learner)
        self.selfplay = SelfPlay(self._trained_on, settings, self.evaluate, self.league, self.random)

    @property
    def network(self) -> nn.Module:
        """The user's own module, or the built-in network."""
        return self.learner.module if isinstance(self.learner, OwnModel) else self.learner

    @property
    def progress(self) -> float:
        settings = self.settings
        return min(1, self.steps / settings.steps if settings.steps else self.seconds / (60 * settings.minutes))

    def minibatches(self, samples: Sequence[Array], epochs: int = 1) -> Iterator[Sequence[Tensor]]:
        """The samples, shuffled, so many times over. Meanwhile the network is in training mode."""
        columns = [torch.as_tensor(column, device=self.processes.device) for column in samples]
        order = np.concatenate([self.random.permutation(len(samples[0])) for _ in range(epochs)])
        self.learner.train()
        parts = max(1, len(order) // self.settings.minibatch)
        for rows in torch.as_tensor(order, device=self.processes.device).tensor_split(parts):
            yield [column[rows] for column in columns]
        self.learner.eval()

    def descend(self, loss: Tensor) -> None:
        self.learner.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(self.learner.parameters(), 1.0)
        self._optimizer.step()

    def repeat(self, iteration: Callable[[], dict[str, float]]) -> None:
        """Call `iteration`, which plays one rollout, learns from it and returns its losses, until the run ends."""
        settings = self.settings
        with contextlib.ExitStack() as stack:
            reports = None
            if self.processes.rank == 0:
                reports = stack.enter_context(Reports(self.game, self.evaluate, settings, self.history, self.steps))
                if self.progress == 1:
                    print("This run is already complete; more --minutes or --steps would extend it.")
            interrupted, is_compiled = stack.enter_context(_deferred_interrupt()), False
            self.processes.wait()  # so that nobody's clock runs while rank 0 evaluates
            while (before := self.progress) < 1:
                self._optimizer.set_rate(settings.learning_rate * (1 - before))
                began = time.monotonic()
                losses = iteration()
                took, stop = self.processes.greatest(time.monotonic() - began, interrupted.is_set())
                self.steps += settings.games * settings.horizon * self.processes.count
                self.seconds += took if is_compiled else 0
                is_compiled = True
                evaluates, snaps = (
                    int(self.progress * count) > int(before * count)
                    for count in (settings.evaluations, settings.snapshots)
                )
                if snaps:
                    self.snapshots.append(self._snapshot(len(self.snapshots) + 1))
                    self._enrol()
                if reports:
                    reports.note(self.steps, self.progress, losses)
                    if evaluates:
                        reports.evaluate(self.steps, self.seconds)
                    if evaluates or snaps or stop:
                        self._save(snaps)
                self.processes.wait()
                if stop:
                    raise KeyboardInterrupt
        if reports:
            self.tournament, self.gain = reports.conclude(self.snapshots)

    def _snapshot(self, number: int) -> Path:
        return self.folder / "snapshots" / f"{number:04}{self.learner.suffix}"

    def _enrol(self) -> None:
        """Add the network, as it is now, to the league."""
        if self.settings.league:
            self._enrolled.append(member := self.learner.frozen())
            self.league.add(agent(member.evaluate, int(self.random.integers(2**63)), temperature=1.0))

    def _save(self, as_snapshot: bool) -> None:
        weights = self.folder / f"weights{self.learner.suffix}"
        self.learner.save_weights(weights, self._trained_on)
        if as_snapshot:
            self.snapshots[-1].parent.mkdir(exist_ok=True)
            with atomic_write(self.snapshots[-1]) as file:
                file.write(weights.read_bytes())
        place = checkpoints.plain(self.settings, self.game), self.steps, self.seconds, self.history
        learnt = self.learner.state_dict(), self._optimizer.state_dict()
        league = len(self.snapshots), [member.state_dict() for member in self._enrolled]
        checkpoints.save(self.folder / "checkpoint.pt", Checkpoint(*place, *learnt, *league))


def _shaped(game: Game) -> Game:
    definition = game._engine.definition
    return build(type(definition), {**game.options, **definition.shaped_rewards})


def _typical_return(game: Game) -> float:
    """The size of a return in random play, or 1 if those games all give 0."""
    games = match(game, ["random"] * game.players, 200).games
    return float(np.std([played.returns for played in games])) or 1.0


@contextlib.contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Turn the first Ctrl-C into a flag, so that the iteration ends and is saved. A second one stops at once."""
    pressed = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield pressed
        return

    def note(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, previous)

    previous = signal.signal(signal.SIGINT, note)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, previous)
