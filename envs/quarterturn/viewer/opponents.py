"""Who may take a seat."""

import contextlib
import functools
import itertools
import random
import secrets
import threading
import traceback
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

from quarterturn.agents import agent
from quarterturn.agents.base import Agent, Evaluator
from quarterturn.agents.evaluators import NetworkAgent
from quarterturn.agents.names import Name
from quarterturn.agents.own import ActorAgent
from quarterturn.core.defining.options import options_as_text
from quarterturn.core.errors import QuarterturnError, one_of, printable, quote
from quarterturn.core.game import Game, State
from quarterturn.networks.baseline import NAMES, baseline
from quarterturn.networks.network import Network
from quarterturn.solving.alphabeta import is_two_sided
from quarterturn.solving.solve import solve
from quarterturn.viewer.insight import SECONDS, TURNS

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
        self.run = secrets.token_hex(4)  # after a restart, the same names may stand for other weights
        self._seeds = itertools.count(seed)
        self._one_at_a_time = threading.Lock()  # for the named agents; a standard one is made anew for each move

    def names(self, game: Game) -> list[str]:
        named = (name for name, player in self._named.items() if self._may_play(player, game))
        return list(dict.fromkeys([*_standard_for(game), *named]))

    def _may_play(self, player: Agent, game: Game) -> bool:
        """On another board a function of arrays might not fit, and a search might think for ever."""
        if (self._game.name, self._game.version) != (game.name, game.version):
            return False
        if not isinstance(player, NetworkAgent | ActorAgent):
            return self._game.engine.fixed_options == game.engine.fixed_options
        try:
            player.check(game)
        except QuarterturnError:
            return False
        return True

    def networks(self, game: Game) -> list[str]:
        """Those of the names that have a network. A standard one with a colon only adds a search to another."""
        own = {name: player for name, player in self._named.items() if name not in STANDARD}
        return [name for name in self.names(game) if name in NAMES or (name in own and own[name].evaluator(game))]

    def cautions(self, game: Game) -> dict[str, str]:
        """A sentence for each agent whose weights were trained on another board."""
        weights = {name: self._named[name].trained_on for name in self.names(game) if name in self._named}
        weights |= {name: shipped.game for name in self.names(game) if (shipped := _shipped(name, game))}
        notes = {name: trained_with(trained.engine.fixed_options, game) for name, trained in weights.items() if trained}
        return {name: note for name, note in notes.items() if note}

    def choose(self, name: str, state: State) -> int:
        if one_of("agent", name, self.names(state.game)) == SOLVER:
            action = self.proven_action(state)
            return self.choose(ADVISER, state) if action is None else action
        with self._turn_of(name):
            return self._agent(name).act(state)

    def proven_action(self, state: State) -> int | None:
        definition = state.game.definition
        # A busy machine must not spoil a puzzle. One that ends within so few turns is solved at once.
        seconds = None if definition.exam_path() and not definition.always_ends else SECONDS
        found = solve(state, None if definition.always_ends else TURNS, seconds, megabytes=16)
        # A table may know no margins, so that in a lost position all moves are alike to it.
        is_blunt = len(found.actions) > 1 and definition.objective == "margin" and found.margin is None
        if is_blunt and (advised := self.choose(ADVISER, state)) in found.actions:
            return advised
        return self.draw(found.actions) if found.actions else None

    def draw(self, choices: Sequence[Choice]) -> Choice:
        """One at random, by the command's seed."""
        return random.Random(next(self._seeds)).choice(choices)

    @contextlib.contextmanager
    def network(self, name: str, game: Game) -> Iterator[Evaluator]:
        name = one_of("network", name, self.networks(game))
        evaluator = self._agent(name).evaluator(game)
        assert evaluator is not None
        with self._turn_of(name):
            yield evaluator

    def _agent(self, name: str) -> Agent:
        return self._named[name] if name in self._named and name not in STANDARD else agent(name, next(self._seeds))

    @contextlib.contextmanager
    def _turn_of(self, name: str) -> Iterator[None]:
        with contextlib.nullcontext() if name in STANDARD else self._one_at_a_time:
            try:
                yield
            except QuarterturnError:
                raise
            except Exception as error:  # a user's own code may fail in any way, and the game must outlast that
                traceback.print_exc()
                cause = printable(f"{type(error).__name__}: {error}"[:200])
                raise QuarterturnError(f"agent {quote(name)} failed with {cause}; the terminal shows where") from error


def trained_with(options: Mapping[str, Any], game: Game) -> str:
    """A sentence about those of a network's options that are not the game's, if there are any."""
    unlike = options_as_text({name: value for name, value in options.items() if value != game.options.get(name)})
    return f"Trained with {', '.join(f'{name}={text}' for name, text in unlike.items())}." if unlike else ""


@functools.lru_cache(maxsize=8)
def _standard_for(game: Game) -> list[str]:
    fitting = [name for name in STANDARD if Name.read(name).kind not in NAMES or _shipped(name, game)]
    return fitting + [SOLVER] * is_two_sided(game)


def _shipped(name: str, game: Game) -> Network | None:
    """The baseline that this name plays by. To ask the agent would raise its warning before it has any seat."""
    kind = Name.read(name).kind
    with contextlib.suppress(QuarterturnError):
        return baseline(kind, game) if kind in NAMES else None
    return None
