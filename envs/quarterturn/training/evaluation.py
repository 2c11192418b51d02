"""Measuring a network as it learns.

In a timed run that takes a small share of the time. In a run of so many steps, nothing depends on the clock.
"""

import contextlib
import math
import re
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, SupportsFloat, TypeVar

import numpy as np

from quarterturn.agents.agent import Agent
from quarterturn.agents.making import AgentLike, agent
from quarterturn.agents.player import Evaluator
from quarterturn.core.errors import OptionError, QuarterturnError, quote
from quarterturn.core.game import Game
from quarterturn.evaluation.grading.grade import grade
from quarterturn.evaluation.matches.match import Match
from quarterturn.evaluation.matches.schedule import match, standard_opening
from quarterturn.evaluation.tournaments.schedule import tournament
from quarterturn.evaluation.tournaments.tournament import Tournament
from quarterturn.networks.baseline import baseline
from quarterturn.solving import exam
from quarterturn.training.history import AXES

SHARE = 0.1  # of `minutes`, for all evaluations together; the closing one has half as much again
LEAST_SECONDS = 0.5  # that a figure may take, however short the run
CLOSING_GAMES = 20  # times a figure's games: the most in the tournament, and for a best response's gain
BEATEN = 1.5  # times an equal share of the wins
STEPS_FOR_A_GAME = {"baseline:32": 1000, "mcts:1000": 1000, "mcts:10000": 10_000}  # where no clock limits a search

Result = TypeVar("Result")


class Budget(NamedTuple):
    games: int  # the most games or positions for a figure
    evaluations: int
    steps: int  # of the run, or 0 if it lasts so many minutes
    minutes: float


class Gain(NamedTuple):
    """How much more a seat, or a team, earns by the best response than by playing as the others do.

    Attributes:
        mean: Averaged over the seats or teams.
        interval: Its 95% interval.
        games: How many the best response played.
    """

    mean: float
    interval: tuple[float, float]
    games: int

    def __str__(self) -> str:
        low, high = self.interval
        return f"The best response gains {self.mean:.3f} ({low:.3f} to {high:.3f}) a game, in {self.games:,} games."


