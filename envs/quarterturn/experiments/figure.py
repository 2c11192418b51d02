"""A measured number with all that a paper must say of it, and the ways to measure one."""

import contextlib
import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from quarterturn.agents.agent import Agent
from quarterturn.agents.making import bind
from quarterturn.core.errors import QuarterturnError
from quarterturn.core.game import Game
from quarterturn.evaluation.grading.grade import grade
from quarterturn.evaluation.matches.match import Match
from quarterturn.evaluation.matches.schedule import match
from quarterturn.evaluation.matches.scores import Pooled
from quarterturn.evaluation.statistics import interval
from quarterturn.networks.baseline import baseline
from quarterturn.solving import exam

GAMES, _FEWEST_GAMES = 200, 20
ENDLESS = 200  # actions, as the length of a game that has none
_USUAL_WORK = 64 * 64  # actions times cells


@dataclass(frozen=True)
class Figure:
    """A score, or a share of right moves. All but its value may be None, as in a user's own figure.

    Attributes:
        value: from 0 to 1.
        interval: its 95% interval, as `(low, high)`.
        count: the games or positions behind it.
        opponent: the opponent's whole name. Several have spaces between them.
        opening: how many random actions began each game.
    """

    value: float
    interval: tuple[float, float] | None = None
    count: int | None = None
    opponent: str | None = None
    opening: int | None = None

    def __str__(self) -> str:
        if self.interval is None:
            return f"{self.value:.3f}"
        reach = max(self.value - self.interval[0], self.interval[1] - self.value)
        places = 2 if reach >= 0.01 else 3
        return f"{self.value:.{places}f} ±{reach:.{places}f}"


def score_in(matches: Sequence[Match]) -> Figure:
    """The first agent's, over all the games."""
    pooled, opponents = Pooled([each.log for each in matches]), dict.fromkeys(each.agents[-1] for each in matches)
    games = sum(len(each.log) for each in matches)
    return Figure(pooled.scores[0], pooled.intervals[0], games, " ".join(opponents), pooled.opening)


def exam_figure(game: Game, agent: Agent, seed: int) -> dict[str, Figure]:
    """It is empty if no exam ships."""
    if not (paper := exam.find(game)):
        return {}
    right = float(paper.right[np.arange(len(paper)), bind(agent, game, seed).choose(paper.states)].mean())
    return {"exam": Figure(right, interval(right, len(paper)), len(paper))}


def usual_figures(game: Game, agent: Agent, seed: int, games: int) -> dict[str, Figure]:
    """Each that this game allows, for a run that has no task."""
    opponents = ["random", *["greedy"] * game.engine.provides("heuristic"), _strong_opponent(game)]
    others = len(game.teams) - 1
    figures = {name: score_in([match(game, [agent, *[name] * others], games, seed, rotate=True)]) for name in opponents}
    if _can_be_graded(game):
        found = grade(game, agent, games, progress=lambda _: None)
        figures["grade"] = Figure(found.accuracy, found.interval, found.positions)
    return figures | exam_figure(game, agent, seed)


def usual_games(game: Game) -> int:
    """For each figure. A large board gets fewer, as they would take longer than the run."""
    return int(np.clip(GAMES / _work(game), _FEWEST_GAMES, GAMES))


def _work(game: Game) -> float:
    """To play one game, as a multiple of the usual."""
    height, width, _ = game.observation_shape
    return (game.engine.length or ENDLESS) * height * width / _USUAL_WORK


def _strong_opponent(game: Game) -> str:
    """A baseline from another board may be weak."""
    with contextlib.suppress(QuarterturnError):
        if baseline("baseline", game).why_not(game) is None:
            return "baseline"
    return "mcts:1000" if _work(game) <= 1 else "mcts:100"


@functools.cache
def _can_be_graded(game: Game) -> bool:
    try:
        grade(game, "random", 1, progress=lambda _: None)
    except QuarterturnError:
        return False
    return True
