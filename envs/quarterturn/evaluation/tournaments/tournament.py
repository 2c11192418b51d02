"""What a tournament's matches show together."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from quarterturn.agents.names import short_names
from quarterturn.agents.player import normalised
from quarterturn.core.errors import printable
from quarterturn.core.game import Game
from quarterturn.evaluation.matches.log import Log
from quarterturn.evaluation.matches.match import Match
from quarterturn.evaluation.matches.scores import Scores
from quarterturn.evaluation.plots import draw_standings
from quarterturn.evaluation.spreadsheet import game_rows, match_csv_text
from quarterturn.evaluation.statistics import Rounds, estimate
from quarterturn.evaluation.tournaments import ratings
from quarterturn.jit.arrays import Array, Integers
from quarterturn.outputs import GAME_ROWS, write_output

_CYCLES_SHOWN = 10


@dataclass(frozen=True, repr=False)
class Tournament(Scores):
    """The result of `tournament`. Tuples have an entry for each agent, and arrays a row and a column.

    Attributes:
        game: the `Game` that was played.
        names: the agents' names, in the order that all else follows.
        matches: each `Match`.
    """

    game: Game
    names: tuple[str, ...]
    matches: tuple[Match, ...]

    @property
    def games(self) -> int:
        """How many were played in all."""
        return sum(map(len, self._logs))

    @cached_property
    def outcomes(self) -> tuple[dict[str, int], ...]:
        """The agent's `wins`, `draws` (shared wins), `losses` and `truncated` games, one for each place it took."""
        counts = np.zeros((len(self.names), 4), np.int64)
        for table, log in zip(self._tables, self._logs, strict=True):
            shares, cut = log.by_agent(log.shares), log.truncated[:, None]
            kinds = np.broadcast_arrays(shares == 1, (shares > 0) & (shares < 1) & ~cut, shares == 0, cut)
            np.add.at(counts, table, np.sum(kinds, axis=1).T)
        return tuple(dict(zip(("wins", "draws", "losses", "truncated"), row, strict=True)) for row in counts.tolist())

    @cached_property
    def ratings(self) -> tuple[float, ...]:
        """On Elo's scale, with the first agent at 0."""
        return tuple(self._elo[0].tolist())

    @cached_property
    def rating_intervals(self) -> tuple[tuple[float, float], ...]:
        """The 95% interval of each rating's difference from the first agent's."""
        centres, radii = self._elo
        return tuple(zip((centres - radii).tolist(), (centres + radii).tolist(), strict=True))

    @property
    def ahead(self) -> Array:
        """How often the row ended with a higher return than the column. A tie or a truncated game counts half."""
        return self._duels[0]

    @property
    def ahead_intervals(self) -> Array:
        """The 95% interval of each entry of `ahead`, as agents x agents x 2."""
        return self._duels[1]

    @cached_property
    def cycles(self) -> tuple[tuple[str, ...], ...]:
        """Triples in which each is ahead of the next, and the last of the first, beyond its interval."""
        found = ratings.cycles(self.ahead_intervals[..., 0] > 0.5)
        return tuple(tuple(self.names[index] for index in cycle) for cycle in found)

    @cached_property
    def nash(self) -> tuple[float, ...] | None:
        """The most even mixture of the agents that none of them is ahead of, taking `ahead` as exact.

        It is None with more than two sides, and needs the extra `analysis`.
        """
        if len(self.game.teams) > 2 or np.isnan(self.ahead).any():
            return None
        return tuple(ratings.nash(self.ahead).tolist())

    @property
    def warnings(self) -> tuple[str, ...]:
        """The `warning` of each match that has one."""
        return tuple(f"{' against '.join(each.agents)}: {each.warning}" for each in self.matches if each.warning)

    def rows(self) -> list[dict[str, Any]]:
        """A dict for each game, for `pandas.DataFrame`.

        Its keys are `match`, `game`, then `agent_0`, `return_0` and `score_0` for each seat, `actions` and `truncated`.
        With `illegal="lose"`, `forfeit` is the seat that forfeited, or None.
        """
        return [row for number, result in enumerate(self.matches) for row in game_rows(number, result)]

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write the rows to the file `path`. A name that a spreadsheet would compute gets an apostrophe before it."""
        with write_output(path, GAME_ROWS) as file:
            for number, result in enumerate(self.matches):
                file.write(match_csv_text(number, result).encode())

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Draw the ratings and a heat map of `ahead` to `path`, a .png, .svg or .pdf. It needs the extra `analysis`."""
        intervals = np.array(self.rating_intervals)
        draw_standings(path, str(self.game), short_names(self.names), self._elo[0], intervals, self.ahead)

    def __str__(self) -> str:
        names = [*map(printable, short_names(self.names))]
        rows = zip(names, self.ratings, self.rating_intervals, self.scores, self.forfeits, strict=True)
        lines = [
            f"{name:{max(map(len, names))}}  Elo {round(rating):5} ({round(low)} to {round(high)}), score {score:.3f}"
            + f", {forfeits:,} forfeited" * bool(forfeits)
            for name, rating, (low, high), score, forfeits in rows
        ]
        return "\n".join([*lines, *remarks(self)])

    def __repr__(self) -> str:
        return f"<tournament of {len(self.names)} agents at {self.game}>"

    @property
    def _logs(self) -> Sequence[Log]:
        return [result.log for result in self.matches]

    @cached_property
    def _tables(self) -> Integers:
        index = {name: number for number, name in enumerate(self.names)}
        return np.array([[index[name] for name in result.agents] for result in self.matches])

    @cached_property
    def _duels(self) -> tuple[Array, Array]:
        def rounds(table: Integers, log: Log) -> Rounds:
            returns, agents = log.by_agent(log.returns * ~log.truncated[:, None]), np.unique(table)
            by_place, size = (1 + np.sign(returns[:, :, None] - returns[:, None, :])) / 2, log.setting.round_size
            places = normalised(table == agents[:, None])  # an agent with two seats still counts once
            means = places @ log.by_round(by_place) @ places.T / size
            return Rounds(np.ix_(agents, agents), means, size, size, log.samples, log.worth)

        return estimate((len(self.names),) * 2, map(rounds, self._tables, self._logs))

    @cached_property
    def _elo(self) -> tuple[Array, Array]:
        wins = [log.by_round(log.by_agent(log.shares)) for log in self._logs]
        return ratings.elo(self._tables, wins, np.array([log.worth for log in self._logs]))


def remarks(result: Tournament) -> list[str]:
    """What a person needs besides the figures: what was played, the cycles and the warnings."""
    short = dict(zip(result.names, short_names(result.names), strict=True))
    cycles = [f"cycle: {' > '.join(short[name] for name in (*cycle, cycle[0]))}" for cycle in result.cycles]
    if len(cycles) > _CYCLES_SHOWN:
        cycles[_CYCLES_SHOWN:] = [f"and {len(cycles) - _CYCLES_SHOWN:,} more cycles"]
    lines = [result.summary, *result.notes, *(cycles or ["no cycles"])]
    if doubtful := [each for each in result.matches if each.warning]:
        others = f" ({len(doubtful):,} matches have a warning)" * (len(doubtful) > 1)
        lines.append(f"{' against '.join(short[name] for name in doubtful[0].agents)}: {doubtful[0].warning}{others}")
    return [*map(printable, lines)]
