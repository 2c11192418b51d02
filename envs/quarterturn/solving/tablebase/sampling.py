"""Draws positions from a table, uniformly among those with a wanted result."""

import math

import numpy as np

from quarterturn.core.defining.tablebase_plan import DRAW, LONGEST
from quarterturn.core.errors import OptionError, quote, whole_number
from quarterturn.jit.arrays import Array, Bytes, Integers
from quarterturn.solving.tablebase.probe import Probe

_AT_ONCE = 1 << 20  # entries
_SCANNED_FOR_A_GUESS = 40  # entries that can be read in order, in the time that one takes at random


def wanted_results(value: object, turns: object) -> Array:
    """For each byte that an entry can hold, whether it has that value and that many of the winner's turns."""
    ends_in = np.arange(DRAW + 1)
    values = np.where(ends_in == DRAW, 0, np.where(ends_in % 2, 1, -1))
    wanted: Array = (ends_in <= LONGEST) | (ends_in == DRAW)
    if value is not None:
        wanted &= values == whole_number("value", value, -1, 1)
    if turns is None:
        wanted[0] = False  # a finished game is of no use as a start
        return wanted
    if value == 0:
        raise OptionError(f"a draw has no number of turns, so value=0 cannot go with turns={quote(turns)}")
    low, high = turns if isinstance(turns, tuple | list) and len(turns) == 2 else (turns, turns)
    low = whole_number("turns, or the first of a pair,", low, 0)
    high = whole_number("the second of turns", LONGEST + low if high is None else high, low)
    wanted &= [ends != DRAW and low <= (ends + 1) // 2 <= high for ends in range(DRAW + 1)]
    return wanted


def count_positions(probe: Probe, wanted: Array) -> int:
    census = probe.entries.census
    draws = probe.plan.positions - sum(census)
    return sum(count for count, is_wanted in zip(census, wanted, strict=False) if is_wanted) + draws * int(wanted[DRAW])


def draw_positions(probe: Probe, wanted: Array, count: int, mover: int, random: np.random.Generator) -> Bytes:
    """With replacement. Common results are found by guessing, and rare ones by reading the whole table."""
    plan, table, size = probe.plan, probe.entries, len(probe.entries.unchecked)
    guesses = plan.positions / count_positions(probe, wanted)  # for each position found
    pool = _find_all(table.read_all(), wanted) if count * guesses * _SCANNED_FOR_A_GUESS > size else None
    found, missing = [], count
    while missing > 0:
        if pool is None:
            entries = random.integers(size, size=min(_AT_ONCE, math.ceil(1.2 * guesses * missing)))
            entries = entries[wanted[table.unchecked[entries]]]
            table.read(entries)
        else:
            entries = random.choice(pool, min(_AT_ONCE, missing))
        found.append(plan.place(table.index, entries, random.integers(plan.images, size=len(entries)), mover))
        missing -= len(found[-1])
    return np.concatenate(found)[:count]


def _find_all(ends_in: Bytes, wanted: Array) -> Integers:
    low, high = np.flatnonzero(wanted)[[0, -1]].astype(np.uint8)
    found = []
    for start in range(0, len(ends_in), _AT_ONCE):
        near = start + np.flatnonzero(ends_in[start : start + _AT_ONCE] - low <= high - low)  # lower ones wrap round
        found.append(near[wanted[ends_in[near]]])
    return np.concatenate(found)
