"""Measuring a network as it learns, within a small share of the run's time."""

import contextlib
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from quarterturn.agents import AgentLike, agent
from quarterturn.agents.base import Evaluator
from quarterturn.core.errors import QuarterturnError
from quarterturn.core.game import Game
from quarterturn.evaluation.grading.grade import grade
from quarterturn.evaluation.match import Match, match
from quarterturn.evaluation.tournaments.schedule import tournament
from quarterturn.evaluation.tournaments.tournament import Tournament
from quarterturn.training.settings import Settings

SHARE = 0.1  # of `minutes`, for all evaluations together; the closing one has half as much again
LEAST_SECONDS = 0.5  # that a figure may take, however short the run
GAIN_GAMES = 4000

Result = TypeVar("Result")


class Gain(NamedTuple):
    """How much more a seat earns by the best response than by playing as the others do, averaged over the seats."""

    mean: float
    interval: tuple[float, float]  # 95%
    games: int

    def __str__(self) -> str:
        low, high = self.interval
        return f"The best response gains {self.mean:.3f} ({low:.3f} to {high:.3f}) a game, in {self.games:,} games."


class Evaluation:
    """The bare network's results, each of them that this game allows."""

    def __init__(self, game: Game, evaluate: Evaluator, settings: Settings) -> None:
        self._game, self._evaluate, self._settings = game, evaluate, settings
        self._opponents: dict[str, AgentLike] = {"random": "random", "greedy": "greedy"}
        if settings.against is not None:
            self._opponents["against"] = settings.against
        self._seconds = 60 * settings.minutes * SHARE
        self.sizes: dict[str, int] = {}  # the games or positions behind each figure
        names = [*self._opponents, "grade"]
        seconds = self._seconds / (settings.evaluations + 1) / len(names)
        for name in names:
            # Not every game has a heuristic for greedy, or a solver's answers.
            with contextlib.suppress(*([QuarterturnError] if name in ("greedy", "grade") else [])):
                self.sizes[name], _ = within(seconds, settings.evaluation_games, partial(self._figure, name))

    def figures(self) -> dict[str, float]:
        return {name: self._figure(name, size) for name, size in self.sizes.items()}

    def tournament(self, snapshots: Sequence[Path]) -> Tournament:
        """Snapshots sample their moves, as in training, so that their games differ. Few play if time is short."""
        players = [(path.stem, agent(path, temperature=1.0)) for path in snapshots]

        def play(count: int, games: int = 1) -> Tournament:
            chosen = np.linspace(0, len(players) - 1, max(2, count)).round().astype(int)
            return tournament(self._game, dict(players[index] for index in chosen), games, progress=lambda _: None)

        count, _ = within(self._seconds / 4, len(players), play)
        return within(self._seconds / 4, self._settings.evaluation_games, partial(play, count))[1]

    def gain(self) -> Gain:
        return within(self._seconds / 2, GAIN_GAMES, self._gain)[1]

    def _figure(self, name: str, size: int) -> float:
        if name == "grade":
            return grade(self._game, self._player(), positions=size).accuracy
        return self._match(self._player(), self._opponents[name], size).scores[0]

    def _gain(self, games: int) -> Gain:
        opponent = self._opponents["against"]
        played = self._match(self._player(), opponent, games).games
        responding = np.array([game.returns[game.seating.index(0)] for game in played])
        conforming = np.array([np.mean(game.returns) for game in self._match(opponent, opponent, games).games])
        mean = float(responding.mean() - conforming.mean())
        error = 1.96 * float(np.sqrt((responding.var() + conforming.var()) / len(played)))
        return Gain(mean, (mean - error, mean + error), len(played))

    def _match(self, first: AgentLike, others: AgentLike, games: int) -> Match:
        return match(self._game, [first, *[others] * (self._game.players - 1)], games)

    def _player(self) -> AgentLike:
        return agent(self._evaluate, seed=0, simulations=0)


def within(seconds: float, most: int, measure: Callable[[int], Result]) -> tuple[int, Result]:
    """Measure on ever more games, up to `most`, while that takes under `seconds`. Gives the last size and result."""
    size, result, took = 1, measure(1), 0.0  # not timed, as it may compile
    while size < most and 2 * took < max(seconds, LEAST_SECONDS):
        size, began = min(most, 2 * size), time.monotonic()
        result = measure(size)
        took = time.monotonic() - began
    return size, result
