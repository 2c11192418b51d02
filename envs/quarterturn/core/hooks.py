"""The kernels that a game provides, and all that generic code may know of a position.

A position is a flat byte array whose first two bytes are the mover and the phase. The rest is the game's own,
but equal positions must have equal bytes. A game defines kernels with these names and arguments.
"""

from __future__ import annotations

from quarterturn.core.chance import roll
from quarterturn.jit.arrays import Array, Bytes, Flags, Integers, Stream, Tables
from quarterturn.jit.bits import load, popcount, signed, store
from quarterturn.jit.compiler import hook, kernel

MOVER, PHASE = 0, 1
NEW_TURN, MID_TURN, OVER = 0, 1, 2  # phases

REQUIRED = ("start", "is_legal", "play", "winners", "observe")


@hook
def start(tables: Tables, state: Bytes, stream: Stream) -> None:
    """Overwrite `state` with a first position."""
    raise NotImplementedError


@hook
def is_legal(tables: Tables, state: Bytes, action: int) -> bool:
    """Whether the mover may play this id. The id is in range and the game is not over."""
    raise NotImplementedError


@hook
def play(tables: Tables, state: Bytes, action: int) -> None:
    """Play a legal action in place, and set the mover and the phase."""
    raise NotImplementedError


@hook
def winners(tables: Tables, state: Bytes) -> int:
    """One bit for each seat that shares the win of a finished game; in a draw, all of them."""
    raise NotImplementedError


@hook
def observe(tables: Tables, state: Bytes, seat: int, out: Flags) -> None:
    """Overwrite the flat array `out` with what the seat sees."""
    raise NotImplementedError


# Optional: agents and solvers say so when they need one of these two and the game has none.


@hook
def heuristic(tables: Tables, state: Bytes, seat: int) -> int:
    """How well the seat stands in an unfinished game, from -4,000 to 4,000."""
    return 0


@hook
def score(tables: Tables, state: Bytes, seat: int) -> int:
    """The seat's points, from 0 to 4,000, in a game that the team with the most wins."""
    return 0


# Optional: a game of teams declares them here, and nowhere else.


@hook
def allies(tables: Tables, seat: int) -> int:
    """One bit for each seat in this seat's team, its own included. They win and lose together."""
    return 1 << signed(seat)


# Optional: a game replaces these to pay other rewards, or to be faster.


@hook
def team_score(tables: Tables, state: Bytes, seat: int) -> int:
    """The points of this seat's team; by default, the sum of its seats'."""
    total = 0
    for other in range(tables.players):
        if are_allies(tables, seat, other):
            total += score(tables, state, other)
    return total


@hook
def captains(tables: Tables) -> int:
    """One bit for the first seat of each team."""
    found = 0
    for seat in range(tables.players):
        team = allies(tables, seat)
        found |= team & -team
    return found


@hook
def stake(tables: Tables, seat: int) -> float:
    """The seat's part of its team's result. It is 1 in the smallest team, and all teams have as much at stake."""
    smallest = own = popcount(allies(tables, signed(seat)))
    for other in range(tables.players):
        smallest = min(smallest, popcount(allies(tables, other)))
    return smallest / own


@hook
def payoff(tables: Tables, state: Bytes, seat: int) -> float:
    """The seat's return so far."""
    return win_payoff(tables, state, seat)


@hook
def play_many(tables: Tables, states: Bytes, actions: Integers, where: Array, scratch: Integers) -> None:
    """`play` in each row that `where` marks. `scratch` has a spare number for each row."""
    for row in range(len(states)):
        if where[row]:
            play(tables, states[row], actions[row])


@hook
def write_mask(tables: Tables, state: Bytes, out: Flags) -> None:
    """Overwrite `out` with a 1 for each legal action. The game is not over."""
    for action in range(tables.num_actions):
        out[action] = is_legal(tables, state, action)


@hook
def count_actions(tables: Tables, state: Bytes) -> int:
    """How many actions are legal. The game is not over."""
    count = 0
    for action in range(tables.num_actions):
        count += is_legal(tables, state, action)
    return count


@hook
def nth_action(tables: Tables, state: Bytes, n: int) -> int:
    """The nth legal action, in any order that the position fixes."""
    action = -1
    while n >= 0:
        action += 1
        n -= is_legal(tables, state, action)
    return action


# What follows from the hooks, for every game.


@kernel
def are_allies(tables: Tables, seat: int, other: int) -> bool:
    return bool(allies(tables, signed(seat)) >> signed(other) & 1)


@kernel
def count_teams(tables: Tables) -> int:
    return signed(popcount(captains(tables)))


@kernel
def share(tables: Tables, winning: int, seat: int) -> float:
    """The part of the win that goes to the seat's team: 1/k for each of k winning teams."""
    return (winning >> signed(seat) & 1) / popcount(winning & captains(tables))


@kernel
def win_payoff(tables: Tables, state: Bytes, seat: int) -> float:
    """The default return of a `seat` in a `state`, given the game's `tables`.

    It is nothing until the end. Then it is the share of the win, scaled so that a sole winner gets 1 and all sum to 0.
    """
    if state[PHASE] != OVER:
        return 0.0
    teams = count_teams(tables)
    return stake(tables, seat) * (teams * share(tables, winners(tables, state), seat) - 1) / (teams - 1)


@kernel
def random_action(tables: Tables, state: Bytes, stream: Stream) -> int:
    return nth_action(tables, state, roll(stream, count_actions(tables, state)))


@kernel
def copy_state(source: Bytes, target: Bytes) -> None:
    """Overwrite the position `target` with `source`."""
    for at in range(0, target.size, 8):
        store(target, at, load(source, at))


@kernel
def show(tables: Tables, state: Bytes, seat: int, observation: Flags, mask: Flags) -> None:
    """Write a seat's observation and mask. Only the mover of an unfinished game has legal actions."""
    observe(tables, state, seat, observation)
    if seat == state[MOVER] and state[PHASE] != OVER:
        write_mask(tables, state, mask)
    else:
        for action in range(mask.size):
            mask[action] = 0
