"""Works backwards from the trapped positions, a whole turn at a time. This is the rules' one second form.

For each set of doors, a 16 x 16 matrix of bits says something of every placing of the tokens: the row is the cell
of the player whose turn it is, and the bit is the other's. So a step or a swing acts on all of them at once.

Every turn asks one question: from where can the mover reach a *goal* in one turn? In odd turns the goal is a position
that the other has lost, and whoever can reach it wins. In even turns it is one that the other has not won, and
whoever cannot reach it loses. `second_actions` answers for the middle of the turn, and `first_actions` for its start.
Both keep their answers, and visit only the sets next to one that has changed.

A turn with no second action needs no case of its own. It is a push, and a step and then that swing do the same.
"""

from typing import NamedTuple

from quarterturn.authoring import Array, Bytes, Integers, Tables, bits, kernel
from quarterturn.games.house_of_doors.tablebase.house import CELLS, CORNERS, RIM
from quarterturn.games.house_of_doors.tablebase.numbering import count_images, lowest_bit, number, rank_of, stored_form

load, store, popcount, signed = bits.load, bits.store, bits.popcount, bits.signed

EVERY_ROW = 0x0001000100010001  # times a row: that row, four times over
AT_ALL, SURELY = -1, -2  # `spare` has a matrix for each door, and these two


class Graph(NamedTuple):
    """The stored sets of doors, and a link for each swing from each, in the order of the corners."""

    sets: Integers
    corners: Integers  # [set]: a bit for each corner that can be swung, tokens aside
    first_link: Integers  # [set]
    links: Array  # the set that the swing leads to * 8 + the symmetry that gives its stored form


class Question(NamedTuple):
    """A goal, and from where the second action reaches it."""

    goal: Array  # [set, row], at the end of the turn
    after_step: Array  # [set, row]
    after_swing: Array  # [link]: the row of a mover whom the opposite swing has just pushed


class Progress(NamedTuple):
    ends_in: Bytes  # [set, the mover's cell, the other's]
    undecided: Array  # [set, row]
    second_due: Bytes  # [set]: whether `second_actions` has to look again
    first_due: Bytes  # and `first_actions`


@kernel
def find_corners(house: Tables, graph: Graph, start: int, stop: int) -> None:
    """Also leaves the number of each set's links in `first_link`, one place on, ready to be summed."""
    for at in range(start, stop):
        corners = 0
        for corner in range(CORNERS):
            corners |= (popcount(graph.sets[at] & house.corner_edges[corner]) & 1) << corner
        graph.corners[at], graph.first_link[at + 1] = corners, popcount(corners)


@kernel
def find_links(house: Tables, graph: Graph, index: Integers, start: int, stop: int) -> None:
    for at in range(start, stop):
        corners = graph.corners[at]
        for link in range(graph.first_link[at], graph.first_link[at + 1]):
            stored, symmetry = stored_form(house, graph.sets[at] ^ house.corner_edges[lowest_bit(corners)])
            graph.links[link] = number(index, rank_of(house, stored)) << 3 | symmetry
            corners &= corners - 1


@kernel
def _is_open(house: Tables, doors: int, cell: int, side: int) -> bool:
    return not (doors | RIM) & house.blockers[cell, side]


@kernel
def _pushed_to(house: Tables, doors: int, corner: int) -> int:
    """Where a swing takes a token in its cell, the other token aside; if its way is shut, that cell itself."""
    cell = corner >> 2
    side = house.way_out[corner, signed(doors & house.edge[cell, corner & 3] != 0)]
    return cell + (signed(house.neighbour[cell, side]) - cell) * _is_open(house, doors, cell, side)


@kernel
def _which_door(house: Tables, doors: int, corner: int) -> int:
    """The door that a swing moves, counted from the lowest bit."""
    return popcount(doors & (doors & house.corner_edges[corner]) - 1)


@kernel
def _before_step(house: Tables, doors: int, after: Array, before: Array) -> None:
    for cell in range(CELLS):
        row = 0
        for side in range(4):
            row |= signed(after[house.neighbour[cell, side]]) * _is_open(house, doors, cell, side)
        before[cell] = row


@kernel
def _row(house: Tables, goal: Array, link: int, cell: int) -> int:
    """A row of the goal at the far end of a link, turned back from its stored form."""
    return signed(house.row_source[link & 7, goal[link >> 3, house.cell_image[link & 7, cell]]])


@kernel
def _before_swing(house: Tables, goal: Array, link: int, cell: int, to: int, before: Array) -> None:
    """Add the placings from which a swing through `cell`, which pushes a token there to `to`, reaches the goal."""
    can_push = to != cell
    for first in range(0, CELLS, 4):  # four rows to a word
        after = 0
        for nth in range(4):
            after |= _row(house, goal, link, first + nth) << CELLS * nth
        pushed = (after >> to & EVERY_ROW * can_push) << cell
        store(before, first, load(before, first) | after & house.elsewhere[cell, first >> 2] | pushed)
    before[cell] |= _row(house, goal, link, to) * can_push


