import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from quarterturn.jit import bits
from quarterturn.jit.compiler import Compiler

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


@given(words, st.integers(1, 64), st.integers(0, 80))
def test_spread_writes_its_bits_and_stays_in_the_array(word, count, spare):
    padded = np.full(300, 9, np.int8)
    end = 5 + count + spare
    compiled(bits.spread)(padded[:end], 5, word, count)
    assert padded[5 : 5 + count].tolist() == [word >> bit & 1 for bit in range(count)]
    assert {*padded[:5], *padded[end:]} == {9}
