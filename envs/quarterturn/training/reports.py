"""What a run shows of itself: a progress bar, printed figures, TensorBoard logs and pictures."""

import contextlib
import sys
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure
from rich.console import Console
from rich.progress import Progress
from torch.utils.tensorboard import SummaryWriter

from quarterturn.agents.base import Evaluator
from quarterturn.core.game import Game
from quarterturn.evaluation.tournaments.tournament import Tournament
from quarterturn.files import atomic_write
from quarterturn.training.evaluation import Evaluation, Gain
from quarterturn.training.settings import Settings

LABELS = {
    "random": "score against random",
    "greedy": "score against greedy",
    "against": "score against its opponent",
    "grade": "moves exactly right",
}


class Reports(contextlib.ExitStack):
    """Adds a row to `history` at each evaluation, and one at once if it is empty."""

    def __init__(
        self, game: Game, evaluate: Evaluator, settings: Settings, history: list[dict[str, float]], steps: int
    ) -> None:
        super().__init__()
        self._game, self._settings, self._history, self._folder = game, settings, history, Path(settings.out)
        self._folder.mkdir(parents=True, exist_ok=True)
        self._evaluation = Evaluation(game, evaluate, settings)
        for name, size in self._evaluation.sizes.items():
            if size < settings.evaluation_games:
                print(f"To save time, {name} is measured {size:,} times, not {settings.evaluation_games:,}.")
        self._log = self.enter_context(SummaryWriter(self._folder, purge_step=steps + 1))
        if not history:
            self.evaluate(steps, 0.0)
        self._bar = self.enter_context(Progress(console=Console(stderr=True), redirect_stdout=sys.stdout.isatty()))
        self._task = self._bar.add_task("training", total=1)

    def note(self, steps: int, progress: float, losses: dict[str, float]) -> None:
        self._bar.update(self._task, completed=progress)
        for name, value in losses.items():
            self._log.add_scalar(f"train/{name}", value, steps)

    def evaluate(self, steps: int, seconds: float) -> None:
        figures = self._evaluation.figures()
        self._history.append({"steps": steps, "seconds": seconds, **figures})
        for name, value in figures.items():
            self._log.add_scalar(f"evaluation/{name}", value, steps)
        shown = "  ".join(f"{name} {value:.3f}" for name, value in figures.items())
        print(f"{steps:>11,} actions {seconds:6.0f} s  {shown}", flush=True)

    def conclude(self, snapshots: Sequence[Path]) -> tuple[Tournament | None, Gain | None]:
        draw_curve(self._history, str(self._game), self._folder / "curve.png")
        tournament = gain = None
        if len(kept := [path for path in snapshots if path.exists()]) > 1:
            print(tournament := self._evaluation.tournament(kept))
            tournament.plot(self._folder / "tournament.png")
        if self._settings.against is not None:
            print(gain := self._evaluation.gain())
        print(f"The weights, the pictures and the TensorBoard logs are in {self._folder}")
        return tournament, gain


def draw_curve(history: list[dict[str, float]], title: str, path: Path) -> None:
    figure = Figure(figsize=(6, 3.5), layout="constrained")
    axes = figure.subplots()
    for name, label in LABELS.items():
        if points := [(row["steps"], row[name]) for row in history if name in row]:
            axes.plot(*zip(*points, strict=True), marker=".", label=label)
    axes.set(xlabel="actions played", ylim=(0, 1.02))
    axes.set_title(title, fontsize=8, wrap=True, parse_math=False)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    with atomic_write(path) as file:
        figure.savefig(file, dpi=110, format="png")
