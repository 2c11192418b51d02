"""The arrays that kernels pass around."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Bytes: TypeAlias = NDArray[np.uint8]  # a position, or one to a row
Flags: TypeAlias = NDArray[np.int8]  # zeros and ones: observations and masks
Integers: TypeAlias = NDArray[np.int64]
Stream: TypeAlias = NDArray[np.uint64]  # a random stream, or one to a row
Tables: TypeAlias = Any  # a game's precomputed geometry: a TableBlock or a NamedTuple


def aligned(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """An empty array. A large one begins a cache line, so that no vector store into it straddles two."""
    size = math.prod(shape) * dtype.itemsize
    if size < 2**15:
        return np.empty(shape, dtype)
    memory = np.empty(size + 64, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % 64)
