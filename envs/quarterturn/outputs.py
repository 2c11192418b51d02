"""Files that a user names for a result. One replaces only a file of its own kind, so a slip in a name loses nothing."""

import contextlib
import os
import re
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from quarterturn.core.errors import OptionError
from quarterturn.files import atomic_write, is_stream, naming

_HEAD = 2**16  # bytes of a file that show its kind


class Kind(NamedTuple):
    """What an output holds, in words, and whether an open file holds the same."""

    name: str
    recognises: Callable[[BinaryIO], bool]


def _beginning(pattern: bytes) -> Callable[[BinaryIO], bool]:
    """An editor may have put a byte-order mark before it."""
    return lambda file: re.match(pattern, file.read(_HEAD).removeprefix(b"\xef\xbb\xbf")) is not None


def _table(columns: bytes) -> Callable[[BinaryIO], bool]:
    """Each of the `columns` is a pattern. With one more, a table holds a user's own work too."""
    return _beginning(b",".join(rb'"?%s"?' % name for name in columns.split()) + rb"\r?\n")


def _is_only_records(file: BinaryIO) -> bool:
    """Notes may begin with a record, so each line must be a comment, a header or one that goes on."""
    if not _beginning(rb"(?:#.*\n|\r?\n)*game:.*\n(?:\w+:.*\n)*?moves:")(file):
        return False
    file.seek(0)
    return all(map(re.compile(rb"(?:\xef\xbb\xbf)?(?:[#\s]|[a-z0-9_]+:)").match, file))


def _is_weight_file(file: BinaryIO) -> bool:
    try:
        return "quarterturn.npy" in zipfile.ZipFile(file).namelist()
    except zipfile.BadZipFile:
        return False


RECORDS = Kind("game records", _is_only_records)
GAME_ROWS = Kind("a table of games", _table(rb"match game agent_0 .* actions truncated(?:.?,.?forfeit)?"))
BENCHMARK_ROWS = Kind("a benchmark's table", _table(b"method plans task figure against value low high seeds"))
WEIGHTS = Kind("a network's weights", _is_weight_file)
PICTURE = Kind(
    "a picture",
    # Most PDFs are documents. The bytes in the second line are those that Matplotlib writes.
    _beginning(rb"\x89PNG|GIF8[79]a|(?:<[?!][^>]*>\s*)*<svg|%PDF-1\.\d\n%\xac\xdc \xab\xba"),
)


def check_output(path: str | os.PathLike[str], kind: Kind) -> None:
    """Raise now what `write_output` would raise in an hour."""
    path = Path(path)
    if path.is_dir():
        raise OptionError(f"{path} is a folder; name a file for {kind.name}")
    if is_stream(path):
        return
    with naming(path):
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
        if path.exists() and path.stat().st_size:
            with path.open("r+b") as file:  # which a write-protected file refuses
                if not kind.recognises(file):
                    raise OptionError(f"{path} holds something other than {kind.name}; delete it, or name another file")


@contextlib.contextmanager
def write_output(path: str | os.PathLike[str], kind: Kind) -> Iterator[BinaryIO]:
    """Yield a file that replaces `path`, whole, once the block has ended without an error."""
    check_output(path, kind)
    with atomic_write(path) as file:
        yield file
