"""The agents that look a fixed number of whole turns ahead: `alphabeta:D`, and `greedy`, which looks one."""

import numpy as np

from quarterturn.agents.base import Agent
from quarterturn.core.game import Game
from quarterturn.jit.arrays import Bytes, Integers
from quarterturn.jit.interrupt import run_interruptibly
from quarterturn.solving import alphabeta_kernels as kernels
from quarterturn.solving.alphabeta import QUICK_LINES, new_work, survey, too_large


class GreedyAgent(Agent):
    _depth = 1

    def check(self, game: Game) -> None:
        if not game._engine.provides("heuristic"):
            raise self.error(f"{game.name} has no heuristic to judge a position by; use mcts:N")

    def choose(self, game: Game, states: Bytes) -> Integers:
        lines = max(survey(game, state, self._depth)[0] for state in states) if self._depth > 1 else 0
        if cause := too_large(lines):
            raise self.error(f"{cause}; use a smaller depth")
        work = new_work(game, self._depth, 64 * min(2**18, int(10 ** (lines / 2))), uses_heuristic=True)
        streams, actions = self.streams(len(states)), np.empty(len(states), np.int64)

        def search(rows: int = len(states)) -> None:
            game._engine.run(kernels.best_rows, work, self._depth, states[:rows], streams, actions)

        if 10**lines * len(states) <= 10**QUICK_LINES:
            search()
        else:
            search(rows=0)
            run_interruptibly(search, work.status)
        return actions


class AlphaBetaAgent(GreedyAgent):
    def __init__(self, name: str, seed: int | None, depth: int) -> None:
        super().__init__(name, seed)
        self._depth = depth

    def check(self, game: Game) -> None:
        super().check(game)
        if game.players > 2:
            raise self.error(f"alpha-beta is for two players, not {game.players}; use greedy or mcts:N")
