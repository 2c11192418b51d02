"""Who may take a seat, and the advice that a player may ask for."""

import itertools
import threading
from collections.abc import Mapping

from quarterturn.agents import agent
from quarterturn.agents.base import Agent
from quarterturn.core.errors import QuarterturnError, one_of
from quarterturn.core.game import Game, State, playable
from quarterturn.solving.solver import solve

HUMAN = "human"
DEFAULT = "mcts:1000"
ADVISER = "mcts:5000"
SOLVER_SECONDS = 3

# Each of these answers within seconds on every board.
STANDARD = ("random", "greedy", "mcts:100", DEFAULT, ADVISER, "baseline", "baseline:200")


class Opponents:
    """The standard agents, and those that were named for one game on the command line. No other name is resolved."""

    def __init__(self, game: Game, named: Mapping[str, Agent], seed: int) -> None:
        self._game, self._named = game, dict(named)
        self._seeds = itertools.count(seed)
        self._one_at_a_time = threading.Lock()  # for the named agents; a standard one is made anew for each move

    def names(self, game: Game) -> list[str]:
        # On another board a named agent might not fit, or might think for ever.
        ours, theirs = ((each.name, each.version, each._engine.fixed_options) for each in (self._game, game))
        named = self._named if ours == theirs else ()
        return list(dict.fromkeys([*(name for name in STANDARD if _fits(name, game)), *named]))

    def choose(self, name: object, state: State) -> int:
        name, state = one_of("agent", name, self.names(state.game)), playable(state.game, state)
        if name in STANDARD:
            return agent(name, next(self._seeds)).act(state)
        with self._one_at_a_time:
            return self._named[name].act(state)


def _fits(name: str, game: Game) -> bool:
    try:
        agent(name).check(game)
    except QuarterturnError:
        return False
    return True


def exact_value(state: State) -> tuple[str, list[int]]:
    """A sentence about the position under perfect play, and the actions that keep its value."""
    solution = solve(playable(state.game, state), seconds=SOLVER_SECONDS)
    if solution.value is None:
        return f"The solver proved nothing in {SOLVER_SECONDS} seconds. Ask again later in the game.", []
    outcome = "it is a draw"
    if solution.value:
        outcome = f"player_{state.mover if solution.value > 0 else 1 - state.mover} wins"
        if solution.margin:
            outcome += f" by {abs(solution.margin)}"
        elif solution.turns:
            outcome += f" in {solution.turns} turn{'s' * (solution.turns > 1)}"
    actions = list(solution.actions)
    best = " ".join(map(state.move, actions[:8])) + (f" and {len(actions) - 8} more" if len(actions) > 8 else "")
    return f"With perfect play {outcome}." + (f" Best: {best}." if best else ""), actions
