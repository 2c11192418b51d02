"""The agents that look a fixed number of whole turns ahead: `alphabeta:D`, and `greedy`, which looks one."""

import numpy as np

from quarterturn.agents.base import Agent
from quarterturn.core.game import Game
from quarterturn.jit.arrays import Bytes, Integers
from quarterturn.jit.interrupt import run_interruptibly
from quarterturn.solving import alphabeta_kernels as kernels

MAX_DEPTH = 120  # whole turns
QUICK_LINES = 6  # log10 of the lines of play up to which a search ends before anybody could interrupt it
_MAX_LINES = 16  # and past which it would not end in minutes
_PLIES_PER_TURN = 4


def new_work(game: Game, depth: int, table_bytes: int, uses_heuristic: bool) -> kernels.Work:
    plies = _PLIES_PER_TURN * depth + 16
    buckets = max(1, table_bytes // (kernels.BUCKET * kernels.ENTRY.itemsize))
    status = np.zeros(5, np.int64)
    status[kernels.KEEPS_SCORE], status[kernels.USES_HEURISTIC] = game.provides("score"), uses_heuristic
    return kernels.Work(
        stack=np.empty((plies, game.definition.state_size), np.uint8),
        ranked=np.empty((plies, game.num_actions), np.int64),
        history=np.zeros((game.players, game.num_actions), np.int64),
        table=np.zeros(buckets * kernels.BUCKET, kernels.ENTRY),
        status=status,
    )


def survey(game: Game, state: Bytes, depth: int) -> tuple[float, int]:
    """log10 of about how many lines of play there are to this depth, and the turns that one of them lasts."""
    return game.compiled(kernels.survey)(game.definition.tables, state.copy(), np.zeros(1, np.uint64), depth)


def too_large(lines: float) -> str | None:
    if lines <= _MAX_LINES:
        return None
    return f"there are about 1e{lines:.0f} lines of play to search, and the limit is 1e{_MAX_LINES}"


class AlphaBetaAgent(Agent):
    def __init__(self, name: str, seed: int | None, depth: int) -> None:
        super().__init__(name, seed)
        self._depth = depth

    def check(self, game: Game) -> None:
        if not game.provides("heuristic"):
            raise self.error(f"{game.name} has no heuristic to judge a position by; use mcts:N")
        if game.players > 2 and self.name != "greedy":
            raise self.error(f"alpha-beta is for two players, not {game.players}; use greedy or mcts:N")

    def choose(self, game: Game, states: Bytes) -> Integers:
        lines = max(survey(game, state, self._depth)[0] for state in states) if self._depth > 1 else 0
        if cause := too_large(lines):
            raise self.error(f"{cause}; use a smaller depth")
        work = new_work(game, self._depth, 64 * min(2**18, int(10 ** (lines / 2))), uses_heuristic=True)
        streams, actions = self.streams(len(states)), np.empty(len(states), np.int64)

        def search(rows: int = len(states)) -> None:
            game.compiled(kernels.best_rows)(game.definition.tables, work, self._depth, states[:rows], streams, actions)

        if 10**lines * len(states) <= 10**QUICK_LINES:
            search()
        else:
            search(rows=0)
            run_interruptibly(search, work.status)
        return actions
