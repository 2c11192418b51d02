"""Matches between agents, fair in seats and in openings."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from quarterturn.agents import TeamLike, team_agent
from quarterturn.agents.base import MAX_OPENING, Agent, costly_portion
from quarterturn.agents.by_seat import TeamAgent
from quarterturn.agents.names import distinct_names
from quarterturn.core import registry
from quarterturn.core.chance import check_seed
from quarterturn.core.errors import OptionError, quote, true_or_false, whole_number
from quarterturn.core.game import Game, row_of
from quarterturn.core.referee import loses
from quarterturn.core.states import Starts, start_rows_of
from quarterturn.core.steps import MaxCycles, turn_limit
from quarterturn.evaluation.finished import leave_on
from quarterturn.evaluation.matches import seatings
from quarterturn.evaluation.matches.log import Log, joined
from quarterturn.evaluation.matches.match import Match, Setting, match_of
from quarterturn.evaluation.matches.playing import draw_opening, play_games
from quarterturn.evaluation.progress import Progress, check_progress

MAX_GAMES = 1_000_000


def match(
    game: str | Game,
    agents: Sequence[TeamLike],
    games: int = 400,
    seed: int | None = 0,
    opening: int = 0,
    *,
    starts: Starts = None,
    max_cycles: MaxCycles = "default",
    dtype: DTypeLike = "int8",
    progress: Progress | None = None,
    rotate: bool = True,
    illegal: str = "raise",
    **options: Any,
) -> Match:
    """Play agents against each other, in every seating order equally often.

    If an agent raises, or on Ctrl-C, the error's attribute `finished` is the match of the games that had ended, if any.

    Args:
        game: a `Game`, or a game's name.
        agents: one for each seat, as anything that `agent` takes. In a game of teams, give one for each team, which may
            be a tuple with one for each of its seats.
        games: how many, rounded up to keep the seating orders even.
        seed: fixes everything but an `Agent` that you made, which keeps its own.
        opening: how many random actions begin each game. One game in each order shares them, and its start.
        starts: positions to draw each start from, with replacement.
        max_cycles: the rounds after which a game is truncated; None for never.
        dtype: of the observations that a function gets, `"int8"` or `"float32"`.
        progress: a function that is told how many more games have ended.
        rotate: False keeps every agent in the place where it was given.
        illegal: `"raise"`, or `"lose"`, with which an illegal action forfeits its game.
        **options: the game's.

    Returns:
        A `Match`, with each agent's score and its interval.

    Raises:
        QuarterturnError: before the first move, if a setting is wrong or an agent cannot play the game.
        IllegalMove: if an agent of your own gives no legal action, unless `illegal="lose"`.

    Example:
        >>> result = qt.match("turning_points", ["greedy", "random"], games=100, board="4x4")
        >>> result.intervals[0][0] > 0.5
        True
    """
    game = registry.game_for(match, game, options)
    sides = len(game.teams)
    if isinstance(agents, str) or not isinstance(agents, Sequence) or len(agents) != sides:
        each = "seat" if sides == game.players else "team (a tuple gives one for each of a team's seats)"
        raise OptionError(f"a match needs a list of {sides} agents, one for each {each}, not {quote(agents)}")
    progress, is_lenient = check_progress(progress, "games") or (lambda _: None), loses(illegal)
    games, opening = whole_number("games", games, 1, MAX_GAMES), whole_number("opening", opening, 0, MAX_OPENING)
    given, limit = start_rows_of(game, starts), turn_limit(game, max_cycles)
    random = np.random.default_rng(check_seed(seed))
    players = [team_agent(game, spec, int(random.integers(2**63)), dtype) for spec in agents]
    for player in players:
        player.admit(game, given, opening)

    if true_or_false("rotate", rotate):
        orders, round_size = seatings.seatings(sides, games, random), len(seatings.one_round(sides))
    else:
        orders, round_size = np.tile(np.arange(sides), (games, 1)), 1
    seated = orders.take(game.engine.team_of, axis=1)
    if not len(given) and not game.definition.random_start:
        given = row_of(game.start())[None]
    varies = opening > 0 or len(given) != 1
    drawn = [
        draw_opening(game, given, opening, limit, random) for _ in range(len(seated) // round_size if varies else 1)
    ]
    first, forced = (np.repeat(column, len(seated) // len(drawn), axis=0) for column in zip(*drawn, strict=True))

    names, choosers = (
        tuple(player.name for player in players),
        [each.attempt if is_lenient else each.choose for each in players],
    )
    setting = Setting(game, _record_names(game, agents, players), opening, round_size if varies else 1, is_lenient)
    part, logs = _games_at_once(len(seated), round_size, players), list[Log]()
    try:
        for rows in (slice(begin, begin + part) for begin in range(0, len(seated), part)):
            logs.append(play_games(game, choosers, seated[rows], first[rows], forced[rows], limit, progress))
    except BaseException as error:
        if kept := sum(map(len, logs)) // round_size * round_size:
            finished = match_of(names, setting, joined(logs).first(kept))
            leave_on(error, finished, f"the match of the {kept:,} games that had ended")
        raise
    return match_of(names, setting, joined(logs))


def _games_at_once(games: int, round_size: int, players: Sequence[Agent]) -> int:
    """They end together, so an error loses them all. A network wants many, and a progress bar few."""
    if any(player.is_costly for player in players):
        return -(-min(1024, costly_portion(games)) // round_size) * round_size
    return min(1024, max(64, games // 8))


def _record_names(game: Game, specs: Sequence[TeamLike], players: Sequence[Agent]) -> tuple[tuple[str, ...], ...]:
    """Each agent's in each seat. Two that merely share a name, as lambdas do, are told apart by a number."""
    keys, named = [], dict[object, str]()
    for spec, player in zip(specs, players, strict=True):
        members, places = (
            (player.members, player.places) if isinstance(player, TeamAgent) else ((player,), (0,) * game.players)
        )
        given = spec if isinstance(spec, tuple | list) else members if isinstance(spec, TeamAgent) else (spec,)
        own = [each if isinstance(each, str | os.PathLike) else id(each) for each in given]
        named |= {key: member.name for key, member in zip(own, members, strict=True)}
        keys.append([own[place] for place in places])
    distinct = dict(zip(named, distinct_names(named.values()), strict=True))
    return tuple(tuple(distinct[key] for key in by_seat) for by_seat in keys)
