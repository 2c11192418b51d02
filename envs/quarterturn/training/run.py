"""All of a training run but its algorithm: processes, the schedule, evaluation, logs and checkpoints."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from rich.console import Console
from rich.progress import Progress
from torch import Tensor, distributed, nn
from torch.utils.tensorboard import SummaryWriter

import quarterturn as qt
from selfplay import checkpoints, reports
from selfplay.network import Network
from selfplay.optimizer import Optimizer
from selfplay.rollouts import Samples, SelfPlay
from selfplay.settings import RunSettings, flag_of


class Run:
    """Under `torchrun` each process has its own games and the same weights, and only rank 0 writes."""

    def __init__(self, algorithm: str, settings: RunSettings) -> None:
        self.settings, self.folder = settings, Path(settings.out)
        self.game = qt.game(settings.game, **settings.options)
        self.device = _device(settings.device)
        if "RANK" in os.environ and not distributed.is_initialized():
            distributed.init_process_group("nccl" if self.device.type == "cuda" else "gloo")
        self.is_shared = distributed.is_initialized()
        self.rank, self.ranks = (distributed.get_rank(), distributed.get_world_size()) if self.is_shared else (0, 1)
        torch.set_num_threads(settings.threads)
        torch.manual_seed(settings.seed)

        self.network = Network(self.game, settings).to(self.device)
        self.network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        if settings.weights:
            self.network.load_weights(settings.weights, self.game)
        self.optimizer = Optimizer(self.network, _typical_return(self.game))
        self.steps, self.seconds = 0, 0.0
        self.history: list[dict[str, float]] = []
        shape = {flag_of(name): getattr(settings, name) for name in ("channels", "blocks", "dense", "playouts")}
        self._identity = {"the trainer": algorithm, "the game": str(self.game), **shape}
        self._resume()
        # Gradients that go through `model` are averaged over the processes.
        self.model = nn.parallel.DistributedDataParallel(self.network) if self.is_shared else self.network
        self.random = np.random.default_rng([settings.seed, self.rank, self.steps])
        self.selfplay = SelfPlay(self.game, settings, self.random)

    @property
    def progress(self) -> float:
        settings = self.settings
        return min(1, self.steps / settings.steps if settings.steps else self.seconds / (60 * settings.minutes))

    def minibatches(self, samples: Samples, count: int) -> Iterator[list[Tensor]]:
        """About `count` samples in all, shuffled; as many minibatches in every process."""
        total, size = len(samples.actions), self.settings.minibatch
        order = np.concatenate([self.random.permutation(total) for _ in range(-(-count // total))])[:count]
        for rows in np.array_split(order, max(1, count // size)):
            yield [torch.as_tensor(column[rows], device=self.device) for column in samples]

    def descend(self, loss: Tensor) -> None:
        self.network.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        self.optimizer.step()

    def repeat(self, iteration: Callable[[], dict[str, float]]) -> None:
        """Call `iteration`, which plays one rollout, learns from it and returns its losses, until the run ends."""
        settings, began = self.settings, time.monotonic() - self.seconds
        with contextlib.ExitStack() as stack:
            interrupted = stack.enter_context(_deferred_interrupt())
            log = stack.enter_context(SummaryWriter(self.folder, purge_step=self.steps + 1)) if self.rank == 0 else None
            bar = stack.enter_context(Progress(console=Console(stderr=True), disable=self.rank > 0))
            task = bar.add_task("training", total=1, completed=self.progress)  # type: ignore[arg-type]
            if log and self.progress == 1:
                print("This run is already complete; more --minutes or --steps would extend it.")
            if log and not self.history:
                self._evaluate(log)
            while self.progress < 1:
                before = self.progress
                self.optimizer.set_rate(settings.learning_rate * (1 - before))
                losses = iteration()
                self.steps += settings.games * settings.horizon * self.ranks
                self.seconds, stop = self._greatest(time.monotonic() - began, interrupted.is_set())
                bar.update(task, completed=self.progress)
                if log:
                    for name, value in losses.items():
                        log.add_scalar(f"train/{name}", value, self.steps)
                    if int(self.progress * settings.evaluations) > int(before * settings.evaluations):
                        self._evaluate(log)
                        self._save()
                    elif stop:
                        self._save()
                if stop:
                    raise KeyboardInterrupt
        if self.rank == 0:
            reports.draw_curve(self.history, str(self.game), self.folder / "curve.png")
            print(f"The weights, the curve and the TensorBoard logs are in {self.folder}")

    def _evaluate(self, log: SummaryWriter) -> None:
        results = reports.measure(self.game, self.network, self.settings.evaluation_games)
        self.history.append({"steps": self.steps, "seconds": self.seconds, **results})
        for name, value in results.items():
            log.add_scalar(f"evaluation/{name}", value, self.steps)
        figures = "  ".join(f"{name} {value:.3f}" for name, value in results.items())
        print(f"{self.steps:>11,} actions {self.seconds:6.0f} s  {figures}", flush=True)

    def _save(self) -> None:
        learnt = {"network": self.network.state_dict(), "optimizer": self.optimizer.state_dict()}
        place = {"identity": self._identity, "steps": self.steps, "seconds": self.seconds, "history": self.history}
        self.network.save_weights(str(self.folder / "weights.npz"), self.game)
        checkpoints.save(self.folder / "checkpoint.pt", learnt | place)

    def _resume(self) -> None:
        """Rank 0 reads the checkpoint for everyone, so machines need no shared disk."""
        found: list[Any] = [None]
        if self.rank == 0:
            found[0] = checkpoints.load(self.folder / "checkpoint.pt", self.settings.resume, self._identity)
        if self.is_shared:
            distributed.broadcast_object_list(found)
        if saved := found[0]:
            self.network.load_state_dict(saved["network"])
            self.optimizer.load_state_dict(saved["optimizer"])
            self.steps, self.seconds, self.history = saved["steps"], saved["seconds"], saved["history"]

    def _greatest(self, *numbers: float) -> list[float]:
        """The greatest of each number over the processes, so that all stop after the same iteration."""
        tensor = torch.tensor(numbers, dtype=torch.float32, device=self.device)
        if self.is_shared:
            distributed.all_reduce(tensor, distributed.ReduceOp.MAX)
        return tensor.tolist()


def _typical_return(game: qt.Game) -> float:
    """The size of a return in random play, or 1 if those games all give 0."""
    games = qt.match(game, ["random"] * game.players, 200).games
    return float(np.std([played.returns for played in games])) or 1.0


def _device(name: str) -> torch.device:
    try:
        device = torch.device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if name == "cuda" else name)
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise qt.OptionError(f"the device {name!r} cannot be used: {str(error).splitlines()[0]}") from None
    if device.type == "cuda":
        torch.cuda.set_device(device)
    return device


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
