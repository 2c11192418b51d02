"""Reading text as people and their editors save it."""

import io
import re
import unicodedata
from collections.abc import Iterator

from quarterturn.core.errors import NotationError

MAX_LINE = 1_000_000  # characters

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_SAMPLE = 2**16  # the bytes that tell the encoding
_INVISIBLE = dict.fromkeys([0xFEFF, 0x2060, *range(0x200B, 0x2010)])
_BETWEEN_WORDS = re.compile(r"[^\S\t]|[\ufeff\u2060\u200b\u200e\u200f]")
_NOT_UTF_8 = re.compile(r"[\udc80-\udcff]")


def numbered_lines(file: io.BufferedReader, name: str) -> Iterator[tuple[int, str]]:
    """Each line of UTF-8, UTF-16, UTF-32 or Windows-1252 text. It closes the file."""
    from charset_normalizer import from_bytes

    sample = (file := io.BufferedReader(file, _SAMPLE)).peek()
    if len(sample) == _SAMPLE:  # end it between two characters
        sample = sample[: next((at for at in range(_SAMPLE - 4, 0, -4) if sample[at] < 0x80), 0)]
    # A drawn board is no language, so every reading counts, and the shortest wins: a wrong one has rarer letters.
    readings = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1000, preemptive_behaviour=False)
    found = min(readings, key=lambda reading: len(str(reading).encode()), default=None)
    encoding = found.encoding if found and found.encoding != "cp1252" else "utf_8"
    with io.TextIOWrapper(file, encoding, "surrogateescape" if encoding == "utf_8" else "replace") as text:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 2), ""), 1):
            if len(line.removesuffix("\n")) > MAX_LINE:
                raise NotationError(f"{name}, line {number}: a line may have {MAX_LINE:,} characters at most")
            if "\0" in line:
                raise NotationError(f"{name}, line {number}: this is binary data, not text")
            if not line.isascii() and _NOT_UTF_8.search(line):  # by the line: no sample shows what comes after it
                line = line.encode(errors="surrogateescape").decode("cp1252", "replace")
            yield number, line.rstrip("\x1a").rstrip()


def plain(line: str) -> str:
    """Without invisible characters, and with plain ones for those that are wide, raised or joined."""
    return line if line.isascii() else unicodedata.normalize("NFKC", line).translate(_INVISIBLE).rstrip()


def as_spelled(names: str) -> str:
    """Only spaces, and what is invisible and joins no letters, are made plain: `net²` is not `net2`."""
    return _BETWEEN_WORDS.sub(lambda found: " " * found[0].isspace(), unicodedata.normalize("NFC", names)).rstrip()
