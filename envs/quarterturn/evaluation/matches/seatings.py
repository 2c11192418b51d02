"""Who meets whom, and who sits where."""

import itertools
import math

import numpy as np

from quarterturn.jit.arrays import Integers

MAX_TABLES = 200  # for three players or more, unless it takes more for every pair to meet
_CANDIDATES = 100  # random tables, of which the one that evens out the pairs best is taken


def one_round(players: int) -> Integers:
    """The fewest orders in which each agent has each seat, and sits just after each other agent, equally often.

    This is a Williams design. For two or three players it is every order.
    """
    zigzag = np.array([(seat + 1) // 2 * (1 if seat % 2 else -1) for seat in range(players)])
    orders = (zigzag + np.arange(players)[:, None]) % players
    return np.concatenate([orders, orders[:, ::-1]]) if players % 2 else orders


def cycle(players: int, games: int) -> Integers:
    """The orders that a match plays again and again: all of them, round by round, or one round if that is too many."""
    orders = one_round(players)
    if math.factorial(players) > games:
        return orders
    # Renaming the agents turns a round into itself, or into one that has no order in common with it.
    rounds = {tuple(sorted(map(tuple, np.array(names)[orders]))) for names in itertools.permutations(range(players))}
    return np.concatenate(sorted(rounds))


def rounded(players: int, games: int) -> int:
    """How many games a match has, once its cycles are whole."""
    length = math.factorial(players) if math.factorial(players) <= games else len(one_round(players))
    return -(-games // length) * length


def seatings(players: int, games: int, random: np.random.Generator) -> Integers:
    """games x seats: which agent sits there. Each cycle names the agents anew."""
    orders = cycle(players, games)
    names = random.permuted(np.tile(np.arange(players), (rounded(players, games) // len(orders), 1)), axis=1)
    return names[:, orders].reshape(-1, players)


def tables(agents: int, players: int, random: np.random.Generator) -> list[tuple[int, ...]]:
    """The groups that play a match, in ascending order. Every pair meets, and all agents play equally often."""
    copies, spare = divmod(players, agents)
    if players == 2 or math.comb(agents, spare) <= MAX_TABLES:
        groups = itertools.combinations(range(agents), spare)
        return sorted(tuple(sorted((*range(agents),) * copies + group)) for group in groups)
    return sorted(_cyclic_tables(agents, players, random))


def _cyclic_tables(agents: int, players: int, random: np.random.Generator) -> set[tuple[int, ...]]:
    """With the agents in a ring, each table comes with all its rotations. So pairs as far apart meet as often."""

    def distances(table: tuple[int, ...]) -> Integers:
        return np.bincount((np.subtract.outer(table, table) % agents).ravel(), minlength=agents)[1:]

    found: set[tuple[int, ...]] = set()
    met = np.zeros(agents - 1, np.int64)
    while len(found) + agents <= MAX_TABLES or not met.all():
        drawn = (tuple(sorted(random.choice(agents, players, replace=False).tolist())) for _ in range(_CANDIDATES))
        best = min(drawn, key=lambda table: (table in found, np.square(met + distances(table)).sum()))
        if best not in found:
            found |= {tuple(sorted((agent + shift) % agents for agent in best)) for shift in range(agents)}
            met += distances(best)
    return found
