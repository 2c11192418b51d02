"""The agent that plays only what the solver has proven best."""

import numpy as np

from quarterturn.agents.base import Agent
from quarterturn.core.errors import quote
from quarterturn.core.game import Game, state_of
from quarterturn.jit.arrays import Bytes, Integers
from quarterturn.solving.alphabeta import MAX_DEPTH, survey, too_large
from quarterturn.solving.solver import prepare

PERFECT_TURNS = 3  # how far it looks in a game that can go on for ever


class PerfectAgent(Agent):
    def check(self, game: Game) -> None:
        if game.players != 2:
            raise self.error(f"perfect play is for two players, not {game.players}; use mcts:N")

    def choose(self, game: Game, states: Bytes) -> Integers:
        turns = None if game._engine.definition.always_ends else PERFECT_TURNS
        lines = [survey(game, state, MAX_DEPTH if turns is None else 1)[0] for state in states]
        if cause := too_large(max(lines)):
            raise self.error(f"the board is too large: {cause}; use a smaller one, or mcts:N")
        solver = prepare(state_of(game, states[np.argmax(lines)]), turns, None, 64)
        best: dict[bytes, tuple[int, ...]] = {}
        for packed in dict.fromkeys(map(bytes, states)):
            best[packed] = solver.solve(state_of(game, packed), turns).actions
            if not best[packed]:
                raise self.error(
                    f"the game is too large: nobody can force a win within {turns or MAX_DEPTH // 2} turns in "
                    f"{quote(str(state_of(game, packed)))}; use alphabeta:D or mcts:N"
                )
        return np.array([self.random.choice(best[bytes(state)]) for state in states], np.int64)
