"""`rules.play` in many games at once. Their chains advance in step, so the processor need not guess where each ends."""

from quarterturn.authoring import Array, Bytes, Integers, Tables, bits, kernel
from quarterturn.games.turning_points.encoding import NO_ARROW, placement
from quarterturn.games.turning_points.rules import place, turn_next


@kernel
def _keep_link(links: Integers, count: int, row: int, cell: int, direction: int) -> int:
    """Add where one game's chain stands to a list, unless it has ended. Gives the list's new length."""
    links[bits.unsigned(count)] = bits.signed(row) << 32 | bits.signed(cell) << 3 | bits.signed(direction)
    return count + (direction != NO_ARROW)


@kernel
def _read_link(links: Integers, index: int) -> tuple[int, int, int]:
    link = links[index]
    return bits.unsigned(link >> 32), bits.unsigned(link >> 3 & 0x1FFFFFFF), bits.unsigned(link & 7)


@kernel
def play_many(tables: Tables, states: Bytes, actions: Integers, where: Array, links: Integers) -> None:
    running = 0
    for row in range(len(states)):
        if where[row]:
            cell, direction = placement(tables, states[row], actions[row])
            place(tables, states[row], cell, direction)
            running = _keep_link(links, running, row, cell, direction)
    while running:
        count, running = running, 0
        for index in range(count):
            row, cell, direction = _read_link(links, index)
            cell, direction = turn_next(tables, states[row], cell, direction)
            running = _keep_link(links, running, row, cell, direction)
