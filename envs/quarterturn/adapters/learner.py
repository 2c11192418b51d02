"""One learner against a pool of opponents, in each of many games: what every single-agent adapter is built on."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from quarterturn.adapters.pool import Opponents, Pool
from quarterturn.agents.base import MAX_OPENING, RandomAgent, choose_each
from quarterturn.core.episodes import Episodes
from quarterturn.core.errors import OptionError, QuarterturnError, as_integer, no_episode, quote, whole_number
from quarterturn.core.game import State
from quarterturn.core.hooks import MOVER, copy_state
from quarterturn.core.rows import OwnsArrays, board_dtype, one_per_row, views
from quarterturn.core.steps import FINISHED, FORFEITED, LIVE, TRUNCATED
from quarterturn.jit.arrays import Array, Bytes, Flags, Integers, Tables
from quarterturn.jit.compiler import kernel

MAX_TRIES = 100
LEARNER = -1  # among the opponents


class Outcome(NamedTuple):
    """One entry for each game, from the learner's action to its next turn."""

    rewards: Array
    terminated: Array
    truncated: Array


@kernel
def _gather(tables: Tables, states: Bytes, endings: Bytes, seats: Integers, due: Array, gathered: Bytes) -> int:
    """Mark the live games whose mover is not the given seat, copy their positions together, and count them."""
    count = 0
    for row in range(len(states)):
        due[row] = endings[row] == LIVE and states[row, MOVER] != seats[row]
        if due[row]:
            copy_state(states[row], gathered[count])
            count += 1
    return count


@kernel
def _collect(
    tables: Tables, owed: Array, endings: Bytes, seats: Integers, rewards: Array, terminated: Array, truncated: Array
) -> None:
    for row in range(len(owed)):
        rewards[row], owed[row, seats[row]] = owed[row, seats[row]], 0
        terminated[row], truncated[row] = endings[row] >= FINISHED, endings[row] == TRUNCATED


