"""One learner against an opponent, in each game of a batch: what every single-agent adapter is built on."""

import copy
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from quarterturn.agents import AgentLike, agent
from quarterturn.core.batch import batch
from quarterturn.core.batch_kernels import first_illegal_row
from quarterturn.core.chance import check_seed
from quarterturn.core.episodes import MaxCycles, forfeit_rewards
from quarterturn.core.errors import IllegalMove, OptionError, QuarterturnError, as_integer, one_of, quote
from quarterturn.core.game import Game, State, refusal, row_of, state_of
from quarterturn.core.hooks import MOVER
from quarterturn.core.rows import board_dtype, one_per_row, views
from quarterturn.jit.arrays import Array, Bytes, Flags, Integers

MAX_TRIES = 100
_NOT_BEGUN = "no episode has begun"


class Outcome(NamedTuple):
    """One entry for each game, from the learner's action to its next turn."""

    rewards: Array
    terminated: Array
    truncated: Array


class Learner:
    """Between calls each game either waits for the learner, or has ended and waits for `begin`."""

    def __init__(
        self,
        game: Game,
        size: int,
        opponent: AgentLike,
        seat: int | str,
        dtype: DTypeLike,
        max_cycles: MaxCycles,
        illegal: str,
        threads: int = 1,
    ) -> None:
        self.game, self.dtype = game, board_dtype(dtype)
        self._batch = batch(game, size, threads=threads, max_cycles=max_cycles)
        self._seat = _read_seat(seat, game.players)
        self._illegal = one_of("illegal", illegal, ("raise", "lose"))
        self._warned = False
        self._random = np.random.default_rng()
        self.set_opponent(opponent)
        self.size = size = len(self._batch)
        self.seats = np.zeros(size, np.int64)
        self._rows = np.arange(size)
        self._owed = np.zeros(size)  # rewards that the learner has not been told of
        self._live = np.zeros(size, np.bool_)
        self._truncated = np.zeros(size, np.bool_)
        self._finals = np.zeros((size, game._engine.definition.state_size), np.uint8)
        self._problem: str | None = _NOT_BEGUN

    def set_opponent(self, opponent: AgentLike) -> None:
        # A copy, with a stream of its own: one Agent may be given to many environments.
        player = copy.copy(agent(opponent, dtype=self.dtype))
        player.check(self.game)
        player.reseed(self._new_seed())
        self.opponent = player

    def reset(self, seed: int | None, positions: Sequence[State | None] | None = None) -> None:
        """Begin every game anew. The seed fixes the starts, the seats and the opponent's choices."""
        # With no seed the first reset draws one, so that copies of a new environment play different games.
        if check_seed(seed) is not None or self._problem == _NOT_BEGUN:
            self._random = np.random.default_rng(seed).spawn(1)[0]  # not the stream that a user gets from this seed
            self._batch.reset(seed=self._new_seed())
            self.opponent.reseed(self._new_seed())
        self.begin(np.ones(self.size, np.bool_), positions)

    def begin(self, where: Array, positions: Sequence[State | None] | None = None) -> None:
        """Start new games in these rows, and play them up to the learner's first turn."""
        self._problem = "the last reset failed"
        for _ in range(MAX_TRIES):
            self._restart(where, positions)
            self._let_opponent_move()
            if not (where := where & ~self._live).any():
                self._problem = None
                return
        raise QuarterturnError(
            f"the game ended before the learner's first turn {MAX_TRIES} times in a row; "
            "choose another seat, start or opponent"
        )

    def step(self, actions: ArrayLike) -> Outcome:
        """Play the learner's actions, and then the opponent's until it is the learner's turn again."""
        self.expect_turn()
        actions = one_per_row("actions", actions, self.size)
        offenders = self._offenders(actions)
        self._problem = "the last step failed halfway"  # it stays if the opponent raises
        if offenders is not None:
            self._forfeit(offenders)
        self._play(actions, self._live)
        self._let_opponent_move()
        self._problem = None
        rewards, self._owed = self._owed, np.zeros(self.size)
        return Outcome(rewards, ~(self._live | self._truncated), self._truncated.copy())

    def observe(self, rows: Array | slice = slice(None)) -> tuple[Array, Flags]:
        """Observations and masks for the learner. A game that has ended is shown where it ended."""
        states = self._states()[rows]
        observations, masks = views(self.game, states, self.seats[rows])
        if not self._live.all():
            masks[~(self._live | self._truncated)[rows]] = 0  # a forfeit leaves a position that could go on
        return observations.astype(self.dtype, copy=False), masks

    def position(self, row: int) -> State:
        return state_of(self.game, self._states()[row])

    def expect_episode(self) -> None:
        if self._problem:
            raise QuarterturnError(f"{self._problem}: call reset() first")

    def expect_turn(self) -> None:
        self.expect_episode()
        if not self._live.all():
            raise QuarterturnError("the episode has ended: call reset() first")

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Arrays may arrive in shared, read-only memory.
        vars(self).update({name: v.copy() if isinstance(v, np.ndarray) else v for name, v in state.items()})

    def _states(self) -> Bytes:
        self.expect_episode()
        states = self._batch.rows()
        return states if self._live.all() else np.where(self._live[:, None], states, self._finals)

    def _new_seed(self) -> int:
        return int(self._random.integers(2**63))

    def _restart(self, where: Array, positions: Sequence[State | None] | None) -> None:
        self._batch.restart(where)
        if given := {row: state for row, state in enumerate(positions or ()) if state is not None and where[row]}:
            self._batch.restart(np.isin(self._rows, list(given)), np.array([*map(row_of, given.values())]))
        seat, players = self._seat, self.game.players
        self.seats[where] = self._random.integers(players, size=where.sum()) if seat is None else seat
        self._owed[where], self._live[where], self._truncated[where] = 0.0, True, False

    def _let_opponent_move(self) -> None:
        states = self._batch.rows()
        while (due := self._live & (states[:, MOVER] != self.seats)).any():
            actions = np.zeros(self.size, np.int64)
            actions[due] = self.opponent.choose(self.game, states[due])
            self._play(actions, due)

    def _play(self, actions: Integers, where: Array) -> None:
        step = self._batch.step(actions, where)
        self._owed += step.rewards[self._rows, self.seats]
        if len(ended := (step.terminated | step.truncated).nonzero()[0]):
            self._finals[ended] = [row_of(self._batch.position(row, final=True)) for row in ended.tolist()]
            self._live[ended] = False
            self._truncated |= step.truncated

    def _offenders(self, actions: Integers) -> Array | None:
        """The rows that lose by an illegal action, if any. An id out of range is an error in every mode."""
        states = self._batch.rows()
        row = self.game._engine.run(first_illegal_row, states, actions, self._live)
        if row < 0:
            return None
        if len(outside := np.flatnonzero((actions < 0) | (actions >= self.game.num_actions))):
            raise self._refusal(int(outside[0]), actions)
        if self._illegal == "raise":
            raise self._refusal(row, actions)
        if not self._warned:
            warnings.warn(f"the learner forfeits: {self._refusal(row, actions)}", stacklevel=4)
            self._warned = True
        offenders: Array = views(self.game, states)[1][self._rows, actions] == 0
        return offenders

    def _refusal(self, row: int, actions: Integers) -> IllegalMove:
        error = refusal(self.position(row), int(actions[row]))
        return error if self.size == 1 else IllegalMove(f"row {row}: {error}")

    def _forfeit(self, offenders: Array) -> None:
        self._owed[offenders] += forfeit_rewards(self.game.players, 0)[0]
        self._finals[offenders] = self._batch.rows()[offenders]
        self._live[offenders] = False


def _read_seat(seat: object, players: int) -> int | None:
    if isinstance(seat, str) and seat == "random":
        return None
    if as_integer(seat) not in range(players):
        raise OptionError(f"seat must be 'random' or a whole number from 0 to {players - 1}, not {quote(seat)}")
    return as_integer(seat)
