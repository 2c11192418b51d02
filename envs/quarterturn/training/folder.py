"""A run's folder. One run holds it at a time, and a kill at any moment leaves it fit to resume.

The checkpoint is written first, and every other file can be made again from it.
"""

import contextlib
import errno
import os
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from quarterturn.core.errors import OptionError
from quarterturn.experiments.history import HISTORY, SETTINGS
from quarterturn.files import atomic_write, remove_drafts_matching
from quarterturn.training.checkpoint import Checkpoint, load

CHECKPOINT, CURVE, TOURNAMENT = "checkpoint.pt", "curve.png", "tournament.png"
_WRITTEN = (CHECKPOINT, "weights.npz", "weights.onnx", "snapshots/[!.]*", HISTORY, SETTINGS, CURVE, TOURNAMENT)


class Folder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._seen: int | None = None

    def checkpoint(self, resume: bool) -> Checkpoint:
        """The one to carry on from. Raises if the run would overwrite anything else."""
        self._seen = self._stamp()
        if self._seen is None:
            if found := next((path for pattern in _WRITTEN for path in self.path.glob(pattern)), None):
                raise OptionError(f"a new run would overwrite {found}; move it, or choose another --out")
            return Checkpoint()
        if not resume:
            raise OptionError(f"{self.path} already holds a run; add --resume, or choose another --out")
        return load(self.path / CHECKPOINT)

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """The system frees the lock however the process ends."""
        self.path.mkdir(parents=True, exist_ok=True)
        in_use = OptionError(f"another run is using {self.path}; give each run its own --out")
        try:
            lock = FileLock(self.path / ".lock", fallback_to_soft=False).acquire(blocking=False)
        except Timeout:
            raise in_use from None
        except OSError as error:
            if error.errno != errno.ENOSYS:
                raise
            raise OptionError(f"the disk of {self.path} has no locks to keep runs apart; put --out elsewhere") from None
        with lock:
            if self._stamp() != self._seen:
                raise in_use
            for name in _WRITTEN:
                remove_drafts_matching(self.path / name)
            yield

    def write(self, name: str | Path, content: bytes) -> None:
        (path := self.path / name).parent.mkdir(exist_ok=True)
        with atomic_write(path) as file:
            file.write(content)

    def _stamp(self) -> int | None:
        path = self.path / CHECKPOINT
        return path.stat().st_mtime_ns if path.exists() else None
