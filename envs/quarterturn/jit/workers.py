"""Runs a kernel over rows on several plain threads, which unlike Numba's own survive a fork."""

import itertools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from quarterturn.jit.arrays import Array


class Workers:
    def __init__(self, threads: int, rows: int) -> None:
        self._threads, self._rows = threads, rows
        edges = sorted({rows * part // threads for part in range(threads + 1)})
        self._slices = [slice(*pair) for pair in itertools.pairwise(edges)]
        self._pool: ThreadPoolExecutor | None = None
        self._owner = 0  # the process whose threads are in the pool

    def run(self, kernel: Callable[..., None], shared: Sequence[Any], by_row: Sequence[Array]) -> None:
        """Call ``kernel(*shared, *by_row)``, with each thread given a slice of the rows."""
        if len(self._slices) == 1:
            kernel(*shared, *by_row)
            return
        if self._pool is None or self._owner != os.getpid():
            self._pool, self._owner = ThreadPoolExecutor(len(self._slices) - 1, "quarterturn"), os.getpid()
        mine, *others = ([array[rows] for array in by_row] for rows in self._slices)
        jobs = [self._pool.submit(kernel, *shared, *arrays) for arrays in others]
        try:
            kernel(*shared, *mine)
        finally:
            wait(jobs)
        for job in jobs:
            job.result()

    def __reduce__(self) -> tuple[Any, ...]:
        return Workers, (self._threads, self._rows)
