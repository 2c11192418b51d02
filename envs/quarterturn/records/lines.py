"""Reading text as people and their editors save it."""

import io
import json
import re
import unicodedata
from collections.abc import Iterator

from quarterturn.core.errors import NotationError

MAX_LINE = 1_000_000  # characters

_INVISIBLE = dict.fromkeys([0xFEFF, 0x2060, *range(0x200B, 0x2010)])
_BETWEEN_WORDS = re.compile(r"[^\S\t]|[\ufeff\u2060\u200b\u200e\u200f]")
_NOT_UTF_8 = re.compile(r"[\udc80-\udcff]")


def numbered_lines(file: io.BufferedReader, name: str) -> Iterator[tuple[int, str]]:
    """Each line of UTF-8, UTF-16, UTF-32 or Windows-1252 text. It closes the file."""
    for number, line in decoded_lines(file):
        check_line(name, number, line)
        yield number, line


def check_line(name: str, number: int, line: str) -> None:
    if "\0" in line:
        raise NotationError(f"{name}, line {number}: this is binary data, not text")
    if len(line) > MAX_LINE:
        raise NotationError(f"{name}, line {number}: a line may have {MAX_LINE:,} characters at most")


def decoded_lines(file: io.BufferedReader) -> Iterator[tuple[int, str]]:
    """The same lines unchecked, for a reader that goes on after a bad one. Of a long one it gives only the start."""
    start = (file := io.BufferedReader(file)).peek()[:4]
    encoding = json.detect_encoding(start) if any(start) else "utf-8"  # by a byte-order mark, or by where the zeros are
    with io.TextIOWrapper(file, encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace") as text:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 2), ""), 1):
            if len(line.removesuffix("\n")) > MAX_LINE:
                yield number, line
                while line and not line.endswith("\n"):
                    line = text.readline(MAX_LINE)
                continue
            if not line.isascii() and _NOT_UTF_8.search(line):  # by the line, as files may have been joined
                line = line.encode(errors="surrogateescape").decode("cp1252", "replace")
            yield number, line.rstrip("\x1a").rstrip()


def plain(line: str) -> str:
    """Without invisible characters, and with plain ones for those that are wide, raised or joined."""
    return line if line.isascii() else unicodedata.normalize("NFKC", line).translate(_INVISIBLE).rstrip()


def as_spelled(names: str) -> str:
    """Only spaces, and what is invisible and joins no letters, are made plain: `net²` is not `net2`."""
    return _BETWEEN_WORDS.sub(lambda found: " " * found[0].isspace(), unicodedata.normalize("NFC", names)).rstrip()
