"""How often a policy is exactly right, on positions where the solver knows and the choice matters."""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from quarterturn.agents import AgentLike, agent
from quarterturn.analysis.statistics import interval
from quarterturn.core import registry
from quarterturn.core.batch import batch
from quarterturn.core.errors import OptionError, whole_number
from quarterturn.core.game import Game, State, row_of, state_of
from quarterturn.solving.alphabeta import MAX_DEPTH, survey
from quarterturn.solving.deepening import Solver

MAX_POSITIONS = 100_000
BLUNDERS = 10
# log10 of the lines of play left: a game this small is graded throughout, and any other in its endgames.
_WHOLE_GAME, _ENDGAME = 11.5, 7
_WIN_WITHIN = 2  # turns, in a game that can go on for ever
_GAMES_AT_ONCE = 256
_PATIENCE = 5000  # positions in a row where the choice does not matter, before giving up


@dataclass(frozen=True)
class Blunder:
    position: str
    played: str
    right: tuple[str, ...]


@dataclass(frozen=True)
class Grade:
    accuracy: float
    interval: tuple[float, float]  # 95%
    random_accuracy: float  # what uniformly random play can expect on the same positions
    positions: int
    blunders: tuple[Blunder, ...] = field(repr=False)  # the worst first

    def __str__(self) -> str:
        low, high = self.interval
        return (
            f"{self.accuracy:.3f} right ({low:.3f} to {high:.3f}) on {self.positions:,} positions; "
            f"random play gets {self.random_accuracy:.3f}"
        )


def grade(
    game: str | Game,
    policy: AgentLike,
    positions: int = 1000,
    seed: int = 0,
    *,
    dtype: DTypeLike = "int8",
    **options: Any,
) -> Grade:
    """Grade a policy, or any agent, against the solver. The positions depend on the game and the seed alone."""
    game = registry.game_for(grade, game, options)
    player = agent(policy, whole_number("seed", seed, 0), dtype=dtype)
    player.check(game)
    exam = _exam(game, whole_number("positions", positions, 1, MAX_POSITIONS), seed)
    states = np.stack([row_of(state) for state, _ in exam])
    answers = [player.choose(game, states[first : first + 1024]) for first in range(0, len(states), 1024)]
    chances = [np.mean([loss == 0 for loss in losses.values()]) for _, losses in exam]

    wrong, mistakes = 0, {}
    for (state, losses), action, chance in zip(exam, np.concatenate(answers).tolist(), chances, strict=True):
        if losses[action]:
            wrong += 1
            right = tuple(state.move(other) for other, loss in losses.items() if loss == 0)
            mistakes[Blunder(str(state), state.move(action), right)] = losses[action], chance
    worst = sorted(mistakes, key=mistakes.__getitem__, reverse=True)  # the most lost, where it was easiest not to
    accuracy = 1 - wrong / len(exam)
    return Grade(accuracy, interval(accuracy, len(exam)), float(np.mean(chances)), len(exam), tuple(worst[:BLUNDERS]))


@functools.lru_cache(maxsize=4)  # a trainer grades on the same positions again and again
def _exam(game: Game, positions: int, seed: int) -> list[tuple[State, dict[int, int]]]:
    """Positions in which some actions are right and some are not, with what each action loses."""
    solver = Solver(game, megabytes=16)
    turns = None if game._engine.definition.always_ends else _WIN_WITHIN
    judge = functools.lru_cache(maxsize=4096)(solver.action_losses)
    candidates = _candidates(game, seed)
    exam: list[tuple[State, dict[int, int]]] = []
    while len(exam) < positions:
        judged = ((state, judge(state, turns)) for state in itertools.islice(candidates, _PATIENCE))
        question = next(((state, losses) for state, losses in judged if any(losses.values())), None)
        if question is None:
            raise OptionError(f"random play finds no position of {game} where the choice provably matters")
        exam.append(question)
    return exam


def _candidates(game: Game, seed: int) -> Iterator[State]:
    """One position from each of endless random games, uniformly among those that are small enough to solve."""
    random, games = np.random.default_rng(seed), batch(game, _GAMES_AT_ONCE, seed=seed)
    is_small = (
        not game._engine.definition.always_ends or survey(game, row_of(game.start(seed)), MAX_DEPTH)[0] <= _WHOLE_GAME
    )
    while True:
        step, live = games.reset(), np.ones(len(games), np.bool_)
        states, choices = [], []
        while live.any():
            states.append(games.rows().copy())
            choices.append(np.where(live, step.action_mask.sum(axis=1), 0))
            step = games.step(games.random_actions(), where=live, out=step)
            live &= ~(step.terminated | step.truncated)
        lines_left = np.cumsum(np.log10(np.maximum(choices, 1))[::-1], axis=0)[::-1]
        fits = (np.array(choices) > 0) & (lines_left <= (np.inf if is_small else _ENDGAME))
        for row, ply in enumerate(np.argmax(fits * random.random(fits.shape), axis=0)):
            yield state_of(game, states[ply][row])
