"""Rows of a table, as for a match's games, and their text for a spreadsheet."""

import csv
import functools
import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from quarterturn.agents.table import NOBODY
from quarterturn.core.errors import printable
from quarterturn.evaluation.matches.match import Match

_FORMULA_MARKS = ("=", "+", "-", "@")


def game_rows(number: int, result: Match) -> list[dict[str, Any]]:
    log, names = result.log, np.array(result.agents, object)
    columns = {"match": np.full(len(log), number), "game": np.arange(len(log))}
    for heading, by_seat in (("agent", names[log.seatings]), ("return", log.returns), ("score", log.shares)):
        columns |= {f"{heading}_{seat}": column for seat, column in enumerate(by_seat.T)}
    columns |= {"actions": log.lengths, "truncated": log.truncated}
    if log.setting.allows_forfeits:
        columns["forfeit"] = np.where(log.forfeits == NOBODY, np.array(None), log.forfeits)
    values = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in values]


def match_csv_text(number: int, result: Match) -> str:
    """One match's lines, and the headings above the first match."""
    return csv_text(game_rows(number, result), has_headings=number == 0)


def csv_text(rows: Sequence[Mapping[str, Any]], has_headings: bool = True) -> str:
    """A row may lack some columns."""
    names, text, inert = [*{name: None for row in rows for name in row}], io.StringIO(), functools.cache(_inert)
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)  # so that no other separator splits a name either
    writer.writerows([names] * has_headings)
    writer.writerows([inert(cell) if isinstance(cell, str) else cell for cell in map(row.get, names)] for row in rows)
    return text.getvalue()


def _inert(name: str) -> str:
    """A name on one line, with an apostrophe before what a spreadsheet would compute."""
    name = printable(name)
    return f"'{name}" if name.lstrip().startswith(_FORMULA_MARKS) else name
