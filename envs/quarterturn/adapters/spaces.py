"""The Gymnasium spaces that all adapters declare."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from quarterturn.core.errors import OptionError, quote
from quarterturn.core.game import Game


def board_space(game: Game, dtype: np.dtype[Any]) -> spaces.Box:
    return spaces.Box(0, 1, game.observation_shape, dtype.type)


def observation_space(game: Game, dtype: np.dtype[Any]) -> spaces.Dict:
    mask = spaces.Box(0, 1, (game.num_actions,), np.int8)
    return spaces.Dict({"observation": board_space(game, dtype), "action_mask": mask})


def learner_space(game: Game, dtype: np.dtype[Any], flat: bool) -> spaces.Space[Any]:
    if not isinstance(flat, bool | np.bool_):
        raise OptionError(f"flat must be True or False, not {quote(flat)}")
    return (
        spaces.Box(0, 1, (math.prod(game.observation_shape),), np.float32) if flat else observation_space(game, dtype)
    )
