"""Fail-soft alpha-beta with a transposition table. Depth counts whole turns.

A value is for the team that moves. A finished game is worth 0 if drawn, and otherwise plus or minus WIN and
the final lead, or where no score is kept, WIN and the turns to spare. So a value depends on the position and
the depth alone, and the table answers only for the very depth that it stored.
"""

import math
from typing import NamedTuple

import numpy as np

from quarterturn.core.chance import roll, scramble
from quarterturn.core.hooks import (
    MID_TURN,
    MOVER,
    OVER,
    PHASE,
    allies,
    are_allies,
    copy_state,
    count_actions,
    heuristic,
    nth_action,
    play,
    random_action,
    team_score,
    winners,
)
from quarterturn.jit.arrays import Array, Bytes, Flags, Integers, Stream, Tables
from quarterturn.jit.bits import load, signed
from quarterturn.jit.compiler import kernel

WIN, INFINITY, UNKNOWN = 10_000, 30_000, 32_000
STOP, NODES, GUESSES, KEEPS_SCORE, USES_HEURISTIC = range(5)  # places in Work.status
AT_LEAST, AT_MOST = 1, 2  # what a stored value says; both if it is exact
BUCKET = 4  # entries that share a cache line
NO_ACTION = -1
_LOOK_FIRST_TURNS = 4  # from this depth on it pays to play each action once just to order them
_SURVEYED_LINES = 32  # one is not enough, as it may end early
_ACTION_BITS = 24  # a ranked action is its priority, shifted up this far, plus its id

ENTRY = np.dtype(
    [
        ("check", np.uint64),
        ("value", np.int16),
        ("action", np.uint16),
        ("turns", np.uint8),
        ("bound", np.uint8),
        ("guessed", np.bool_),  # whether the search below ran out of depth anywhere
        ("effort", np.uint8),  # log2 of the nodes below; the cheapest entry of a bucket is replaced
    ],
    align=True,
)


class Work(NamedTuple):
    stack: Bytes  # plies x position; the root is row 0
    ranked: Integers  # plies x actions
    history: Integers  # for each seat and action, how much it has cut off
    table: Array  # ENTRY, a whole number of buckets
    status: Integers


@kernel
def _leaf_value(tables: Tables, status: Integers, state: Bytes, seat: int, turns: int) -> int:
    if state[PHASE] != OVER:
        status[GUESSES] += 1
        return heuristic(tables, state, seat) if status[USES_HEURISTIC] else 0
    if status[KEEPS_SCORE]:
        rival = 0
        for other in range(tables.players):
            if not are_allies(tables, seat, other):
                rival = max(rival, team_score(tables, state, other))
        lead = team_score(tables, state, seat) - rival
        return lead + WIN * ((lead > 0) - (lead < 0))
    winning = winners(tables, state)
    if winning == allies(tables, seat):
        return WIN + turns
    return 0 if winning >> seat & 1 else -WIN - turns


