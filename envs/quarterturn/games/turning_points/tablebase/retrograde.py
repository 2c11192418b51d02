"""One step backwards from the full board, for all the ways in which the arrows on one set of cells can face.

A set of k cells has 4**k bits, which say whether the mover can reach a goal. The arrows' directions are the digits of
a bit's number, in base 4. The first three digits pick a bit of a word, and the next three a word of a *block*.

No chain is followed among those six *inner* arrows. For each of them a block has a *row*: the set's bits as they are
once that arrow has been turned, and the chain has run on from it. A row is a copy of others, moved by one notch, so
the rows are worked out again and again until none changes. The other arrows face one way throughout a block, and the
chain is simply followed through them. The inner arrows are those with the fewest neighbours, which chains seldom turn.
"""

from typing import NamedTuple

import numpy as np

from quarterturn.authoring import Array, Integers, bits, kernel
from quarterturn.games.turning_points.geometry import NO_CELL

IN_WORD, INNER = 3, 6  # digits
WORDS = 4 ** (INNER - IN_WORD)  # in a block's row
OWN, ROWS = INNER, INNER + 1  # the last row has the set's own bits

# [digit, direction]: the bits of a word in which that arrow faces that way
_FACING = (
    np.packbits(
        np.arange(64) >> 2 * np.arange(IN_WORD)[:, None, None] & 3 == np.arange(4)[:, None], axis=2, bitorder="little"
    )
    .view(np.uint64)
    .reshape(IN_WORD, 4)
)
_GAPS = np.array([0x0303030303030303, 0x000F000F000F000F, 0x000000FF000000FF], np.uint64)


class Work(NamedTuple):
    faced: Integers  # [arrow, direction]: the arrow there, or NO_CELL
    rows: Array  # uint64: the ROWS of one block after another x WORDS
    stop: Array  # set when the build is called off


@kernel
def _after_chain(work: Work, block: int, arrow: int, way: int) -> int:
    """The row that has a block's bits once the chain has run on from an arrow that faces this way."""
    faced = work.faced[arrow, way]
    while faced >= INNER:
        shift = 2 * (faced - INNER)
        way = (block >> shift) + 1 & 3
        block, faced = block & ~(3 << shift) | way << shift, work.faced[bits.unsigned(faced), bits.unsigned(way)]
    return bits.unsigned(block * ROWS + (OWN if faced == NO_CELL else faced))


@kernel
def _turn_within_words(work: Work, block: int, arrow: int) -> bool:
    """Work out one row, and say whether it has changed. An arrow that faces west turns to face north, and so on."""
    north, east = work.rows[_after_chain(work, block, arrow, 0)], work.rows[_after_chain(work, block, arrow, 1)]
    south, west = work.rows[_after_chain(work, block, arrow, 2)], work.rows[_after_chain(work, block, arrow, 3)]
    row, notch, changes = work.rows[block * ROWS + arrow], np.uint64(1 << 2 * arrow), np.uint64(0)
    is_north, is_east, is_south, is_west = _FACING[arrow, 0], _FACING[arrow, 1], _FACING[arrow, 2], _FACING[arrow, 3]
    for at in range(WORDS):
        word = (east[at] & is_east | south[at] & is_south | west[at] & is_west) >> notch
        word |= (north[at] & is_north) << notch * np.uint64(3)
        changes |= word ^ row[at]
        row[at] = word
    return bool(changes)


@kernel
def _turn_whole_words(work: Work, block: int, arrow: int, notch: int) -> bool:
    """The same for an arrow whose next direction lies `notch` words further on."""
    row, changes = work.rows[block * ROWS + arrow], np.uint64(0)
    for way in range(4):
        turned = way + 1 & 3
        source = work.rows[_after_chain(work, block, arrow, turned)]
        for run in range(0, WORDS, 4 * notch):
            for at in range(run, run + notch):
                word = source[bits.unsigned(at + turned * notch)]
                changes |= word ^ row[bits.unsigned(at + way * notch)]
                row[bits.unsigned(at + way * notch)] = word
    return bool(changes)


@kernel
def run_chains(work: Work, own: Array) -> None:
    """Fill in the rows for a set with these bits. Whatever they held before, every chain ends, so they settle."""
    blocks, arrows, changed = len(own) // WORDS, len(work.faced), True
    for block in range(blocks):
        for row in range(ROWS):
            target, source = work.rows[block * ROWS + row], own[block * WORDS :]
            for at in range(WORDS):
                target[at] = source[at]
    while changed:
        changed = False
        for block in range(blocks - 1, -1, -1):  # a turn mostly leads to a later block
            if work.stop[0]:
                return
            for arrow in range(min(arrows, IN_WORD)):
                changed |= _turn_within_words(work, block, arrow)
            # One call for each, so that the compiler knows the length of a run.
            changed |= arrows > 3 and _turn_whole_words(work, block, 3, 1)
            changed |= arrows > 4 and _turn_whole_words(work, block, 4, 4)
            changed |= arrows > 5 and _turn_whole_words(work, block, 5, 16)


@kernel
def _without_digit(number: int, digit: int) -> int:
    return number >> 2 * digit + 2 << 2 * digit | number & (1 << 2 * digit) - 1


@kernel
def _in_any_direction(word: np.uint64, arrow: int) -> np.uint64:
    """The 16 bits that say whether any of a word's is set, whichever way this arrow faces."""
    notch = np.uint64(1 << 2 * arrow)
    word |= word >> notch
    word = (word | word >> notch + notch) & _FACING[arrow, 0]
    if arrow == 0:  # close up the gaps
        word = (word | word >> np.uint64(3)) & _GAPS[0]
        word = (word | word >> np.uint64(6)) & _GAPS[1]
    if arrow <= 1:
        word = (word | word >> np.uint64(12)) & _GAPS[2]
        word |= word >> np.uint64(24)
    return np.uint64(word)


@kernel
def take_back(work: Work, blocks: int, arrow: int, before: Array, quarters: Array) -> None:
    """Mark where the mover of the set without this arrow, by placing it, keeps the other from its goal.

    `before` has that set's bits, and `quarters` is the same memory, 16 bits at a time.
    """
    for block in range(blocks):
        if arrow < IN_WORD:  # a row is turned by a notch, which is no matter where any direction will do
            row, target = work.rows[block * ROWS + arrow], quarters[block * WORDS :]
            for at in range(WORDS):
                target[at] |= _in_any_direction(~row[at], arrow)
        elif arrow < INNER:
            row, words = work.rows[block * ROWS + arrow], before[block * WORDS // 4 :]
            for at in range(WORDS):
                words[bits.unsigned(_without_digit(at, arrow - IN_WORD))] |= ~row[at]
        else:
            row = work.rows[_after_chain(work, block, arrow, block >> 2 * (arrow - INNER) & 3)]
            words = before[_without_digit(block, arrow - INNER) * WORDS :]
            for at in range(WORDS):
                words[at] |= ~row[at]


@kernel
def count_bits(words: Array, count: int) -> int:
    """How many of the first `count` are set."""
    total = bits.popcount(bits.signed(words[0]) & (1 << count) - 1) if count < 64 else 0
    for at in range(count >> 6):
        total += bits.popcount(bits.signed(words[at]))
    return total
