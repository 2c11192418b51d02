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
    board = game.definition.board_options
    if not cause or not trained or trained.engine.rules(board) != game.engine.rules(board):
        return cause
    if not isinstance(network, ResidualNetwork) or network.architecture.dense:
        return f"{cause}; only the built-in network's convolutions play other boards"
    return None if network.fits(game) else f"{cause}, which has other tiles"


def other_board(network: Network, game: Game) -> str | None:
    """For a game that passed `why_not`: the board that it was trained on, if that is not this game's."""
    return _board_of(network.game) if network.game and network.why_not(game) else None


def fitted(network: Network, game: Game) -> Network:
    """For a game that passed `why_not`. It warns if the board is not the network's own."""
    if not (own := other_board(network, game)):
        return network
    warnings.warn(
        f"weights that were trained on {own} are playing {_board_of(game)}, where they may be weak", stacklevel=1
    )
    return _moved(network, game)


@functools.lru_cache(maxsize=8)
def _moved(network: ResidualNetwork, game: Game) -> Network:
    definition = game.definition
    rewards = {name: network.game.options[name] for name in definition.shaped_rewards}  # its values are in those
    return ResidualNetwork(build(type(definition), game.options | rewards), network.parameters)


def _board_of(game: Game) -> str:
    return ", ".join(f"{name}={quote(game.options[name])}" for name in game.definition.board_options)
