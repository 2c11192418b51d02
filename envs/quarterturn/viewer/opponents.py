"""Who may take a seat."""

import contextlib
import functools
import os
import re
import secrets
import threading
import traceback
import warnings
from collections.abc import Iterator, Mapping

import numpy as np

from quarterturn.agents.making import AgentLike, bind
from quarterturn.agents.own import ActorPlayer
from quarterturn.agents.player import Evaluator, Player
from quarterturn.core.errors import QuarterturnError, one_of, printable, quote
from quarterturn.core.game import Game, State
from quarterturn.core.states import States
from quarterturn.networks import baseline
from quarterturn.networks.network import Network
from quarterturn.solving.alphabeta import is_two_sided
from quarterturn.solving.solve import solve
from quarterturn.viewer.insight import SECONDS, TURNS

HUMAN = "human"
DEFAULT = "mcts:1000"
ADVISER = "mcts:5000"
SOLVER = "solver"  # plays what it can prove best within its time, and otherwise as the adviser does

# Each of these answers within seconds on every board.
STANDARD = ("random", "greedy", "mcts:100", DEFAULT, ADVISER, "baseline", "baseline:200", *baseline.NAMES[1:])

_SETTINGS = re.compile(r"(:[0-9]+)?(@[0-9.]+)?( \([0-9]+\))?$")  # a search, a temperature and a copy's number


class Opponents:
    """The standard agents, and those that were named for one game on the command line. No other name is resolved."""

    def __init__(self, game: Game, named: Mapping[str, AgentLike], seed: int) -> None:
        self._game, self.own = game, {name: agent for name, agent in named.items() if name not in STANDARD}
        self.run = secrets.token_hex(4)  # after a restart, the same names may stand for other weights
        self.random = np.random.default_rng(seed)
        self.players = functools.lru_cache(maxsize=8)(self._bind_all)
        self._one_at_a_time = threading.Lock()  # for a user's own agents; a standard one keeps nothing between moves

    def _bind_all(self, game: Game) -> dict[str, Player]:
        """Those that can play this game. A network from another board is no cause for a warning until it has a seat."""
        players = {}
        for name in [*STANDARD, *self.own]:
            with contextlib.suppress(QuarterturnError), warnings.catch_warnings(action="ignore", category=UserWarning):
                player = bind(self.own.get(name, name), game, self.random, name=name)
                if name in STANDARD or self._suits(player, game):
                    players[name] = player
        return players

    def _suits(self, player: Player, game: Game) -> bool:
        """On another board a function of arrays might not fit, and a search might think for ever."""
        plays_any_board = isinstance(player, ActorPlayer) or isinstance(player.evaluator, Network)
        is_same_game = (self._game.name, self._game.version) == (game.name, game.version)
        return is_same_game and (plays_any_board or self._game.engine.fixed_options == game.engine.fixed_options)

    def names(self, game: Game) -> list[str]:
        return [*self.players(game), *[SOLVER] * is_two_sided(game)]

    def networks(self, game: Game) -> dict[str, Evaluator]:
        """A standard name with a colon only adds a search to another's network."""
        found = {name: each.evaluator for name, each in self.players(game).items()}
        return {name: network for name, network in found.items() if network and (name in self.own or ":" not in name)}

    def network_of(self, name: str, game: Game) -> str | None:
        """The one by which a record's agent played. Its name may have other settings, or another path to the file."""
        places = {each: _SETTINGS.sub("", each) for each in [*self.networks(game), name]}
        alike = (each for each in self.networks(game) if os.path.abspath(places[each]) == os.path.abspath(places[name]))
        return next(alike, None)

    def choose(self, name: str, state: State) -> int:
        if one_of("agent", name, self.names(state.game)) == SOLVER:
            action = self.proven_action(state)
            return self.choose(ADVISER, state) if action is None else action
        player, states = self.players(state.game)[name], States([state])
        with self._turn_of(name):
            player.check(states)
            return int(player.choose(states)[0])

    def proven_action(self, state: State) -> int | None:
        definition = state.game.definition
        # A busy machine must not spoil a puzzle. One that ends within so few turns is solved at once.
        seconds = None if definition.exam_path() and not definition.always_ends else SECONDS
        found = solve(state, None if definition.always_ends else TURNS, seconds, megabytes=16)
        # A table may know no margins, so that in a lost position all moves are alike to it.
        is_blunt = len(found.actions) > 1 and definition.objective == "margin" and found.margin is None
        if is_blunt and (advised := self.choose(ADVISER, state)) in found.actions:
            return advised
        return int(self.random.choice(found.actions)) if found.actions else None

    @contextlib.contextmanager
    def network(self, name: str, game: Game) -> Iterator[Evaluator]:
        with self._turn_of(one_of("network", name, networks := self.networks(game))):
            yield networks[name]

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
