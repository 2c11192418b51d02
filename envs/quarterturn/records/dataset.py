"""Records as arrays to learn from."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from quarterturn.core.errors import IllegalMove, OptionError, QuarterturnError, quote, unknown
from quarterturn.core.game import refusal, row_of, state_of
from quarterturn.core.hooks import MOVER, OVER, PHASE, copy_state, is_legal, play
from quarterturn.core.record import Record
from quarterturn.core.rows import board_dtype
from quarterturn.core.states import States, states_of
from quarterturn.core.steps import forfeit_rewards
from quarterturn.jit.arrays import Array, Bytes, Flags, Integers, Tables
from quarterturn.jit.compiler import kernel
from quarterturn.records.reader import read_records


class Dataset(NamedTuple):
    """The result of `dataset`. Each array has a row for each action.

    Attributes:
        observations: the mover's, before the action; rows x height x width x planes.
        masks: its legal actions, int8, rows x actions.
        actions: the id that was played.
        movers: the seat that played it.
        returns: the record's `result`, float32, rows x seats; NaN if the game is unfinished.
        games: which record it is from, counting from 0.
        positions: the `States` before the actions, for a tablebase to label. None only in a pickle from before 0.3.
    """

    observations: Array
    masks: Flags
    actions: Integers
    movers: Integers
    returns: Array
    games: Integers
    positions: States | None = None


def dataset(
    records: str | os.PathLike[str] | Record | Iterable[Record],
    *,
    agent: str | None = None,
    openings: bool | None = None,
    dtype: DTypeLike = "int8",
) -> Dataset:
    """Turn records of one game into arrays, for imitation and offline learning.

    Args:
        records: a `Record`, many of them, or the path of a file of them.
        agent: a name, to keep only the actions that this agent chose.
        openings: whether to keep the random actions that opened each game. By default, only if no `agent` is named.
        dtype: of the observations, `"int8"` or `"float32"`.

    Returns:
        A `Dataset`, with a row for each action.

    Raises:
        QuarterturnError: if there is no record, they are of several games, or none has that agent.

    Example:
        >>> result = qt.match("turning_points", ["greedy", "random"], games=10, opening=2, board="4x4")
        >>> qt.dataset([game.record for game in result.games], agent="greedy").observations.shape
        (70, 4, 4, 8)
    """
    dtype, listed = board_dtype(dtype), _listed(records)
    game, lengths = listed[0].game, np.array([len(record.actions) for record in listed])
    games = np.repeat(np.arange(len(listed)), lengths)
    actions = np.fromiter(itertools.chain.from_iterable(record.actions for record in listed), np.int64)
    lasts = np.array([row_of(record.start) for record in listed])
    states = np.empty((len(actions), lasts.shape[1]), np.uint8)
    if (row := game.engine.run(_replay, lasts, games, actions, states)) >= 0:
        raise IllegalMove(f"record {games[row]}: {refusal(state_of(game, states[row]), int(actions[row]))}")

    returns = states_of(game, lasts).returns.astype(np.float32)
    for number, record in enumerate(listed):
        if record.forfeit is not None:
            returns[number] = forfeit_rewards(game, record.forfeit)
        elif not record.truncated and lasts[number, PHASE] != OVER:
            returns[number] = np.nan

    movers, kept = states[:, MOVER].astype(np.int64), np.ones(len(actions), np.bool_)
    if not (agent is None if openings is None else openings):
        first_chosen = lengths.cumsum() - lengths + [record.opening for record in listed]
        kept &= np.arange(len(actions)) >= first_chosen[games]
    if agent is not None:
        names = dict.fromkeys(name for record in listed for name in record.agents or ())
        if agent not in names:
            raise unknown("agent", agent, names)
        seats = np.array([[name == agent for name in record.agents or [None] * game.players] for record in listed])
        kept &= seats[games, movers]
    positions, games = states_of(game, states[kept]), games[kept]
    observations, masks = positions.observations().astype(dtype, copy=False), positions.action_masks()
    return Dataset(observations, masks, actions[kept], movers[kept], returns[games], games, positions)


def _listed(records: object) -> list[Record]:
    if isinstance(records, str | os.PathLike):
        records = read_records(records)
    listed: list[Any] = list(records) if isinstance(records, Iterable) else [records]
    for number, record in enumerate(listed):
        if not isinstance(record, Record):
            raise QuarterturnError(f"a dataset is made of Records, or of a file of them, not of {quote(record)}")
        if record.game != listed[0].game:
            raise OptionError(f"a dataset is of one game, but record {number} is {record.game}, not {listed[0].game}")
    if not listed:
        raise QuarterturnError("a dataset needs at least one record")
    return listed


@kernel
def _replay(tables: Tables, positions: Bytes, games: Integers, actions: Integers, before: Bytes) -> int:
    """Play each row's action in its game, and keep the position before it. Gives the first illegal row, or -1."""
    for row in range(len(actions)):
        state, action = positions[games[row]], actions[row]
        copy_state(state, before[row])
        if state[PHASE] == OVER or not (0 <= action < tables.num_actions and is_legal(tables, state, action)):
            return row
        play(tables, state, action)
    return -1
