"""The rules of Turning Points. Directions are numbered clockwise."""

from quarterturn.authoring import MOVER, OVER, PHASE, Bytes, Stream, Tables, copy_state, kernel, roll, win_payoff
from quarterturn.games.turning_points import encoding
from quarterturn.games.turning_points.encoding import NO_ARROW, placement


@kernel
def start(tables: Tables, state: Bytes, stream: Stream) -> None:
    """The board is empty. In the variant with holes, some of its cells are taken out at random."""
    copy_state(tables.empty_board, state)
    if tables.most_holes:
        for _ in range(tables.fewest_holes + roll(stream, tables.most_holes - tables.fewest_holes + 1)):
            encoding.make_hole(
                tables, state, encoding.nth_empty(tables, state, roll(stream, encoding.cells_left(state)))
            )


@kernel
def is_legal(tables: Tables, state: Bytes, action: int) -> bool:
    """An arrow goes on an empty cell, and may face in any direction."""
    cell, _ = placement(tables, state, action)
    return encoding.is_empty(tables, state, cell)


@kernel
def place(tables: Tables, state: Bytes, cell: int, direction: int) -> None:
    """Put an arrow down and pass the turn. The game ends once the board is full."""
    encoding.put_arrow(tables, state, cell, direction)
    state[MOVER] = tables.next_seat[state[MOVER]]
    if encoding.cells_left(state) == 0:
        state[PHASE] = OVER


@kernel
def turn_next(tables: Tables, state: Bytes, cell: int, direction: int) -> tuple[int, int]:
    """The arrow that this one faces turns a notch clockwise. Gives its cell and new direction, or NO_ARROW."""
    faced = tables.neighbour[cell, direction]
    return faced, encoding.turn_clockwise(tables, state, faced)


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
    return encoding.arrows_facing(state, tables.side[seat])


@kernel
def allies(tables: Tables, seat: int) -> int:
    """In the plain game, each seat is a team by itself."""
    return int(tables.allies[seat])


@kernel
def captains(tables: Tables) -> int:
    return int(tables.captains)


@kernel
def stake(tables: Tables, seat: int) -> float:
    return float(tables.stakes[seat])


@kernel
def partners_score(tables: Tables, state: Bytes, seat: int) -> int:
    """The points of a seat and its partners. Those who are against a lone seat are allies, but no partners."""
    return encoding.arrows_facing_any(state, tables.team_sides[seat])


@kernel
def team_score(tables: Tables, state: Bytes, seat: int) -> int:
    """Against a lone seat, a team has the points of the best of its seats."""
    if not tables.against_lone >> seat & 1:
        return partners_score(tables, state, seat)
    best = 0
    for other in range(tables.players):
        best = max(best, score(tables, state, other) * (tables.against_lone >> other & 1))
    return best


@kernel
def winners(tables: Tables, state: Bytes) -> int:
    """All with the top score share the win. If one who is against a lone seat has it, they all have."""
    best, winning = 0, 0
    for seat in range(tables.players):
        best = max(best, partners_score(tables, state, seat))
    for seat in range(tables.players):
        winning |= (partners_score(tables, state, seat) == best) << seat
    return int(winning | tables.against_lone if winning & tables.against_lone else winning)


@kernel
def payoff(tables: Tables, state: Bytes, seat: int) -> float:
    """The margin is the lead over the mean of the rivals, as a share of the board's cells."""
    if not tables.pays_margin:
        return win_payoff(tables, state, seat)
    lead = tables.players * encoding.arrows_facing_any(state, tables.lead_sides[seat])
    for other in range(tables.players):
        lead -= partners_score(tables, state, other)
    return float(lead / tables.lead_unit[seat])


@kernel
def heuristic(tables: Tables, state: Bytes, seat: int) -> int:
    """The lead over the best of the rivals. Against a lone seat, it is the opposite of that seat's."""
    best, own = 0, tables.lead_sides[seat]
    for other in range(tables.players):
        if tables.team_sides[other] != own:
            best = max(best, partners_score(tables, state, other))
    lead = encoding.arrows_facing_any(state, own) - best
    return -lead if tables.against_lone >> seat & 1 else lead
