"""Reading text as people and their editors save it."""

import codecs
import io
import re
import unicodedata
from collections.abc import Iterator

from quarterturn.core.errors import NotationError

MAX_LINE = 1_000_000  # characters

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",  # before UTF-16's, with which it begins
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_INVISIBLE = dict.fromkeys([0xFEFF, 0x2060, *range(0x200B, 0x2010)])
_NOT_UTF8 = re.compile("[\udc80-\udcff]")  # what "surrogateescape" makes of such a byte


def numbered_lines(file: io.BufferedReader, name: str) -> Iterator[tuple[int, str]]:
    """Each line of UTF-8, UTF-16, UTF-32 or Windows-1252 text, in plain characters. It closes the file."""
    encoding = _encoding(file.peek(4)[:4])
    errors = "surrogateescape" if encoding == "utf-8" else "replace"
    with io.TextIOWrapper(file, encoding, errors) as text:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 2), ""), 1):
            if len(line.removesuffix("\n")) > MAX_LINE:
                raise NotationError(f"{name}, line {number}: a line may have {MAX_LINE:,} characters at most")
            if "\0" in line:
                raise NotationError(f"{name}, line {number}: this is binary data, not text")
            yield number, (line if line.isascii() else _plain(line)).rstrip("\x1a").rstrip()


def _encoding(start: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if start.startswith(mark):
            return encoding
    zeros = "".join("x" if byte else "0" for byte in start)  # without a mark, UTF-16 shows in every other byte
    return {"x0x0": "utf-16-le", "0x0x": "utf-16-be"}.get(zeros, "utf-8")


def _plain(line: str) -> str:
    if _NOT_UTF8.search(line):
        line = line.encode("utf-8", "surrogateescape").decode("cp1252", "replace")
    return unicodedata.normalize("NFKC", line).translate(_INVISIBLE)
