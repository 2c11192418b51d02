"""Names for the array types that kernels pass around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Bytes: TypeAlias = NDArray[np.uint8]  # a position, or one to a row
Flags: TypeAlias = NDArray[np.int8]  # zeros and ones: observations and masks
Integers: TypeAlias = NDArray[np.int64]
Stream: TypeAlias = NDArray[np.uint64]  # a random stream, or one to a row
Tables: TypeAlias = Any  # a game's precomputed geometry: a TableBlock or a NamedTuple
