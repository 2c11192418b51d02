"""Reading text as people and their editors save it."""

import contextlib
import io
import re
import unicodedata
from collections.abc import Iterator
from typing import BinaryIO

import webencodings

from quarterturn.core.errors import NotationError, QuarterturnError

MAX_LINE = 1_000_000  # characters

_INVISIBLE = dict.fromkeys([0xFEFF, 0x2060, *range(0x200B, 0x2010)])
_BETWEEN_WORDS = re.compile(r"[^\S\t]|[\ufeff\u2060\u200b\u200e\u200f]")


def numbered_lines(file: BinaryIO) -> Iterator[tuple[int, str]]:
    """Each line, with its break. Zeros may have wiped a break, so a run of them stands apart, as a NUL."""
    chunks, _ = webencodings.iter_decode(iter(lambda: file.read(1 << 14), b""), "utf-8")
    newlines, number, rest = io.IncrementalNewlineDecoder(None, translate=True), 1, ""
    for chunk in chunks:
        text = re.sub("\0+", "\0", rest[: MAX_LINE + 1] + newlines.decode(chunk))
        lines = re.findall("\0|[^\0\n]*\n|[^\0\n]+", text)
        rest = lines.pop() if lines and not text.endswith(("\n", "\0")) else ""
        for line in lines:
            yield number, line
            number += line[-1] == "\n"
    yield number, rest.removesuffix("\x1a")  # the end mark of DOS


def checked(line: str) -> str:
    """The line made plain. In a comment, only zeros do harm: they may have wiped more than the comment."""
    if "\0" in line:
        raise NotationError("this is binary data, not text; the file is damaged, or must be saved as UTF-8")
    if not (text := plain(line)).startswith("#"):
        if len(line.removesuffix("\n")) > MAX_LINE:
            raise NotationError(f"a line may have {MAX_LINE:,} characters at most")
        if "\N{REPLACEMENT CHARACTER}" in line:
            raise NotationError("this line is not UTF-8; save the file as UTF-8")
    return text


def plain(line: str) -> str:
    """Without invisible characters, and with plain ones for those that are wide, raised or joined."""
    return (line if line.isascii() else unicodedata.normalize("NFKC", line).translate(_INVISIBLE)).rstrip()


def as_spelled(names: str) -> str:
    """Only spaces, and what is invisible and joins no letters, are made plain: `net²` is not `net2`."""
    return _BETWEEN_WORDS.sub(lambda found: " " * found[0].isspace(), unicodedata.normalize("NFC", names)).rstrip()


@contextlib.contextmanager
def prefixed(place: str) -> Iterator[None]:
    """Begins an error's message with where it arose."""
    try:
        yield
    except QuarterturnError as error:
        raise NotationError(place + error.plain) from None
