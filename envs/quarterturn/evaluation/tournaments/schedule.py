"""Tournaments: a match for each combination of agents."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from quarterturn.agents import TeamLike, team_agent
from quarterturn.agents.names import distinct_names
from quarterturn.core import registry
from quarterturn.core.errors import OptionError, quote, whole_number
from quarterturn.core.game import Game
from quarterturn.core.states import Starts, start_rows_of, states_of
from quarterturn.core.steps import MaxCycles
from quarterturn.evaluation.finished import leave_on, take_from
from quarterturn.evaluation.matches import seatings
from quarterturn.evaluation.matches.match import Match
from quarterturn.evaluation.matches.schedule import MAX_GAMES, match
from quarterturn.evaluation.progress import Progress, reporting
from quarterturn.evaluation.tournaments.tournament import Tournament

MAX_AGENTS = 500


def tournament(
    game: str | Game,
    agents: Mapping[str, TeamLike] | Sequence[TeamLike],
    games: int = 400,
    seed: int | None = 0,
    opening: int = 0,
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
        opening: how many random actions begin each game.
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
    schedule = Schedule(game, agents, games, seed, opening, starts, max_cycles, dtype, illegal)
    matches: list[Match] = []
    try:
        with reporting(progress, "games", schedule.total_games) as advance:
            matches.extend(schedule.play(advance))
    except BaseException as error:
        if matches:
            finished = schedule.standings(matches)
            leave_on(error, finished, f"the tournament of the {finished.games:,} games that had ended")
        raise
    return schedule.standings(matches)


class Schedule:
    """A tournament that has been checked, and is yet to be played."""

    def __init__(
        self,
        game: Game,
        agents: Mapping[str, TeamLike] | Sequence[TeamLike],
        games: int,
        seed: int | None,
        opening: int,
        starts: Starts,
        max_cycles: MaxCycles,
        dtype: DTypeLike,
        illegal: str,
    ) -> None:
        if isinstance(agents, str) or not isinstance(agents, Mapping | Sequence):
            raise OptionError(f"a tournament needs a list of agents, or a dict of them by name, not {quote(agents)}")
        if not 2 <= len(agents) <= MAX_AGENTS:
            raise OptionError(f"a tournament needs at least 2 agents and at most {MAX_AGENTS}, not {len(agents):,}")
        self._game, self._games, self._opening = game, whole_number("games", games, 1, MAX_GAMES), opening
        self._seed = int(np.random.default_rng().integers(2**63)) if seed is None else whole_number("seed", seed, 0)
        self._illegal, rows = illegal, start_rows_of(game, starts)
        self._starts, self._max_cycles = states_of(game, rows) if len(rows) else None, max_cycles

        specs = agents.values() if isinstance(agents, Mapping) else agents
        self._players = [
            copy.copy(team_agent(game, spec, None, dtype)) for spec in specs
        ]  # to be named and seeded here
        given = map(str, agents) if isinstance(agents, Mapping) else (player.name for player in self._players)
        self.names = names = distinct_names(given)
        seeds = np.random.SeedSequence(self._seed).generate_state(len(names)).tolist()
        for player, name, own_seed in zip(self._players, names, seeds, strict=True):
            player.name = name
            player.reseed(own_seed)
            player.admit(game, rows, opening)
        self.tables = seatings.tables(len(names), len(game.teams), np.random.default_rng(self._seed))
        self.total_games = len(self.tables) * seatings.rounded(len(game.teams), self._games)

    def play(self, progress: Progress) -> Iterator[Match]:
        """A match that is stopped comes with the games that it had finished, and then the error."""
        for number, table in enumerate(self.tables):
            try:
                result = match(
                    self._game,
                    [self._players[index] for index in table],
                    self._games,
                    self._seed + number,
                    self._opening,
                    starts=self._starts,
                    max_cycles=self._max_cycles,
                    progress=progress,
                    illegal=self._illegal,
                )
            except BaseException as error:
                if isinstance(finished := take_from(error), Match):
                    yield finished
                raise
            yield result

    def standings(self, matches: Sequence[Match]) -> Tournament:
        """Of the agents in these matches, which are the first so many."""
        seen = {name for result in matches for name in result.agents}
        return Tournament(self._game, tuple(name for name in self.names if name in seen), tuple(matches))
