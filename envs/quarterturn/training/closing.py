"""What a run measures once, at its end. The longer it was, the more games that gets."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from quarterturn.agents.making import AgentLike, agent
from quarterturn.core.game import Game
from quarterturn.evaluation.matches.match import Match
from quarterturn.evaluation.matches.schedule import match, standard_opening
from quarterturn.evaluation.statistics import Z
from quarterturn.evaluation.tournaments.schedule import tournament
from quarterturn.evaluation.tournaments.tournament import Tournament
from quarterturn.experiments.figure import ENDLESS

_MOST = 20  # times a figure's games
_SHARE = 0.25  # of the run's actions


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


def closing_games(game: Game, steps: int, figure_games: int) -> int:
    return int(np.clip(_SHARE * steps / (game.engine.length or ENDLESS), figure_games, _MOST * figure_games))


def snapshots_tournament(game: Game, snapshots: Sequence[Path], games: int) -> Tournament:
    """About so many games in all. In a game that may never end the snapshots sample moves, lest they circle."""
    temperature = 0.0 if game.definition.always_ends else 1.0
    players = {path.stem: agent(path, temperature=temperature) for path in snapshots}
    each = -(-games // max(1, math.comb(len(players), len(game.teams))))
    return tournament(game, players, each, opening=standard_opening(game), progress=False)


def response_match(game: Game, first: AgentLike, others: AgentLike, games: int) -> Match:
    """From the start, as a best response learns to play."""
    return match(game, [first, *[others] * (len(game.teams) - 1)], games, opening=0, rotate=True)


def gain_of(game: Game, response: AgentLike, against: AgentLike, games: int) -> Gain:
    played = response_match(game, response, against, games).log
    sizes = np.array([*map(len, game.engine.allies)])  # a larger team shares its result out
    responding = played.by_agent(played.returns * sizes / sizes.min())[:, 0]
    conforming = response_match(game, against, against, games).log.returns.mean(axis=1)
    mean = float(responding.mean() - conforming.mean())
    error = Z * float(np.sqrt((responding.var() + conforming.var()) / (len(played) * played.worth)))
    if not played.setting.is_forced:  # games that all end alike show no spread, so Wilson's reach for that is a floor
        error = max(error, 2 * Z**2 * float(np.abs(responding).max()) / len(played))
    return Gain(mean, (mean - error, mean + error), len(played))
