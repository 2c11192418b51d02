"""The advice that a player may ask for."""

from collections.abc import Sequence

from quarterturn.core.game import State, playable
from quarterturn.solving.solve import solve
from quarterturn.viewer.insight import SECONDS, has_table, table_command
from quarterturn.viewer.opponents import ADVISER, Opponents


def hint(state: State, opponents: Opponents, exact: bool = False) -> tuple[str, int]:
    """A sentence and its action. It is a proven one where there is a table, or if `exact` and the solver finds one."""
    state = playable(state.game, state)
    if (exact or has_table(state)) and (action := opponents.proven_action(state)) is not None:
        return f"A perfect player would play {state.move(action)}.", action
    action = opponents.choose(ADVISER, state)
    return f"{ADVISER} would play {state.move(action)}.", action


def exact_value(state: State, names: Sequence[str] | None = None) -> tuple[str, list[int]]:
    """A sentence about the position under perfect play, and the actions that keep its value."""
    solution = solve(playable(state.game, state), seconds=SECONDS)
    if solution.value is None:
        command = table_command(state.game)
        remedy = f", or build the table with: {command}" if command else "."
        return f"The solver proved nothing in {SECONDS} seconds. Ask again later in the game{remedy}", []
    outcome = "it is a draw"
    if solution.value:
        (seats,) = (team for team in state.game.teams if (state.mover in team) == (solution.value > 0))
        winners = [names[seat] if names else f"player_{seat}" for seat in seats]
        outcome = " and ".join(winners) + (" win" if len(winners) > 1 or winners == ["you"] else " wins")
        if solution.margin:
            outcome += f" by {abs(solution.margin)}"
        elif solution.turns:
            outcome += f" in {solution.turns} turn{'s' * (solution.turns > 1)}"
    actions = list(solution.actions)
    best = " or ".join([*map(state.move, actions[:4]), *[f"{len(actions) - 4} more"] * (len(actions) > 4)])
    return f"With perfect play {outcome}." + (f" Best: {best}." if best else ""), actions
