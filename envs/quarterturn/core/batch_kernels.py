"""The compiled loops behind Batch and States. Each takes one row for each game, so a thread can be given a slice."""

from quarterturn.core.episodes import begin, count_turn
from quarterturn.core.hooks import (
    MOVER,
    OVER,
    PHASE,
    copy_state,
    is_legal,
    observe,
    payoff,
    play_many,
    random_action,
    show,
    write_mask,
)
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
        actions[row] = random_action(tables, states[row], streams[row])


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
def _pay(tables: Tables, players: int, states: Bytes, paid: Array, rewards: Array) -> None:
    for row in range(len(states)):
        for seat in range(players):
            total = payoff(tables, states[row], seat)
            rewards[row, seat] = total - paid[row, seat]
            paid[row, seat] = total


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
            _pay(tables, 2, states[rows], paid[rows], rewards[rows])
        else:
            _pay(tables, tables.players, states[rows], paid[rows], rewards[rows])
        for row in range(unsigned(rows.start), unsigned(rows.stop)):
            state = states[row]
            left = turns_left[row] = count_turn(state, turns_left[row]) if where[row] else turns_left[row]
            over = state[PHASE] == OVER
            done = over or left == 0
            terminated[row], truncated[row], ended[row] = over, done and not over, done
            if done:
                copy_state(state, finals[row])
                begin(tables, state, streams[row], starts)
                turns_left[row] = turn_limit
                for seat in range(tables.players):
                    paid[row, seat] = payoff(tables, state, seat)
        # A loop of its own: it has no hard branches, and never waits for bytes that were only just stored.
        for row in range(unsigned(rows.start), unsigned(rows.stop)):
            state = states[row]
            movers[row] = state[MOVER]
            observe(tables, state, movers[row], observations[row])
            write_mask(tables, state, masks[row])
