"""Board-game environments for reinforcement learning."""

from quarterturn import games as _games  # noqa: F401  (registers the built-in games)
from quarterturn import house_of_doors_v0, turning_points_v0
from quarterturn.adapters import registration as _registration  # noqa: F401  (lists them with frameworks)
from quarterturn.adapters.aec import env
from quarterturn.core.batch import Batch, Step, batch
from quarterturn.core.errors import IllegalMove, NotationError, OptionError, QuarterturnError
from quarterturn.core.game import Game, State
from quarterturn.core.record import Record
from quarterturn.core.registry import game, game_names, register

__all__ = [
    "Batch",
    "Game",
    "IllegalMove",
    "NotationError",
    "OptionError",
    "QuarterturnError",
    "Record",
    "State",
    "Step",
    "batch",
    "env",
    "game",
    "game_names",
    "house_of_doors_v0",
    "register",
    "turning_points_v0",
]
