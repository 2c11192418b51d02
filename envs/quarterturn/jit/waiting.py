"""Lets threads wait for each other awake, as waking one can take longer than its share of a step.

A thread also sleeps if it finds the GIL taken, so these wait outside it, until the other thread has let it go.
They only save time: each gives up within about a millisecond, and the work itself travels through queues.
"""

import os
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from quarterturn.jit.arrays import Integers
from quarterturn.jit.compiler import Compiler, kernel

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
