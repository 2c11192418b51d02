"""Runs a kernel over rows on several plain threads, which unlike Numba's own survive a fork.

They are handed bare queues: a ThreadPoolExecutor's futures take longer than a light kernel does.
"""

import itertools
import os
import threading
import weakref
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import Any

import numpy as np

from quarterturn.jit import waiting
from quarterturn.jit.arrays import Array, Integers
from quarterturn.jit.compiler import unchecked


class Workers:
    def __init__(self, threads: int, rows: int) -> None:
        self._threads, self._rows = threads, rows
        edges = sorted({rows * part // threads for part in range(threads + 1)})
        self._slices = [slice(*pair) for pair in itertools.pairwise(edges)]
        self._helpers: list[tuple[SimpleQueue[Any], Integers]] = []  # each one's jobs, and the last that it has done
        self._asked = np.zeros(1, np.int64)  # the last job's number
        self._owner = 0  # the process whose threads serve the queues

    def run(self, kernel: Callable[..., Any], shared: Sequence[Any], by_row: Sequence[Array]) -> list[Any]:
        """Call ``kernel(*shared, *by_row)``, with each thread given a slice of the rows. Gives what each returned."""
        if len(self._slices) == 1:
            return [kernel(*shared, *by_row)]
        if self._owner != os.getpid():
            self._helpers, self._owner = [self._new_helper() for _ in self._slices[1:]], os.getpid()
        mine, *others = ([*shared, *[array[rows] for array in by_row]] for rows in self._slices)
        ticket, replies = int(self._asked[0]) + 1, SimpleQueue[Any]()
        for (jobs, _), arguments in zip(self._helpers, others, strict=True):
            jobs.put((kernel, arguments, replies, ticket))
        self._asked[0] = ticket
        try:
            result = kernel(*mine)
            for _, answered in self._helpers:
                waiting.compiled(waiting.wait_for)(answered, ticket)
        finally:
            results = [replies.get() for _ in others]
        for each in results:
            if isinstance(each, Exception):
                raise each
        return [result, *results]

    def _new_helper(self) -> tuple[SimpleQueue[Any], Integers]:
        jobs, answered, asked = SimpleQueue[Any](), np.zeros(1, np.int64), self._asked
        # Compiled here, as a fork while another thread compiles would leave Numba's lock taken.
        answer_and_wait = unchecked(waiting.compiled(waiting.answer_and_wait), answered, asked, 0)

        def serve() -> None:
            for kernel, arguments, replies, ticket in iter(jobs.get, None):
                try:
                    replies.put(kernel(*arguments))
                except Exception as error:
                    replies.put(error)
                answer_and_wait(answered, asked, ticket)

        threading.Thread(target=serve, name="quarterturn", daemon=True).start()
        weakref.finalize(self, jobs.put, None)
        return jobs, answered

    def __reduce__(self) -> tuple[Any, ...]:
        return Workers, (self._threads, self._rows)
