"""Word-at-a-time work on byte arrays, for tuned kernels. A word is a signed, little-endian 64-bit integer."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from quarterturn.jit.arrays import Flags
from quarterturn.jit.compiler import kernel
from quarterturn.jit.private import do_boundscheck

EVERY_BYTE = 0x0101010101010101  # times a byte: that byte, eight times over


def _pointer(context: Any, builder: Any, array_type: Any, args: Any, to: Any, size: int) -> Any:
    """The address of args[0][args[1]], checked for `size` bytes when Numba's bounds checks are on."""
    array = context.make_array(array_type)(context, builder, args[0])
    if context.enable_boundscheck:
        for index in (args[1], builder.add(args[1], args[1].type(size - 1))):
            do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [args[1]], inbounds=True), to.as_pointer())


def _load(typing: Any, array: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, signature.args[0], args, ir.IntType(64), 8), align=1)

    return types.int64(array, types.int64), emit


def _store(typing: Any, array: Any, at: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _pointer(context, builder, signature.args[0], args, ir.IntType(64), 8), align=1)

    return types.void(array, types.int64, types.int64), emit


def _popcount(typing: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, args: builder.ctpop(args[0])


def _signed(typing: Any, value: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, args: args[0]


def _spreader(count: int) -> Any:
    """An instruction that writes the lowest `count` bits of a word as as many bytes, in one vector store."""

    def spread(typing: Any, array: Any, at: Any, word: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
            bits = builder.trunc(args[2], ir.IntType(count))
            flags = builder.bitcast(bits, ir.VectorType(ir.IntType(1), count))
            vector = builder.zext(flags, ir.VectorType(ir.IntType(8), count))
            builder.store(vector, _pointer(context, builder, signature.args[0], args, vector.type, count), align=1)

        return types.void(array, types.int64, types.int64), emit

    return intrinsic(spread)


def _quadruple(typing: Any, out: Any, at: Any, array: Any, start: Any, bit: Any) -> Any:
    """Take one bit from each of 16 bytes, and write it as four equal bytes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        narrow, wide = (ir.VectorType(ir.IntType(size), 16) for size in (8, 32))
        source = builder.load(_pointer(context, builder, signature.args[2], args[2:], narrow, 16), align=1)
        flags = builder.and_(builder.lshr(builder.zext(source, wide), wide([bit.literal_value] * 16)), wide([1] * 16))
        target = _pointer(context, builder, signature.args[0], args, wide, 64)
        builder.store(builder.mul(flags, wide([0x01010101] * 16)), target, align=1)

    return types.void(out, types.int64, array, types.int64, bit), emit


load: Callable[[Any, int], int] = intrinsic(_load)  # the word that starts at a byte
store: Callable[[Any, int, int], None] = intrinsic(_store)
popcount: Callable[[int], int] = intrinsic(_popcount)
signed: Callable[[Any], int] = intrinsic(_signed)  # Numba merges signed and unsigned integers into floats
spread16: Callable[[Flags, int, int], None] = _spreader(16)
spread32: Callable[[Flags, int, int], None] = _spreader(32)
spread64: Callable[[Flags, int, int], None] = _spreader(64)
quadruple: Callable[[Flags, int, Any, int, int], None] = intrinsic(prefer_literal=True)(_quadruple)


@kernel
def spread(out: Flags, at: int, word: int, count: int) -> None:
    """Write `count` bits as bytes. It may write past them, so fill `out` from left to right."""
    if at + 64 <= out.size:
        spread64(out, at, word)
    else:
        for bit in range(min(count, out.size - at)):
            out[at + bit] = word >> bit & 1


_NTH_BIT_OF_BYTE = np.argsort(
    1 - np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little"), kind="stable"
).astype(np.uint8)
_ONES, _PAIRS, _QUADS, _NIBBLES, _TOPS = (np.uint64(EVERY_BYTE * byte) for byte in (1, 0x55, 0x33, 0xF, 0x80))


@kernel
def nth_bit(word: int, n: int) -> int:
    """Where the word's nth set bit is, counting from 0, without a branch."""
    counts = np.uint64(word) - (np.uint64(word) >> 1 & _PAIRS)
    counts = (counts & _QUADS) + (counts >> 2 & _QUADS)
    totals = (counts + (counts >> 4) & _NIBBLES) * _ONES  # byte k: the set bits in bytes 0 to k
    skipped = 8 * popcount(signed((np.uint64(n) * _ONES | _TOPS) - totals & _TOPS))
    n -= signed(totals << 8) >> skipped & 0xFF
    return skipped + signed(_NTH_BIT_OF_BYTE[word >> skipped & 0xFF, n & 7])


@kernel
def nth_bit_from(array: Any, start: int, end: int, n: int) -> int:
    """The same for the bit set in the bytes from `start` to `end`."""
    skipped, skipped_bits, seen = 0, 0, 0
    for at in range(start, end - 8, 8):  # always to the end, since where it would stop is unpredictable
        seen += popcount(load(array, at))
        skipped += 8 * (seen <= n)
        skipped_bits = max(skipped_bits, seen * (seen <= n))
    return 8 * skipped + nth_bit(load(array, start + skipped), n - skipped_bits)
