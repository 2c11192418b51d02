"""What a match shows."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from quarterturn.agents.table import NOBODY
from quarterturn.core.errors import printable
from quarterturn.core.record import Record
from quarterturn.evaluation.matches.log import Log, Setting
from quarterturn.evaluation.matches.scores import Scores, tuples
from quarterturn.jit.arrays import Integers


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
        return self._setting.record(self._play, self.seating, not self.winners, self.forfeit)


@dataclass(frozen=True, repr=False)
class Match(Scores):
    """The result of `match`. Each tuple has an entry for each agent, in the order in which they were given.

    Attributes:
        agents: their names.
        log: the games as arrays. It serves the package's own layers, and may change in any release.
    """

    agents: tuple[str, ...]
    log: Log

    @property
    def samples(self) -> int:
        """How many independent results there are. Games that share an opening count once, as do forced repeats."""
        return self.log.samples

    @functools.cached_property
    def games(self) -> tuple[PlayedGame, ...]:
        """Each game, as a `PlayedGame`. They are made on first use."""
        return tuple(played_games(self.log))

    @property
    def distinct(self) -> int:
        """How many of the games differ in their start or their moves."""
        return self.log.distinct

    @property
    def warning(self) -> str | None:
        """Why the result says little, if most games were truncated or were repeats; otherwise None."""
        games = len(self.log)
        if 2 * self.distinct <= games // self.log.setting.sample_size:
            advice = "use a longer opening" if self.opening else "add an opening"
            return f"only {self.distinct:,} of {games:,} games differ, so the scores say little; {advice}"
        if 2 * self.truncated > games:
            return f"{self.truncated:,} of {games:,} games were truncated, and count as draws; raise max_cycles"
        return None

    def __str__(self) -> str:
        rows = zip(self.agents, self.scores, self.intervals, self.forfeits, strict=True)
        lines = [
            f"{name}: {score:.3f} ({low:.3f} to {high:.3f})" + f", {forfeits:,} forfeited" * bool(forfeits)
            for name, score, (low, high), forfeits in rows
        ]
        return "\n".join(map(printable, filter(None, [*lines, self.summary, *self.notes, self.warning])))

    def __repr__(self) -> str:
        return f"Match(agents={self.agents}, scores={self.scores}, intervals={self.intervals})"

    @property
    def _logs(self) -> Sequence[Log]:
        return [self.log]

    @property
    def _tables(self) -> Integers:
        return np.arange(len(self.agents))[None]


def played_games(log: Log) -> Iterator[PlayedGame]:
    """One at a time, as a long match has too many to keep."""
    winners = functools.cache(lambda shares: tuple(seat for seat, share in enumerate(shares) if share))
    won = map(winners, tuples(log.shares * ~log.truncated[:, None]))
    forfeits = (None if seat == NOBODY else seat for seat in log.forfeits.tolist())
    columns = tuples(log.seatings), tuples(log.returns), won, forfeits, log.plays()
    return map(PlayedGame, *columns, itertools.repeat(log.setting))
