"""Settings that suit a game, chosen from what its definition declares."""

from collections.abc import Mapping
from typing import Any

from quarterturn.core.errors import as_integer
from quarterturn.core.game import Game
from quarterturn.training.settings import MAX_PLAYOUTS

SHORT, LONG = 9, 16  # actions in a whole game


def suited(game: Game, algorithm: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """What to use in place of the plain defaults. Some of it may be for another algorithm."""
    definition = game._engine.definition
    length = definition.max_actions(2**31) if definition.always_ends else None
    chosen: dict[str, Any] = {"snapshots": 10}
    if algorithm == "tablebase":
        chosen |= {"discount": 0.99, "horizon": 6, "games": 1024, "channels": 48, "blocks": 4}
        chosen |= {"window": 8, "reuse": 1, "learning_rate": 4e-3}
    elif not definition.always_ends:
        # Equal players wander for ever through safe positions, so short games from random openings teach more.
        chosen |= {"discount": 0.98, "trace": 0.6, "opening": 20, "max_cycles": 15}
    elif length and length <= SHORT:
        # A network can learn nearly every position, if it sees them, and linear layers hold the most.
        chosen |= {"dense": True, "channels": 160, "opening": length - 1}
        if algorithm == "alphazero":
            chosen |= {"games": 1024, "horizon": 4, "minibatch": 512, "window": 8, "reuse": 2}
            chosen |= {"trace": 0.0, "value_scale": 0.3, "temperature": 2.0, "learning_rate": 5e-3}
    elif length and length <= LONG:
        chosen |= {"opening": length // 2}
    elif length:
        # The result of one long game says little about any of its moves; the mean of many playouts does.
        chosen |= {"shaped": True, "playouts": 128, "opening": length // 2, "horizon": 4, "minibatch": 128}
        chosen |= {"learning_rate": 4e-3, "anchor": 0.0, "value_scale": 0.2}
    if given.get("against") is not None:
        # The opponent stands still, and only the game itself, played from its start, shows what can be gained.
        chosen |= {"anchor": 0.0, "shaped": False, "playouts": 0, "opening": 0, "max_cycles": 0, "snapshots": 0}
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
