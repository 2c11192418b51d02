"""Plays many games side by side, and keeps them as arrays."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from quarterturn.agents.base import Agent
from quarterturn.core import hooks
from quarterturn.core.episodes import count_turn
from quarterturn.core.errors import OptionError
from quarterturn.core.game import Game, row_of
from quarterturn.core.hooks import MOVER, OVER, PHASE, payoff, play, share, winners
from quarterturn.core.progress import Progress
from quarterturn.jit.arrays import Array, Bytes, Integers, Tables
from quarterturn.jit.bits import signed
from quarterturn.jit.compiler import kernel

_OPENING_TRIES = 100
_NOBODY = -1  # is to move in a game that has ended


@dataclass(frozen=True, eq=False)
class Log:
    """Games that have ended, with a row for each."""

    seatings: Integers  # games x seats: which agent sat there
    starts: Bytes
    returns: Array  # games x seats
    shares: Array  # games x seats: of the win; none in a truncated game
    lengths: Integers
    actions: Array  # those of one game after another

    def __len__(self) -> int:
        return len(self.lengths)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Log) and all(map(np.array_equal, vars(self).values(), vars(other).values()))

    @property
    def truncated(self) -> Array:
        return np.logical_not(self.shares.any(axis=1))

    def lines(self) -> list[Array]:
        """Each game's actions."""
        return [self.actions[first:last] for first, last in itertools.pairwise([0, *self.lengths.cumsum().tolist()])]

    def by_agent(self, by_seat: Array) -> Array:
        """From games x seats to games x agents."""
        return np.take_along_axis(by_seat, self.seatings.argsort(axis=1), axis=1)


def draw_opening(
    game: Game, starts: Bytes, length: int, turn_limit: int, random: np.random.Generator
) -> tuple[Bytes, list[int]]:
    """One of the starts, or with none the game's own, and random actions from it, after which the game goes on."""
    engine, mask = game._engine, np.empty(game.num_actions, np.int8)
    for _ in range(_OPENING_TRIES):
        seed = int(random.integers(2**63))
        start = starts[seed % len(starts)] if len(starts) else row_of(game.start(seed))
        state, turns_left, actions = start.copy(), turn_limit, list[int]()
        while len(actions) < length and state[PHASE] != OVER:
            engine.run_unchecked(hooks.write_mask, state, mask)
            legal = mask.nonzero()[0]
            actions.append(int(legal[random.integers(len(legal))]))
            engine.run_unchecked(hooks.play, state, actions[-1])
            turns_left = count_turn.function(state, turns_left)
        if state[PHASE] != OVER and turns_left > 0:
            return start, actions
    cause = "max_cycles ends the game first; raise that, or" if turns_left <= 0 else f"{game} is over by then;"
    raise OptionError(f"an opening of {length} random actions leaves nothing to play, as {cause} use a shorter one")


def play_games(
    game: Game,
    players: Sequence[Agent],
    seatings: Integers,
    starts: Bytes,
    openings: Integers,
    turn_limit: int,
    progress: Progress,
) -> Log:
    """Each array has a row for each game."""
    part = min(1024, max(64, len(seatings) // 8))  # large enough for a network, small enough for a progress bar
    parts = [slice(first, first + part) for first in range(0, len(seatings), part)]
    logs = [_play(game, players, seatings[rows], starts[rows], openings[rows], turn_limit, progress) for rows in parts]
    return Log(*(np.concatenate([getattr(log, column.name) for log in logs]) for column in fields(Log)))


def _play(
    game: Game,
    players: Sequence[Agent],
    seatings: Integers,
    starts: Bytes,
    openings: Integers,
    turn_limit: int,
    progress: Progress,
) -> Log:
    live = count = len(seatings)
    states, due = starts.copy(), seatings[np.arange(count), starts[:, MOVER]]
    turns_left, lengths = np.full(count, turn_limit), np.zeros(count, np.int64)
    returns, shares = np.zeros(seatings.shape), np.zeros(seatings.shape)
    history: list[Array] = []
    while live:
        actions = np.empty(count, np.int32)
        if len(history) < openings.shape[1]:
            actions[:] = openings[:, len(history)]
        else:
            for index, player in enumerate(players):
                if len(rows := (due == index).nonzero()[0]):
                    actions[rows] = player.choose(game, states.take(rows, axis=0))
        history.append(actions)
        arrays = seatings, actions, states, due, turns_left, lengths, returns, shares
        if ended := game._engine.run_unchecked(_advance, *arrays):
            live -= ended
            progress(ended)
    played = np.transpose(history)[np.arange(len(history)) < lengths[:, None]]
    return Log(seatings, starts, returns, shares, lengths, played)


@kernel
def _advance(
    tables: Tables,
    seatings: Integers,
    actions: Array,
    states: Bytes,
    due: Integers,  # which agent is to move
    turns_left: Integers,
    lengths: Integers,
    returns: Array,
    shares: Array,
) -> int:
    """Play an action in each game that goes on, and count those that end."""
    ended = 0
    for row in range(len(states)):
        if due[row] == _NOBODY:
            continue
        state = states[row]
        play(tables, state, signed(actions[row]))
        due[row], turns_left[row] = seatings[row, state[MOVER]], count_turn(state, turns_left[row])
        lengths[row] += 1
        if state[PHASE] == OVER or turns_left[row] == 0:
            due[row] = _NOBODY
            ended += 1
            for seat in range(tables.players):
                returns[row, seat] = payoff(tables, state, seat)
                shares[row, seat] = share(winners(tables, state), seat) if state[PHASE] == OVER else 0
    return ended
