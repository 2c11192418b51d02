"""Tournaments: a match for each combination of agents."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from quarterturn.agents.names import distinct_names
from quarterturn.core import registry
from quarterturn.core.chance import check_seed
from quarterturn.core.errors import OptionError, quote
from quarterturn.core.game import Game
from quarterturn.core.states import Starts
from quarterturn.core.steps import MaxCycles
from quarterturn.evaluation.matches import seatings
from quarterturn.evaluation.matches.match import Match
from quarterturn.evaluation.matches.schedule import Schedule
from quarterturn.evaluation.matches.sides import Entry, TeamLike, entry_of
from quarterturn.evaluation.progress import Progress, reporting
from quarterturn.evaluation.tournaments.tournament import Tournament

MAX_AGENTS = 500


def tournament(
    game: str | Game,
    agents: Mapping[str, TeamLike] | Sequence[TeamLike],
    games: int = 400,
    seed: int | None = 0,
    opening: int | None = None,
    *,
    starts: Starts = None,
    max_cycles: MaxCycles = "default",
    dtype: DTypeLike = "int8",
    progress: Progress | Literal[False] | None = None,
    illegal: str = "raise",
    **options: Any,
) -> Tournament:
    """Play a `match` for each combination of the agents, or for a balanced sample where there are too many.

    With fewer agents than seats, they repeat as evenly as they can. With three or more sides and over 200 combinations,
    about 200 are played, or as many as it takes for every pair to meet, and every agent plays equally often.
    After an error or Ctrl-C, the error's attribute `finished` is the tournament of the games that had ended, if any.

    Args:
        game: a `Game`, or a game's name.
        agents: 2 to 500, each as `match` takes it: a dict by name, or a list, in which repeated names are numbered.
        games: in each match, rounded up to keep the seating orders even.
        seed: fixes every agent's choices.
        opening: how many random actions begin each game. By default all matches take the one that `match` would, if
            it would for any of them.
        starts: positions to draw each start from.
        max_cycles: the rounds after which a game is truncated; None for never.
        dtype: of the observations that a function gets, `"int8"` or `"float32"`.
        progress: a function that is told how many more games have ended. By default a terminal shows a bar, and False
            hides it.
        illegal: `"raise"`, or `"lose"`, with which an illegal action forfeits its game.
        **options: the game's.

    Returns:
        A `Tournament`, with ratings, a table of who is ahead of whom, and cycles.

    Raises:
        QuarterturnError: before the first move, if a setting is wrong or an agent cannot play the game.

    Example:
        >>> result = qt.tournament("turning_points", ["random", "greedy", "mcts:100"], games=40, board="3x3")
        >>> result.ratings[0], result.cycles
        (0.0, ())
    """
    game = registry.game_for(tournament, game, options)
    schedule = Schedule(game, *pairings(game, agents, seed, dtype), games, seed, opening, starts, max_cycles, illegal)
    with reporting(progress, "games", schedule.total_games) as advance:
        return schedule.result(advance, "tournament", partial(standings, schedule))


def pairings(
    game: Game, agents: Mapping[str, TeamLike] | Sequence[TeamLike], seed: int | None, dtype: DTypeLike
) -> tuple[list[Entry], list[tuple[int, ...]]]:
    """The agents, each under a name of its own, and the groups of them that meet."""
    if isinstance(agents, str) or not isinstance(agents, Mapping | Sequence):
        raise OptionError(f"a tournament needs a list of agents, or a dict of them by name, not {quote(agents)}")
    if not 2 <= len(agents) <= MAX_AGENTS:
        raise OptionError(f"a tournament needs at least 2 agents and at most {MAX_AGENTS}, not {len(agents):,}")
    entries = [
        entry_of(spec, game.teams, dtype) for spec in (agents.values() if isinstance(agents, Mapping) else agents)
    ]
    names = distinct_names(map(str, agents) if isinstance(agents, Mapping) else (entry.name for entry in entries))
    tables = seatings.tables(len(names), len(game.teams), np.random.default_rng(check_seed(seed)))
    return [Entry(name, entry.members) for name, entry in zip(names, entries, strict=True)], tables


def standings(schedule: Schedule, matches: Sequence[Match]) -> Tournament:
    """Of the agents in these matches, which are the first so many."""
    seen = {name for result in matches for name in result.agents}
    return Tournament(schedule.game, tuple(side.name for side in schedule.sides if side.name in seen), tuple(matches))
