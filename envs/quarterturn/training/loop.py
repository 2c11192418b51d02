"""A run from start to end: when it learns, takes a snapshot, saves and evaluates."""

import contextlib
import signal
import threading
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

from quarterturn.agents.making import agent
from quarterturn.experiments.curves import draw_curves
from quarterturn.experiments.figure import score_in
from quarterturn.experiments.history import AXES, History, is_counted, values_of
from quarterturn.experiments.journal import Journal, has_passed
from quarterturn.experiments.task import task
from quarterturn.files import naming
from quarterturn.training import closing
from quarterturn.training.checkpoint import Checkpoint
from quarterturn.training.folder import CHECKPOINT, CURVE, TOURNAMENT, Folder
from quarterturn.training.learning.model import OwnModel
from quarterturn.training.learning.processes import Processes
from quarterturn.training.learning.residual_model import starting_weights
from quarterturn.training.learning.trainer import Trainer
from quarterturn.training.plan import Plan, Request, plan, to_save
from quarterturn.training.reports import Reports
from quarterturn.training.run import Run

_STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_CALLER = 6  # frames from `Loop._begin` up to whoever called `train`


def carry_out(request: Request) -> Run:
    """All that can be refused is refused before the folder is touched."""
    folder = Folder(request["out"])
    with contextlib.closing(Processes(request["device"])) as processes:
        state = processes.from_first(folder.checkpoint, request["resume"])
        path = "" if state.steps else request["weights"]
        start = processes.from_first(starting_weights, path, request.game) if path else None
        decided = plan(request, state, start, processes.has_bfloat16)
        return Loop(Trainer(decided.settings, processes, state, start), state, folder, processes).run(decided)