@kernel
def _locate(table: Array, state: Bytes) -> tuple[int, np.uint64]:
    """A position's bucket and its check, from two independent hashes, so all 64 bits guard against a mix-up."""
    place, check = np.uint64(1), np.uint64(2)
    for at in range(0, state.size, 8):
        word = np.uint64(load(state, at))
        place, check = scramble(place + word), scramble(check ^ word)
    return BUCKET * signed((place >> 32) * np.uint64(len(table) // BUCKET) >> 32), check


@kernel
def _slot(table: Array, bucket: int, check: np.uint64) -> int:
    """The position's own entry, or else the one to replace."""
    cheapest = bucket
    for slot in range(bucket, bucket + BUCKET):
        if table[slot].check == check:
            return slot
        if table[slot].effort < table[cheapest].effort:
            cheapest = slot
    return cheapest


@kernel
def _look_up(work: Work, bucket: int, check: np.uint64, turns: int, alpha: int, beta: int) -> tuple[int, int]:
    """The stored value if it settles this window, else UNKNOWN; and the stored best action."""
    entry = work.table[_slot(work.table, bucket, check)]
    if entry.check != check:
        return UNKNOWN, NO_ACTION
    value = signed(entry.value)
    if entry.turns == turns and (entry.bound & AT_LEAST or value <= alpha) and (entry.bound & AT_MOST or value >= beta):
        work.status[GUESSES] += entry.guessed
        return value, signed(entry.action)
    return UNKNOWN, signed(entry.action)


@kernel
def _promise(tables: Tables, work: Work, ply: int, action: int, turns: int, beta: int) -> int:
    """How good an action looks: best if it ends the game or the table already shows that it cuts off."""
    seat, child = signed(work.stack[ply, MOVER]), work.stack[ply + 1]
    copy_state(work.stack[ply], child)
    play(tables, child, action)
    if child[PHASE] == OVER:
        return WIN
    if not are_allies(tables, seat, child[MOVER]):
        bucket, check = _locate(work.table, child)
        if _look_up(work, bucket, check, turns - 1, -beta, 1 - beta)[0] <= -beta:
            return WIN
    return heuristic(tables, child, seat)


@kernel
def _rank(tables: Tables, work: Work, ply: int, turns: int, beta: int, favourite: int) -> int:
    """List a ply's actions with their priorities: the favourite, then by promise, then by history."""
    state = work.stack[ply]
    count = count_actions(tables, state)
    for nth in range(count):
        action = nth_action(tables, state, nth)
        priority = work.history[state[MOVER], action] + ((action == favourite) << 37)
        if turns >= _LOOK_FIRST_TURNS:
            priority += _promise(tables, work, ply, action, turns, beta) << 20
        work.ranked[ply, nth] = priority << _ACTION_BITS | action
    return count


@kernel
def _take_best(ranked: Integers, count: int) -> int:
    """Remove and return the first in priority. Most nodes are cut off before sorting would pay."""
    best = ranked[count - 1]
    for index in range(count - 1):  # min and max, so that there is no branch to mispredict
        best, ranked[index] = max(best, ranked[index]), min(best, ranked[index])
    return signed(best) & (1 << _ACTION_BITS) - 1


@kernel
def _descend(tables: Tables, work: Work, ply: int, action: int, turns: int) -> int:
    """Play from stack[ply] into the next row. At a leaf, the value for the seat that played; else UNKNOWN."""
    state = work.stack[ply + 1]
    copy_state(work.stack[ply], state)
    play(tables, state, action)
    work.status[NODES] += 1
    turns -= state[PHASE] != MID_TURN
    if state[PHASE] == OVER or turns == 0 or ply + 2 == len(work.stack):
        return _leaf_value(tables, work.status, state, signed(work.stack[ply, MOVER]), turns)
    return UNKNOWN


@kernel
def _search(tables: Tables, work: Work, ply: int, turns: int, alpha: int, beta: int) -> int:
    """The value of stack[ply], where `_descend` found no leaf, for the seat that played into it."""
    state, status = work.stack[ply], work.status
    turns -= state[PHASE] != MID_TURN
    sign = 1 if are_allies(tables, state[MOVER], work.stack[ply - 1, MOVER]) else -1
    if sign < 0:
        alpha, beta = -beta, -alpha

    is_deep = turns > 1  # in the last turn, the table and the ordering cost more than they save
    bucket, check, favourite = 0, np.uint64(0), NO_ACTION
    if is_deep:
        bucket, check = _locate(work.table, state)
        value, favourite = _look_up(work, bucket, check, turns, alpha, beta)
        if value != UNKNOWN:
            return sign * value

    nodes, guesses, best = status[NODES], status[GUESSES], -INFINITY
    count = _rank(tables, work, ply, turns, beta, favourite) if is_deep else count_actions(tables, state)
    for left in range(count, 0, -1):
        action = _take_best(work.ranked[ply], left) if is_deep else nth_action(tables, state, left - 1)
        value = _descend(tables, work, ply, action, turns)
        if value == UNKNOWN:
            value = _search(tables, work, ply + 1, turns, max(alpha, best), beta)
            if status[STOP]:
                return 0
        if value > best:
            best, favourite = value, action
            if best >= beta:
                credit = work.history[state[MOVER], action]
                work.history[state[MOVER], action] = credit + turns * turns - (credit >> 10)
                break

    if is_deep:
        entry = work.table[_slot(work.table, bucket, check)]
        entry.check, entry.value, entry.action, entry.turns = check, best, favourite & 0xFFFF, turns
        entry.bound = AT_LEAST * (best > alpha) | AT_MOST * (best < beta)
        entry.guessed, entry.effort = status[GUESSES] > guesses, math.log2(status[NODES] - nodes)
    return sign * best


@kernel
def value_of(tables: Tables, work: Work, action: int, turns: int, alpha: int, beta: int) -> int:
    """The value of an action at the root."""
    value = _descend(tables, work, signed(0), action, turns)
    return _search(tables, work, signed(1), turns, alpha, beta) if value == UNKNOWN else value


@kernel
def reach(tables: Tables, work: Work, turns: int, goal: int, favourite: int, most: int, found: Flags) -> int:
    """Mark up to `most` actions of the root that are worth `goal` or more.

    The result bounds the root's value: from below if it reaches the goal, and from above if not.
    """
    best = -INFINITY
    for left in range(_rank(tables, work, signed(0), turns, goal, favourite), 0, -1):
        action = _take_best(work.ranked[0], left)
        value = value_of(tables, work, action, turns, goal - 1, goal)
        best = max(best, value)
        if value >= goal:
            found[action] = 1
            most -= 1
        if most == 0 or work.status[STOP]:
            break
    return best


@kernel
def best_rows(
    tables: Tables, work: Work, turns: int, roots: Bytes, streams: Stream, out: Integers, values: Array
) -> None:
    """For each root, one of its best actions at random: the first of them in a shuffled order.

    If `values` has rows, each legal action gets a value there: exact for the best ones, and lower for all others.
    """
    slack = signed(len(values) > 0)
    for row in range(len(roots)):
        root, order, best = roots[row], work.ranked[0], -INFINITY + 1
        copy_state(root, work.stack[0])
        count = count_actions(tables, root)
        for nth in range(count):
            order[nth] = nth
        for left in range(count, 0, -1):
            drawn = roll(streams[row], left)
            action = nth_action(tables, root, order[drawn])
            order[drawn] = order[left - 1]
            value = value_of(tables, work, action, turns, best - slack, signed(INFINITY))
            if slack:
                values[row, action] = value
            if value > best:
                best, out[row] = value, action
            if work.status[STOP]:
                return


@kernel
def survey(tables: Tables, root: Bytes, state: Bytes, stream: Stream, turns: int) -> tuple[float, int]:
    """log10 of how many lines of play there are within `turns` whole turns, and the most turns that one lasted.

    Along a random line, the product of the choices has that number for its mean (Knuth, 1975).
    """
    total, longest = -np.inf, 0
    for _ in range(_SURVEYED_LINES):
        copy_state(root, state)
        lines, played = 0.0, 0
        while played < turns and state[PHASE] != OVER:
            lines += math.log(count_actions(tables, state))
            play(tables, state, random_action(tables, state, stream))
            played += state[PHASE] != MID_TURN
        total, longest = np.logaddexp(total, lines), max(longest, played)
    return (total - math.log(_SURVEYED_LINES)) / math.log(10), longest
