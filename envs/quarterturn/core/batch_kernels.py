"""The compiled loops behind Batch and States. Each takes one row for each game, so a thread can be given a slice.

Several short loops beat one long one: the processor overlaps more of their rows, and some become vector instructions.
"""

from quarterturn.core.chance import roll
from quarterturn.core.hooks import (
    MOVER,
    OVER,
    PHASE,
    copy_state,
    count_actions,
    is_legal,
    nth_action,
    observe,
    payoff,
    play_many,
    show,
    write_mask,
)
from quarterturn.core.steps import LIVE, TRUNCATED, begin, count_turn, ending_of, pay
from quarterturn.jit.arrays import Array, Bytes, Flags, Integers, Stream, Tables
from quarterturn.jit.bits import unsigned
from quarterturn.jit.compiler import kernel

BLOCK = 256  # games that a step takes through all its stages, while they are in the processor's cache


@kernel
def start_rows(tables: Tables, starts: Bytes, states: Bytes, streams: Stream, where: Array) -> None:
    for row in range(len(states)):
        if where[row]:
            begin(tables, states[row], streams[row], starts)


@kernel
def payoff_rows(tables: Tables, states: Bytes, out: Array) -> None:
    for row in range(len(states)):
        for seat in range(tables.players):
            out[row, seat] = payoff(tables, states[row], seat)


@kernel
def show_rows(tables: Tables, states: Bytes, seats: Integers, observations: Flags, masks: Flags) -> None:
    for row in range(len(states)):
        show(tables, states[row], seats[row], observations[row], masks[row])


@kernel
def observe_rows(tables: Tables, states: Bytes, seats: Integers, observations: Flags) -> None:
    for row in range(len(states)):
        observe(tables, states[row], seats[row], observations[row])


@kernel
def mask_rows(tables: Tables, states: Bytes, masks: Flags) -> None:
    for row in range(len(states)):
        if states[row, PHASE] != OVER:
            write_mask(tables, states[row], masks[row])


@kernel
def random_rows(tables: Tables, states: Bytes, streams: Stream, actions: Integers) -> None:
    for row in range(len(states)):
        actions[row] = roll(streams[row], count_actions(tables, states[row]))
    for row in range(len(states)):
        actions[row] = nth_action(tables, states[row], actions[row])


@kernel
def first_illegal_row(tables: Tables, states: Bytes, actions: Integers, where: Array) -> int:
    """-1 if every action is legal."""
    for row in range(len(states)):
        state, action = states[row], actions[row]
        if where[row] and not (
            state[PHASE] != OVER and 0 <= action < tables.num_actions and is_legal(tables, state, action)
        ):
            return row
    return -1


@kernel
def _pay_rows(tables: Tables, players: int, states: Bytes, paid: Array, rewards: Array) -> None:
    for row in range(len(states)):
        for seat in range(players):
            rewards[row, seat] = pay(tables, states[row], paid[row], seat)


@kernel
def _find_ends(
    states: Bytes, played: Array, turns_left: Integers, terminated: Array, truncated: Array, ended: Array
) -> bool:
    """Count the turn, and say whether any episode has ended."""
    for row in range(len(states)):
        turns_left[row] += played[row] * count_turn(states[row], 0)
        terminated[row] = states[row, PHASE] == OVER
    any_ended = False
    for row in range(len(states)):
        ending = ending_of(terminated[row], turns_left[row])
        ended[row], truncated[row] = ending != LIVE, ending == TRUNCATED
        any_ended |= ended[row]
    return any_ended


@kernel
def _show_movers(tables: Tables, states: Bytes, movers: Integers, observations: Flags, masks: Flags) -> None:
    for row in range(len(states)):
        movers[row] = states[row, MOVER]
        observe(tables, states[row], movers[row], observations[row])
    for row in range(len(states)):
        write_mask(tables, states[row], masks[row])


@kernel
def step_rows(
    tables: Tables,
    turn_limit: int,
    starts: Bytes,
    states: Bytes,
    finals: Bytes,  # where a row's last game ended
    ended: Array,
    turns_left: Integers,
    paid: Array,  # games x seats: the returns before this step
    streams: Stream,
    actions: Integers,
    where: Array,
    observations: Flags,
    masks: Flags,
    movers: Integers,
    rewards: Array,
    terminated: Array,
    truncated: Array,
) -> None:
    for first in range(0, len(states), BLOCK):
        rows = slice(first, min(first + BLOCK, len(states)))
        play_many(tables, states[rows], actions[rows], where[rows], movers[rows])
        if tables.players == 2:  # the same call, for which the compiler then needs no loop over seats
            _pay_rows(tables, 2, states[rows], paid[rows], rewards[rows])
        else:
            _pay_rows(tables, tables.players, states[rows], paid[rows], rewards[rows])
        if _find_ends(states[rows], where[rows], turns_left[rows], terminated[rows], truncated[rows], ended[rows]):
            for row in range(unsigned(rows.start), unsigned(rows.stop)):
                if ended[row]:
                    copy_state(states[row], finals[row])
                    begin(tables, states[row], streams[row], starts)
                    turns_left[row] = turn_limit
                    for seat in range(tables.players):
                        paid[row, seat] = payoff(tables, states[row], seat)
        _show_movers(tables, states[rows], movers[rows], observations[rows], masks[rows])
