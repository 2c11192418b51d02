"""Files of records that the page has sent. Only games that are asked for are replayed, so a large one opens fast."""

import collections
import contextlib
import functools
import hashlib
import io
import re

from quarterturn.agents.names import short_names
from quarterturn.core.errors import QuarterturnError, whole_number
from quarterturn.core.record import Record
from quarterturn.records.reader import read_section
from quarterturn.records.section import split
from quarterturn.viewer.questions import MAX_MOVES, Json

MAX_BYTES = 300_000_000
ROWS = 50  # of the list, at a time

_PLAY = re.compile(r"^(?:moves:|position:|#).*(?:\n [^:\n]*$)*", re.MULTILINE)


class Gone(QuarterturnError):
    """The page must send its file again."""


class RecordFile:
    """Its records count from 1. A fault in one is no obstacle to the others."""

    def __init__(self, content: bytes, name: str) -> None:
        self.id = hashlib.sha256(content).hexdigest()
        self._sections = list(split(io.BytesIO(content)))
        if len(self) <= 1:
            self.record(1, name)  # there is no other to pick, so a fault is the file's

    def __len__(self) -> int:
        return len(self._sections)

    def flaw_of_last(self) -> str:
        """A writer that was interrupted leaves its last record "damaged" or "unfinished"."""
        if (record := self._if_intact(len(self))) is None:
            return "damaged"
        return "unfinished" if record.result is None else ""

    def record(self, number: int, name: str) -> Record:
        if not 1 <= number <= len(self):
            raise QuarterturnError(f"{name} has no record {number}: it holds {len(self) or 'none'}")
        record = read_section(self._sections[number - 1], name)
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

    def _if_intact(self, number: int) -> Record | None:
        with contextlib.suppress(QuarterturnError):
            return self.record(number, "")
        return None

    def _row(self, number: int) -> Json:
        if (record := self._if_intact(number)) is None:
            return {"number": number, "isDamaged": True}
        return {"number": number, "players": _players(record), "result": record.result, "end": record.end}

    @functools.cached_property
    def _losses(self) -> dict[str, list[int]]:
        """Records that state a result and differ only in their play have the same losers, so one of them is read."""
        losses, known = collections.defaultdict[str, list[int]](list), dict[str, dict[str, bool]]()
        for number, section in enumerate(self._sections, 1):
            facts = _PLAY.sub("", section.text)
            fates = known.get(facts) or self._fates(number)
            if "\nresult:" in facts:
                known[facts] = fates
            for name, has_lost in fates.items():
                losses[name] += [number] * has_lost
        return dict(losses)

    def _fates(self, number: int) -> dict[str, bool]:
        """For each player's name, whether it lost in some seat."""
        if (record := self._if_intact(number)) is None:
            return {}
        names, result = _players(record), None if record.end == "truncated" else record.result
        losers = {names[seat] for seat, value in enumerate(result) if value < max(result) - 1e-6} if result else ()
        return {name: name in losers for name in names}


def _players(record: Record) -> list[str]:
    names = record.agents or [""] * record.game.players
    return [name or f"player_{seat}" for seat, name in enumerate(names)]
