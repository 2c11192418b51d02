"""Settings that suit a game, chosen from what its definition declares."""

from collections.abc import Mapping
from typing import Any

from quarterturn.core.errors import as_integer
from quarterturn.core.game import Game
from quarterturn.training.settings import MAX_PLAYOUTS

SHORT, LONG = 9, 20  # actions in a whole game

# A network can learn nearly every position of a short game, if it sees them, and linear layers hold the most.
_SHORT_GAME = {"dense": True, "channels": 160}
_SHORT_GAME_WITH_SEARCH = {
    **{"channels": 144, "blocks": 3, "games": 1024, "horizon": 4, "minibatch": 1024, "window": 8},
    **{"trace": 0.0, "value_scale": 0.3, "temperature": 2.0},
    # The blocks gain from steps so large that they would leave most units of the other layers dead.
    **{"learning_rate": 3e-3, "block_rate": 4.0, "block_decay": 0.05},
}
# The result of one long game says little about any of its moves; the mean of many playouts does.
_LONG_GAME = {
    **{"shaped": True, "playouts": 128, "horizon": 4, "minibatch": 128},
    **{"learning_rate": 4e-3, "anchor": 0.0, "value_scale": 0.2},
}
# Equal players wander for ever through safe positions, so short games from random openings teach more.
_ENDLESS_GAME = {"discount": 0.98, "trace": 0.6, "opening": 20, "max_cycles": 15}
_TABLEBASE = {"channels": 48, "blocks": 4, "games": 1024, "horizon": 6, "discount": 0.99, "learning_rate": 4e-3}
# The opponent stands still, and only the game itself, played from its start, shows what can be gained.
_BEST_RESPONSE = {"anchor": 0.0, "shaped": False, "playouts": 0, "opening": 0, "max_cycles": 0, "snapshots": 0}


def suited(game: Game, algorithm: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """What to use in place of the plain defaults. Some of it may be for another algorithm."""
    definition = game._engine.definition
    chosen: dict[str, Any] = {"snapshots": 10}
    if algorithm == "tablebase":
        chosen |= _TABLEBASE
    elif not definition.always_ends:
        chosen |= _ENDLESS_GAME
    elif length := definition.max_actions(2**31):
        # Without openings, self-play keeps to a few lines, and loses to whoever leaves them.
        chosen["opening"] = length - 1 if length <= SHORT else length // 2
        if length <= SHORT:
            chosen |= _SHORT_GAME | (_SHORT_GAME_WITH_SEARCH if algorithm == "alphazero" else {})
        elif length > LONG:
            chosen |= _LONG_GAME
    if given.get("against") is not None:
        chosen |= _BEST_RESPONSE
    return giving_way(chosen, given)


def giving_way(chosen: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The chosen settings, less what would clash with those that the user gave."""
    changes: dict[str, Any] = {}
    if given.get("league"):  # playouts take no notice of opponents
        changes["playouts"] = 0
    elif "playouts" in chosen and (games := as_integer(given.get("games"))):
        changes["playouts"] = min(chosen["playouts"], MAX_PLAYOUTS // games)
    if given.get("playouts") or given.get("snapshots") in (0, 1) or given.get("against") is not None:
        changes["league"] = 0.0
    return {**chosen, **changes}
