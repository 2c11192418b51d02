"""Who may take a seat."""

import contextlib
import functools
import itertools
import random
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from quarterturn.agents import agent
from quarterturn.agents.base import Agent, Evaluator
from quarterturn.core.errors import QuarterturnError, one_of
from quarterturn.core.game import Game, State, playable
from quarterturn.solving.solve import solve
from quarterturn.viewer.insight import SECONDS, TURNS, has_table

HUMAN = "human"
DEFAULT = "mcts:1000"
ADVISER = "mcts:5000"
SOLVER = "solver"  # plays what it can prove best within its time, and otherwise as the adviser does

# Each of these answers within seconds on every board.
STANDARD = ("random", "greedy", "mcts:100", DEFAULT, ADVISER, "baseline", "baseline:200", "baseline_v1")

Choice = TypeVar("Choice")


class Opponents:
    """The standard agents, and those that were named for one game on the command line. No other name is resolved."""

    def __init__(self, game: Game, named: Mapping[str, Agent], seed: int) -> None:
        self._game, self._named = game, dict(named)
        self._seeds = itertools.count(seed)
        self._one_at_a_time = threading.Lock()  # for the named agents; a standard one is made anew for each move

    def names(self, game: Game) -> list[str]:
        # On another board a named agent might not fit, or might think for ever.
        ours, theirs = ((each.name, each.version, each._engine.fixed_options) for each in (self._game, game))
        named = self._named if ours == theirs else ()
        return list(dict.fromkeys([*_standard_for(game), *named]))

    def networks(self, game: Game) -> list[str]:
        """Those of the names that have a network. A standard one with a colon only adds a search to another."""
        names = (name for name in self.names(game) if name != SOLVER and not (name in STANDARD and ":" in name))
        return [name for name in names if self._agent(name).evaluator(game)]

    def choose(self, name: object, state: State) -> int:
        name, state = one_of("agent", name, self.names(state.game)), playable(state.game, state)
        if name == SOLVER:
            action = self.proven_action(state)
            return self.choose(ADVISER, state) if action is None else action
        with self._turn_of(name):
            return self._agent(name).act(state)

    def proven_action(self, state: State) -> int | None:
        if has_table(state):
            return self._agent("perfect").act(state)
        definition = state.game._engine.definition
        # A busy machine must not spoil a puzzle. One that ends within so few turns is solved at once.
        seconds = None if definition.exam_path() and not definition.always_ends else SECONDS
        actions = solve(state, None if definition.always_ends else TURNS, seconds, megabytes=16).actions
        return self.draw(actions) if actions else None

    def draw(self, choices: Sequence[Choice]) -> Choice:
        """One at random, by the command's seed."""
        return random.Random(next(self._seeds)).choice(choices)

    @contextlib.contextmanager
    def network(self, name: object, game: Game) -> Iterator[Evaluator]:
        name = one_of("network", name, self.networks(game))
        evaluator = self._agent(name).evaluator(game)
        assert evaluator is not None
        with self._turn_of(name):
            yield evaluator

    def _agent(self, name: str) -> Agent:
        return self._named[name] if name in self._named and name not in STANDARD else agent(name, next(self._seeds))

    def _turn_of(self, name: str) -> contextlib.AbstractContextManager[object]:
        return contextlib.nullcontext() if name in STANDARD else self._one_at_a_time


@functools.lru_cache(maxsize=8)
def _standard_for(game: Game) -> list[str]:
    return [name for name in STANDARD if _fits(name, game)] + [SOLVER] * (game.players == 2)


def _fits(name: str, game: Game) -> bool:
    try:
        agent(name).admit(game)
    except QuarterturnError:
        return False
    return True
