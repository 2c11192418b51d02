"""Matches between agents, fair in seats and in openings."""

import functools
import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from quarterturn.agents import AgentLike, agent
from quarterturn.agents.base import MAX_OPENING, Agent
from quarterturn.agents.names import distinct_names
from quarterturn.core import registry
from quarterturn.core.chance import check_seed
from quarterturn.core.errors import OptionError, printable, quote, whole_number
from quarterturn.core.game import Game, row_of, state_of
from quarterturn.core.record import Record
from quarterturn.core.states import Starts, start_rows_of
from quarterturn.core.steps import MaxCycles, turn_limit
from quarterturn.evaluation import seatings
from quarterturn.evaluation.log import ACTION, Log
from quarterturn.evaluation.playing import draw_opening, play_games
from quarterturn.evaluation.progress import Progress, check_progress
from quarterturn.evaluation.statistics import interval
from quarterturn.jit.arrays import Array

MAX_GAMES = 1_000_000


class Setting(NamedTuple):
    """What the records of a match share."""

    game: Game
    names: tuple[str, ...]
    opening: int


@dataclass(frozen=True)
class PlayedGame:
    seating: tuple[int, ...]  # for each seat, which agent took it
    returns: tuple[float, ...]  # for each seat
    winners: tuple[int, ...]  # seats; none if the game was truncated
    _play: tuple[bytes, bytes] = field(repr=False)
    _setting: Setting = field(repr=False, compare=False)

    @functools.cached_property
    def record(self) -> Record:
        (start, actions), (game, names, opening) = self._play, self._setting
        moves, agents = tuple(np.frombuffer(actions, ACTION).tolist()), tuple(names[index] for index in self.seating)
        return Record(state_of(game, start), moves, not self.winners, agents=agents, opening=opening)


@dataclass(frozen=True)
class Match:
    """Each tuple has one entry for each agent, in the order in which they were given."""

    agents: tuple[str, ...]
    scores: tuple[float, ...]  # the mean share of the win
    intervals: tuple[tuple[float, float], ...]  # 95%
    seat_scores: tuple[tuple[float, ...], ...]  # the agent's mean score in each seat
    samples: int  # independent results behind the intervals
    truncated: int
    _setting: Setting = field(repr=False)
    _log: Log = field(repr=False, hash=False)

    @functools.cached_property
    def games(self) -> tuple[PlayedGame, ...]:
        return tuple(self._each_game())

    def _each_game(self) -> Iterator[PlayedGame]:
        log = self._log
        winners = functools.cache(lambda shares: tuple(seat for seat, share in enumerate(shares) if share))
        columns = _tuples(log.seatings), _tuples(log.returns), map(winners, _tuples(log.shares)), log.plays()
        return map(PlayedGame, *columns, itertools.repeat(self._setting))

    @functools.cached_property
    def distinct(self) -> int:
        """How many of the games differ. Deterministic agents play the same ones again and again."""
        return len({*zip(_tuples(self._log.seatings), self._log.plays(), strict=True)})

    @property
    def warning(self) -> str | None:
        if 2 * self.truncated > len(self._log):
            count = f"{self.truncated:,} of {len(self._log):,} games"
            return f"{count} were truncated, so the scores say little; raise max_cycles"
        if 2 * self.distinct > len(self._log):
            return None
        advice = "use a longer opening" if self._setting.opening else "add an opening"
        return f"only {self.distinct:,} of {len(self._log):,} games differ, so the intervals say little; {advice}"

    def __str__(self) -> str:
        rows = zip(self.agents, self.scores, self.intervals, strict=True)
        lines = [f"{printable(name)}: {score:.3f} ({low:.3f} to {high:.3f})" for name, score, (low, high) in rows]
        lines.append(f"{len(self._log):,} games, {self.truncated:,} truncated; 95% intervals")
        return "\n".join(filter(None, [*lines, self.warning]))


def _tuples(table: Array) -> Iterator[tuple[Any, ...]]:
    """Each row. A list for each, on the way, would keep the garbage collector busy."""
    return zip(*table.T.tolist(), strict=True)


def _record_names(specs: Sequence[AgentLike], players: Sequence[Agent]) -> tuple[str, ...]:
    """Two agents that merely share a name, as lambdas do, are told apart by a number."""
    keys = [spec if isinstance(spec, str | os.PathLike) else id(spec) for spec in specs]
    named = {key: player.name for key, player in zip(keys, players, strict=True)}
    return tuple(map(dict(zip(named, distinct_names(named.values()), strict=True)).__getitem__, keys))


def match(
    game: str | Game,
    agents: Sequence[AgentLike],
    games: int = 400,
    seed: int | None = 0,
    opening: int = 0,
    *,
    starts: Starts = None,
    max_cycles: MaxCycles = "default",
    dtype: DTypeLike = "int8",
    progress: Progress | None = None,
    **options: Any,
) -> Match:
    """Play one agent for each seat in every seating order, rounding `games` up to keep the orders even.

    The games of a round share one of the `starts`, and `opening` random actions. `progress` is told how many more
    games have ended.
    """
    game = registry.game_for(match, game, options)
    if isinstance(agents, str) or not isinstance(agents, Sequence) or len(agents) != game.players:
        raise OptionError(f"a match needs a list of {game.players} agents, one for each seat, not {quote(agents)}")
    progress = check_progress(progress, "games")
    games, opening = whole_number("games", games, 1, MAX_GAMES), whole_number("opening", opening, 0, MAX_OPENING)
    given, limit = start_rows_of(game, starts), turn_limit(game, max_cycles)
    random = np.random.default_rng(check_seed(seed))
    players = [agent(spec, int(random.integers(2**63)), dtype=dtype) for spec in agents]
    for player in players:
        player.admit(game, given, opening)

    seated = seatings.seatings(game.players, games, random)
    rounds = len(seated) // len(seatings.one_round(game.players))
    if not len(given) and not game._engine.definition.random_start:
        given = row_of(game.start())[None]
    varies = opening > 0 or len(given) != 1
    drawn = [draw_opening(game, given, opening, limit, random) for _ in range(rounds if varies else 1)]
    first, forced = (np.repeat(column, len(seated) // len(drawn), axis=0) for column in zip(*drawn, strict=True))
    log = play_games(game, players, seated, first, forced, limit, progress or (lambda _: None))

    points = np.transpose([np.bincount(*seat) for seat in zip(seated.T, log.shares.T, strict=True)])  # agent x seat
    seat_scores = points * game.players / len(log)
    scores, samples = seat_scores.mean(axis=1).tolist(), rounds if varies else len(log)
    return Match(
        agents=tuple(player.name for player in players),
        scores=tuple(scores),
        intervals=tuple(interval(score, samples) for score in scores),
        seat_scores=tuple(_tuples(seat_scores)),
        samples=samples,
        truncated=int(log.truncated.sum()),
        _setting=Setting(game, _record_names(agents, players), opening),
        _log=log,
    )
