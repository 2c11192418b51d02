"""Board-game environments for reinforcement learning."""

import lazy_loader

from quarterturn import games as _games  # noqa: F401  (registers the built-in games)
from quarterturn.adapters import registration as _registration  # noqa: F401  (lists them with frameworks)

# The public names are in __init__.pyi. Each is imported on first use, so that a process starts sooner.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
