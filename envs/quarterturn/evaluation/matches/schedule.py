"""Matches between agents, fair in seats and in openings."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from quarterturn.agents.player import Player, costly_portion
from quarterturn.agents.table import MAX_OPENING, Table
from quarterturn.core import registry
from quarterturn.core.chance import check_seed, new_streams
from quarterturn.core.errors import OptionError, quote, true_or_false, whole_number
from quarterturn.core.game import Game
from quarterturn.core.referee import loses
from quarterturn.core.states import Starts, starts_of
from quarterturn.core.steps import MaxCycles, turn_limit
from quarterturn.evaluation.finished import leave_on
from quarterturn.evaluation.matches import seatings
from quarterturn.evaluation.matches.log import Log, Setting, joined, log_of
from quarterturn.evaluation.matches.match import Match
from quarterturn.evaluation.matches.sides import Entry, Side, TeamLike, entry_of, sides_of
from quarterturn.evaluation.progress import Progress, check_progress
from quarterturn.jit.arrays import Array, Integers

MAX_GAMES = 1_000_000
OPENING = 4

Result = TypeVar("Result")


def match(
    game: str | Game,
    agents: Sequence[TeamLike],
    games: int = 400,
    seed: int | None = 0,
    opening: int | None = None,
    *,
    starts: Starts = None,
    max_cycles: MaxCycles = "default",
    dtype: DTypeLike = "int8",
    progress: Progress | None = None,
    rotate: bool | None = None,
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
        seed: fixes the starts, the openings and every choice of the built-in agents.
        opening: how many random actions begin each game. One game in each order shares them, and its start. By default
            there are none, unless the start is fixed and no agent is known to vary its play. Then there are 4, or half
            of a very short game.
        starts: positions to draw each start from, with replacement.
        max_cycles: the rounds after which a game is truncated; None for never.
        dtype: of the observations that a function gets, `"int8"` or `"float32"`.
        progress: a function that is told how many more games have ended.
        rotate: False keeps every agent in the place where it was given. By default only teams of unequal size do so.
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
    rotate = len(set(map(len, game.teams))) == 1 if rotate is None else true_or_false("rotate", rotate)
    entries = [entry_of(spec, game.teams if rotate else [game.teams[at]], dtype) for at, spec in enumerate(agents)]
    schedule = Schedule(game, entries, [tuple(range(sides))], games, seed, opening, starts, max_cycles, illegal, rotate)
    return schedule.result(check_progress(progress, "games"), "match", lambda matches: matches[0])


def standard_opening(game: Game, max_cycles: MaxCycles = "default") -> int:
    """The random actions that begin each game, where agents would otherwise repeat the same few."""
    return min(2 * OPENING, game.engine.length or 2 * OPENING, turn_limit(game, max_cycles)) // 2


class FixedSeats(NamedTuple):
    """Who sits where in each game of a match."""

    players: Sequence[Player]
    seating: Integers

    def draw(self, rows: Integers) -> Integers:
        """The same for a game that begins again."""
        return self.seating[rows]


class Schedule:
    """Matches that have been checked, and are yet to be played. Each of the `tables` numbers the entries in one."""

    def __init__(
        self,
        game: Game,
        entries: Sequence[Entry],
        tables: Sequence[tuple[int, ...]],
        games: int,
        seed: int | None,
        opening: int | None,
        starts: Starts,
        max_cycles: MaxCycles,
        illegal: str,
        rotate: bool = True,
    ) -> None:
        self.game, self.tables, self._max_cycles, self._rotate = game, tables, max_cycles, rotate
        self._games, self._starts = whole_number("games", games, 1, MAX_GAMES), starts_of(game, starts)
        self.total_games = len(tables) * (seatings.rounded(len(game.teams), self._games) if rotate else self._games)
        binding, self._random = np.random.default_rng(check_seed(seed)).spawn(2)
        self._is_lenient, standard = loses(illegal), standard_opening(game, max_cycles)
        self.sides = sides_of(game, entries, binding, self._is_lenient)
        if opening is None:
            repeats = not all(_varies([self.sides[index] for index in table]) for table in tables)
            opening = standard if repeats and not self._starts and not game.definition.random_start else 0
        self._opening = whole_number("opening", opening, 0, MAX_OPENING)
        for player in _players(self.sides):
            player.admit(self._starts, self._opening)

    def play(self, progress: Progress | None) -> Iterator[Match]:
        """A match that is stopped comes with the rounds that it had finished, and then the error."""
        for table in self.tables:
            sides, logs = [self.sides[index] for index in table], list[Log]()
            names = tuple(side.name for side in sides)
            try:
                for log in self._parts(sides, progress):
                    logs.append(log)
            except BaseException:
                if logs:
                    yield Match(names, joined(logs))
                raise
            yield Match(names, joined(logs))

    def result(self, progress: Progress | None, kind: str, conclude: Callable[[list[Match]], Result]) -> Result:
        """What all the matches show. An error carries what they had shown by then."""
        matches: list[Match] = []
        try:
            matches.extend(self.play(progress))
        except BaseException as error:
            if games := sum(len(each.log) for each in matches):
                leave_on(error, conclude(matches), f"the {kind} of the {games:,} games that had ended")
            raise
        return conclude(matches)

    def _parts(self, sides: Sequence[Side], progress: Progress | None) -> Iterator[Log]:
        game, players = self.game, _players(sides)
        if self._rotate:
            orders, size = seatings.seatings(len(sides), self._games, self._random), len(seatings.one_round(len(sides)))
        else:
            orders, size = np.tile(np.arange(len(sides)), (self._games, 1)), 1
        is_drawn = self._opening > 0 or (len(self._starts) > 1 if self._starts else game.definition.random_start)
        setting = Setting(
            game,
            names=tuple(side.labels for side in sides),
            notes=tuple(dict.fromkeys(note for player in players for note in player.notes)),
            opening=self._opening,
            round_size=size,
            sample_size=size if is_drawn else 1,
            is_forced=not self._opening and not _varies(sides),
            allows_forfeits=self._is_lenient,
        )
        # A part's games end together, so an error loses them all. A network wants many, and a progress bar few.
        wanted = costly_portion(len(orders)) if any(each.is_costly for each in players) else max(64, len(orders) // 4)
        part = -(-min(1024, wanted) // size) * size
        numbers = np.array([[*map(players.index, side.players)] for side in sides])
        streams = new_streams(int(self._random.integers(2**63)), len(orders) // size).repeat(size, axis=0)
        for rows in (slice(first, first + part) for first in range(0, len(orders), part)):
            seated = orders[rows].take(game.engine.team_of, axis=1)
            table = Table(game, len(seated), self._starts or None, self._max_cycles, keeps_moves=True)
            table.seats, table.streams = FixedSeats(players, numbers[seated, np.arange(game.players)]), streams[rows]
            table.begin(table.everyone, self._opening)
            table.play_on(progress and _counting_ends(table, progress))
            yield log_of(setting, seated, table)


def _players(sides: Sequence[Side]) -> list[Player]:
    return list(dict.fromkeys(player for side in sides for player in side.players))


def _varies(sides: Sequence[Side]) -> bool:
    return any(player.varies for player in _players(sides))


def _counting_ends(table: Table, progress: Progress) -> Callable[[Array], object]:
    return lambda moved: (ended := np.count_nonzero(table.endings[moved])) and progress(int(ended))
