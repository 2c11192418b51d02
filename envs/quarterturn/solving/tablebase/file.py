"""The file that holds a table.

    header     MAGIC, then one line of JSON, padded with spaces to a multiple of 8 bytes: the `format`, the `rules`,
               the sizes of the `index` and the `entries`, and the `census`
    index      little-endian 64-bit words
    entries    bytes, which mean what the game's plan says
    checksums  little-endian CRC-32s: one of the header and the index, then one of each 65,536 entries

Opening checks the file's size and the first checksum. A block is checked the first time that it is read.
"""

import json
import mmap
import os
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from quarterturn.core.defining.tablebase_plan import Entries
from quarterturn.core.errors import QuarterturnError, quote
from quarterturn.files import atomic_write
from quarterturn.jit.arrays import Bytes, Integers

FORMAT = 1
MAGIC = b"quarterturn tablebase\n"
_BLOCK_BITS = 16
BLOCK = 1 << _BLOCK_BITS
_WRITTEN_AT_ONCE = 1024 * BLOCK  # Linux caches large writes in large pages, which makes lookups faster
_MAX_HEADER = 1 << 14


class TablebaseError(QuarterturnError):
    """A tablebase that is missing, damaged or for other rules, or that cannot be built on this machine."""


def write_table(path: Path, rules: str, solved: Entries) -> None:
    facts = {"format": FORMAT, "rules": rules, "index": len(solved.index), "entries": len(solved.unchecked)}
    header = MAGIC + json.dumps(facts | {"census": solved.census}).encode()
    head = header + b" " * (7 - len(header) % 8) + b"\n" + solved.index.astype("<i8").tobytes()
    checksums = [zlib.crc32(head)]
    with atomic_write(path) as file:
        file.write(head)
        for start in range(0, len(solved.unchecked), _WRITTEN_AT_ONCE):
            file.write(piece := solved.unchecked[start : start + _WRITTEN_AT_ONCE].data)
            checksums += [zlib.crc32(piece[at : at + BLOCK]) for at in range(0, len(piece), BLOCK)]
        file.write(np.array(checksums, "<u4").tobytes())


class TableFile(Entries):
    """Entries that are mapped from a file. `remedy` ends the message of any error."""

    def __init__(self, path: Path, rules: str, index_size: int, remedy: str) -> None:
        self._path, self._remedy = path, remedy
        if not path.is_file():
            raise TablebaseError(f"{path} is not a file; move it away, or set QUARTERTURN_TABLES to another folder")
        with path.open("rb") as file:
            if file.read(len(MAGIC)) != MAGIC:
                raise self._error("is not a tablebase")
            facts = self._read_facts(file.readline(_MAX_HEADER))
            entries_at = file.tell() + 8 * facts["index"]
            checksums_at, blocks = entries_at + facts["entries"], -(-facts["entries"] // BLOCK)
            size, expected = os.fstat(file.fileno()).st_size, checksums_at + 4 * (1 + blocks)
            if size != expected:
                raise self._error(f"is damaged: it has {size:,} bytes, where its header needs {expected:,}")
            content = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
        checksums = content[checksums_at:].view("<u4")
        if zlib.crc32(content[:entries_at].data) != checksums[0]:
            raise self._error("is damaged: its header or its index does not match its checksum")
        if (facts["rules"], facts["index"]) != (rules, index_size):
            raise self._error(f"is for other rules: {quote(facts['rules'])}, not {quote(rules)}")
        index = content[entries_at - 8 * index_size : entries_at].view("<i8").copy()
        super().__init__(index, content[entries_at:checksums_at], facts["census"])
        self._checksums, self._is_checked = checksums[1:], np.zeros(blocks, np.bool_)

    def read(self, places: Integers) -> Bytes:
        blocks = places >> _BLOCK_BITS
        if not (is_checked := self._is_checked.take(blocks)).all():
            self._check(np.unique(blocks[~is_checked]))
        return super().read(places)

    def read_all(self) -> Bytes:
        self._check(np.flatnonzero(~self._is_checked))
        return super().read_all()

    def _check(self, blocks: Integers) -> None:
        for block in blocks.tolist():
            if zlib.crc32(self.unchecked[block * BLOCK : (block + 1) * BLOCK].data) != self._checksums[block]:
                raise self._error(f"is damaged: block {block:,} does not match its checksum")
            self._is_checked[block] = True

    def _read_facts(self, line: bytes) -> dict[str, Any]:
        try:
            facts: object = json.loads(line)
        except (ValueError, RecursionError):
            facts = None
        match facts:
            case {"format": int(version)} if version != FORMAT:
                cause = f"has format {quote(version)}, and this release reads only format {FORMAT}"
                raise TablebaseError(f"{self._path} {cause}; upgrade quarterturn, or {self._remedy}")
            case {"format": _, "rules": rules, "index": int(index), "entries": int(entries), "census": [*census]}:
                if min(index, entries) > 0:
                    return {"rules": rules, "index": index, "entries": entries, "census": tuple(census)}
        raise self._error("is damaged: its header cannot be read")

    def _error(self, cause: str) -> TablebaseError:
        return TablebaseError(f"{self._path} {cause}; {self._remedy}")
