"""Plays many games side by side, and keeps them as arrays."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields

import numpy as np

from quarterturn.agents.base import Agent
from quarterturn.core import hooks
from quarterturn.core.episodes import count_turn
from quarterturn.core.errors import OptionError
from quarterturn.core.game import Game, row_of
from quarterturn.core.hooks import MOVER, OVER, PHASE, payoff, play_many, share, winners
from quarterturn.core.progress import Progress
from quarterturn.jit.arrays import Array, Bytes, Integers, Tables
from quarterturn.jit.compiler import kernel

ACTION = np.int32  # as a Log keeps one

_OPENING_TRIES = 100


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

    def plays(self) -> Iterator[tuple[bytes, bytes]]:
        """The bytes of each game's start and of its actions."""
        starts, size, actions = self.starts.tobytes(), self.starts.shape[1], self.actions.tobytes()
        ends = (self.lengths.cumsum() * self.actions.itemsize).tolist()
        for row, (first, last) in enumerate(itertools.pairwise([0, *ends])):
            yield starts[row * size : (row + 1) * size], actions[first:last]

    def by_agent(self, by_seat: Array) -> Array:
        """From games x seats to games x agents."""
        return np.take_along_axis(by_seat, self.seatings.argsort(axis=1), axis=1)


def draw_opening(
    game: Game, starts: Bytes, length: int, turn_limit: int, random: np.random.Generator
) -> tuple[Bytes, list[int]]:
    """One of the starts, or with none the game's own, and random actions from it, after which the game goes on."""
    engine, mask = game._engine, np.empty(game.num_actions, np.int8)
    cause = f"{game} is over by then;"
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
        if turns_left <= 0:
            cause = "max_cycles ends the game first; raise that, or"
        elif state[PHASE] != OVER:
            return start, actions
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
    states, turns_left = starts.copy(), np.full(count, turn_limit, np.int64)
    due = np.equal(seatings[np.arange(count), starts[:, MOVER]], np.arange(len(players))[:, None])
    playing, spare, lengths = np.ones(count, np.bool_), np.empty(count, np.int64), np.zeros(count, np.int64)
    history: list[Integers] = []
    while live:
        if len(history) < openings.shape[1]:
            actions = openings[:, len(history)].astype(np.int64)
        else:
            actions = np.empty(count, np.int64)
            for index, player in enumerate(players):
                if len(rows := due[index].nonzero()[0]):
                    actions[rows] = player.choose(game, states.take(rows, 0))
        history.append(actions)
        arrays = seatings, actions, states, playing, due, turns_left, lengths, spare
        if ended := game._engine.run_unchecked(_advance, *arrays):
            live -= ended
            progress(ended)
    returns, shares = np.empty(seatings.shape), np.empty(seatings.shape)
    game._engine.run_unchecked(_settle, states, returns, shares)
    played = np.array(history, ACTION).T[np.arange(len(history)) < lengths[:, None]]
    return Log(seatings, starts, returns, shares, lengths, played)


@kernel
def _advance(
    tables: Tables,
    seatings: Integers,
    actions: Integers,
    states: Bytes,
    playing: Array,
    due: Array,  # agents x games: whether it is to move
    turns_left: Integers,
    lengths: Integers,
    spare: Integers,
) -> int:
    """Play an action in each game that goes on, and count those that end."""
    play_many(tables, states, actions, playing, spare)
    ended = 0
    for row in range(len(states)):
        if playing[row]:
            lengths[row] += 1
            turns_left[row] = count_turn(states[row], turns_left[row])
            playing[row] = states[row, PHASE] != OVER and turns_left[row] > 0
            ended += not playing[row]
            for agent in range(len(due)):
                due[agent, row] = playing[row] & (agent == seatings[row, states[row, MOVER]])
    return ended


@kernel
def _settle(tables: Tables, states: Bytes, returns: Array, shares: Array) -> None:
    for row in range(len(states)):
        for seat in range(tables.players):
            returns[row, seat] = payoff(tables, states[row], seat)
            shares[row, seat] = share(winners(tables, states[row]), seat) if states[row, PHASE] == OVER else 0
