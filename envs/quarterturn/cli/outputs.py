"""The files that a command writes: checked before its work, and added to as it goes."""

import contextlib
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from quarterturn.core.errors import OptionError
from quarterturn.files import atomic_write, is_stream, naming
from quarterturn.outputs import Kind, check_output


def check_outputs(outputs: Iterable[tuple[Path | None, Kind]], inputs: Iterable[Path | str | None] = ()) -> None:
    """Refuse an output that would replace an input, another output or a file of another kind.

    Only an input of an output's own kind needs listing, as no other can be replaced.
    """
    taken = [Path(path) for path in inputs if path and os.path.isfile(path)]
    for path, kind in outputs:
        if path is None:
            continue
        if any(path.resolve() == other.resolve() or _is_same_file(path, other) for other in taken):
            raise OptionError(f"{path} is also read or written by this command; each output needs a file of its own")
        taken.append(path)
        if not _standard_stream(path):
            check_output(path, kind)


def _is_same_file(path: Path, other: Path) -> bool:
    """Two names may differ in case alone, where the file system ignores it."""
    return path.exists() and other.exists() and path.samefile(other)


class GrowingFile(contextlib.ExitStack):
    """Whatever stops a command, what it has added is kept. The first part replaces the file, and each is whole."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path, self.parts = path, 0
        self._stream = _standard_stream(path)
        if self._stream is None and is_stream(path):  # a pipe ends when it is first closed
            self._stream = path.open("wb")
            self.callback(_close_quietly, self._stream)

    def add(self, part: bytes) -> None:
        with naming(self._path):
            self._write(part)
        self.parts += 1

    def _write(self, part: bytes) -> None:
        if self._stream:
            self._stream.write(part)
            self._stream.flush()
        elif not self.parts:
            with atomic_write(self._path) as file:
                file.write(part)
        else:
            size = self._path.stat().st_size
            try:
                with self._path.open("ab") as file:
                    file.write(part)
            except BaseException:
                os.truncate(self._path, size)
                raise


def _close_quietly(stream: BinaryIO) -> None:
    with contextlib.suppress(OSError):  # only what could not be written is left to flush, and that was reported
        stream.close()


def _standard_stream(path: Path) -> BinaryIO | None:
    """Standard output or error, if the path leads there. Opening it anew would overwrite what else is printed."""
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(stream.fileno())):
                return stream.buffer
    return None
