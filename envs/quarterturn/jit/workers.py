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

from quarterturn.jit.arrays import Array


class Workers:
    def __init__(self, threads: int, rows: int) -> None:
        self._threads, self._rows = threads, rows
        edges = sorted({rows * part // threads for part in range(threads + 1)})
        self._slices = [slice(*pair) for pair in itertools.pairwise(edges)]
        self._queues: list[SimpleQueue[Any]] = []
        self._owner = 0  # the process whose threads serve the queues

    def run(self, kernel: Callable[..., Any], shared: Sequence[Any], by_row: Sequence[Array]) -> list[Any]:
        """Call ``kernel(*shared, *by_row)``, with each thread given a slice of the rows. Gives what each returned."""
        if len(self._slices) == 1:
            return [kernel(*shared, *by_row)]
        if self._owner != os.getpid():
            self._queues, self._owner = [self._new_thread() for _ in self._slices[1:]], os.getpid()
        (mine, *others), replies = self._slices, SimpleQueue[Any]()
        for queue, rows in zip(self._queues, others, strict=True):
            queue.put((kernel, [*shared, *[array[rows] for array in by_row]], replies))
        try:
            result = kernel(*shared, *[array[mine] for array in by_row])
        finally:
            results = [replies.get() for _ in others]
        for each in results:
            if isinstance(each, Exception):
                raise each
        return [result, *results]

    def _new_thread(self) -> SimpleQueue[Any]:
        queue = SimpleQueue[Any]()
        threading.Thread(target=_serve, args=[queue], name="quarterturn", daemon=True).start()
        weakref.finalize(self, queue.put, None)
        return queue

    def __reduce__(self) -> tuple[Any, ...]:
        return Workers, (self._threads, self._rows)


def _serve(queue: SimpleQueue[Any]) -> None:
    for kernel, arguments, replies in iter(queue.get, None):
        try:
            replies.put(kernel(*arguments))
        except Exception as error:
            replies.put(error)
