"""The agent that looks a fixed number of whole turns ahead."""

import math

import numpy as np

from quarterturn.agents.greedy import GreedyAgent
from quarterturn.core.game import Game, row_of
from quarterturn.jit.arrays import Array, Bytes, Integers, Stream
from quarterturn.jit.interrupt import run_interruptibly
from quarterturn.solving import alphabeta_kernels as kernels
from quarterturn.solving.alphabeta import QUICK_LINES, new_work, not_two_sided, survey, too_large

_SHALLOW = 2  # the depth up to which no long line can hide from a survey


class AlphaBetaAgent(GreedyAgent):
    def __init__(self, name: str, seed: int | None, depth: int) -> None:
        super().__init__(name, seed)
        self._depth = depth

    def check(self, game: Game) -> None:
        super().check(game)
        if cause := not_two_sided(game):
            raise self.error(f"alpha-beta is {cause}; use greedy or mcts:N")

    def check_positions(self, game: Game, states: Bytes) -> None:
        # A depth that suits the start is allowed throughout, so that no game is refused halfway.
        start = row_of(game.start(0))[None]
        if too_large(self._lines(game, start)) and (cause := too_large(self._lines(game, states))):
            raise self.error(f"{cause}; use a smaller depth")

    def _search(self, game: Game, states: Bytes, streams: Stream, values: Array) -> Integers:
        lines, actions = self._lines(game, states), np.empty(len(states), np.int64)
        work = new_work(game, self._depth, 64 * int(10 ** min(lines / 2, 5.4)), uses_heuristic=True)

        def search(rows: int = len(states)) -> None:
            game.engine.run(kernels.best_rows, work, self._depth, states[:rows], streams, actions, values)

        if self._depth <= _SHALLOW and lines + math.log10(len(states)) <= QUICK_LINES:
            search()
        else:
            search(rows=0)
            run_interruptibly(search, work.status)
        return actions

    def _lines(self, game: Game, states: Bytes) -> float:
        """log10 of about how many the largest of these searches has."""
        return max(survey(game, state, self._depth)[0] for state in states)
