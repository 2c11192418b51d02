"""Exact answers for two sides: from a tablebase that has been built, and otherwise by search."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

from quarterturn.core.errors import QuarterturnError, positive_number, quote, whole_number
from quarterturn.core.game import State, is_mid_turn
from quarterturn.core.states import States
from quarterturn.solving.alphabeta import MAX_DEPTH, survey
from quarterturn.solving.solver import Solution, Solver
from quarterturn.solving.tablebase import store
from quarterturn.solving.tablebase.probe import Probe, values_and_turns

MEGABYTES, MAX_MEGABYTES = 256, 16_384  # of the transposition table
_LINES_FOR_A_MARGIN = 11  # log10 of the lines of play


def prepare(state: State, turns: int | None, seconds: float | None, megabytes: int) -> Solver:
    """A solver for one position, with a table no larger than it can use, once the limits have been checked."""
    if not isinstance(state, State):
        raise QuarterturnError(f"solve takes a State, such as game.start(), not {quote(state)}")
    depth = MAX_DEPTH if turns is None else 2 * whole_number("turns", turns, 1, MAX_DEPTH // 2)
    if seconds is not None:
        positive_number("seconds", seconds, 10**9)
    megabytes = whole_number("megabytes", megabytes, 1, MAX_MEGABYTES)
    if state.game.definition.always_ends:
        lines = survey(state, depth).lines
        megabytes = min(megabytes, math.ceil(10 ** (min(lines, 30) / 2 - 4.5)))
    return Solver(state.game, megabytes)


def solve(state: State, turns: int | None = None, seconds: float | None = None, megabytes: int = MEGABYTES) -> Solution:
    """Prove the value of a position, for two players or two teams.

    The search is alpha-beta with iterative deepening. Where a tablebase has been built, that answers instead, even
    beyond `turns`. A table knows no margins, so a position that takes under a second to search is still searched. With
    no limit, a large position runs until Ctrl-C. The game's `reward` is ignored.

    Args:
        state: the position.
        turns: look at most this many turns of each side ahead, up to 60.
        seconds: stop after this long. The clock starts once the kernels are compiled.
        megabytes: the most memory for the transposition table, up to 16,384.

    Returns:
        A `Solution`. What a limit leaves unproven is None or empty, and never a draw.

    Raises:
        QuarterturnError: if the game has more than two sides, or a limit is out of range.

    Example:
        >>> solution = qt.solve(qt.game("turning_points", board="3x2").start())
        >>> solution.value, solution.margin, len(solution.actions)
        (0, 0, 5)
    """
    solver = prepare(state, turns, seconds, megabytes)
    return look_up(state) or solver.solve(state, turns, seconds)


def look_up(state: State) -> Solution | None:
    """The tablebase's answer, if one that holds the position has been built. A draw that never ends has no line.

    A table knows no margins. So where there are any, a position that takes under a second to search is left to that.
    """
    table, definition = store.find_for(States([state])), state.game.definition
    if table is None:
        return None
    if definition.objective == "margin" and survey(state).lines <= _LINES_FOR_A_MARGIN:
        return prepare(state, None, None, MEGABYTES).solve(state)

    def best(position: State) -> list[int]:
        merits = table.action_merits(States([position]))[0]
        return [action for action in position.legal_actions() if merits[action] == merits.max()]

    solution, line, position = _stored(table, States([state]))[0], [], state
    while (solution.value or definition.always_ends) and not position.is_over:
        line.append(position.move(best(position)[0]))
        position = position.play(line[-1])
    return replace(solution, actions=tuple(best(state)), line=tuple(line))


def solve_each(states: Sequence[State], seconds: float) -> list[Solution]:
    """The value, margin and turns of positions of one game, as far as they can be proven in `seconds` in all.

    The last are searched first, as those of a whole game are the smallest, and their results help with the others.
    """
    if not states:
        return []
    states = States(states)
    if table := store.find_for(states):
        return _stored(table, states)
    solver, solutions = prepare(states[0], None, seconds, MEGABYTES), [Solution()] * len(states)
    solver.solve(states[-1], turns=1)  # compiles, before the clock starts
    deadline = time.monotonic() + seconds
    # Where play need not end, every position is searched to one depth before any is searched to the next.
    for turns in [None] if states.game.definition.always_ends else range(1, MAX_DEPTH // 2 + 1):
        for row in reversed([row for row, solution in enumerate(solutions) if solution.value is None]):
            if (left := deadline - time.monotonic()) <= 0:
                return solutions
            found = solver.solve(states[row], turns, left)
            solutions[row] = Solution(found.value, found.margin, found.turns)
    return solutions


def solve_actions(state: State, seconds: float) -> dict[int, Solution]:
    """The same for the mover of `state`, if it plays each legal action."""
    after = {action: state.play(action) for action in state.legal_actions()}

    def for_the_mover(position: State, found: Solution) -> Solution:
        sign = state.game.engine.sign(state.mover, position.mover)
        value, margin = (None if number is None else sign * number for number in (found.value, found.margin))
        has_used_a_turn = value == 1 and not is_mid_turn(position)
        return Solution(value, margin, None if found.turns is None else found.turns + has_used_a_turn)

    positions = list(after.values())
    return dict(zip(after, map(for_the_mover, positions, solve_each(positions, seconds)), strict=True))


def _stored(table: Probe, states: States) -> list[Solution]:
    values, turns = (array.tolist() for array in values_and_turns(table.merits(states)))
    is_race = states.game.definition.objective == "speed"
    return [Solution(value, turns=n if value and is_race else None) for value, n in zip(values, turns, strict=True)]
