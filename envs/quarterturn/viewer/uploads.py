"""Files of records that the page has sent. Only games that are asked for are replayed, so a large one opens fast."""

import collections
import functools
import hashlib
import io
import itertools
import re
from collections.abc import Iterator

from quarterturn.agents.names import short_names
from quarterturn.core.errors import NotationError, QuarterturnError, whole_number
from quarterturn.core.record import Record
from quarterturn.records.headers import begins_damaged_record, begins_record, error_at, header_of
from quarterturn.records.lines import decoded_lines
from quarterturn.records.reader import records_from
from quarterturn.viewer.questions import MAX_MOVES, Json

MAX_BYTES = 300_000_000
ROWS = 50  # of the list, at a time

_CUT_SHORT = ("g", "ga", "gam", "game")
_PLAY = re.compile(r"^(?:moves:|position:|#).*(?:\n [^:\n]*$)*", re.MULTILINE)


class Gone(QuarterturnError):
    """The page must send its file again."""


class RecordFile:
    """Its records count from 1. A fault in one is no obstacle to the others."""

    def __init__(self, content: bytes, name: str) -> None:
        self.id = hashlib.sha256(content).hexdigest()
        self._parts = list(_split(decoded_lines(io.BufferedReader(io.BytesIO(content)))))
        if len(self) == 1:
            self.record(1, name)  # there is no other to pick, so a fault is the file's

    def __len__(self) -> int:
        return len(self._parts)

    def flaw_of_last(self) -> str:
        """A writer that was interrupted leaves its last record "damaged" or "unfinished"."""
        try:
            return "unfinished" if self.record(len(self), "").result is None else ""
        except QuarterturnError:
            return "damaged"

    def record(self, number: int, name: str) -> Record:
        if not 1 <= number <= len(self):
            raise QuarterturnError(f"{name} has no record {number}: it holds {len(self)}")
        first, text = self._parts[number - 1]
        if number > 1 and text in _CUT_SHORT:
            raise error_at(name, first, "the file is cut short")
        # The reader must see the next begin, to know titles for titles.
        following = [(line, "game:") for line, _ in self._parts[number : number + 1]]
        record = next(records_from(itertools.chain(enumerate(text.split("\n"), first), following), name), None)
        if record is None:
            raise NotationError(f"{name} has no record")
        whole_number("the number of moves", len(record.actions), 0, MAX_MOVES)
        return record

    def listing(self, loser: str, page: int) -> Json:
        """A page of the games that a player lost, or of all, and how many each player lost."""
        numbers = self._losses.get(loser, []) if loser else range(1, len(self) + 1)
        rows = [self._row(number) for number in numbers[page * ROWS : (page + 1) * ROWS]]
        names = sorted({*self._losses, *(name for row in rows for name in row.get("players", ()))})
        return {
            "rows": rows,
            "labels": dict(zip(names, short_names(names), strict=True)),
            "first": page * ROWS,
            "count": len(numbers),
            "losses": sorted([name, len(lost)] for name, lost in self._losses.items()),
        }

    def _row(self, number: int) -> Json:
        try:
            record = self.record(number, "")
        except QuarterturnError:
            return {"number": number, "isDamaged": True}
        return {"number": number, "players": _players(record), "result": record.result, "end": record.end}

    @functools.cached_property
    def _losses(self) -> dict[str, list[int]]:
        """Records that state a result and differ only in their play have the same losers, so one of them is read."""
        losses, known = collections.defaultdict[str, list[int]](list), dict[str, dict[str, bool]]()
        for number, (_, text) in enumerate(self._parts, 1):
            facts = _PLAY.sub("", text)
            fates = known.get(facts) or self._fates(number)
            if "\nresult:" in facts:
                known[facts] = fates
            for name, has_lost in fates.items():
                losses[name] += [number] * has_lost
        return dict(losses)

    def _fates(self, number: int) -> dict[str, bool]:
        """For each player's name, whether it lost in some seat."""
        try:
            record = self.record(number, "")
        except QuarterturnError:
            return {}
        names, result = _players(record), None if record.end == "truncated" else record.result
        losers = {names[seat] for seat, value in enumerate(result) if value < max(result) - 1e-6} if result else ()
        return {name: name in losers for name in names}


def _players(record: Record) -> list[str]:
    names = record.agents or [""] * record.game.players
    return [name or f"player_{seat}" for seat, name in enumerate(names)]


def _split(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Each record's first line number, and its text. The first also has whatever stands above it."""
    first, part, above = 1, list[str](), set[str]()
    for number, line in _parted_at_zeros(lines):
        if (header := header_of(line)) == "game" or begins_damaged_record(line, above):
            if above:
                yield first, "\n".join(part)
                first, part = number, []
            above = {"game"}
        if header and above and "result" not in above:  # titles may follow that
            above.add(header)
        part.append(line)
    if above and len(part) > 1 and part[-1] in _CUT_SHORT:
        yield first, "\n".join(part[:-1])
        first, part = number, part[-1:]
    yield first, "\n".join(part)


def _parted_at_zeros(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Zeros that wipe the end of a record take its line break too, and the next record must not go with them."""
    for number, line in lines:
        if "\0" in line and begins_record(tail := line.rpartition("\0")[2]):
            halves = (line.removesuffix(tail), tail) if line[0] != "\0" else (f"{tail}\0",)
            yield from ((number, half) for half in halves)
        else:
            yield number, line
