"""The built-in network, which `networks.residual` describes, in JAX."""

from __future__ import annotations

import functools
import math
import os
from collections.abc import Callable, Mapping
from typing import Any

import jax
import jax.numpy as jnp

from quarterturn.core.errors import OptionError, QuarterturnError, quote, true_or_false, whole_number
from quarterturn.core.game import Game
from quarterturn.networks import baseline, boards
from quarterturn.networks.residual import ResidualNetwork, forward, parameter_shapes
from quarterturn.networks.weights import check_shapes, load_weights


def network(
    game: Game,
    weights: str | os.PathLike[str] | None = None,
    *,
    key: jax.Array | None = None,
    channels: int = 32,
    blocks: int = 2,
    dense: bool = False,
) -> tuple[dict[str, jax.Array], Callable[[Mapping[str, Any], Any], tuple[jax.Array, jax.Array]]]:
    """The built-in network as plain JAX, with a baseline's weights, a file's, or new ones.

    Args:
        game: The `qt.Game` that it is to play.
        weights: A baseline's name, or an .npz file. Those of another board are borrowed as they are for an agent.
        key: In place of `weights`, a JAX key for a new network, which begins as a random player.
        channels: A new network's width.
        blocks: A new network's residual blocks.
        dense: Whether a new network has fully connected layers in place of convolutions.

    Returns:
        The parameters, which `qt.save_weights` takes, and `apply(parameters, observations)`. For observations with any
        leading axes or none, that gives unmasked logits, and the values of the mover and of each seat after it.

    Raises:
        QuarterturnError: If the weights cannot play this game, or in `apply`, if a shape is wrong.
    """
    if not isinstance(game, Game) or (weights is None) == (key is None):
        raise OptionError("network takes a Game, such as env.game, and then either weights or a key")
    if weights is not None:
        if (channels, blocks, dense) != (32, 2, False):
            raise OptionError("channels, blocks and dense are for a new network; weights have their own")
        name = os.fspath(weights) if isinstance(weights, str | os.PathLike) else ""
        if name not in baseline.NAMES and not name.lower().endswith(".npz"):
            raise OptionError(f"only baselines and .npz files run in JAX, not {quote(name or weights)}")
        found = baseline.baseline(name, game) if name in baseline.NAMES else load_weights(name)
        assert isinstance(found, ResidualNetwork)
        if cause := boards.why_not(found, game):
            raise QuarterturnError(f"cannot use {quote(name)}: {cause}")
        boards.fitted(found, game)  # the parameters are the same on any board, but a borrowed one gets its warning
        return jax.tree.map(jnp.asarray, found.parameters), functools.partial(_apply, game)
    sizes = whole_number("channels", channels, 1), whole_number("blocks", blocks, 0), true_or_false("dense", dense)
    return _new(key, game, *sizes), functools.partial(_apply, game)


@functools.partial(jax.jit, static_argnums=(1, 2, 3, 4))
def _new(key: jax.Array, game: Game, channels: int, blocks: int, dense: bool) -> dict[str, jax.Array]:
    parameters = {}
    for number, (name, shape) in enumerate(parameter_shapes(game, channels, blocks, dense).items()):
        if name.endswith("bias") or name.startswith(("policy", "value")):
            parameters[name] = jnp.zeros(shape, jnp.float32)
        else:  # with the spreads that `quarterturn train` begins with
            spread = math.sqrt((2 if name == "stem.weight" else 1 / 3) / math.prod(shape[1:]))
            parameters[name] = spread * jax.random.normal(jax.random.fold_in(key, number), shape, jnp.float32)
    return parameters


def _apply(game: Game, parameters: Mapping[str, Any], observations: Any) -> tuple[jax.Array, jax.Array]:
    check_shapes(game, parameters)
    leading, board = observations.shape[:-3], observations.shape[-3:]
    if board != game.observation_shape:
        raise QuarterturnError(f"observations of {game} end in the axes {game.observation_shape}, not {board}")
    # Accelerators multiply in fewer bits by default, which would change a baseline's moves.
    with jax.default_matmul_precision(jax.default_matmul_precision.value or "float32"):
        logits, values = forward(_Jax(), parameters, jnp.asarray(observations, jnp.float32).reshape(-1, *board))
    return logits.reshape(*leading, game.num_actions), values.reshape(*leading, game.players)


class _Jax:
    add, relu = staticmethod(jnp.add), staticmethod(jax.nn.relu)

    def layer(self, x: jax.Array, weight: Any, bias: Any) -> Any:
        if weight.ndim == 2:
            return x @ weight.T + bias
        axes = "NHWC", "OIHW", "NHWC"
        return jax.lax.conv_general_dilated(x, weight.astype(x.dtype), (1, 1), "SAME", dimension_numbers=axes) + bias

    def mean(self, x: jax.Array) -> jax.Array:
        return x.mean(axis=(1, 2), keepdims=True)

    def flat(self, x: jax.Array) -> jax.Array:
        return jax.lax.collapse(x, 1)[:, None, None]
