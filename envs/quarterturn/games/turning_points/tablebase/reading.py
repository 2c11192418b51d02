"""Between positions and a table's bits, and the search of those with too many arrows to be stored."""

from typing import NamedTuple

from quarterturn.authoring import MOVER, OVER, PHASE, Bytes, Integers, Tables, bits, copy_state, kernel
from quarterturn.games.turning_points import encoding, rules

MOST_MOVES = 64


class Tree(NamedTuple):
    children: Bytes  # plies x MOST_MOVES x position
    order: Integers  # plies x MOST_MOVES: the opponent's lead in a child, and then its number


@kernel
def locate(tables: Tables, cells: Integers, states: Bytes, sets: Integers, numbers: Integers, arrows: Integers) -> None:
    """For each position, which of these cells are filled, the number of its bit in that set, and its arrows."""
    for row in range(len(states)):
        filled, number, count = 0, 0, 0
        for place in range(len(cells)):
            way = encoding.direction_at(states[row], cells[place])
            is_arrow = way < 4
            filled, number, count = filled | is_arrow << place, number | (way & 3) << 2 * count, count + is_arrow
        sets[row], numbers[row], arrows[row] = filled, number, count


@kernel
def lay_out(tables: Tables, cells: Integers, ways: Integers, states: Bytes) -> None:
    """Each row gets an arrow on each of its cells, and no chain runs."""
    for row in range(len(states)):
        copy_state(tables.empty_board, states[row])
        for nth in range(cells.shape[1]):
            rules.place(tables, states[row], cells[row, nth], ways[row, nth])


@kernel
def _lead(tables: Tables, state: Bytes) -> int:
    """That of the mover's team."""
    mover = bits.signed(state[MOVER])
    return rules.team_score(tables, state, mover) - rules.team_score(tables, state, mover ^ 1)


@kernel
def _result(tables: Tables, state: Bytes) -> int:
    lead = _lead(tables, state)
    return (lead > 0) - (lead < 0)


@kernel
def _value(tables: Tables, tree: Tree, ply: int, state: Bytes, alpha: int, beta: int) -> int:
    """The mover's result, between these bounds, by alpha-beta. The moves that leave it furthest ahead come first."""
    count, children, order = encoding.count_actions(tables, state), tree.children[ply], tree.order[ply]
    for nth in range(count):
        copy_state(state, children[nth])
        rules.play(tables, children[nth], encoding.nth_action(tables, state, nth))
        order[nth] = _lead(tables, children[nth]) * MOST_MOVES + nth
        if children[nth, PHASE] == OVER:
            alpha = max(alpha, -_result(tables, children[nth]))
            if alpha >= beta or nth == count - 1:
                return alpha
    for last in range(count - 1, -1, -1):
        first = order[last]
        for at in range(last):
            first, order[at] = min(first, order[at]), max(first, order[at])
        alpha = max(alpha, -_value(tables, tree, ply + 1, children[first & MOST_MOVES - 1], -beta, -alpha))
        if alpha >= beta:
            break
    return alpha


@kernel
def search(tables: Tables, tree: Tree, states: Bytes, values: Integers) -> None:
    for row in range(len(states)):
        if states[row, PHASE] == OVER:
            values[row] = _result(tables, states[row])
        else:
            values[row] = _value(tables, tree, bits.signed(0), states[row], bits.signed(-1), bits.signed(1))
