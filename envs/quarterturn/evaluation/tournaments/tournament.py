"""What a tournament's matches show together."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from quarterturn.agents.base import normalised
from quarterturn.agents.names import short_names
from quarterturn.core.errors import printable
from quarterturn.core.game import Game
from quarterturn.evaluation.matches import seatings
from quarterturn.evaluation.matches.match import Match, seat_intervals
from quarterturn.evaluation.statistics import effective_samples, interval
from quarterturn.evaluation.tournaments import ratings
from quarterturn.evaluation.tournaments.picture import draw_standings
from quarterturn.evaluation.tournaments.spreadsheet import csv_text, game_rows
from quarterturn.files import atomic_write
from quarterturn.jit.arrays import Array, Integers

_CYCLES_SHOWN = 10


@dataclass(frozen=True, repr=False)
class Tournament:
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
        return sum(len(result._log) for result in self.matches)

    @cached_property
    def scores(self) -> tuple[float, ...]:
        """The mean share of the win."""
        return tuple(float(np.mean(by_seat)) for by_seat in self.seat_scores)

    @cached_property
    def seat_scores(self) -> tuple[tuple[float, ...], ...]:
        """The agent's score in each seat."""
        scores = np.array([result.seat_scores for result in self.matches])
        return tuple(tuple(scores[self._tables == index].mean(axis=0).tolist()) for index in range(len(self.names)))

    @cached_property
    def seat_intervals(self) -> tuple[tuple[tuple[float, float], ...], ...]:
        """The 95% interval of each entry of `seat_scores`."""
        samples = np.zeros((len(self.names), self.game.players))
        for table, result in zip(self._tables, self.matches, strict=True):
            samples[table] += result._seat_samples
        return seat_intervals(self.seat_scores, samples)

    @cached_property
    def forfeits(self) -> tuple[int, ...]:
        """How many games the agent lost by an illegal action."""
        counts = np.bincount(self._tables.ravel(), np.ravel([result.forfeits for result in self.matches]))
        return tuple(map(int, counts))

    @cached_property
    def intervals(self) -> tuple[tuple[float, float], ...]:
        """The 95% interval of each score, as `(low, high)`."""
        return tuple(map(interval, self.scores, np.diag(self._samples).tolist()))

    @cached_property
    def outcomes(self) -> tuple[dict[str, int], ...]:
        """The agent's `wins`, `draws` (shared wins), `losses` and `truncated` games, one for each place it took."""
        counts = np.zeros((len(self.names), 4), np.int64)
        for table, result in zip(self._tables, self.matches, strict=True):
            shares, cut = result._log.by_agent(result._log.shares), result._log.truncated[:, None]
            kinds = np.broadcast_arrays(shares == 1, (shares > 0) & (shares < 1), (shares == 0) & ~cut, cut)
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
        """The share of their games that the row ended with a higher return than the column, a tie counting half."""
        return self._duels[0]

    @cached_property
    def ahead_intervals(self) -> Array:
        """The 95% interval of each entry of `ahead`, as agents x agents x 2."""
        (ahead, samples), bounds = self._duels, np.full((*self.ahead.shape, 2), np.nan)
        for pair in zip(*self._samples.nonzero(), strict=True):
            bounds[pair] = interval(ahead[pair], samples[pair])
        return bounds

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
        with atomic_write(path) as file:
            for number, result in enumerate(self.matches):
                file.write(csv_text(number, result).encode())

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
        truncated = sum(result.truncated for result in self.matches)
        lines.append(f"{self.games:,} games, {truncated:,} truncated; 95% intervals")
        return "\n".join([*lines, *self._remarks()])

    def __repr__(self) -> str:
        return f"<tournament of {len(self.names)} agents at {self.game}>"

    def _remarks(self) -> list[str]:
        """The cycles and the warnings, for a person."""
        short = dict(zip(self.names, short_names(self.names), strict=True))
        lines = [f"cycle: {' > '.join(short[name] for name in (*cycle, cycle[0]))}" for cycle in self.cycles]
        if len(lines) > _CYCLES_SHOWN:
            lines[_CYCLES_SHOWN:] = [f"and {len(lines) - _CYCLES_SHOWN:,} more cycles"]
        lines = lines or ["no cycles"]
        if doubtful := [result for result in self.matches if result.warning]:
            others = f" ({len(doubtful):,} matches have a warning)" * (len(doubtful) > 1)
            names = " against ".join(short[name] for name in doubtful[0].agents)
            lines.append(f"{names}: {doubtful[0].warning}{others}")
        return [*map(printable, lines)]

    @cached_property
    def _tables(self) -> Integers:
        """matches x places: who played."""
        index = {name: number for number, name in enumerate(self.names)}
        return np.array([[index[name] for name in result.agents] for result in self.matches])

    @cached_property
    def _samples(self) -> Integers:
        """agents x agents: the independent results in which both took part."""
        samples = np.zeros((len(self.names),) * 2, np.int64)
        for table, result in zip(self._tables, self.matches, strict=True):
            samples[np.ix_(table, table)] += result.samples
        return samples

    @cached_property
    def _duels(self) -> tuple[Array, Array]:
        """agents x agents: `ahead`, and how many independent results it is worth."""
        size = len(seatings.one_round(len(self.game.teams)))
        totals, squares, rounds = np.zeros((3, len(self.names), len(self.names)))
        for table, result in zip(self._tables, self.matches, strict=True):
            returns, agents = result._log.by_agent(result._log.returns), np.unique(table)
            by_place = (1 + np.sign(returns[:, :, None] - returns[:, None, :])) / 2
            places = normalised(table == agents[:, None])  # an agent with two seats still counts once
            by_round = places @ by_place.reshape(-1, size, len(table), len(table)).mean(axis=1) @ places.T
            pairs = np.ix_(agents, agents)
            totals[pairs] += by_round.sum(axis=0)
            squares[pairs] += len(by_round) * by_round.var(axis=0)
            rounds[pairs] += len(by_round)
        rounds[rounds == 0] = np.nan
        ahead = totals / rounds
        return ahead, np.maximum(effective_samples(ahead, rounds, squares, size), self._samples)

    @cached_property
    def _elo(self) -> tuple[Array, Array]:
        players, wins = len(self.game.teams), []
        for log in (result._log for result in self.matches):
            shares = log.by_agent(log.shares) + log.truncated[:, None] / players  # here a truncated game is a draw
            wins.append(shares.reshape(-1, len(seatings.one_round(players)), players).sum(axis=1))
        return ratings.elo(self._tables, wins)
