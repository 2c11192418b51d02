"""A network on another board than its own. Convolutions slide over a board of any size."""

import functools
import warnings

from quarterturn.core.errors import quote
from quarterturn.core.game import Game, build
from quarterturn.networks.network import Network
from quarterturn.networks.residual import ResidualNetwork


def why_not(network: Network, game: Game) -> str | None:
    """Why it can play this game neither as it is nor on another board, or None if it can."""
    cause, trained = network.why_not(game), network.game
    if not cause or not trained or trained.engine.rules(_board(game)) != game.engine.rules(_board(game)):
        return cause
    if not isinstance(network, ResidualNetwork) or network.architecture.dense:
        return f"{cause}; only the built-in network's convolutions play other boards"
    return None if network.fits(game) else f"{cause}, which has other tiles"


def fitted(network: Network, game: Game) -> Network:
    """For a game that passed `why_not`. It warns if the board is not the network's own."""
    if not (isinstance(network, ResidualNetwork) and network.why_not(game)):
        return network
    boards = (
        ", ".join(f"{name}={quote(each.options[name])}" for name in _board(game)) for each in (network.game, game)
    )
    warnings.warn(
        "weights that were trained on {} are playing {}, where they may be weak".format(*boards), stacklevel=1
    )
    return _moved(network, game)


@functools.lru_cache(maxsize=8)
def _moved(network: ResidualNetwork, game: Game) -> Network:
    definition = game.definition
    rewards = {name: network.game.options[name] for name in definition.shaped_rewards}  # its values are in those
    return ResidualNetwork(build(type(definition), game.options | rewards), network.parameters)


def _board(game: Game) -> tuple[str, ...]:
    return game.definition.board_options
