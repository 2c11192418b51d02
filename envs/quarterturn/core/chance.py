"""Random streams that kernels can carry: one 64-bit counter each, scrambled as in SplitMix64."""

from __future__ import annotations

import numpy as np

from quarterturn.core.errors import whole_number
from quarterturn.jit.arrays import Stream
from quarterturn.jit.bits import signed
from quarterturn.jit.compiler import kernel


def check_seed(seed: int | None) -> int | None:
    return None if seed is None else whole_number("seed", seed, 0)


def new_streams(seed: int | None, count: int) -> Stream:
    """`count` independent streams, one to a row. A row depends on the seed alone, not on the count."""
    words = np.random.SeedSequence(check_seed(seed)).generate_state(count, np.uint64)
    return words.astype(np.uint64).reshape(count, 1)


@kernel
def scramble(word: np.uint64) -> np.uint64:
    word = (word ^ word >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ word >> 27) * np.uint64(0x94D049BB133111EB)
    return word ^ word >> 31


@kernel
def roll(stream: Stream, sides: int) -> int:
    """A uniform integer from 0 to `sides` - 1, drawn from a `stream`."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    return signed((scramble(stream[0]) >> 32) * np.uint64(sides) >> 32)