class Loop:
    """Every process learns, and keeps `state` up to date. Only the first reports, evaluates and writes."""

    def __init__(self, trainer: Trainer, state: Checkpoint, folder: Folder, processes: Processes) -> None:
        self._trainer, self._state, self._folder, self._processes = trainer, state, folder, processes
        self._settings = settings = trainer.settings
        state.settings = to_save(settings, state.settings, self._progress == 1)
        subject, games = task(settings.task) if settings.task else settings.game, settings.evaluation_games
        self._journal = Journal(subject, folder.path, state.settings, state.history, settings.measure, games)
        self._agent = agent(trainer.model.evaluate, seed=0, simulations=0)
        self._was_over = self._progress == 1 and not self._is_evaluation_due()

    def run(self, decided: Plan) -> Run:
        settings, state, model = self._settings, self._state, self._trainer.model
        with contextlib.ExitStack() as stack:
            self._processes.from_first(self._begin, stack, decided)
            self._train()
            result = Run(
                game=settings.game,
                settings=settings,
                folder=self._folder.path,
                steps=state.steps,
                seconds=state.seconds,
                progress=self._progress,
                history=[{name: row[name] for name in AXES} | values_of(row) for row in state.history],
                network=model.module if isinstance(model, OwnModel) else model,
                evaluate=model.evaluate,
                snapshots=self._snapshots,
                league=self._trainer.league,
            )
            self._processes.from_first(self._conclude, result)
        return result

    @property
    def _progress(self) -> float:
        return self._settings.share_done(self._state.steps, self._state.seconds)

    @property
    def _snapshots(self) -> list[Path]:
        numbers = range(1, len(self._state.snapshots) + 1)
        return [self._folder.path / "snapshots" / f"{number:04}{self._trainer.model.suffix}" for number in numbers]

    def _begin(self, stack: contextlib.ExitStack, decided: Plan) -> None:
        settings, state = self._settings, self._state
        stack.enter_context(self._folder.held())
        self._reports = reports = stack.enter_context(Reports(self._folder.path, state.steps, settings.progress))
        reports.say("\n".join(decided.lines))
        if settings.resume and not state.steps:
            reports.say(f"There is no checkpoint in {self._folder.path} yet, so the run starts from the beginning.")
        last = state.history[-1] if state.history else {}
        has_details = any(name.endswith("]") for name in last)  # where it has, only a user's own figures lack them
        own = [name for name in values_of(last) if has_details and not is_counted(last, name)]
        lost = [f"without --measure, the run goes on without {', '.join(own)}"] if own and not settings.measure else []
        for warning in decided.warnings + lost:
            warnings.warn(warning, stacklevel=_CALLER)
        if state.steps:  # a kill may have fallen just after the checkpoint
            self._publish(self._trainer.weights(state.steps))
        self._evaluate_if_due()

    def _train(self) -> None:
        settings, state, trainer, stages = self._settings, self._state, self._trainer, self._settings.stages()
        iterations, is_compiled = None, False
        state.stage = min(state.stage, len(stages) - 1)
        with _deferred_stops() as signals:
            while (before := self._progress) < 1:
                while before >= stages[state.stage][1]:  # a run that is extended never goes back to a smaller board
                    state.stage, iterations = state.stage + 1, None
                iterations = iterations or settings.learn(trainer, stages[state.stage][0])
                trainer.set_progress(before)
                began = time.monotonic()
                losses = next(iterations)
                counted, trainer.league.actions = trainer.league.actions if settings.task else 0, 0
                took, answers, stop = self._processes.greatest(
                    time.monotonic() - began, counted, max(signals, default=0)
                )
                state.steps += (settings.games * settings.horizon + int(answers)) * self._processes.count
                state.seconds += took if is_compiled else 0
                is_compiled = True
                if snaps := has_passed(settings.snapshots, before, self._progress):
                    state.snapshots.append(state.steps)
                    trainer.enrol()
                self._processes.from_first(self._after_iteration, losses, snaps, bool(stop))
                if stop:
                    signals.append(int(stop))  # it may have been another process's
                    break

    def _after_iteration(self, losses: dict[str, float], snaps: bool, stops: bool) -> None:
        """Saving comes first, as a stopped run may soon be killed, and a user's `measure` may raise."""
        if snaps or stops or self._is_evaluation_due():
            self._trainer.check_sound()
            weights = self._trainer.weights(self._state.steps)  # if they are unfit for a file, nothing is replaced
            self._trainer.store(self._state)
            self._folder.write(CHECKPOINT, self._state.content())
            self._publish(weights)
        self._reports.iteration(self._state.steps, self._progress, losses)
        if not stops:
            self._evaluate_if_due()

    def _is_evaluation_due(self) -> bool:
        share_done = self._settings.share_done
        return self._journal.is_due(
            self._settings.evaluations, lambda row: share_done(row["steps"], row["seconds"]), self._progress
        )

    def _evaluate_if_due(self) -> None:
        if not self._is_evaluation_due():
            return
        settings, state, figures = self._settings, self._state, {}
        if settings.against is not None:
            played = closing.response_match(settings.game, self._agent, settings.against, settings.evaluation_games)
            figures["against"] = score_in([played])
        figures = self._journal.add_row(state.steps, state.seconds, self._agent, figures)
        if state.steps:
            self._folder.write(CHECKPOINT, state.content())
            self._journal.write()
        self._reports.evaluation(state.steps, values_of(state.history[-1]))
        self._reports.say(self._journal.line(figures))

    def _publish(self, weights: bytes) -> None:
        if self._may_write(name := f"weights{self._trainer.model.suffix}"):
            self._folder.write(name, weights)
        if self._state.snapshots[-1:] == [self._state.steps] and not self._was_over:
            self._folder.write(self._snapshots[-1].relative_to(self._folder.path), weights)
        self._journal.write()

    def _may_write(self, name: str) -> bool:
        """A run that was over has nothing new, and its user may have put something else there."""
        return not (self._was_over and (self._folder.path / name).exists())

    def _conclude(self, run: Run) -> None:
        if self._may_write(CURVE):
            self._folder.write(CURVE, draw_curves([History(str(run.folder), self._state.settings, run.history)], "png"))
        games = closing.closing_games(run.game, run.steps, run.settings.evaluation_games)
        if len(kept := [path for path in run.snapshots if path.exists()]) > 1:
            run.tournament = closing.snapshots_tournament(run.game, kept, games)
            self._reports.say(run.tournament)
            if self._may_write(TOURNAMENT):
                with naming(picture := run.folder / TOURNAMENT):
                    run.tournament.plot(picture)
        if run.settings.against is not None:
            run.gain = closing.gain_of(run.game, self._agent, run.settings.against, games)
            self._reports.say(run.gain)
        self._reports.say(f"The weights, the figures and the pictures are in {run.folder}")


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
    if received:
        raise KeyboardInterrupt if received[0] == signal.SIGINT else SystemExit(128 + received[0])
