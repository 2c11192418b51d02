"""The player that looks a fixed number of whole turns ahead."""

import math
from dataclasses import dataclass

import numpy as np

from quarterturn.agents.greedy import GreedyPlayer
from quarterturn.core.states import States, rows_of
from quarterturn.jit.arrays import Array, Integers, Stream
from quarterturn.jit.interrupt import run_interruptibly
from quarterturn.solving import alphabeta_kernels as kernels
from quarterturn.solving.alphabeta import QUICK_LINES, new_work, not_two_sided, survey, too_large

_SHALLOW = 2  # the depth up to which no long line can hide from a survey


@dataclass(eq=False)
class AlphaBetaPlayer(GreedyPlayer):
    depth: int

    def __post_init__(self) -> None:
        super().__post_init__()
        if cause := not_two_sided(self.game):
            raise self.error(f"alpha-beta is {cause}; use greedy or mcts:N")

    def check(self, states: States) -> None:
        # A depth that suits the start is allowed throughout, so that no game is refused halfway.
        if too_large(survey(self.game.start(0), self.depth).lines) and (cause := too_large(self._lines(states))):
            raise self.error(f"{cause}; use a smaller depth")

    def _search(self, states: States, streams: Stream, values: Array) -> Integers:
        lines, actions = self._lines(states), np.empty(len(states), np.int64)
        work = new_work(self.game, self.depth, 64 * int(10 ** min(lines / 2, 5.4)), uses_heuristic=True)

        def search(rows: int = len(states)) -> None:
            self.game.engine.run(kernels.best_rows, work, self.depth, rows_of(states)[:rows], streams, actions, values)

        if self.depth <= _SHALLOW and lines + math.log10(len(states)) <= QUICK_LINES:
            search()
        else:
            search(rows=0)
            run_interruptibly(search, work.status)
        return actions

    def _lines(self, states: States) -> float:
        """log10 of about how many the largest of these searches has."""
        return max(survey(state, self.depth).lines for state in states)
