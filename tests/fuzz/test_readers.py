"""A short, seeded run of the fuzzer's targets, on spliced samples and on awkward input."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fuzz.readers import SAMPLES

every_reader = pytest.mark.parametrize("reader", SAMPLES)

AWKWARD = [
    b"",
    b"\0",
    b"\xff\xfe",
    b"a" + b"9" * 5000 + b"N",
    "a\u0661N \u212a1 \u01301N".encode(),  # a digit and letters that only Unicode takes for ours
    b"game: turning_points\nplayers: " + b"9" * 5000,
    b"game: turning_points\nboard: 2x1\nmoves: a1S b1S\nresult: 1e999 -1/" + b"9" * 500,
]


@every_reader
@pytest.mark.parametrize("data", AWKWARD, ids=range(len(AWKWARD)))
def test_awkward_input(reader, data):
    reader(data)


@every_reader
@given(data=st.data())
def test_spliced_samples(reader, data):
    sample = data.draw(st.sampled_from(SAMPLES[reader]))
    at, cut = data.draw(st.integers(0, len(sample))), data.draw(st.integers(0, 3))
    reader(sample[:at] + data.draw(st.text("ab1290 NEW-=#./:\n\u00e9", max_size=3)).encode() + sample[at + cut :])
