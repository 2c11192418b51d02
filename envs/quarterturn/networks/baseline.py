"""The networks that ship with a game. A name never changes its network, so that published scores stay comparable."""

import functools
import math
import sys
from pathlib import Path

from quarterturn.core.defining.definition import Definition
from quarterturn.core.errors import QuarterturnError
from quarterturn.core.game import Game
from quarterturn.networks import boards
from quarterturn.networks.network import Network
from quarterturn.networks.weights import load_weights

_FOLDERS = {"baseline": "baselines", "baseline_v1": "baselines/v1", "baseline_v2": "baselines/v2"}
NAMES = tuple(_FOLDERS)


def baseline(name: str, game: Game) -> Network:
    """The network with this name that was trained on the game's board, or else on the nearest in size."""

    def distance(network: Network) -> tuple[bool, float]:
        return bool(network.why_not(game)), abs(math.log((network.game or game).num_actions / game.num_actions))

    if able := _able(name, game):
        return min(able, key=distance)
    others = [other for other in NAMES if _able(other, game)]
    raise QuarterturnError(f"none ships for {game}; use {' or '.join([*others, 'mcts:N'])}")


def _able(name: str, game: Game) -> list[Network]:
    return [network for network in _shipped(type(game.definition), _FOLDERS[name]) if not boards.why_not(network, game)]


@functools.cache
def _shipped(definition: type[Definition], folder: str) -> list[Network]:
    """The weight files in this folder beside the definition."""
    source = getattr(sys.modules[definition.__module__], "__file__", None)
    return [load_weights(path) for path in sorted(Path(source).parent.glob(f"{folder}/*.npz"))] if source else []
