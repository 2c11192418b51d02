"""The Gymnasium spaces that all adapters declare."""

from typing import Any

import numpy as np
from gymnasium import spaces

from quarterturn.core.game import Game


def board_space(game: Game, dtype: np.dtype[Any]) -> spaces.Box:
    return spaces.Box(0, 1, game.observation_shape, dtype.type)


def observation_space(game: Game, dtype: np.dtype[Any]) -> spaces.Dict:
    mask = spaces.Box(0, 1, (game.num_actions,), np.int8)
    return spaces.Dict({"observation": board_space(game, dtype), "action_mask": mask})
