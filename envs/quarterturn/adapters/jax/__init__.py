"""Any game with pgx's interface, under `jit`, `vmap` and `scan`, and the built-in network."""

# ruff: noqa: E402  (`require` comes first, to say what to install)

from __future__ import annotations

from typing import Any

from quarterturn.core import registry
from quarterturn.core.game import Game
from quarterturn.core.states import Starts
from quarterturn.core.steps import MaxCycles
from quarterturn.extras import require

require("jax", "jax")

from quarterturn.adapters.jax.env import Env
from quarterturn.adapters.jax.residual import network
from quarterturn.adapters.jax.state import State

__all__ = ["Env", "State", "make", "network"]


def make(
    game: str | Game,
    *,
    starts: Starts = None,
    max_cycles: MaxCycles = "default",
    like_pgx: bool = False,
    host: bool = False,
    **options: Any,
) -> Env:
    """An environment with pgx's interface, made of JAX operations alone if the game has rules in JAX.

    Args:
        game: A game, or its name.
        starts: Positions, or their text. Each game begins at one of them, which the key draws.
        max_cycles: The rounds after which a game is cut off, where a round is one turn for each seat. `None` is never,
            and `"default"` is the game's own limit.
        like_pgx: Follow two conventions on which pgx's scripts rely. The key of `init` deals the player ids to the
            seats, and partners' ids stay those of `game.teams`. The move limit sets `terminated`, not `truncated`.
        host: Call the compiled kernels on the host at each step, even if the game has rules in JAX.
        **options: The game's options.

    Returns:
        The environment.

    Raises:
        QuarterturnError: If the game, an option or a start is not valid.

    Example:
        >>> import jax
        >>> from quarterturn.adapters import jax as qj
        >>> env = qj.make("turning_points", board="3x3")
        >>> state = env.step(env.init(jax.random.key(0)), 0)
        >>> print(env.position(state), state.current_player)
        a1N 1
    """
    return Env(registry.game_for(make, game, options), starts, max_cycles, like_pgx, host)
