"""Lets Ctrl-C and a time limit stop a kernel, which by itself never looks up from its work."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from quarterturn.jit.arrays import Array

_POLL_SECONDS = 0.05


def run_interruptibly(work: Callable[[], object], stop: Array, seconds: float | None = None) -> None:
    """Run `work` in a thread. It must return soon after ``stop[0]`` is set, so compile its kernels first."""
    deadline = math.inf if seconds is None else time.monotonic() + seconds
    try:
        with ThreadPoolExecutor(1, "quarterturn") as pool:
            try:
                job = pool.submit(work)
                while not job.done() and (left := deadline - time.monotonic()) > 0:
                    wait([job], min(left, _POLL_SECONDS))
            finally:
                stop[0] = True
    finally:
        stop[0] = False
    job.result()
