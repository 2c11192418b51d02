"""Writing files so that a reader never sees half of one."""

import contextlib
import glob
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

_DRAFT_NAME = 50  # characters of a file's name that its draft repeats


def remove_drafts(path: Path) -> None:
    """Those that `atomic_write` left behind when its process was killed."""
    remove_drafts_matching(path.with_name(glob.escape(path.name[:_DRAFT_NAME])))


def remove_drafts_matching(pattern: Path) -> None:
    """The same for all files whose names match the last part, which may have wildcards."""
    for draft in pattern.parent.glob(f".{pattern.name}.*.tmp"):
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a file that replaces `path` once the block has ended without an error."""
    if is_stream(path):
        with naming(path), open(path, "wb") as file:
            yield file
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name[:_DRAFT_NAME]}.{os.urandom(8).hex()}.tmp")
    try:
        with naming(path):
            with draft.open("xb") as file:
                with contextlib.suppress(OSError):
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def is_stream(path: str | os.PathLike[str]) -> bool:
    """A pipe or a device holds nothing to lose, and must stay what it is."""
    return os.path.exists(path) and not os.path.isfile(path)


@contextlib.contextmanager
def naming(path: str | os.PathLike[str]) -> Iterator[None]:
    """An error in writing, such as a full disk, names no file by itself."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
