"""Exact exploitability: what each seat would gain by playing its best against the others.

The positions are listed in layers, one for each action from the start, and then valued from the last layer back.
Only those are listed that play can reach while at most one seat leaves the agent's policy.
"""

import math
import warnings
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from quarterturn.agents import AgentLike, agent
from quarterturn.agents.base import Agent
from quarterturn.analysis import best_response_kernels as kernels
from quarterturn.core import registry
from quarterturn.core.errors import OptionError, quote
from quarterturn.core.game import Game, row_of
from quarterturn.core.hooks import MOVER, OVER, PHASE
from quarterturn.core.progress import Progress, reporting
from quarterturn.core.states import Starts, start_rows_of, states_of
from quarterturn.jit.arrays import Bytes
from quarterturn.solving.alphabeta import MAX_DEPTH, survey

MAX_LINES = 11  # log10 of the lines of play from all starts together
MAX_BYTES = 2**32  # for the rare game with few lines of play that hardly ever meet
_BATCH_ENTRIES = 2**21  # of the observations that the agent gets in one call
_ASKED_TWICE = 64  # positions, in a layer so small that it costs nothing to see whether the answers repeat
_UNSTEADY = "answers differently when asked again, so the result is wrong; to sample, give an evaluator a temperature"
_INSTEAD = "`quarterturn train --against AGENT` learns a best response instead"


@dataclass(frozen=True)
class Exploitability:
    returns: tuple[float, ...]  # for each seat, with the agent in all of them
    best_responses: tuple[float, ...]  # for each seat, if it alone played its best
    nash_conv: float  # the sum of those gains
    positions: int  # how many were valued

    def __str__(self) -> str:
        seats = enumerate(zip(self.returns, self.best_responses, strict=True))
        lines = [f"seat {seat}: {own:z.6f} as it plays, {best:z.6f} at best" for seat, (own, best) in seats]
        return "\n".join([*lines, f"NashConv {self.nash_conv:.6f}, exact over {self.positions:,} positions"])


def exploitability(
    game: str | Game,
    policy: AgentLike,
    *,
    starts: Starts = None,
    dtype: DTypeLike = "int8",
    progress: Progress | Literal[False] | None = None,
    **options: Any,
) -> Exploitability:
    """How much each seat could gain against an agent that plays all of them. With `starts`, the mean over those."""
    game = registry.game_for(exploitability, game, options)
    player, roots = agent(policy, dtype=dtype), _roots(game, starts)
    player.admit(game, roots)
    with reporting(progress, "positions", None) as advance:
        layers = _list_layers(game, player, roots, advance)
    values = np.zeros((0, 2, game.players))
    for layer in reversed(layers):
        later, values = values, np.empty((len(layer.movers), 2, game.players))
        game._engine.run(kernels.back_up, layer, later, values)
    returns, best = values.mean(axis=0)
    best = np.maximum(best, returns)  # rounding can leave it a hair lower
    positions = sum(len(layer.movers) for layer in layers)
    return Exploitability(tuple(returns.tolist()), tuple(best.tolist()), float(np.sum(best - returns)), positions)


def _roots(game: Game, starts: Starts) -> Bytes:
    definition, roots = game._engine.definition, start_rows_of(game, starts)
    if not definition.always_ends:
        raise OptionError(f"{game.name} can go on for ever, so it is too large for an exact answer; {_INSTEAD}")
    if not len(roots) and definition.random_start:
        raise OptionError(f"{game} starts at random, so an exact answer needs a list of starts")
    roots = roots if len(roots) else row_of(game.start())[None]
    lines = -math.inf
    for root in roots:
        lines = np.logaddexp(lines, math.log(10) * survey(game, root, MAX_DEPTH)[0])
        if lines > math.log(10) * MAX_LINES:
            cause = f"it has more than the limit of 1e{MAX_LINES} lines of play"
            raise OptionError(
                f"{game} is too large for an exact answer: {cause}. Give endgames as starts, or {_INSTEAD}"
            )
    return roots


def _list_layers(game: Game, player: Agent, states: Bytes, progress: Progress) -> list[kernels.Layer]:
    engine, layers, kept = game._engine, [], 0
    batch = max(1, _BATCH_ENTRIES // math.prod(game.observation_shape))
    straying = np.full(len(states), (1 << game.players) - 1)
    while len(states):
        first = np.zeros(len(states) + 1, np.int64)
        engine.run(kernels.count_moves, states, first)
        moves = int(first[-1])
        if (kept := kept + 12 * moves + (9 + 8 * game.players) * len(states)) + states.nbytes > MAX_BYTES:
            raise OptionError(f"{game} is too large for an exact answer in {MAX_BYTES >> 30} GB; {_INSTEAD}")
        returns = states_of(game, states).returns
        layer = kernels.Layer(states[:, MOVER].copy(), returns, first, np.empty(moves, np.int32), np.empty(moves))
        following = kernels.Following(
            states=np.empty((moves, states.shape[1]), np.uint8),  # only the pages in use take memory
            straying=np.zeros(moves, np.int64),
            slots=np.zeros(2 << moves.bit_length(), np.int32),
            size=np.zeros(1, np.int64),
        )
        for begin in range(0, len(states), batch):
            part, seats = states[begin : begin + batch], straying[begin : begin + batch]
            chances = np.zeros((len(part), game.num_actions))
            if (asked := (part[:, PHASE] != OVER) & (seats != 1 << part[:, MOVER].astype(np.int64))).any():
                chances[asked] = player.weigh(game, part[asked])
                if len(states) <= _ASKED_TWICE and not np.allclose(player.weigh(game, part[asked]), chances[asked]):
                    warnings.warn(f"agent {quote(player.name)} {_UNSTEADY}", stacklevel=3)
            engine.run(kernels.expand, layer, following, begin, part, seats, chances)
            progress(len(part))
        layers.append(layer)
        states, straying = following.states[: following.size[0]], following.straying[: following.size[0]]
    return layers
