"""A training run from start to end: its schedule, evaluations, snapshots and checkpoints."""

import contextlib
import json
import signal
import threading
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch import nn

from quarterturn.core.game import Game
from quarterturn.evaluation.tournaments.tournament import Tournament
from quarterturn.files import naming
from quarterturn.networks.residual import Architecture
from quarterturn.training.algorithms import ALGORITHMS
from quarterturn.training.checkpoints import Checkpoint
from quarterturn.training.curves import draw_curves
from quarterturn.training.evaluation import Evaluation, Gain, reseeded
from quarterturn.training.folder import CHECKPOINT, Folder
from quarterturn.training.history import HISTORY, SETTINGS, History, csv_text
from quarterturn.training.learning.model import OwnModel
from quarterturn.training.learning.processes import Processes
from quarterturn.training.learning.residual_model import starting_weights
from quarterturn.training.learning.trainer import Trainer
from quarterturn.training.plan import Request, as_saved, plan
from quarterturn.training.reports import Reports

_STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Run:
    """A finished training run. `training.train` makes one from its arguments, the `request`.

    Under `torchrun` each process has its own games and the same weights. Only the first evaluates, and has files.

    Attributes:
        game: The game, with the rewards that the user chose.
        settings: Every setting that it used, as attributes, and `algorithm`.
        folder: Where its files are.
        steps: The actions that the network played, in all processes.
        seconds: The time that it trained, without evaluation, and without the first rollout, which compiles.
        history: A dict for each evaluation: `steps`, `seconds` and the figures.
        evaluate: The network as an evaluator, from `(observations, masks)` to `(priors, values)`.
        snapshots: The paths of their weight files. `load_weights(path).steps` says when each was taken.
        league: Its `members` are the agents that the network played against, besides itself.
        tournament: That of the snapshots, if there are two or more.
        gain: That of a best response, if it was trained `against` an agent.
    """

    def __init__(self, request: Request) -> None:
        self.game: Game = request.game
        self._folder, self._processes = Folder(request["out"]), Processes(request["device"])
        self.folder = self._folder.path
        saved = self._processes.from_first(lambda: self._folder.checkpoint(request["resume"]))
        path = "" if saved else request["weights"]
        start = self._processes.from_first(lambda: starting_weights(path, self.game)) if path else None
        architecture = Architecture.of(start.parameters) if start else None
        self.steps, self.seconds, self._stage = (saved.steps, saved.seconds, saved.stage) if saved else (0, 0.0, 0)
        kept = saved.settings if saved else {}
        self._plan = plan(request, kept, self._stage, architecture, self._processes.has_bfloat16)
        self.settings = settings = self._plan.settings

        self.history = saved.history if saved else []
        self._snapshot_steps = saved.snapshots if saved else []
        self.tournament: Tournament | None = None
        self.gain: Gain | None = None

        torch.set_num_threads(settings.threads)
        self._trainer = trainer = Trainer(self._plan.stages[-1].game, settings, self._processes, self.steps, start)
        self.evaluate, self.league = trainer.model.evaluate, trainer.league
        if (against := vars(settings).get("against")) is not None:
            self.league.add(reseeded(against, trainer.new_seed()))
            self.league.members[0].admit(trainer.game, trainer.start_rows)
        if saved:
            trainer.restore(saved.network, saved.optimizer, saved.league)

        with contextlib.ExitStack() as stack:
            self._processes.from_first(lambda: self._begin(stack, request["resume"] and not saved))
            self._train()
            if self._processes.is_first:
                self._conclude()

    @property
    def network(self) -> nn.Module:
        """The user's own module, or the built-in network."""
        model = self._trainer.model
        return model.module if isinstance(model, OwnModel) else model

    @property
    def learner(self) -> nn.Module:
        """The network as it was trained: a module from observations and masks to log-probabilities and values."""
        return self._trainer.model

    @property
    def progress(self) -> float:
        """The share of the run that is done, from 0 to 1."""
        settings = self.settings
        return min(1, self.steps / settings.steps if settings.steps else self.seconds / (60 * settings.minutes))

    @property
    def snapshots(self) -> list[Path]:
        """The paths of their weight files, the earliest first."""
        numbers = range(1, len(self._snapshot_steps) + 1)
        return [self.folder / "snapshots" / f"{number:04}{self._trainer.model.suffix}" for number in numbers]

    def _begin(self, stack: contextlib.ExitStack, lacks_checkpoint: bool) -> None:
        stack.enter_context(self._folder.held())
        for warning in self._plan.warnings:
            warnings.warn(warning, stacklevel=7)
        self._reports = reports = stack.enter_context(Reports(self.folder, self.steps, self.settings.progress))
        reports.say("\n".join(self._plan.lines))
        if lacks_checkpoint:
            reports.say(f"There is no checkpoint in {self.folder} yet, so the run starts from the beginning.")
        if self.progress == 1:
            reports.say("This run is already complete; more --minutes or --steps would extend it.")
        self._evaluation = Evaluation(self.game, self.evaluate, self.settings, reports.say)
        if self.history:
            own = [name for name in self.history[-1] if not self._evaluation.is_built_in(name)]
            if own and not self.settings.measure:
                warnings.warn(f"without --measure, the run goes on without {', '.join(own)}", stacklevel=7)
            self._publish(self._trainer.weights(self.steps))  # a kill may have fallen just after the checkpoint
        else:
            self._measure()

    def _train(self) -> None:
        settings, trainer, stages = self.settings, self._trainer, self._plan.stages
        iterations, is_compiled = None, False
        self._stage = min(self._stage, len(stages) - 1)
        with _deferred_stops() as signals:
            while (before := self.progress) < 1:
                while before >= stages[self._stage].until:  # a run that is extended never goes back to a smaller board
                    self._stage, iterations = self._stage + 1, None
                iterations = iterations or ALGORITHMS[settings.algorithm].learn(
                    trainer, settings, stages[self._stage].game
                )
                trainer.set_progress(before)
                began = time.monotonic()
                losses = next(iterations)
                took, stop = self._processes.greatest(time.monotonic() - began, max(signals, default=0))
                self.steps += settings.games * settings.horizon * self._processes.count
                self.seconds += took if is_compiled else 0
                is_compiled = True
                self._after_iteration(before, losses, bool(stop))
                self._processes.wait()  # so that nobody's clock runs while the first evaluates
                if stop:
                    raise KeyboardInterrupt if stop == signal.SIGINT else SystemExit(128 + int(stop))

    def _after_iteration(self, before: float, losses: dict[str, float], stops: bool) -> None:
        counts = self.settings.evaluations, self.settings.snapshots
        evaluates, snaps = (int(self.progress * count) > int(before * count) for count in counts)
        if saves := evaluates or snaps or stops:
            self._trainer.check_sound()
        if snaps:
            self._snapshot_steps.append(self.steps)
            self._trainer.enrol()
        if self._processes.is_first:
            try:
                self._reports.iteration(self.steps, self.progress, losses)
                if evaluates:
                    self._measure()
            finally:  # an error in the user's `measure` loses no training
                if saves:
                    self._save()

    def _measure(self) -> None:
        self.history.append({"steps": self.steps, "seconds": self.seconds, **self._evaluation.figures(self.history)})
        self._reports.evaluation(self.history[-1])

    def _save(self) -> None:
        weights = self._trainer.weights(self.steps)  # if they are unfit for a file, nothing is replaced
        place = self._saved_settings(), self.steps, self.seconds, self._stage, self.history, self._snapshot_steps
        self._folder.write(CHECKPOINT, Checkpoint(*place, *self._trainer.state()).content())
        self._publish(weights)

    def _publish(self, weights: bytes) -> None:
        self._folder.write(f"weights{self._trainer.model.suffix}", weights)
        if self._snapshot_steps[-1:] == [self.steps]:
            self._folder.write(self.snapshots[-1].relative_to(self.folder), weights)
        self._folder.write(SETTINGS, json.dumps(self._saved_settings(), indent=1).encode())
        self._folder.write(HISTORY, csv_text(self.history).encode())

    def _saved_settings(self) -> dict[str, Any]:
        return as_saved(self.settings, self.game)

    def _conclude(self) -> None:
        say, history = self._reports.say, History(str(self.folder), self._saved_settings(), self.history)
        self._folder.write("curve.png", draw_curves([history], "png"))
        if len(kept := [path for path in self.snapshots if path.exists()]) > 1:
            self.tournament = self._evaluation.tournament(kept)
            say(self.tournament)
            with naming(picture := self.folder / "tournament.png"):
                self.tournament.plot(picture)
        if vars(self.settings).get("against") is not None:
            self.gain = self._evaluation.gain()
            say(self.gain)
        say(f"The weights, the figures and the pictures are in {self.folder}")


@contextlib.contextmanager
def _deferred_stops() -> Iterator[list[int]]:
    """Note Ctrl-C, SIGTERM and SIGHUP, so that the iteration ends and is saved. A second Ctrl-C stops at once.

    A second SIGTERM does not, as a scheduler and `torchrun` may each send one.
    """
    received: list[int] = []

    def note(number: int, _: object) -> None:
        if number == signal.SIGINT and number in received:
            raise KeyboardInterrupt
        received.append(number)

    numbers = _STOPS if threading.current_thread() is threading.main_thread() else []
    with contextlib.ExitStack() as stack:
        for number in numbers:
            if signal.getsignal(number) not in (signal.SIG_IGN, None):  # as under nohup
                stack.callback(signal.signal, number, signal.signal(number, note))
        yield received
    if received:  # during the last evaluation, which has been saved
        raise KeyboardInterrupt if received[0] == signal.SIGINT else SystemExit(128 + received[0])
