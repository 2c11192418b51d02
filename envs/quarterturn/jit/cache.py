"""Keeps compiled kernels on disk, safely.

Numba's own cache misses edits to the functions that a kernel calls, trusts damaged files, and shares an index
between processes. Here a file's name covers all the code in it, and its first bytes are a checksum.
"""

import contextlib
import enum
import functools
import hashlib
import pickle
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

from quarterturn.files import atomic_write
from quarterturn.jit.private import FunctionCache, dumps

_LIBRARIES = {"llvmlite", "numba", "numpy", *sys.stdlib_module_names}  # their versions stand for their code
_CHECKSUM_BYTES = 32


def global_names(code: CodeType) -> list[str]:
    inner = (name for const in code.co_consts if isinstance(const, CodeType) for name in global_names(const))
    return sorted({*code.co_names, *inner})


def fingerprint(function: FunctionType, resolve: Callable[[Any], Any]) -> str:
    """A hash of a function's code and of every function and constant that it can reach."""
    seen: set[object] = set()

    def parts(value: Any, names: list[str]) -> Iterator[object]:
        value = resolve(value)
        if isinstance(value, ModuleType):
            if value.__name__.partition(".")[0] not in _LIBRARIES and (value, *names) not in seen:
                seen.add((value, *names))
                yield from parts([vars(value).get(name) for name in names], names)
        elif isinstance(value, FunctionType):
            yield value.__qualname__
            if value not in seen and str(value.__module__).partition(".")[0] not in _LIBRARIES:
                seen.add(value)
                names = global_names(value.__code__)
                closure = [cell.cell_contents for cell in value.__closure__ or ()]
                used = [value.__globals__.get(name) for name in names]
                yield from parts([value.__code__, value.__defaults__, closure, used], names)
        elif isinstance(value, CodeType):
            yield from parts([value.co_code, value.co_names, value.co_consts], names)
        elif isinstance(value, tuple | list):
            yield len(value), getattr(value, "_fields", None)
            for item in value:
                yield from parts(item, names)
        elif isinstance(value, frozenset):  # its order changes from one process to the next
            yield sorted(map(repr, value))
        elif isinstance(value, np.ndarray):
            yield value.dtype, value.shape, value.tobytes()
        elif isinstance(value, enum.EnumType):
            yield value.__members__
        elif isinstance(value, type):
            yield value, getattr(value, "_fields", None)
        elif hasattr(value, "__wrapped__"):  # a function under one of Numba's own decorators
            yield getattr(value, "targetoptions", None), getattr(value, "locals", None)
            yield from parts(value.__wrapped__, names)
        else:
            yield value

    return hashlib.sha256(repr(list(parts(function, []))).encode()).hexdigest()[:16]


@functools.cache
def _calling_convention() -> list[bytes]:
    """The sources that shape machine code without being part of any kernel."""
    return [Path(__file__).with_name(name).read_bytes() for name in ("cache.py", "compiler.py", "tables.py")]


def _layout(numba_type: Any) -> object:
    """A type in full. Numba's own name for a NamedTuple leaves out which field is where."""
    inner = numba_type if isinstance(numba_type, numba.types.BaseTuple) else ()
    return str(numba_type), getattr(numba_type, "fields", None), [_layout(item) for item in inner]


def _checksum(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()


class _CheckedCache(FunctionCache):  # type: ignore[misc]
    """Uses Numba's choice of folder and its serialisation, with one self-checking file for each signature."""

    def _path(self, signature: Any, codegen: Any) -> Path:
        tools = sys.version, numba.__version__, np.__version__, _calling_convention()
        key = [*map(_layout, signature)], codegen.magic_tuple(), numba.config.BOUNDSCHECK, str(numba.config.OPT), tools
        variant = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        return Path(self.cache_path, f"{self._py_func.__qualname__}.{variant}.nbc")

    def load_overload(self, signature: Any, context: Any) -> Any:
        path = self._path(signature, context.codegen())
        with contextlib.suppress(OSError, ImportError, AttributeError):
            content = path.read_bytes()
            checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
            if checksum == _checksum(path, payload):
                # Numba would always load its whole compiler first, which takes longer than all the rest of
                # start-up. Only code that names Numba's runtime needs that, and it crashes without.
                if b"NRT_" in payload:
                    context.refresh()
                result = self._impl.rebuild(context, pickle.loads(payload))
                # A script's NamedTuple is unpickled as a new class, which no later call would match.
                return result._replace(signature=result.signature.replace(args=signature))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:
            path, payload = self._path(signature, result.codegen), dumps(self._impl.reduce(result))
            with contextlib.suppress(OSError), atomic_write(path) as file:
                file.write(_checksum(path, payload) + payload)


def keep_on_disk(dispatcher: Any) -> None:
    """Cache a compiled function. With no folder to write to, each process compiles it anew."""
    with contextlib.suppress(RuntimeError, OSError):
        dispatcher._cache = _CheckedCache(dispatcher.py_func)
