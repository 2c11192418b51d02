"""Runs a kernel over rows on several plain threads, which unlike Numba's own survive a fork.

They are handed bare queues: a ThreadPoolExecutor's futures take longer than a light kernel does.

They wait for each other awake, as waking one can take longer than its share of a step. A thread also sleeps if it finds
the GIL taken, so they wait outside it, until the other thread has let it go. These waits only save time: each gives up
within about a millisecond.
"""

import itertools
import os
import threading
import weakref
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from quarterturn.jit.arrays import Array, Integers
from quarterturn.jit.compiler import Compiler, kernel, unchecked

_PATIENCE = 1000  # looks at a counter
_LOOKS_FOR_A_CALL = 20_000  # which take about as long as Python holds the GIL to start a kernel


def _look(typing: Any, counter: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(context.make_array(signature.args[0])(context, builder, args[0]).data, "acquire", 8)

    return types.int64(counter), emit


def _give_way(typing: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        if os.name == "posix":
            builder.call(builder.module.declare_intrinsic("sched_yield", (), ir.FunctionType(ir.IntType(32), [])), [])

    return types.void(), emit


look: Callable[[Integers], int] = intrinsic(_look)  # a read that the compiler may not lift out of a loop
give_way: Callable[[], None] = intrinsic(_give_way)  # to any thread that needs this core


@kernel
def wait_for(counter: Integers, ticket: int) -> None:
    for _ in range(_PATIENCE):
        if look(counter) >= ticket:
            break
        give_way()


@kernel
def answer_and_wait(answered: Integers, asked: Integers, ticket: int) -> None:
    """Say that a job is done, and wait for the next, and then for the asker to start on its own share."""
    answered[0] = ticket
    wait_for(asked, ticket + 1)
    for _ in range(_LOOKS_FOR_A_CALL):
        look(asked)


compiled = Compiler("threads", None)


class Workers:
    def __init__(self, threads: int, rows: int) -> None:
        self._threads, self._rows = threads, rows
        edges = sorted({rows * part // threads for part in range(threads + 1)})
        self._slices = [slice(*pair) for pair in itertools.pairwise(edges)]
        self._helpers: list[tuple[SimpleQueue[Any], Integers]] = []  # each one's jobs, and the last that it has done
        self._asked = np.zeros(1, np.int64)  # the last job's number
        self._owner = 0  # the process whose threads serve the queues

    def run(self, work: Callable[..., Any], shared: Sequence[Any], by_row: Sequence[Array]) -> list[Any]:
        """Call ``work(*shared, *by_row)``, with each thread given a slice of the rows. Gives what each returned."""
        if len(self._slices) == 1:
            return [work(*shared, *by_row)]
        if self._owner != os.getpid():
            self._helpers, self._owner = [self._new_helper() for _ in self._slices[1:]], os.getpid()
        mine, *others = ([*shared, *[array[rows] for array in by_row]] for rows in self._slices)
        ticket, replies = int(self._asked[0]) + 1, SimpleQueue[Any]()
        for (jobs, _), arguments in zip(self._helpers, others, strict=True):
            jobs.put((work, arguments, replies, ticket))
        self._asked[0] = ticket
        try:
            result = work(*mine)
            for _, answered in self._helpers:
                compiled(wait_for)(answered, ticket)
        finally:
            results = [replies.get() for _ in others]
        for each in results:
            if isinstance(each, Exception):
                raise each
        return [result, *results]

    def _new_helper(self) -> tuple[SimpleQueue[Any], Integers]:
        jobs, answered, asked = SimpleQueue[Any](), np.zeros(1, np.int64), self._asked
        # Compiled here, as a fork while another thread compiles would leave Numba's lock taken.
        answer = unchecked(compiled(answer_and_wait), answered, asked, 0)

        def serve() -> None:
            for work, arguments, replies, ticket in iter(jobs.get, None):
                try:
                    replies.put(work(*arguments))
                except Exception as error:
                    replies.put(error)
                answer(answered, asked, ticket)

        threading.Thread(target=serve, name="quarterturn", daemon=True).start()
        weakref.finalize(self, jobs.put, None)
        return jobs, answered

    def __reduce__(self) -> tuple[Any, ...]:
        return Workers, (self._threads, self._rows)
