"""The course of an episode: where it begins, what each step pays, when it is truncated, and what a forfeit gives.

`advance_rows` is a whole step. A `Batch` and the AEC environment, which are tuned, inline its parts in their own loops.
"""

from typing import Literal, TypeAlias

import numpy as np

from quarterturn.core.chance import roll
from quarterturn.core.errors import whole_number
from quarterturn.core.game import Game, State, bytes_of
from quarterturn.core.hooks import (
    MID_TURN,
    MOVER,
    OVER,
    PHASE,
    are_allies,
    copy_state,
    count_teams,
    is_legal,
    payoff,
    play_many,
    stake,
    start,
)
from quarterturn.jit.arrays import Array, Bytes, Integers, Stream, Tables
from quarterturn.jit.compiler import kernel

MaxCycles: TypeAlias = int | Literal["default"] | None
NEVER = 2**52  # a number of turns that no game reaches
LIVE, TRUNCATED, FINISHED, FORFEITED = range(4)  # endings; the last two are terminations


@kernel
def begin(tables: Tables, state: Bytes, stream: Stream, starts: Bytes) -> None:
    """Overwrite `state` with one of `starts`, or if there are none, with the game's own start."""
    if len(starts):
        copy_state(starts[roll(stream, len(starts))], state)
    else:
        start(tables, state, stream)


@kernel
def pay(tables: Tables, after: Bytes, returns: Array, seat: int) -> float:
    """A seat's reward for the action that led to this position: the change in its return, which `returns` keeps."""
    before, total = returns[seat], payoff(tables, after, seat)
    returns[seat] = total
    return float(total - before)


@kernel
def count_turn(after: Bytes, turns_left: int) -> int:
    """The turns that are left once an action has led to this position."""
    return turns_left - int(after[PHASE] != MID_TURN)


@kernel
def ending_of(is_over: bool, turns_left: int) -> int:
    """A game that ends on its last allowed turn is not truncated."""
    return FINISHED if is_over else LIVE if turns_left > 0 else TRUNCATED


@kernel
def forfeit_reward(tables: Tables, offender: int, seat: int) -> float:
    """The offender's team loses, and the others share the win."""
    return stake(tables, seat) * (-1.0 if are_allies(tables, offender, seat) else 1 / (count_teams(tables) - 1))


@kernel
def advance_rows(
    tables: Tables,
    states: Bytes,
    turns_left: Integers,
    endings: Bytes,
    returns: Array,  # games x seats, as the rules count them
    owed: Array,  # games x seats: the rewards are added to it
    actions: Integers,
    where: Array,
    played: Array,  # gets whether an action was played
    scratch: Integers,
) -> None:
    """Play in the marked games that have not ended. Whatever is not legal forfeits."""
    for row in range(len(states)):
        is_due, action = where[row] and endings[row] == LIVE, actions[row]
        played[row] = is_due and 0 <= action < tables.num_actions and is_legal(tables, states[row], action)
        if is_due and not played[row]:
            endings[row] = FORFEITED
            for seat in range(tables.players):
                owed[row, seat] += forfeit_reward(tables, states[row, MOVER], seat)
    play_many(tables, states, actions, played, scratch)
    for row in range(len(states)):
        if played[row]:
            state = states[row]
            turns_left[row] = count_turn(state, turns_left[row])
            endings[row] = ending_of(state[PHASE] == OVER, turns_left[row])
            for seat in range(tables.players):
                owed[row, seat] += np.float32(pay(tables, state, returns[row], seat))  # as a Batch rounds it


def turn_limit(game: Game, max_cycles: MaxCycles = "default") -> int:
    """The whole turns that an episode has left at its start."""
    if isinstance(max_cycles, str) and max_cycles == "default":
        max_cycles = game.definition.max_cycles
    return NEVER if max_cycles is None else min(NEVER, game.players * whole_number("max_cycles", max_cycles, 1))


def turns_left_at(after: State, turns_left: int) -> int:
    """`count_turn`, for Python."""
    return int(count_turn.function(bytes_of(after), turns_left))


def forfeit_rewards(game: Game, offender: int) -> tuple[float, ...]:
    return tuple(game.engine.run(forfeit_reward, int(offender), seat) for seat in range(game.players))
