"""Many episodes, with a player in each seat. Matches, the one-learner environments and self-play each run a table."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from quarterturn.agents.player import Player
from quarterturn.core.episodes import Episodes
from quarterturn.core.errors import OptionError
from quarterturn.core.game import Game, State
from quarterturn.core.hooks import MOVER, OVER, PHASE, are_allies, count_teams, random_action, share, winners
from quarterturn.core.states import Starts, States, states_of
from quarterturn.core.steps import FORFEITED, LIVE, TRUNCATED, MaxCycles
from quarterturn.jit.arrays import Array, Bytes, Integers, Stream, Tables
from quarterturn.jit.compiler import kernel

CALLER = -1  # has the seats for which the table waits, as a learner does
NOBODY = -1
ACTION = np.int32  # as a table keeps one
MAX_OPENING = 1000
_MAX_TRIES = 100


class Seats(Protocol):
    """A way to say who sits where."""

    @property
    def players(self) -> Sequence[Player]: ...

    def draw(self, rows: Integers) -> Integers:
        """rows x seats: an index into `players`, or CALLER."""


@kernel
def _open(
    tables: Tables, states: Bytes, endings: Bytes, left: Integers, streams: Stream, due: Array, out: Integers
) -> bool:
    """Choose a random action in each game whose opening goes on, and say whether there is any."""
    any_due = False
    for row in range(len(states)):
        due[row] = left[row] > 0 and endings[row] == LIVE
        if due[row]:
            out[row], any_due = random_action(tables, states[row], streams[row]), True
            left[row] -= 1
    return any_due


@kernel
def _sort(
    tables: Tables, states: Bytes, endings: Bytes, seating: Integers, due: Array, rows: Integers, counts: Integers
) -> bool:
    """List the `rows` in which each player is to move, and say whether there are any."""
    any_due = False
    for player in range(len(counts)):
        counts[player] = 0
    for row in range(len(states)):
        player = seating[row, states[row, MOVER]]
        due[row] = endings[row] == LIVE and player != CALLER
        if due[row]:
            rows[player, counts[player]], any_due = row, True
            counts[player] += 1
    return any_due


@kernel
def _note(tables: Tables, played: Array, actions: Integers, lengths: Integers, moves: Array) -> int:
    """Keep the actions, and give the length of the longest game."""
    longest = 0
    for row in range(len(played)):
        moves[lengths[row], row] = actions[row]
        lengths[row] += played[row]
        longest = max(longest, lengths[row])
    return longest


@kernel
def _share_out(tables: Tables, states: Bytes, endings: Bytes, shares: Array) -> None:
    for row in range(len(states)):
        state = states[row]
        for seat in range(tables.players):
            if state[PHASE] == OVER:
                shares[row, seat] = share(tables, winners(tables, state), seat)
            elif endings[row] == FORFEITED:
                shares[row, seat] = (not are_allies(tables, state[MOVER], seat)) / (count_teams(tables) - 1)
            else:
                shares[row, seat] = 1 / count_teams(tables)


class Table(Episodes):
    """It needs `seats` and a `reseed` before its first `begin`.

    Attributes:
        random: for its own draws, and those of its seats.
        players_random: for its players, so that they leave those draws alone. `reseed` fixes both.
        streams: one for each game, for its starts and openings. Games with equal streams begin alike.
        seating: games x seats, as `seats` drew it.
        answers: how many actions its players have chosen.
        firsts: where each game began. This and the next two are only for a table that `keeps_moves`.
        lengths: how many actions each game has had.
        moves: those actions, with a column for each game.
    """

    seats: Seats
    answers = 0

    def __init__(
        self,
        game: Game,
        size: int,
        starts: Starts,
        max_cycles: MaxCycles,
        illegal: str = "lose",
        threads: int = 1,
        keeps_moves: bool = False,
    ) -> None:
        super().__init__(game, size, starts, max_cycles, illegal, threads)
        self.random, self.players_random = np.random.default_rng(), np.random.default_rng()
        self.seating = np.full((self.size, game.players), CALLER, np.int64)
        self._due, self._actions = np.zeros(self.size, np.bool_), np.zeros(self.size, np.int64)
        self._keeps_moves, kept = keeps_moves, self.size if keeps_moves else 0
        self.firsts = self.states[:kept].copy()
        self.lengths = np.zeros(kept, np.int64)
        self.moves = np.empty((64, kept), ACTION)

    def reseed(self, seed: int | None) -> None:
        super().reseed(seed)
        for own, fresh in zip((self.random, self.players_random), np.random.default_rng(seed).spawn(2), strict=True):
            own.bit_generator.state = fresh.bit_generator.state

    def begin(
        self, where: Array, opening: int = 0, positions: Mapping[int, State] | None = None, at_most: bool = False
    ) -> None:
        """Begin new games in the marked rows, with so many random actions, or each with any number `at_most` that.

        Where the caller has a seat, they are played up to its first turn. One that ends before that is drawn again.
        """
        lengths: Any = opening
        is_cut = False
        for _ in range(_MAX_TRIES):
            rows = where.nonzero()[0]
            self.restart(where, positions or {})
            self.seating[rows] = drawn = self.seats.draw(rows)
            if self._keeps_moves:
                self.firsts[rows], self.lengths[rows] = self.states[rows], 0
            if opening:
                lengths = self.random.integers(lengths + 1, size=self.size) if at_most else opening
                self._play_opening(np.where(where, lengths, 0).astype(np.int64))
            if waits := CALLER in drawn:
                self.play_on()
            if not (where := where & ~self.live).any():
                return
            is_cut |= TRUNCATED in self.endings[where]
        if waits:
            cause = f"the game ended before the learner's first turn {_MAX_TRIES} times in a row"
            raise OptionError(f"{cause}; choose another seat, start, opening or opponent")
        cause = "max_cycles ends the game first; raise that, or" if is_cut else f"{self.game} is over by then;"
        raise OptionError(
            f"an opening of {opening} random actions leaves nothing to play, as {cause} use a shorter one"
        )

    def play(self, actions: Integers, where: Array) -> None:
        super().play(actions, where)
        if self._keeps_moves:
            longest = self.game.engine.run_unchecked(_note, self._played, actions, self.lengths, self.moves)
            if longest == len(self.moves):
                self.moves = np.concatenate([self.moves, self.moves])

    def play_on(self, after_each: Callable[[Array], object] | None = None) -> None:
        """Let the players move until each game has ended or waits for the caller. `after_each` gets where they did."""
        players, run, due, actions = self.seats.players, self.game.engine.run_unchecked, self._due, self._actions
        rows, counts = np.empty((len(players), self.size), np.int64), np.empty(len(players), np.int64)
        while run(_sort, self.states, self.endings, self.seating, due, rows, counts):
            for index, count in enumerate(counts.tolist()):
                self.answers += count
                if count == self.size:  # quicker than to pick every row
                    actions[:] = players[index].choose(self.positions())
                elif count:
                    own = rows[index, :count]
                    actions[own] = players[index].choose(self.positions(own))
            self.play(actions, due)
            if after_each:
                after_each(due)

    def positions(self, rows: Integers | None = None) -> States:
        """Of these rows, or of all."""
        return states_of(self.game, self.states.copy() if rows is None else self.states.take(rows, 0))

    def shares(self) -> Array:
        """games x seats: of the win, in the games that have ended. A truncated game is a draw."""
        self.game.engine.run_unchecked(_share_out, self.states, self.endings, shares := np.empty_like(self.owed))
        return shares

    def forfeits(self) -> Integers:
        """For each game, the seat that lost it by an illegal action, or NOBODY."""
        return np.where(self.endings == FORFEITED, self.states[:, MOVER].astype(np.int64), NOBODY)

    def _play_opening(self, left: Integers) -> None:
        due, actions = self._due, self._actions
        while self.game.engine.run_unchecked(_open, self.states, self.endings, left, self.streams, due, actions):
            self.play(actions, due)
