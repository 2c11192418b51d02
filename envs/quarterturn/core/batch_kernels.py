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
    play,
    random_action,
    show,
    write_mask,
)
from quarterturn.jit.arrays import Array, Bytes, Flags, Integers, Stream, Tables
from quarterturn.jit.compiler import kernel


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
def _may_play(tables: Tables, state: Bytes, action: int) -> bool:
    return bool(state[PHASE] != OVER and 0 <= action < tables.num_actions and is_legal(tables, state, action))


@kernel
def play_rows(tables: Tables, states: Bytes, actions: Integers) -> bool:
    """False if it stopped at an illegal action."""
    for row in range(len(states)):
        if not _may_play(tables, states[row], actions[row]):
            return False
        play(tables, states[row], actions[row])
    return True


@kernel
def first_illegal_row(tables: Tables, states: Bytes, actions: Integers, where: Array) -> int:
    """-1 if every action is legal."""
    for row in range(len(states)):
        if where[row] and not _may_play(tables, states[row], actions[row]):
            return row
    return -1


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
    players = tables.players
    for row in range(len(states)):
        state = states[row]
        if where[row]:
            play(tables, state, actions[row])
            turns_left[row] = count_turn(state, turns_left[row])
        for seat in range(players):
            total = payoff(tables, state, seat)
            rewards[row, seat] = total - paid[row, seat]
            paid[row, seat] = total
        over = state[PHASE] == OVER
        done = over or turns_left[row] == 0
        terminated[row], truncated[row], ended[row] = over, done and not over, done
        if done:
            copy_state(state, finals[row])
            begin(tables, state, streams[row], starts)
            turns_left[row] = turn_limit
            for seat in range(players):
                paid[row, seat] = payoff(tables, state, seat)
    # A loop of its own: it has no hard branches, and never waits for bytes that were only just stored.
    for row in range(len(states)):
        state = states[row]
        movers[row] = state[MOVER]
        observe(tables, state, movers[row], observations[row])
        write_mask(tables, state, masks[row])
