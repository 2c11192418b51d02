"""Gives every position at the start of a turn an entry: (set * cells + the mover's cell) * cells + the other's.

Of the eight images of a set of doors, only the smallest word is stored. The stored sets are numbered in ascending
order. A word of the `index` covers 32 of all the sets, in that order too: its low half marks those that are stored,
and its high half counts the stored ones before them.
"""

from quarterturn.authoring import MOVER, Bytes, Integers, Tables, bits, kernel
from quarterturn.games.house_of_doors.encoding import DOORS, TOKENS
from quarterturn.games.house_of_doors.rules import settle
from quarterturn.games.house_of_doors.tablebase.house import CELLS, EDGES, SYMMETRIES

SETS_IN_WORD = 32


@kernel
def lowest_bit(word: int) -> int:
    return bits.popcount(~word & word - 1)


@kernel
def _image(house: Tables, doors: int, symmetry: int) -> int:
    image = 0
    for byte in range(EDGES // 8):
        image |= house.doors_image[byte, doors >> 8 * byte & 0xFF, symmetry]
    return image


@kernel
def stored_form(house: Tables, doors: int) -> tuple[int, int]:
    """The smallest image of a set of doors, and the first symmetry that gives it."""
    least = doors << 3
    for symmetry in range(SYMMETRIES):
        least = min(least, _image(house, doors, symmetry) << 3 | symmetry)
    return least >> 3, least & 7


@kernel
def count_images(house: Tables, doors: int) -> int:
    """How many different sets a stored one stands for."""
    alike = 0
    for symmetry in range(SYMMETRIES):
        alike += _image(house, doors, symmetry) == doors
    return SYMMETRIES // alike


@kernel
def rank_of(house: Tables, doors: int) -> int:
    """Which of all the sets this is."""
    rank = 0
    for nth in range(1, house.doors + 1):
        rank += house.choose[bits.unsigned(lowest_bit(doors)), bits.unsigned(nth)]
        doors &= doors - 1
    return rank


@kernel
def number(index: Integers, rank: int) -> int:
    """And which of the stored ones."""
    word: int = index[rank >> 5]
    return (word >> 32) + bits.popcount(word & (1 << (rank & 31)) - 1)


@kernel
def _numbered(house: Tables, index: Integers, wanted: int) -> int:
    """The stored set with this number."""
    at, span = 0, len(index)
    while span > 1:
        at += span // 2 * (index[at + span // 2] >> 32 <= wanted)
        span -= span // 2
    rank = SETS_IN_WORD * at + bits.nth_bit(index[at], wanted - (index[at] >> 32) & 31)
    doors, left = 0, bits.signed(house.doors)
    for edge in range(house.edges - 1, -1, -1):
        if left and house.choose[edge, left] <= rank:
            doors, rank, left = doors | 1 << edge, rank - house.choose[edge, left], left - 1
    return doors


@kernel
def list_sets(house: Tables, index: Integers, sets: Integers) -> int:
    """Fill the index, which is all zeros, and list the stored sets. Returns how many there are."""
    doors, count = (1 << house.doors) - 1, 0
    for rank in range(house.choose[house.edges, house.doors]):
        if rank & 31 == 0:
            index[rank >> 5] = count << 32
        if stored_form(house, doors)[0] == doors:
            index[rank >> 5] |= 1 << (rank & 31)
            sets[count] = doors
            count += 1
        carried = doors + (doors & -doors)  # Gosper's way to the next word with as many bits
        doors = carried | (doors ^ carried) >> 2 >> (lowest_bit(doors) & 63)
    return count


@kernel
def locate(house: Tables, index: Integers, states: Bytes, entries: Integers) -> None:
    """Each position's entry, or -1 if it has another number of doors."""
    cells = house.cells
    for row in range(len(states)):
        doors, mover = 0, states[row, MOVER] & 1
        for cell in range(CELLS):
            doors |= house.cell_doors[cell, states[row, DOORS + cell] & 0x0F]
        entries[row] = -1
        if bits.popcount(doors) == house.doors:
            stored, symmetry = stored_form(house, doors)
            mine, theirs = states[row, TOKENS + mover], states[row, TOKENS + (mover ^ 1)]
            placing = house.cell_image[symmetry, mine] * cells + house.cell_image[symmetry, theirs]
            entries[row] = rank_of(house, stored) << 8 | placing
    for row in range(len(states)):  # a short loop of its own, in which many reads of the index are under way at once
        if entries[row] >= 0:
            entries[row] = number(index, entries[row] >> 8) * cells * cells + (entries[row] & 0xFF)


@kernel
def place(
    tables: Tables, house: Tables, index: Integers, mover: int, entries: Integers, images: Integers, states: Bytes
) -> None:
    """Write an image of each entry's position into a row of zeros. Where another gives the same, set its image to -1.

    A set of doors that is symmetric has fewer than eight images, and each is kept for one symmetry only.
    """
    for row in range(len(states)):
        state, symmetry = states[row], images[row]
        tokens = entries[row] // house.cells % house.cells, entries[row] % house.cells
        stored = _numbered(house, index, entries[row] // house.cells**2)
        doors = _image(house, stored, symmetry)
        for earlier in range(symmetry):
            if _image(house, stored, earlier) == doors:
                images[row] = -1
        for nth in range(2):
            state[TOKENS + (mover ^ nth)] = house.cell_image[symmetry, tokens[nth]]
        for cell in range(house.cells):
            for side in range(4):
                state[DOORS + cell] |= (doors & house.edge[cell, side] != 0) << side
        settle(tables, state, mover, False)