class Learner(OwnsArrays):
    """Between calls each game either waits for the learner, or has ended and waits for `begin`."""

    def __init__(self, episodes: Episodes, seat: int | str, opening: int, dtype: DTypeLike) -> None:
        """It needs `set_opponent`, `reseed` and `begin` before its first step."""
        self.episodes, self.game, self.size = episodes, episodes.game, episodes.size
        self.dtype = board_dtype(dtype)
        self._seat = _read_seat(seat, self.game.players)
        self.opening = whole_number("opening", opening, 0, MAX_OPENING)
        self._opener = RandomAgent("random", None)
        self._random = np.random.default_rng()
        self._due, self._gathered = np.zeros(self.size, np.bool_), np.zeros_like(episodes.states)
        self._actions = np.zeros(self.size, np.int64)
        self.seats = np.zeros(self.size, np.int64)
        self.opponents = np.zeros((self.size, self.game.players), np.int64)
        self._problem: str | None = "no episode has begun"

    def set_opponent(self, opponent: Opponents, weights: ArrayLike | None) -> None:
        pool = Pool(opponent, weights, self.dtype)
        for player in pool.agents:
            player.admit(self.game, self.episodes.starts, self.opening)
        pool.reseed(self._random)
        self.pool = pool
        self._seat_opponents(np.arange(self.size))

    def reseed(self, source: np.random.Generator) -> None:
        """Fix the starts, the seats and the opponents' choices, without a draw that the source's owner would miss."""
        bits = source.bit_generator  # a seed alone says nothing of a generator that has moved on from it
        is_new = (
            isinstance(bits.seed_seq, np.random.SeedSequence) and np.random.PCG64(bits.seed_seq).state == bits.state
        )
        self._random = source.spawn(1)[0] if is_new else np.random.default_rng(source.integers(2**63, size=4))
        self.episodes.reseed(int(self._random.integers(2**63)))
        self.pool.reseed(self._random)
        if self.opening:
            self._opener.reseed(int(self._random.integers(2**63)))
        self._is_fresh = True

    def begin(self, where: Array, positions: Mapping[int, State]) -> None:
        """Start new games in these rows, and play them up to the learner's first turn."""
        self._problem = "the last reset failed"
        for _ in range(MAX_TRIES):
            self._restart(where, positions)
            self._open(where)
            self._let_opponents_move()
            if not (where := where & ~self.episodes.live).any():
                self._problem = None
                return
        raise QuarterturnError(
            f"the game ended before the learner's first turn {MAX_TRIES} times in a row; "
            "choose another seat, start, opening or opponent"
        )

    def step(self, actions: ArrayLike) -> Outcome:
        """Play the learner's action in each game that has not ended, and the others' until it is its turn again."""
        self.expect_episode()
        actions, live, episodes = one_per_row("actions", actions, self.size), self.episodes.live, self.episodes
        episodes.check(actions, live, self.game.num_actions, "the learner")
        return self.step_unchecked(actions, live)

    def step_unchecked(self, actions: Integers, live: Array) -> Outcome:
        """The same, once the referee has seen the actions. Whatever is not legal forfeits."""
        episodes = self.episodes
        self._problem = "the last step failed halfway"  # it stays if an opponent raises
        self._play(actions, live)
        self._let_opponents_move()
        self._problem = None
        outcome = Outcome(np.empty(self.size), np.empty(self.size, np.bool_), np.empty(self.size, np.bool_))
        self.game.engine.run_unchecked(_collect, episodes.owed, episodes.endings, self.seats, *outcome)
        return outcome

    def observe(self, rows: Array | slice = slice(None)) -> tuple[Array, Flags]:
        """Observations and masks for the learner. A game that has ended is shown where it ended."""
        self.expect_episode()
        observations, masks = views(self.game, self.episodes.states[rows], self.seats[rows])
        if np.count_nonzero(endings := self.episodes.endings[rows]):
            masks[endings == FORFEITED] = 0  # a forfeit leaves a position that could go on
        return observations.astype(self.dtype, copy=False), masks

    def position(self, row: int) -> State:
        self.expect_episode()
        return self.episodes.position(row)

    def expect_episode(self) -> None:
        if self._problem:
            raise no_episode(self._problem)

    def expect_turn(self) -> None:
        self.expect_episode()
        if np.count_nonzero(self.episodes.endings):
            raise no_episode("the episode has ended")

    def _restart(self, where: Array, positions: Mapping[int, State]) -> None:
        if self.game.definition.random_start:
            # Seeded episodes are those of a Batch, which draws a start when it is seeded and when a game ends.
            drawn = self._is_fresh | np.isin(self.episodes.endings, (TRUNCATED, FINISHED))
            self.episodes.restart(where & drawn, {})
        self._is_fresh = False
        self.episodes.restart(where, positions)
        rows = np.flatnonzero(where)
        self.seats[rows] = (
            self._random.integers(self.game.players, size=len(rows)) if self._seat is None else self._seat
        )
        self._seat_opponents(rows)

    def _seat_opponents(self, rows: Integers) -> None:
        self.opponents[rows] = self.pool.draw(self._random, (len(rows), self.game.players))
        self.opponents[rows, self.seats[rows]] = LEARNER

    def _open(self, where: Array) -> None:
        for _ in range(self.opening):
            if (due := where & self.episodes.live).any():
                self._actions[due] = self._opener.choose(self.game, self.episodes.states[due])
                self._play(self._actions, due)

    def _let_opponents_move(self) -> None:
        games, due, agents = (self.episodes.states, self.episodes.endings, self.seats), self._due, self.pool.agents
        while count := self.game.engine.run_unchecked(_gather, *games, due, self._gathered):
            states = self._gathered[:count]
            if len(agents) == 1:
                self._actions[due] = agents[0].choose(self.game, states)
            else:
                self._actions[due] = choose_each(agents, self.opponents[due, states[:, MOVER]], self.game, states)
            self._play(self._actions, due)

    def _play(self, actions: Integers, where: Array) -> None:
        self.episodes.play(actions, where)


def _read_seat(seat: object, players: int) -> int | None:
    if isinstance(seat, str) and seat == "random":
        return None
    if as_integer(seat) not in range(players):
        raise OptionError(f"seat must be 'random' or a whole number from 0 to {players - 1}, not {quote(seat)}")
    return as_integer(seat)
