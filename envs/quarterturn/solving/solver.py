"""Exact answers for two players or two teams, by iterative deepening and null-window searches."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from quarterturn.core.errors import OptionError
from quarterturn.core.game import Game, State, is_mid_turn, row_of, team_scores
from quarterturn.jit.interrupt import run_interruptibly
from quarterturn.solving import alphabeta_kernels as kernels
from quarterturn.solving.alphabeta import MAX_DEPTH, QUICK_LINES, new_work, not_two_sided, survey
from quarterturn.solving.alphabeta_kernels import GUESSES, INFINITY, NO_ACTION, NODES, STOP, WIN


@dataclass(frozen=True)
class Solution:
    """What `solve` has proven, for the mover. Whatever a limit left unproven is None or empty.

    Attributes:
        value: 1 for a win, 0 for a draw and -1 for a loss.
        margin: the final lead, in a game that keeps score; None from a tablebase.
        turns: the winner's turns to the win, one already begun included, in a game that keeps no score.
        actions: the ids of all that keep that margin or that distance, or with neither, the value.
        line: best play to the end, as text. A draw that never ends has none.
        depth: the whole turns, of both sides together, that were searched in full; 0 from a tablebase.
        nodes: how many positions were visited; 0 from a tablebase.
    """

    value: int | None = None
    margin: int | None = None
    turns: int | None = None
    actions: tuple[int, ...] = ()
    line: tuple[str, ...] = ()
    depth: int = 0
    nodes: int = 0


class _Stopped(Exception):
    pass


class Solver:
    """Keeps its table from one position to the next."""

    def __init__(self, game: Game, megabytes: int) -> None:
        if cause := not_two_sided(game):
            raise OptionError(f"exact answers are {cause}")
        self._game, self._keeps_score = game, game.definition.objective == "margin"
        self._work = new_work(game, MAX_DEPTH, megabytes << 20, uses_heuristic=self._keeps_score)
        self.solution = Solution()  # all that is proven so far, even after Ctrl-C

    def solve(self, state: State, turns: int | None = None, seconds: float | None = None) -> Solution:
        """What can be proven within these limits."""
        self._work.status[NODES] = 0
        self.solution = Solution()
        if state.is_over:
            self.solution = _finished(state)
            return self.solution
        deepest = MAX_DEPTH if turns is None else min(MAX_DEPTH, 2 * turns)
        lines, length = survey(state, deepest)

        def deepen() -> None:
            with contextlib.suppress(_Stopped):
                any(self._prove(state, depth) for depth in self._depths(length, deepest))

        try:
            self._run(state, deepen, lines, seconds)
        finally:
            self.solution = replace(self.solution, nodes=int(self._work.status[NODES]))
        return self.solution

    def action_losses(self, state: State, turns: int | None) -> dict[int, int]:
        """Each legal action's loss, from 0 for one that keeps the result to 2 for turning a win into a loss.

        Empty if nothing is proven, or the mover is lost anyway. Without a score, only the fastest wins keep it.
        """
        solution = self.solve(state, turns)
        if solution.value is None or solution.value < 0:
            return {}
        if not self._keeps_score:
            return {action: int(action not in solution.actions) for action in state.legal_actions()}
        goals, reached = range(solution.value + 1), list[list[int]]()
        self._run(
            state,
            lambda: reached.extend(self._reach(state, solution.depth, goal, every=True)[1] for goal in goals),
            survey(state, solution.depth).lines,
        )
        return {action: sum(action not in actions for actions in reached) for action in state.legal_actions()}

    def _run(self, state: State, work: Callable[[], None], lines: float, seconds: float | None = None) -> None:
        if lines <= QUICK_LINES and self._game.definition.always_ends:
            work()
        else:
            self._reach(state, 1, -INFINITY + 1)  # compiles, before the clock starts
            run_interruptibly(work, self._work.status, seconds)

    def _depths(self, length: int, deepest: int) -> Iterator[int]:
        """Every depth where the fastest win counts. A score needs the end, so few steps lead up to it."""
        if not self._keeps_score:
            yield from range(1, deepest + 1)
            return
        yield from (2**power for power in range(length.bit_length() - 1))
        yield from range(length, deepest + 1)

    def _prove(self, state: State, depth: int) -> bool:
        """Search to one depth, note what that proves, and say whether it was everything."""
        guesses = self._work.status[GUESSES]
        low, high, value, favourite = -INFINITY, INFINITY, 1, NO_ACTION
        while low < high:
            goal = max(value, low + 1)
            value, found = self._reach(state, depth, goal, favourite)
            low, high, favourite = (value, high, found[0]) if found else (low, value, favourite)
            if low >= WIN or high <= -WIN:
                self.solution = replace(self.solution, value=1 if low >= WIN else -1)
        self.solution = replace(self.solution, depth=depth)

        def is_exact() -> bool:
            return bool(self._work.status[GUESSES] == guesses) or (abs(value) >= WIN and not self._keeps_score)

        if not is_exact():
            return False
        sign = int(np.sign(value))
        self.solution = replace(self.solution, value=sign, margin=value - sign * WIN if self._keeps_score else None)
        line, turns = self._best_line(state, depth, value)
        self.solution = replace(self.solution, line=line, turns=turns if sign and not self._keeps_score else None)
        actions = self._reach(state, depth, value, favourite, every=True)[1]
        if is_exact():
            self.solution = replace(self.solution, actions=tuple(actions))
        return is_exact()

    def _best_line(self, state: State, depth: int, value: int) -> tuple[tuple[str, ...], int]:
        """The moves, and how many turns the winner takes in them."""
        line, winner_turns = [], 0
        while not state.is_over and depth > 0:
            action = self._reach(state, depth, value)[1][0]
            line.append(state.move(action))
            mover, state = state.mover, state.play(action)
            if not is_mid_turn(state):
                depth, winner_turns = depth - 1, winner_turns + (value > 0)
            value *= self._game.engine.sign(mover, state.mover)
        return tuple(line), winner_turns

    def _reach(
        self, state: State, depth: int, goal: int, favourite: int = NO_ACTION, every: bool = False
    ) -> tuple[int, list[int]]:
        """A bound on the value, and one or every action that is worth the goal or more."""
        game, found = self._game, np.zeros(self._game.num_actions, np.int8)
        self._work.stack[0] = row_of(state)
        most = game.num_actions if every else 1
        bound = game.engine.run(kernels.reach, self._work, depth, goal, favourite, most, found)
        if self._work.status[STOP]:
            raise _Stopped
        return bound, np.flatnonzero(found).tolist()


def final_value(state: State) -> int:
    """Of a finished game, for its mover."""
    return 0 if len(state.winners) == state.game.players else 1 if state.mover in state.winners else -1


def _finished(state: State) -> Solution:
    value = final_value(state)
    if (totals := team_scores(state)) is None:
        return Solution(value, turns=0 if value else None)
    own = state.game.engine.team_of[state.mover]
    return Solution(value, margin=totals[own] - totals[1 - own])
