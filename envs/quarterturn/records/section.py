"""Splits a file at its `game:` lines, so that each record is read by itself and a fault in one spoils no other."""

from collections.abc import Container, Iterator
from typing import BinaryIO, NamedTuple

from quarterturn.records.headers import NOTES, header_of, known_headers
from quarterturn.records.lines import numbered_lines, plain

_CUT_SHORT = ("g", "ga", "gam", "game")  # with no line break, so at the file's end or before zeros


class Section(NamedTuple):
    """A record's text. Of one that has lost its `game:` line, it is just the first line that shows the loss."""

    line: int  # the number of its first line
    text: str


def split(file: BinaryIO) -> Iterator[Section]:
    """A file's sections. Titles are left out, if a `game:` line follows them."""
    known = known_headers()
    first, lines, names = 0, list[str](), list[str]()  # of the open record
    title, is_lost, follows_gap = None, False, True
    for number, typed in numbered_lines(file):
        line = plain(typed)
        name, is_gap = header_of(line), not line.strip(" \t,") or line[0] == "#"
        begins = name == "game" or typed in _CUT_SHORT
        if lines and (begins or (not is_gap and _is_past_end(line, name, known, names, follows_gap))):
            yield Section(first, "".join(lines))
            lines, names = [], []
        if begins:
            first, title, is_lost = number, None, False
        if begins or lines:
            lines.append(typed)
            names += [name] * (name in known)
        elif not is_gap and not is_lost:
            title = title or Section(number, typed)
            if is_lost := not _is_title(line, name, known, follows_gap or title.line < number):
                yield Section(number, typed)
        follows_gap = is_gap and (line[:1] == "#" or typed[-1:] == "\n")  # an indent that zeros follow is no blank line
    if lines:
        yield Section(first, "".join(lines))
    elif title and not is_lost:
        yield title


def _is_past_end(line: str, name: str, known: Container[str], above: list[str], follows_gap: bool) -> bool:
    """Only after its moves, and an `end`, a `result` or a gap, is it certain that a record loses none of them."""
    if "moves" not in above or above[-1] not in ("end", "result"):
        return line == "\0" and follows_gap and "moves" in above
    if name in known:
        return name in above
    first = line.lstrip()[0]  # a result goes on only in numbers, so a title below it may be indented
    return not line[0].isspace() or (above[-1] == "result" and (first.isalpha() or first == "#"))


def _is_title(line: str, name: str, known: Container[str], follows_gap: bool) -> bool:
    """Files older than the notes may have a title such as "Opening: quiet"."""
    if line == "\0" or (name in known and name not in NOTES):
        return False
    return not line.lstrip()[0].islower() or (follows_gap and not name)
