"""Turning Points, in the form that PettingZoo's own environments have."""

import functools

from quarterturn.adapters import aec, parallel

__all__ = ["env", "parallel_env", "raw_env"]

env = raw_env = functools.partial(aec.env, "turning_points", version=0)
parallel_env = functools.partial(parallel.parallel_env, "turning_points", version=0)
