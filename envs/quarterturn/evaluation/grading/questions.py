"""Positions from random games, in which a search knows the answer and the choice matters."""

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from quarterturn.core.batch import batch
from quarterturn.core.errors import OptionError
from quarterturn.core.game import Game, State
from quarterturn.solving import forcing
from quarterturn.solving.alphabeta import survey
from quarterturn.solving.solver import Solver

# log10 of the lines of play left: a two-sided game this small is graded throughout, and any other in its endgames.
_WHOLE_GAME, _ENDGAME = 11.5, 7
_WIN_WITHIN = 2  # turns, in a game that can go on for ever
_GAMES_AT_ONCE = 256
_PATIENCE = 5000  # positions in a row where the choice does not matter, before giving up


class Question(NamedTuple):
    state: State
    losses: Mapping[int, float]  # for each legal action; 0 is right


def questions(game: Game, count: int, seed: int) -> Iterator[Question]:
    """They depend on the arguments alone: a tablebase is not used."""
    kept, found = _kept(game, count, seed), []
    for question in list(kept) or itertools.islice(_endless_questions(game, seed), count):
        found.append(question)
        yield question
    kept[:] = found


@functools.lru_cache(maxsize=4)  # a trainer grades on the same positions again and again
def _kept(game: Game, count: int, seed: int) -> list[Question]:
    return []


def _endless_questions(game: Game, seed: int) -> Iterator[Question]:
    judge, candidates = functools.lru_cache(maxsize=4096)(_judge(game)), _candidates(game, seed)
    while True:
        judged = (Question(state, judge(state)) for state in itertools.islice(candidates, _PATIENCE))
        question = next((question for question in judged if any(question.losses.values())), None)
        if question is None:
            raise OptionError(f"random play finds no position of {game} where the choice provably matters")
        yield question


def _judge(game: Game) -> Callable[[State], Mapping[int, float]]:
    always_ends = game.definition.always_ends
    if len(game.teams) == 2:
        return functools.partial(Solver(game, megabytes=16).action_losses, turns=None if always_ends else _WIN_WITHIN)
    if not always_ends:
        raise OptionError(f"{game.players} players are graded in endgames, and {game.name} can go on for ever")
    return forcing.action_losses


def _candidates(game: Game, seed: int) -> Iterator[State]:
    """One position from each of endless random games, uniformly among those that are small enough to solve."""
    random, games = np.random.default_rng(seed), batch(game, _GAMES_AT_ONCE, seed=seed)
    is_small = len(game.teams) == 2 and (
        not game.definition.always_ends or survey(game.start(seed)).lines <= _WHOLE_GAME
    )
    while True:
        step, live = games.reset(), np.ones(len(games), np.bool_)
        states, choices = [], []
        while live.any():
            states.append(games.states())
            choices.append(np.where(live, step.action_mask.sum(axis=1), 0))
            step = games.step(games.random_actions(), where=live, out=step)
            live &= ~(step.terminated | step.truncated)
        lines_left = np.cumsum(np.log10(np.maximum(choices, 1))[::-1], axis=0)[::-1]
        fits = (np.array(choices) > 0) & (lines_left <= (np.inf if is_small else _ENDGAME))
        for row, ply in enumerate(np.argmax(fits * random.random(fits.shape), axis=0)):
            yield states[ply][row]
