"""Word-at-a-time work on byte arrays, for tuned kernels. A word is a signed, little-endian 64-bit integer."""

from collections.abc import Callable, Iterable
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


def _unsigned(typing: Any, value: Any) -> Any:
    return types.uint64(types.uint64), lambda context, builder, signature, args: args[0]


def _copier(count: int) -> Any:
    """An instruction that copies `count` bytes, in one load and one store."""

    def copy(typing: Any, out: Any, at: Any, array: Any, start: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
            vector = ir.VectorType(ir.IntType(8), count)
            source = builder.load(_pointer(context, builder, signature.args[2], args[2:], vector, count), align=1)
            builder.store(source, _pointer(context, builder, signature.args[0], args, vector, count), align=1)

        return types.void(out, types.int64, array, types.int64), emit

    return intrinsic(copy)


def unpacker(sources: Iterable[int | None]) -> "Callable[[Flags, int, int, int], None]":
    """An instruction `(out, at, word, fill)` that writes a flag for each of the `sources`, which number its bits.

    Where the sources are None, it writes the four bytes of `fill` over and over.
    """
    bits = tuple(sources)

    def unpack(typing: Any, out: Any, at: Any, word: Any, fill: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
            vector = ir.VectorType(ir.IntType(8), len(bits))

            def pick(source: Any, places: list[int]) -> Any:
                eight = builder.bitcast(source, ir.VectorType(ir.IntType(8), 8))
                return builder.shuffle_vector(eight, eight, ir.VectorType(ir.IntType(32), len(places))(places))

            masks = vector([0 if bit is None else 1 << bit % 8 for bit in bits])
            found = builder.and_(pick(args[2], [(bit or 0) // 8 for bit in bits]), masks)
            filled = builder.and_(
                pick(args[3], [at % 4 for at in range(len(bits))]), vector([int(bit is None) for bit in bits])
            )
            flags = builder.or_(builder.zext(builder.icmp_unsigned("!=", found, vector(None)), vector), filled)
            builder.store(flags, _pointer(context, builder, signature.args[0], args, vector, len(bits)), align=1)

        return types.void(out, types.int64, types.int64, types.int64), emit

    instruction: Callable[[Flags, int, int, int], None] = intrinsic(unpack)
    return instruction


def _described(instruction: Any, description: str) -> Any:
    instruction.__doc__ = description
    return instruction


load: Callable[[Any, int], int] = _described(intrinsic(_load), "`load(array, at)` is the word that starts at a byte.")
store: Callable[[Any, int, int], None] = _described(intrinsic(_store), "`store(array, at, word)` overwrites that word.")
popcount: Callable[[int], int] = _described(intrinsic(_popcount), "`popcount(word)` counts its set bits.")
signed: Callable[[Any], int] = _described(
    intrinsic(_signed), "`signed(value)` is an int64. Numba merges signed and unsigned integers into floats."
)
unsigned: Callable[[Any], int] = _described(
    intrinsic(_unsigned), "`unsigned(value)` is a uint64, which as an index is spared the test for a negative one."
)
copy4, copy16, copy32 = (
    _described(_copier(count), f"`copy{count}(out, at, array, start)` copies {count} bytes.") for count in (4, 16, 32)
)


_NTH_BIT_OF_BYTE = np.argsort(
    1 - np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little"), kind="stable"
).astype(np.uint8)
_ONES, _PAIRS, _QUADS, _NIBBLES, _TOPS = (np.uint64(EVERY_BYTE * byte) for byte in (1, 0x55, 0x33, 0xF, 0x80))


def _has_fast_deposit(context: Any) -> bool:
    _, processor, features = context.codegen().magic_tuple()
    return "+bmi2" in features and processor not in ("bdver4", "znver1", "znver2")  # these only emulate it


def _nth_bit_by_deposit(typing: Any, word: Any, n: Any) -> Any:
    """`nth_bit` in three instructions, or -1 on a processor that lacks them."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word, n = args
        if not _has_fast_deposit(context):
            return word.type(-1)
        kind = ir.FunctionType(word.type, [word.type] * 2)
        deposit = builder.module.declare_intrinsic("llvm.x86.bmi.pdep.64", (), kind)
        return builder.cttz(builder.call(deposit, [builder.shl(n.type(1), n), word]), ir.IntType(1)(0))

    return types.int64(types.int64, types.int64), emit


_by_deposit: Callable[[int, int], int] = intrinsic(_nth_bit_by_deposit)


@kernel
def nth_bit(word: int, n: int) -> int:
    """Where the set bit number `n` of a `word` is, counting from 0, without a branch."""
    found = _by_deposit(word, n & 63)
    if found >= 0:  # decided when it is compiled
        return found
    counts = np.uint64(word) - (np.uint64(word) >> 1 & _PAIRS)
    counts = (counts & _QUADS) + (counts >> 2 & _QUADS)
    totals = (counts + (counts >> 4) & _NIBBLES) * _ONES  # byte k: the set bits in bytes 0 to k
    skipped = 8 * popcount(signed((np.uint64(n) * _ONES | _TOPS) - totals & _TOPS))
    n -= signed(totals << 8) >> skipped & 0xFF
    return skipped + signed(_NTH_BIT_OF_BYTE[word >> skipped & 0xFF, n & 7])


@kernel
def _nth_bit_of_words(array: Any, start: int, words: int, n: int) -> int:
    skipped, skipped_bits, seen = 0, 0, 0
    for word in range(words - 1):  # always to the end, since where it would stop is unpredictable
        seen += popcount(load(array, start + 8 * word))
        skipped += 8 * (seen <= n)
        skipped_bits = max(skipped_bits, seen * (seen <= n))
    return 8 * skipped + nth_bit(load(array, start + skipped), n - skipped_bits)


@kernel
def nth_bit_from(array: Any, start: int, end: int, n: int) -> int:
    """Where the set bit number `n` is, in the bytes of an `array` from `start` to `end`. Short sets get no loop."""
    if end - start == 8:
        return nth_bit(load(array, start), n)
    if end - start == 24:
        return _nth_bit_of_words(array, start, 3, n)
    return _nth_bit_of_words(array, start, (end - start) >> 3, n)
