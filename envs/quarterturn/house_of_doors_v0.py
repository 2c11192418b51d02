"""House of Doors, in the form that PettingZoo's own environments have.

`env` and `parallel_env` are those of `quarterturn`, for version 0 of this game. They take the same settings and
options. `raw_env` is the same as `env`, as the checks need no wrappers.
"""

import functools

from quarterturn.adapters import aec, parallel

__all__ = ["env", "parallel_env", "raw_env"]

env = raw_env = functools.partial(aec.env, "house_of_doors", version=0)
parallel_env = functools.partial(parallel.parallel_env, "house_of_doors", version=0)
