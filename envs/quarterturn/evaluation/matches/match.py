"""What a match shows."""

import functools
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from quarterturn.core.errors import printable
from quarterturn.core.game import Game, state_of
from quarterturn.core.record import Record
from quarterturn.evaluation.matches.log import ACTION, NOBODY, Log
from quarterturn.evaluation.statistics import interval
from quarterturn.jit.arrays import Array


class Setting(NamedTuple):
    """What the games of a match share."""

    game: Game
    names: tuple[tuple[str, ...], ...]  # each agent's, in each seat
    opening: int
    sample_size: int  # games in a row that count as one sample, as they share a start and an opening
    allows_forfeits: bool


@dataclass(frozen=True)
class PlayedGame:
    """One game of a `Match`.

    Attributes:
        seating: for each seat, the number of the agent that took it.
        returns: for each seat, its return.
        winners: the seats that share the win; none if the game was truncated.
        forfeit: the seat that lost by an illegal action, or None.
    """

    seating: tuple[int, ...]
    returns: tuple[float, ...]
    winners: tuple[int, ...]
    forfeit: int | None
    _play: tuple[bytes, bytes] = field(repr=False)
    _setting: Setting = field(repr=False, compare=False)

    @functools.cached_property
    def record(self) -> Record:
        """The game's `Record`, with the names of its agents."""
        (start, actions), (game, names, opening, *_) = self._play, self._setting
        moves = tuple(np.frombuffer(actions, ACTION).tolist())
        agents = tuple(names[index][seat] for seat, index in enumerate(self.seating))
        return Record(state_of(game, start), moves, not self.winners, self.forfeit, agents, opening)


@dataclass(frozen=True)
class Match:
    """The result of `match`. Each tuple has an entry for each agent, in the order in which they were given.

    Attributes:
        agents: their names.
        scores: the mean share of the win. Each of k winners, or winning teams, gets 1/k, and a truncated game gives 0.
        intervals: the 95% interval of each score, as `(low, high)`.
        seat_scores: the agent's score in each seat; NaN in a seat that it never took.
        samples: how many independent results lie behind the intervals.
        truncated: how many games were cut off by `max_cycles`.
    """

    agents: tuple[str, ...]
    scores: tuple[float, ...]
    intervals: tuple[tuple[float, float], ...]
    seat_scores: tuple[tuple[float, ...], ...] = field(compare=False)
    samples: int
    truncated: int
    _setting: Setting = field(repr=False)
    _log: Log = field(repr=False, hash=False)

    @functools.cached_property
    def seat_intervals(self) -> tuple[tuple[tuple[float, float], ...], ...]:
        """The 95% interval of each entry of `seat_scores`."""
        return seat_intervals(self.seat_scores, self._seat_samples)

    @functools.cached_property
    def forfeits(self) -> tuple[int, ...]:
        """How many games each agent lost by an illegal action."""
        rows = np.flatnonzero(self._log.forfeits != NOBODY)
        offenders = self._log.seatings[rows, self._log.forfeits[rows]]
        return tuple(np.bincount(offenders, minlength=len(self.agents)).tolist())

    @functools.cached_property
    def games(self) -> tuple[PlayedGame, ...]:
        """Each game, as a `PlayedGame`. They are made on first use."""
        return tuple(self._each_game())

    @functools.cached_property
    def distinct(self) -> int:
        """How many of the games differ. Deterministic agents play the same ones again and again."""
        return len({*zip(_tuples(self._log.seatings), self._log.plays(), strict=True)})

    @property
    def warning(self) -> str | None:
        """Why the result says little, if most games were truncated or were repeats; otherwise None."""
        if 2 * self.truncated > len(self._log):
            count = f"{self.truncated:,} of {len(self._log):,} games"
            return f"{count} were truncated, so the scores say little; raise max_cycles"
        if 2 * self.distinct > len(self._log):
            return None
        advice = "use a longer opening" if self._setting.opening else "add an opening"
        return f"only {self.distinct:,} of {len(self._log):,} games differ, so the intervals say little; {advice}"

    def __str__(self) -> str:
        rows = zip(self.agents, self.scores, self.intervals, self.forfeits, strict=True)
        lines = [
            f"{printable(name)}: {score:.3f} ({low:.3f} to {high:.3f})" + f", {forfeits:,} forfeited" * bool(forfeits)
            for name, score, (low, high), forfeits in rows
        ]
        lines.append(f"{len(self._log):,} games, {self.truncated:,} truncated; 95% intervals")
        return "\n".join(filter(None, [*lines, self.warning]))

    @property
    def _seat_samples(self) -> Array:
        """agents x seats: the independent results in which it sat there."""
        return np.minimum(_by_seat(self._log, len(self.agents), np.ones_like(self._log.shares)), self.samples)

    def _each_game(self) -> Iterator[PlayedGame]:
        log = self._log
        winners = functools.cache(lambda shares: tuple(seat for seat, share in enumerate(shares) if share))
        forfeits = (None if seat == NOBODY else seat for seat in log.forfeits.tolist())
        columns = _tuples(log.seatings), _tuples(log.returns), map(winners, _tuples(log.shares)), forfeits, log.plays()
        return map(PlayedGame, *columns, itertools.repeat(self._setting))


def match_of(agents: tuple[str, ...], setting: Setting, log: Log) -> Match:
    """The result of these games."""
    points, games = (_by_seat(log, len(agents), each) for each in (log.shares, np.ones_like(log.shares)))
    seat_scores = points / np.where(games, games, np.nan)
    scores, samples = np.nanmean(seat_scores, axis=1).tolist(), len(log) // setting.sample_size
    intervals = tuple(interval(score, samples) for score in scores)
    return Match(
        agents, tuple(scores), intervals, tuple(_tuples(seat_scores)), samples, int(log.truncated.sum()), setting, log
    )


def seat_intervals(
    scores: tuple[tuple[float, ...], ...], samples: Array
) -> tuple[tuple[tuple[float, float], ...], ...]:
    """From agents x seats of scores, and of the samples behind them."""
    return tuple(
        tuple(interval(score, count) if count else (math.nan, math.nan) for score, count in zip(*own, strict=True))
        for own in zip(scores, samples.tolist(), strict=True)
    )


def _by_seat(log: Log, agents: int, values: Array) -> Array:
    """From games x seats to sums over the games, as agents x seats."""
    return np.transpose([np.bincount(*seat, minlength=agents) for seat in zip(log.seatings.T, values.T, strict=True)])


def _tuples(table: Array) -> Iterator[tuple[Any, ...]]:
    """Each row. A list for each, on the way, would keep the garbage collector busy."""
    return zip(*table.T.tolist(), strict=True)
