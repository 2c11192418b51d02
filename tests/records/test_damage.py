"""Zeros and cuts spoil only the games that they touch, for `read_records` and for the page alike."""

import contextlib
import dataclasses
import itertools
import random

import pytest

import quarterturn as qt
from quarterturn.viewer.uploads import RecordFile
from tests.samples import DATA

FINISHED, _, LONG, TRUNCATED, _, _ = qt.read_records(DATA / "records_v0.txt")
RECORDS = [
    dataclasses.replace(FINISHED, agents=("a", "b")),
    dataclasses.replace(LONG, agents=("c", "d"), actions=LONG.actions[:18]),  # unfinished, on two lines
    dataclasses.replace(TRUNCATED, agents=("e", "f"), actions=TRUNCATED.actions[:2]),
    dataclasses.replace(FINISHED, agents=("g", "h"), actions=FINISHED.actions[:1], forfeit=1),
]
LAYOUTS = {"as arena writes": "# player_0 is mcts:10\n{}\n", "parted by blank lines": "{}\n", "joined": "{}"}


@pytest.fixture
def check(tmp_path, layout):
    """Puts `filler` in place of each byte from `start` to `stop`, and compares what is read with what was written."""
    parts = [layout.format(record).encode() for record in RECORDS]
    content = b"".join(parts)

    def check(start, stop, filler):
        damaged = content[:start] + filler * (stop - start) + content[stop:]
        (tmp_path / "games.txt").write_bytes(damaged)
        found = outcomes(qt.read_records(tmp_path / "games.txt"))
        if len(found) > 1 and start % 4 == 0:
            file = RecordFile(damaged, "")
            assert outcomes(map(file.record, range(1, len(file) + 1), itertools.repeat(""))) == found
        read = [record for record in found if record]
        for record in RECORDS:
            begin = content.index(text := str(record).encode())
            # Zeros right below moves that nothing has ended may have been more moves.
            end = begin + len(text) + bool(filler and record.result is None)
            if stop <= begin or end <= start:
                assert [each.agents for each in read if each == record] == [record.agents], (start, stop)
        for record in read:
            if record not in RECORDS:
                cut = RECORDS[len(read) - 1]
                assert (filler, stop, record.result) == (b"", len(content), None), (start, stop)
                assert record.actions == cut.actions[: len(record.actions)], start

    check.size = len(content)
    return check


def outcomes(records):
    """Each record, or None for one that is refused."""
    found = []
    with contextlib.suppress(StopIteration):
        while True:
            try:
                found.append(next(records))
            except qt.NotationError:
                found.append(None)
    return found


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_runs_of_zeros(check):
    draw = random.Random(0)
    for _ in range(400):
        start = draw.randrange(check.size)
        check(start, min(start + draw.choice([1, 2, 8, 32, 128, 512]), check.size), b"\0")


@pytest.mark.parametrize("layout", ["# a\n{}\n"], ids=["with comments"])
def test_every_cut_of_the_head_or_the_tail(check):
    for at in range(check.size):
        check(0, at, b"")
        check(at, check.size, b"")
