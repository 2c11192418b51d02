import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from quarterturn.jit import bits
from quarterturn.jit.compiler import Compiler, kernel

compiled = Compiler("tests", None)
words = st.integers(-(2**63), 2**63 - 1)


@given(words)
@example(-1)
@example(-(2**63))
def test_nth_bit(word):
    ones = [bit for bit in range(64) if word >> bit & 1]
    assert [compiled(bits.nth_bit)(word, n) for n in range(len(ones))] == ones


@given(st.lists(words | st.just(0), min_size=1, max_size=4))
def test_nth_bit_of_several_words(several):
    array = np.array([-1, *several, -1]).view(np.uint8)
    ones = np.flatnonzero(np.unpackbits(array[8:-8], bitorder="little")).tolist()
    assert [compiled(bits.nth_bit_from)(array, 8, len(array) - 8, n) for n in range(len(ones))] == ones


SOURCES = [63, 0, 0, 9, None, None, None, None, 40, 17]
unpack = bits.unpacker(SOURCES)


@kernel
def unpack_at_3(out, word):
    unpack(out, 3, word, 0x01000101)


@given(words)
def test_an_unpacker_writes_its_flags_and_no_more(word):
    out = np.full(16, 9, np.int8)
    compiled(unpack_at_3)(out, word)
    flags = [word >> bit & 1 for bit in SOURCES if bit is not None]
    assert out.tolist() == [9, 9, 9, *flags[:4], 1, 1, 0, 1, *flags[4:], 9, 9, 9]
