"""The rules of Turning Points. Cells are numbered rank by rank from a1, and directions clockwise."""

from quarterturn.authoring import MOVER, OVER, PHASE, Bytes, Stream, Tables, copy_state, kernel, win_payoff
from quarterturn.games.turning_points.encoding import (
    NO_ARROW,
    arrows_facing_home,
    cells_left,
    faced_arrow,
    fill,
    is_empty,
    placement,
    point,
)


@kernel
def start(tables: Tables, state: Bytes, stream: Stream) -> None:
    copy_state(tables.empty_board, state)


@kernel
def is_legal(tables: Tables, state: Bytes, action: int) -> bool:
    """An arrow goes on an empty cell, and may face in any direction."""
    cell, _ = placement(tables, state, action)
    return is_empty(tables, state, cell)


@kernel
def place(tables: Tables, state: Bytes, cell: int, direction: int) -> None:
    """Put an arrow down and pass the turn. The game ends once the board is full."""
    fill(state, cell)
    point(tables, state, cell, direction)
    state[MOVER] = tables.next_seat[state[MOVER]]
    if cells_left(state) == 0:
        state[PHASE] = OVER


@kernel
def turn_next(tables: Tables, state: Bytes, cell: int, direction: int) -> tuple[int, int]:
    """The arrow that this one faces turns a notch clockwise. Gives its cell and new direction, or NO_ARROW."""
    faced, turned = tables.neighbour[cell, direction], tables.clockwise[faced_arrow(tables, state, cell, direction)]
    if turned != NO_ARROW:
        point(tables, state, faced, turned)
    return faced, turned


@kernel
def play(tables: Tables, state: Bytes, action: int) -> None:
    """A placed arrow sets off a chain, which stops at one that faces an empty cell, a hole or the rim."""
    cell, direction = placement(tables, state, action)
    place(tables, state, cell, direction)
    while direction != NO_ARROW:
        cell, direction = turn_next(tables, state, cell, direction)


@kernel
def score(tables: Tables, state: Bytes, seat: int) -> int:
    """A point for each arrow that faces the seat's side."""
    return arrows_facing_home(tables, state, seat)


@kernel
def winners(tables: Tables, state: Bytes) -> int:
    """All who have the top score share the win."""
    best, winning = -1, 0
    for seat in range(tables.players):
        points = score(tables, state, seat)
        if points > best:
            best, winning = points, 0
        if points == best:
            winning |= 1 << seat
    return winning


@kernel
def payoff(tables: Tables, state: Bytes, seat: int) -> float:
    """The margin is the lead over the mean of the others, as a share of the cells."""
    if not tables.pays_margin:
        return win_payoff(tables, state, seat)
    lead = tables.players * score(tables, state, seat)
    for other in range(tables.players):
        lead -= score(tables, state, other)
    return float(lead / ((tables.players - 1) * tables.cells))


@kernel
def heuristic(tables: Tables, state: Bytes, seat: int) -> int:
    """The lead over the best of the others."""
    rival = 0
    for other in range(tables.players):
        if other != seat:
            rival = max(rival, score(tables, state, other))
    return score(tables, state, seat) - rival
