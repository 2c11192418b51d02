"""What the environments of all frameworks take and declare alike."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from quarterturn.core.errors import QuarterturnError, quote, true_or_false
from quarterturn.core.game import Game


def board_space(game: Game, dtype: np.dtype[Any], flat: bool = False) -> spaces.Box:
    if true_or_false("flat", flat):
        return spaces.Box(0, 1, (math.prod(game.observation_shape),), np.float32)
    return spaces.Box(0, 1, game.observation_shape, dtype.type)


def observation_space(game: Game, dtype: np.dtype[Any], flat: bool = False, waits: bool = False) -> spaces.Space[Any]:
    """A flat observation has no mask. Where seats wait, the mask has an entry for that."""
    board, mask = board_space(game, dtype, flat), spaces.Box(0, 1, (game.num_actions + waits,), np.int8)
    return board if flat else spaces.Dict({"observation": board, "action_mask": mask})


def read_options(options: object) -> Mapping[str, Any]:
    """The `options` of a reset."""
    if options is not None and not isinstance(options, Mapping):
        raise QuarterturnError(f"options must be a dict such as {{'position': text}}, not {quote(options)}")
    return options or {}
