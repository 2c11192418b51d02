"""The agents that look a fixed number of whole turns ahead: `alphabeta:D`, and `greedy`, which looks one."""

import math

import numpy as np

from quarterturn.agents.base import Agent, normalised
from quarterturn.core.game import Game, row_of
from quarterturn.jit.arrays import Array, Bytes, Integers
from quarterturn.jit.interrupt import run_interruptibly
from quarterturn.solving import alphabeta_kernels as kernels
from quarterturn.solving.alphabeta import QUICK_LINES, new_work, survey, too_large

_SHALLOW = 2  # the depth up to which no long line can hide from a survey


class GreedyAgent(Agent):
    _depth = 1

    def check(self, game: Game) -> None:
        if not game._engine.provides("heuristic"):
            raise self.error(f"{game.name} has no heuristic to judge a position by; use mcts:N")

    def choose(self, game: Game, states: Bytes) -> Integers:
        return self._search(game, states, self.streams(len(states)), np.empty((0, game.num_actions), np.int16))

    def weigh(self, game: Game, states: Bytes) -> Array:
        values = np.full((len(states), game.num_actions), -kernels.INFINITY, np.int16)
        self._search(game, states, np.zeros((len(states), 1), np.uint64), values)
        return normalised(values == values.max(axis=1, keepdims=True))

    def _lines(self, game: Game, states: Bytes) -> float:
        """log10 of about how many the largest of these searches has."""
        return math.log10(game.num_actions)

    def _search(self, game: Game, states: Bytes, streams: Array, values: Array) -> Integers:
        lines, actions = self._lines(game, states), np.empty(len(states), np.int64)
        work = new_work(game, self._depth, 64 * int(10 ** min(lines / 2, 5.4)), uses_heuristic=True)

        def search(rows: int = len(states)) -> None:
            game._engine.run(kernels.best_rows, work, self._depth, states[:rows], streams, actions, values)

        if self._depth <= _SHALLOW and lines + math.log10(len(states)) <= QUICK_LINES:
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

    def check_positions(self, game: Game, states: Bytes) -> None:
        # A depth that suits the start is allowed throughout, so that no game is refused halfway.
        start = row_of(game.start(0))[None]
        if too_large(self._lines(game, start)) and (cause := too_large(self._lines(game, states))):
            raise self.error(f"{cause}; use a smaller depth")

    def _lines(self, game: Game, states: Bytes) -> float:
        return max(survey(game, state, self._depth)[0] for state in states)
