"""The rules of House of Doors. Sets of a cell's sides, and of its swings, are bit masks."""

from quarterturn.authoring import (
    MID_TURN,
    MOVER,
    NEW_TURN,
    OVER,
    PHASE,
    Bytes,
    Stream,
    Tables,
    bits,
    copy_state,
    kernel,
    roll,
)
from quarterturn.games.house_of_doors import encoding
from quarterturn.games.house_of_doors.encoding import TOKENS, doors_around, token


@kernel
def _exits(tables: Tables, state: Bytes, seat: int) -> int:
    """The sides by which a seat's token can leave its cell. A door, the other token or the rim blocks it."""
    cell = token(state, seat)
    return bits.signed(tables.ways_out[cell, token(state, seat ^ 1)] & ~doors_around(state, cell))


@kernel
def _first_actions(tables: Tables, state: Bytes, seat: int) -> tuple[int, int]:
    """The first action moves the mover's own token: by a step, or by a swing that pushes it."""
    exits = _exits(tables, state, seat)
    return exits, encoding.swings_to_free_sides(doors_around(state, token(state, seat))) & tables.pushes[exits]


@kernel
def _begin_turn(tables: Tables, state: Bytes, seat: int) -> None:
    """A seat with no first action is shut in, and loses."""
    steps, swings = _first_actions(tables, state, seat)
    encoding.unlock_doors(tables, state)
    encoding.allow_only(tables, state, token(state, seat), steps, swings)
    state[MOVER], state[PHASE] = seat, NEW_TURN if steps | swings else OVER


@kernel
def _begin_second_action(tables: Tables, state: Bytes, seat: int) -> None:
    """A step, or a swing of any door but the one just swung, unless it would push a token that is blocked."""
    steps = _exits(tables, state, seat)
    encoding.allow_all_unlocked(tables, state, steps)
    encoding.limit_swings(tables, state, token(state, seat), tables.pushes[steps])
    encoding.limit_swings(tables, state, token(state, seat ^ 1), tables.pushes[_exits(tables, state, seat ^ 1)])
    state[MOVER], state[PHASE] = seat, MID_TURN
    if steps == 0 and encoding.count_actions(tables, state) == 0:  # the turn ends without it
        _begin_turn(tables, state, seat ^ 1)


@kernel
def settle(tables: Tables, state: Bytes, seat: int, second: bool) -> None:
    """Complete a position of which only the tokens and doors are set."""
    if second:
        _begin_second_action(tables, state, seat)
    else:
        _begin_turn(tables, state, seat)


@kernel
def play(tables: Tables, state: Bytes, action: int) -> None:
    seat, first = bits.signed(state[MOVER]), state[PHASE] == NEW_TURN
    encoding.move_token_in_cell(tables, state, action)  # a step and a push both move whoever stands there
    encoding.swing_and_lock(tables, state, action)
    settle(tables, state, seat if first else seat ^ 1, first)


@kernel
def winners(tables: Tables, state: Bytes) -> int:
    """The seat that is not shut in."""
    return 1 << (bits.signed(state[MOVER]) ^ 1)


@kernel
def start(tables: Tables, state: Bytes, stream: Stream) -> None:
    """A random start is drawn again until neither token is shut in."""
    copy_state(tables.start, state)
    while tables.random_start:
        state[TOKENS] = roll(stream, tables.cells)
        state[TOKENS + 1] = (state[TOKENS] + 1 + roll(stream, tables.cells - 1)) % tables.cells
        doors = 0
        while doors < tables.doors:
            doors += encoding.add_door(tables, state, roll(stream, tables.edges))
        if _mobility(tables, state, 0) and _mobility(tables, state, 1):
            break
        copy_state(tables.start, state)
    settle(tables, state, bits.signed(state[MOVER]), state[PHASE] == MID_TURN)


@kernel
def _mobility(tables: Tables, state: Bytes, seat: int) -> int:
    steps, swings = _first_actions(tables, state, seat)
    return bits.popcount(swings << 4 | steps)


@kernel
def heuristic(tables: Tables, state: Bytes, seat: int) -> int:
    """How many more first actions the seat has than the other."""
    return _mobility(tables, state, seat) - _mobility(tables, state, seat ^ 1)
