"""What a run shows of itself as it goes: printed lines, a progress bar and a log for TensorBoard."""

import contextlib
import io
import os
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto import event_pb2, summary_pb2  # type: ignore[import-untyped]
from tensorboard.summary.writer.record_writer import RecordWriter  # type: ignore[import-untyped]

from quarterturn.evaluation.progress import bars
from quarterturn.files import naming


class Reports(contextlib.ExitStack):
    """The log is written here and now. TensorBoard's own writer has a thread, whose errors nobody can catch."""

    def __init__(self, folder: Path, steps: int, is_shown: bool) -> None:
        super().__init__()
        self._is_shown = is_shown
        self._log = folder / f"events.out.tfevents.{time.time():010.0f}.{os.getpid()}"
        self._add_event(0, file_version="brain.Event:2")
        # This tells TensorBoard to drop what a killed run logged after its checkpoint.
        self._add_event(steps + 1, session_log={"status": "START"})
        self._bar = self.enter_context(bars(is_shown=is_shown, redirects=sys.stdout.isatty()))
        self._task = self._bar.add_task("training", total=1)

    def say(self, text: object) -> None:
        if self._is_shown:
            print(text, flush=True)

    def iteration(self, steps: int, progress: float, losses: Mapping[str, float]) -> None:
        self._bar.update(self._task, completed=progress)
        self._add_scalars(steps, "train", losses)

    def evaluation(self, steps: int, values: Mapping[str, float]) -> None:
        self._add_scalars(steps, "evaluation", values)

    def _add_scalars(self, steps: int, prefix: str, scalars: Mapping[str, float]) -> None:
        values = [{"tag": f"{prefix}/{name}", "simple_value": value} for name, value in scalars.items()]
        self._add_event(steps, summary=summary_pb2.Summary(value=values))

    def _add_event(self, steps: int, **content: Any) -> None:
        event = event_pb2.Event(wall_time=time.time(), step=steps, **content)
        RecordWriter(record := io.BytesIO()).write(event.SerializeToString())
        with naming(self._log), self._log.open("ab") as file:
            file.write(record.getvalue())
