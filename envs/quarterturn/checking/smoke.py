"""The smoke test: random agents play, under checks and then against the clock."""

import math
import random
import time
from collections import Counter
from typing import Any

from quarterturn.adapters import aec
from quarterturn.checking.agreement import play_both_ways
from quarterturn.checking.checks import check
from quarterturn.core.batch import batch
from quarterturn.core.defining.options import options_as_text
from quarterturn.core.game import Game

_GAMES_PER_FULL_CHECK = 100
_TIMED_SECONDS = 0.1
_TIMED_ROWS = 1024


def smoke(game: Game, games: int, seed: int) -> dict[str, Any]:
    """The figures of so many games. Raises CheckFailure."""
    check(game, games=math.ceil(games / _GAMES_PER_FULL_CHECK), seed=seed)
    wins, truncated, lengths = [0.0] * game.players, 0, Counter[int]()
    for last, length in play_both_ways(game, games, seed):
        winners = last.winners or range(game.players)  # a truncated game is a draw
        for seat in winners:
            wins[seat] += 1 / len(winners)
        truncated += not last.is_over
        lengths[length] += 1
    return {
        "game": game.name,
        "version": game.version,
        "options": options_as_text(game.options),
        "games": games,
        "win_shares": [won / games for won in wins],
        "truncated": truncated,
        "length": {"min": min(lengths), "mean": sum(lengths.elements()) / games, "max": max(lengths)},
        "steps_per_second": {"aec": _aec_speed(game, seed), "batch": _batch_speed(game, seed)},
    }


def _aec_speed(game: Game, seed: int) -> int:
    env, choice = aec.env(game), random.Random(seed).choice
    env.reset(seed)
    steps, began = 0, time.perf_counter()
    while (seconds := time.perf_counter() - began) < _TIMED_SECONDS or not steps:
        for agent in env.agent_iter():
            if env.terminations[agent] or env.truncations[agent]:
                break
            env.step(choice(env.observe(agent)["action_mask"].nonzero()[0].tolist()))
            steps += 1
        env.reset()
    return round(steps / seconds)


def _batch_speed(game: Game, seed: int) -> int:
    rows = batch(game, _TIMED_ROWS, seed=seed)
    step = rows.reset()
    steps, began = 0, time.perf_counter()
    while (seconds := time.perf_counter() - began) < _TIMED_SECONDS or not steps:
        rows.step(rows.random_actions(), out=step)
        steps += len(rows)
    return round(steps / seconds)
