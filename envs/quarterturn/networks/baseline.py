"""The networks that ship with a game. A name never changes its network, so that published scores stay comparable."""

import functools
import math
import sys
from pathlib import Path

from quarterturn.core.defining.definition import Definition
from quarterturn.core.errors import QuarterturnError, quote
from quarterturn.core.game import Game
from quarterturn.networks import boards
from quarterturn.networks.network import Network
from quarterturn.networks.weights import load_weights

_FOLDERS = {"baseline": "baselines", "baseline_v1": "baselines/v1"}
NAMES = tuple(_FOLDERS)


def baseline(name: str, game: Game) -> Network:
    """The network with this name that was trained on the game's board, or else on the nearest in size."""
    shipped = _shipped(type(game.definition), _FOLDERS[name])

    def distance(network: Network) -> tuple[bool, float]:
        return bool(network.why_not(game)), abs(math.log((network.game or game).num_actions / game.num_actions))

    if able := [network for network in shipped if not boards.why_not(network, game)]:
        return min(able, key=distance)
    others = " and for ".join(
        ", ".join(f"{option}={quote(value)}" for option, value in network.game.engine.fixed_options.items())
        for network in shipped
        if network.game
    )
    raise QuarterturnError(f"none ships for {game}" + (f", only for {others}" if others else "") + "; use mcts:N")


@functools.cache
def _shipped(definition: type[Definition], folder: str) -> list[Network]:
    """The weight files in this folder beside the definition."""
    source = getattr(sys.modules[definition.__module__], "__file__", None)
    return [load_weights(path) for path in sorted(Path(source).parent.glob(f"{folder}/*.npz"))] if source else []
