"""House of Doors, in the form that PettingZoo's own environments have."""

import functools

from quarterturn.adapters import aec

__all__ = ["env", "raw_env"]

env = raw_env = functools.partial(aec.env, "house_of_doors", version=0)
