"""Compiles kernels, once for each game that uses them.

A generic kernel calls hooks such as ``play``. Each game gets a copy of it whose globals bind those names to
that game's kernels, so no call is dispatched at run time and no game can reach another's code.
"""

import contextlib
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any, Generic, ParamSpec, TypeVar

import numba
from numba.core import event

from quarterturn.jit.cache import fingerprint, global_names, keep_on_disk

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Kernels allocate nothing, so they need no reference counts; nogil lets plain threads run them side by side.
_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class Kernel(Generic[Arguments, Result]):
    """A function for Numba that allocates nothing. Other kernels call it; Python calls a compiled copy."""

    def __init__(self, function: Callable[Arguments, Result]) -> None:
        self.function: Any = function

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        raise TypeError(f"{self.function.__name__} is a kernel: call self.compiled(kernel) in the game's definition")


class Hook(Kernel[Arguments, Result]):
    """A kernel that gives way to the game's own kernel of the same name."""


kernel = Kernel
hook = Hook


def unchecked(compiled: Any, *examples: object) -> Callable[..., Any]:
    """A compiled kernel without Numba's look at its arguments' types, which can cost more than the kernel.

    Every call must have exactly the types of the examples.
    """
    entry_point: Callable[..., Any] = compiled.compile(tuple(map(numba.typeof, examples)))
    return entry_point


class Compiler:
    """One game's compiled copies of kernels. `kernels` is the module or class that holds the game's own."""

    def __init__(self, label: str, kernels: object) -> None:
        self._label = label
        self._kernels = kernels
        self._entries: dict[Kernel[..., Any], Any] = {}
        self._inlined: dict[Kernel[..., Any], Any] = {}

    def __call__(self, source: Kernel[Arguments, Result]) -> Callable[Arguments, Result]:
        if source not in self._entries:
            # Linking on a copy keeps half-linked kernels from other threads, with no lock to survive a fork.
            inlined = dict(self._inlined)
            entry = self._copy(self._own(source), inlined, entry=True)
            keep_on_disk(entry)
            self._inlined = inlined
            self._entries.setdefault(source, entry)
        compiled: Callable[Arguments, Result] = self._entries[source]
        return compiled

    def _own(self, value: Any) -> Any:
        return getattr(self._kernels, value.function.__name__, value) if isinstance(value, Hook) else value

    def _function(self, value: Any) -> Any:
        return self._own(value).function if isinstance(value, Kernel) else value

    def _copy(self, source: Kernel[..., Any], inlined: dict[Kernel[..., Any], Any], entry: bool) -> Any:
        original = source.function
        scope = dict(original.__globals__)
        copy = FunctionType(original.__code__, scope, None, original.__defaults__, original.__closure__)
        # Numba tells machine code apart by name alone, so the name says which game and which source.
        copy.__qualname__ = f"{original.__name__}.{self._label}.{fingerprint(original, self._function)}"
        compiled = numba.njit(copy, **_OPTIONS, forceinline=not entry, no_cpython_wrapper=not entry)
        if not entry:
            inlined[source] = compiled
        self._link(scope, global_names(original.__code__), inlined)
        return compiled

    def _link(self, scope: dict[str, Any], names: list[str], inlined: dict[Kernel[..., Any], Any]) -> None:
        """Bind the names of kernels to this game's copies, also in modules that hold some."""
        for name in names:
            value = self._own(scope.get(name))
            if isinstance(value, Kernel):
                scope[name] = inlined.get(value) or self._copy(value, inlined, entry=False)
            elif isinstance(value, ModuleType) and any(isinstance(vars(value).get(each), Kernel) for each in names):
                scope[name] = ModuleType(value.__name__)
                vars(scope[name]).update(vars(value))
                self._link(vars(scope[name]), names, inlined)


def is_switched_off() -> bool:
    return bool(numba.config.DISABLE_JIT)


def on_compiling(callback: Callable[[], object]) -> contextlib.AbstractContextManager[Any]:
    """Within this block, call back whenever Numba has to compile a function."""
    listener = type("Listener", (event.Listener,), {"on_start": lambda *_: callback(), "on_end": lambda *_: None})
    block: contextlib.AbstractContextManager[Any] = event.install_listener("numba:compile", listener())
    return block
