"""Files of records that the page has sent. Only the game that is asked for is replayed, so a large file opens fast."""

import hashlib
import io
import itertools
from collections.abc import Iterator

from quarterturn.core.errors import NotationError, QuarterturnError, whole_number
from quarterturn.core.record import Record
from quarterturn.records.headers import begins_record, error_at
from quarterturn.records.lines import numbered_lines
from quarterturn.records.reader import records_from
from quarterturn.viewer.questions import MAX_MOVES

MAX_BYTES = 300_000_000


class Gone(QuarterturnError):
    """The page must send its file again."""


class RecordFile:
    def __init__(self, content: bytes, name: str) -> None:
        self.id = hashlib.sha256(content).hexdigest()
        self._parts: list[tuple[int, str]] = []  # each record's first line number, and its text
        self._damage: NotationError | None = None  # it ends the file, and counts as its last record
        try:
            for part in _split(numbered_lines(io.BufferedReader(io.BytesIO(content)), name), name):
                self._parts.append(part)
        except NotationError as error:
            self._damage = error
        if len(self) == 1:
            self.record(1, name)  # there is no other to pick, so a fault is the file's

    def __len__(self) -> int:
        return len(self._parts) + (self._damage is not None)

    def flaw_of_last(self) -> str:
        """A writer that was interrupted leaves its last record "damaged" or "unfinished"."""
        try:
            return "unfinished" if self.record(len(self), "").result is None else ""
        except QuarterturnError:
            return "damaged"

    def record(self, number: int, name: str) -> Record:
        """They count from 1. A fault in one is no obstacle to the others."""
        if not 1 <= number <= len(self):
            raise QuarterturnError(f"{name} has no record {number}: it holds {len(self)}")
        if self._damage and number == len(self):
            raise self._damage
        parts = self._parts[number - 1 : number + 1]  # the reader must see the next begin, to know titles for titles
        lines = itertools.chain.from_iterable(enumerate(text.split("\n"), first) for first, text in parts)
        record = next(records_from(lines, name), None)
        if record is None:
            raise NotationError(f"{name} has no record")
        whole_number("the number of moves", len(record.actions), 0, MAX_MOVES)
        return record


def _split(lines: Iterator[tuple[int, str]], name: str) -> Iterator[tuple[int, str]]:
    """The first part also has whatever stands above its record."""
    first, part, has_record = 1, list[str](), False
    for number, line in lines:
        if begins_record(line):
            if has_record:
                yield first, "\n".join(part)
                first, part = number, []
            has_record = True
        part.append(line)
    if has_record and part[-1] in ("g", "ga", "gam", "game"):  # of the next record, so no fault of this one
        yield first, "\n".join(part[:-1])
        raise error_at(name, number, "the file is cut short")
    yield first, "\n".join(part)