class Evaluation:
    """The bare network's figures: each that this game allows, and a stronger opponent once the last is beaten."""

    def __init__(
        self,
        game: Game,
        evaluate: Evaluator,
        budget: Budget,
        say: Callable[[str], None],
        against: AgentLike | None = None,
        measure: Callable[[Agent], Mapping[str, float]] | None = None,
    ) -> None:
        self._game, self._budget, self._say = game, budget, say
        self._agent = agent(evaluate, seed=0, simulations=0)
        self._against, self._measure = against, measure
        self._seconds = math.inf if budget.steps else 60 * budget.minutes * SHARE
        self._opening = standard_opening(game)
        self._ladder = ["random", "greedy"] if game.engine.provides("heuristic") else ["random"]
        self._always = [*self._ladder, *["against"] * (self._against is not None)]
        self._ladder += ["baseline", "baseline:32"] if _has_baseline(game) else ["mcts:1000", "mcts:10000"]
        with contextlib.suppress(QuarterturnError):  # not every game has a solver's answers
            self._figure("grade", 1)
            self._always.append("grade")
        self._sizes: dict[str, int] = {}  # the games or positions behind each figure

    def figures(self, history: Sequence[Mapping[str, float]]) -> dict[str, float]:
        figures = {name: self._sized_figure(name) for name in self._always}
        if paper := exam.find(self._game):
            figures["exam"] = float(paper.right[np.arange(len(paper)), self._agent.act(paper.states)].mean())
        for weaker, stronger in zip(self._ladder, self._ladder[1:], strict=False):
            best = max(row.get(weaker, 0) for row in [*history, figures])
            if stronger not in figures and best >= BEATEN / len(self._game.teams):
                figures[stronger] = self._sized_figure(stronger)
        return figures | self._own_figures()

    def is_built_in(self, name: str) -> bool:
        """Whether a column of the history is the run's own, and not from `measure`."""
        return name in (*AXES, *self._always, *self._ladder, "exam")

    def tournament(self, snapshots: Sequence[Path]) -> Tournament:
        """Few snapshots play if time is short. In a game that may never end they sample moves, lest they circle."""
        temperature = 0.0 if self._game.definition.always_ends else 1.0
        players = [(path.stem, agent(path, temperature=temperature)) for path in snapshots]

        def play(count: int, games: int = 1) -> Tournament:
            chosen = dict(players[at] for at in np.linspace(0, len(players) - 1, max(2, count)).round().astype(int))
            return tournament(self._game, chosen, games, opening=self._opening, progress=False)

        count, first = within(self._seconds / 4, len(players), play)
        most = self._budget.games * min(1, CLOSING_GAMES / len(first.matches))
        return within(self._seconds / 4, math.ceil(most), partial(play, count))[1]

    def gain(self) -> Gain:
        return within(self._seconds / 2, CLOSING_GAMES * self._budget.games, self._gain)[1]

    def _sized_figure(self, name: str) -> float:
        if name in self._sizes:
            return self._figure(name, self._sizes[name])
        budget = self._budget
        most = affordable = budget.games
        if budget.steps and name in STEPS_FOR_A_GAME:
            affordable = min(most, max(8, budget.steps // budget.evaluations // STEPS_FOR_A_GAME[name]))
        seconds = self._seconds / (budget.evaluations + 1) / (len(self._always) + 1)
        self._sizes[name], figure = within(seconds, affordable, partial(self._figure, name))
        if self._sizes[name] < most:
            unit = "positions" if name == "grade" else "games"
            self._say(f"To save time, {name} rests on {self._sizes[name]:,} of {most:,} {unit}.")
        return figure

    def _figure(self, name: str, size: int) -> float:
        if name == "grade":
            return grade(self._game, self._agent, positions=size, progress=lambda _: None).accuracy
        opening = self._opening if name.startswith("baseline") else 0
        return self._match(self._agent, self._against if name == "against" else name, size, opening).scores[0]

    def _own_figures(self) -> dict[str, float]:
        figures = self._measure(self._agent) if self._measure else {}
        if not isinstance(figures, Mapping):
            raise OptionError(f"measure must return a dict of numbers by name, not {quote(figures)}")
        for name, value in figures.items():
            if not isinstance(name, str) or not re.fullmatch(r"\w[\w .:/@=%()+-]{0,79}(?<! )", name):
                raise OptionError(f"measure must give each figure a short, plain name, unlike {quote(name)}")
            if self.is_built_in(name):
                raise OptionError(f"measure cannot call a figure {quote(name)}, as the run has its own of that name")
            if not isinstance(value, SupportsFloat) or np.ndim(value):
                raise OptionError(f"measure must give a number for {quote(name)}, not {quote(value)}")
        return {str(name): float(value) for name, value in figures.items()}

    def _gain(self, games: int) -> Gain:
        played = self._match(self._agent, self._against, games).log
        sizes = np.array([*map(len, self._game.engine.allies)])  # a larger team shares its result out
        responding = played.by_agent(played.returns * sizes / sizes.min())[:, 0]
        conforming = self._match(self._against, self._against, games).log.returns.mean(axis=1)
        mean = float(responding.mean() - conforming.mean())
        error = 1.96 * float(np.sqrt((responding.var() + conforming.var()) / (len(played) * played.worth)))
        return Gain(mean, (mean - error, mean + error), len(played))

    def _match(self, first: Any, others: Any, games: int, opening: int = 0) -> Match:
        return match(self._game, [first, *[others] * (len(self._game.teams) - 1)], games, opening=opening, rotate=True)


def within(seconds: float, most: int, measure: Callable[[int], Result]) -> tuple[int, Result]:
    """Measure on ever more games, up to `most`, while that takes under `seconds`. Gives the last size and result."""
    size, took = most if seconds == math.inf else 1, 0.0
    result = measure(size)  # not timed, as it may compile
    while size < most and 2 * took < max(seconds, LEAST_SECONDS):
        size, began = min(most, 2 * size), time.monotonic()
        result = measure(size)
        took = time.monotonic() - began
    return size, result


def _has_baseline(game: Game) -> bool:
    """One of its own, as one from another board may be weak."""
    try:
        return baseline("baseline", game).why_not(game) is None
    except QuarterturnError:
        return False
