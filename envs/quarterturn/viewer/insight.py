"""What is known exactly of a position's moves, and of a record's."""

from quarterturn.core.game import Game, State
from quarterturn.core.record import Record
from quarterturn.solving.solve import solve_actions, solve_each
from quarterturn.solving.tablebase import store
from quarterturn.viewer.questions import Json

SECONDS = 3  # for the solver, in each answer
TURNS = 3  # of each player, which it can search in that time in a game that may go on for ever


def table_command(game: Game) -> str:
    """The one that builds the game's table, if it can have one and has none."""
    return store.command_for(game) if store.can_have(game) and not store.find(game) else ""


def results(state: State) -> Json:
    """For each move of which it is proven, 1, 0 or -1 for the mover."""
    solutions = solve_actions(state, SECONDS)
    proven = {state.move(action): found.value for action, found in solutions.items() if found.value is not None}
    return {"results": proven, "command": table_command(state.game)}


def review(record: Record) -> Json:
    """Judges the moves that were chosen, which those of a random opening were not. They go by their indices.

    `blunders` has the result before and after each, and `lost` the seats that had lost before they chose any move.
    """
    states = record.states()
    proven = [solution.value for solution in solve_each(states, SECONDS)]

    def result(count: int, seat: int) -> int | None:
        return None if (value := proven[count]) is None else value * record.game.engine.sign(states[count].mover, seat)

    chosen, blunders, unjudged = range(record.opening, len(record.actions)), {}, []
    for index in chosen:
        had, kept = (result(count, states[index].mover) for count in (index, index + 1))
        if had is None or kept is None:
            unjudged += [index] * (had != -1 and kept != 1)  # either shows that nothing was given up
        elif kept < had:
            blunders[index] = {"had": had, "kept": kept}
    firsts = {states[index].mover: index for index in reversed(chosen)}
    return {
        "blunders": blunders,
        "judged": len(chosen) - len(unjudged),
        "unjudged": unjudged,
        "lost": [seat for seat in range(record.game.players) if result(firsts.get(seat, -1), seat) == -1],
        "command": table_command(record.game),
    }
