"""The agent that plays what a tablebase or the solver has proven best."""

import numpy as np

from quarterturn.agents.base import Agent, normalised
from quarterturn.core.errors import QuarterturnError, quote
from quarterturn.core.game import Game, State, row_of, state_of
from quarterturn.core.states import states_of
from quarterturn.jit.arrays import Array, Bytes, Integers
from quarterturn.solving.alphabeta import MAX_DEPTH, not_two_sided, survey, too_large
from quarterturn.solving.solve import prepare, solve
from quarterturn.solving.tablebase import store

PERFECT_TURNS = 3  # how far it looks without a tablebase, in a game that can go on for ever
_MEGABYTES = 64
_REMEMBERED = 100_000  # positions


class PerfectAgent(Agent):
    def __init__(self, name: str, seed: int | None) -> None:
        super().__init__(name, seed)
        self._proven: dict[State, tuple[int, ...]] = {}

    def check(self, game: Game) -> None:
        if cause := not_two_sided(game):
            raise self.error(f"perfect play is {cause}; use mcts:N")

    def admit(self, game: Game, starts: Bytes | None = None, opening: int = 0) -> None:
        self.check(game)
        definition = game.definition
        is_random = opening or (definition.random_start and (starts is None or not len(starts)))
        if is_random and not definition.always_ends and not store.find(game):
            raise self._needs_table(game, f"few random positions have a forced win within {PERFECT_TURNS} turns")
        super().admit(game, starts, opening)

    def check_positions(self, game: Game, states: Bytes) -> None:
        if store.find_for(game, states):
            return
        for state in states_of(game, states):
            if game.definition.always_ends:
                if cause := too_large(survey(game, row_of(state), MAX_DEPTH)[0]):
                    raise self._needs_table(game, cause)
            elif not self._prove([state])[0]:
                cause = f"nobody can force a win within {PERFECT_TURNS} turns in {quote(str(state))}"
                raise self._needs_table(game, cause)

    def choose(self, game: Game, states: Bytes) -> Integers:
        return np.array([self.random.choice(np.flatnonzero(best)) for best in self._best(game, states)], np.int64)

    def weigh(self, game: Game, states: Bytes) -> Array:
        return normalised(self._best(game, states))

    def _best(self, game: Game, states: Bytes) -> Array:
        """rows x actions: whether each is among the best."""
        if table := store.find_for(game, states):
            return table.best_actions(states)
        best = np.zeros((len(states), game.num_actions), np.bool_)
        for row, actions in enumerate(self._prove(list(states_of(game, states)))):
            best[row, actions or _safe_for_now(state_of(game, states[row]))] = True
        return best

    def _prove(self, states: list[State]) -> list[tuple[int, ...]]:
        """The best actions of each position, or none if the search does not reach far enough."""
        game = states[0].game
        turns = None if game.definition.always_ends else PERFECT_TURNS
        if len(self._proven) > _REMEMBERED:
            self._proven = {}
        if new := [state for state in dict.fromkeys(states) if state not in self._proven]:
            largest = max(new, key=lambda state: survey(game, row_of(state), turns or MAX_DEPTH)[0])
            solver = prepare(largest, turns, None, _MEGABYTES)
            self._proven.update((state, solver.solve(state, turns).actions) for state in new)
        return [self._proven[state] for state in states]

    def _needs_table(self, game: Game, cause: str) -> QuarterturnError:
        what, instead = ("board", "a smaller one") if game.definition.always_ends else ("game", "alphabeta:D")
        advice = ""
        if table := store.find(game):
            cause += f", and the game's tablebase holds only positions {table.plan.scope}"
            advice = ", or a game that starts there and has its own tablebase"
        elif store.can_have(game):
            advice = f", or build the tablebase with: {store.command_for(game)}"
        return self.error(f"the {what} is too large: {cause}; use {instead} or mcts:N{advice}")


def _safe_for_now(state: State) -> list[int]:
    """For a game that was lost until the opponent threw the win away, and is now past what can be proven."""

    def loses(after: State) -> bool:
        return solve(after, PERFECT_TURNS - 1, megabytes=1).value == -state.game.engine.sign(state.mover, after.mover)

    return [action for action in state.legal_actions() if not loses(state.play(action))] or state.legal_actions()