@kernel
def _reach_by_door(house: Tables, graph: Graph, goal: Array, at: int, spare: Array) -> None:
    """The placings from which one action reaches the goal: by each door, at all, and whichever door is locked."""
    doors, corners = graph.sets[at], graph.corners[at]
    for link in range(graph.first_link[at], graph.first_link[at + 1]):  # only to wait for all the cache misses at once
        spare[SURELY, 0] |= goal[graph.links[link] >> 3, 0] | goal[graph.links[link] >> 3, -1]
    for door in range(house.doors):
        for first in range(0, CELLS, 4):
            store(spare[door], first, 0)
    _before_step(house, doors, goal[at], spare[AT_ALL])
    for link in range(graph.first_link[at], graph.first_link[at + 1]):
        corner, corners = lowest_bit(corners), corners & corners - 1
        to, before = _pushed_to(house, doors, corner), spare[_which_door(house, doors, corner)]
        _before_swing(house, goal, signed(graph.links[link]), corner >> 2, to, before)
    for first in range(0, CELLS, 4):
        at_all = surely = load(spare[AT_ALL], first)  # by a step; a swing is sure if two doors will do
        for door in range(house.doors):
            at_all, surely = at_all | load(spare[door], first), surely | at_all & load(spare[door], first)
        store(spare[AT_ALL], first, at_all & load(house.others, first))
        store(spare[SURELY], first, surely & load(house.others, first))


@kernel
def second_actions(
    house: Tables, graph: Graph, progress: Progress, question: Question, start: int, stop: int, spare: Array
) -> None:
    """Bring the question's answers up to date, and mark the sets whose first actions lead to one that changed."""
    for at in range(start, stop):
        if not progress.second_due[at]:
            continue
        progress.second_due[at] = False
        _reach_by_door(house, graph, question.goal, at, spare)
        for first in range(0, CELLS, 4):
            if load(question.after_step[at], first) != load(spare[AT_ALL], first):
                store(question.after_step[at], first, load(spare[AT_ALL], first))
                progress.first_due[at] = True
        doors, corners = graph.sets[at], graph.corners[at]
        for link in range(graph.first_link[at], graph.first_link[at + 1]):
            corner, corners = lowest_bit(corners), corners & corners - 1
            locked = _which_door(house, doors, corner)
            to = _pushed_to(house, doors ^ house.corner_edges[corner], corner)  # by the swing that led here
            row = signed(spare[SURELY, to] | spare[AT_ALL, to] & ~spare[locked, to]) * (to != corner >> 2)
            if row != question.after_swing[link]:
                question.after_swing[link], progress.first_due[graph.links[link] >> 3] = row, True


@kernel
def _reach(house: Tables, graph: Graph, question: Question, at: int, rows: Array) -> None:
    """The placings from which a whole turn reaches the goal."""
    doors, corners = graph.sets[at], graph.corners[at]
    _before_step(house, doors, question.after_step[at], rows)
    for link in range(graph.first_link[at], graph.first_link[at + 1]):
        corner, corners = lowest_bit(corners), corners & corners - 1
        there, symmetry = graph.links[link] >> 3, graph.links[link] & 7
        earlier = graph.corners[there] & (1 << signed(house.corner_image[symmetry, corner])) - 1
        row = question.after_swing[graph.first_link[there] + popcount(earlier)]
        rows[corner >> 2] |= house.row_source[symmetry, row]


@kernel
def first_actions(
    house: Tables,
    graph: Graph,
    progress: Progress,
    question: Question,
    next_goal: Array,
    turn: int,
    start: int,
    stop: int,
    spare: Array,
) -> int:
    """Note the positions that end in `turn` turns, and return how many they are with all their images."""
    rows, count = spare[0], 0
    for at in range(start, stop):
        if not progress.first_due[at]:
            continue
        progress.first_due[at] = False
        _reach(house, graph, question, at, rows)
        decided = 0
        for mine in range(CELLS):
            row = (signed(rows[mine]) if turn & 1 else ~signed(rows[mine])) & signed(progress.undecided[at, mine])
            progress.undecided[at, mine] ^= row
            decided += popcount(row)
            while row:
                theirs, row = lowest_bit(row), row & row - 1
                progress.ends_in[at, mine, theirs] = turn
                next_goal[at, theirs] ^= 1 << mine  # a loss becomes a goal for the other, and a win stops being one
        if decided:
            count += decided * count_images(house, graph.sets[at])
            progress.second_due[at] = True
            for link in range(graph.first_link[at], graph.first_link[at + 1]):
                progress.second_due[graph.links[link] >> 3] = True
    return count
