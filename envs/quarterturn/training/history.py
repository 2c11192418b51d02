"""A run's figures as files that need no PyTorch: history.csv has a row for each evaluation, beside settings.json."""

from __future__ import annotations

import csv
import glob
import io
import json
import os
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from quarterturn.core.errors import NotationError, OptionError, quote

HISTORY, SETTINGS = "history.csv", "settings.json"
AXES = ("steps", "seconds")

Folders: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class History(NamedTuple):
    run: str
    settings: dict[str, Any]
    rows: list[dict[str, float]]


def read_runs(folders: Folders) -> list[dict[str, Any]]:
    """The figures of training runs, finished or not, as rows for `pandas.DataFrame`. It needs no PyTorch.

    Args:
        folders: A run's folder, a pattern such as `"runs/*"`, or a list of these. Plain files are passed over, and so
            is a folder with no history.csv, with a warning.

    Returns:
        A dict for each figure at each evaluation: `run` (the folder), `seed`, `algorithm`, `steps`, `seconds`,
        `figure` and `value`.

    Raises:
        OptionError: If a name matches nothing, or none of the folders holds a run.
        NotationError: If a run's files are damaged.
    """
    return [
        {"run": run, "seed": settings["seed"], "algorithm": settings["algorithm"]}
        | {"steps": row["steps"], "seconds": row["seconds"], "figure": figure, "value": value}
        for run, settings, rows in read_histories(folders)
        for row in rows
        for figure, value in row.items()
        if figure not in AXES
    ]


def read_histories(folders: Folders) -> list[History]:
    histories = []
    for folder in dict.fromkeys(_matches(folders)):
        if (folder / HISTORY).exists():
            histories.append(History(str(folder), _settings(folder / SETTINGS), _rows(folder / HISTORY)))
        elif (folder / "checkpoint.pt").exists():
            warnings.warn(f"{folder} has no {HISTORY}; `quarterturn train --resume` writes it", stacklevel=3)
        elif folder.is_dir():
            warnings.warn(f"{folder} has no {HISTORY}, so it is left out", stacklevel=3)
    if not histories:
        raise OptionError(f"found no run's folder, which has a {HISTORY}, in {quote(folders)}")
    return histories


def csv_text(rows: list[dict[str, float]]) -> str:
    writer = csv.DictWriter(text := io.StringIO(), list({name: None for row in rows for name in row}))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _matches(folders: Folders) -> Iterator[Path]:
    for pattern in folders if isinstance(folders, Iterable) and not isinstance(folders, str) else [folders]:
        if not isinstance(pattern, str | os.PathLike):
            raise OptionError(f"a run is named by its folder, not by {quote(pattern)}")
        name = os.path.expanduser(pattern)
        if not (found := [name] if os.path.exists(name) else sorted(glob.glob(name))):
            raise OptionError(f"no folder matches {name!r}")
        yield from map(Path, found)


def _settings(path: Path) -> dict[str, Any]:
    try:
        settings = json.loads(path.read_bytes())
        return {"algorithm": settings["algorithm"], "seed": settings["seed"], **settings}
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        raise NotationError(f"{path} is missing or damaged; `quarterturn train --resume` writes it again") from None


def _rows(path: Path) -> list[dict[str, float]]:
    names: list[str] = []
    rows = []
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file)
        try:
            for cells in filter(any, ([cell.strip() for cell in line] for line in reader)):
                if names:
                    row = {name: float(cell) for name, cell in zip(names, cells, strict=True) if cell}
                    rows.append(row | {"steps": int(row["steps"]), "seconds": row["seconds"]})
                elif {*cells} >= {*AXES} and len({*cells}) == len(cells):
                    names = cells
                else:
                    raise ValueError
        except UnicodeDecodeError:
            raise NotationError(f"{path} is not UTF-8; save it as that") from None
        except (ValueError, KeyError, OverflowError, csv.Error):
            expected = f"{len(names)} numbers" if names else "the names steps, seconds and one for each figure"
            raise NotationError(f"{path}, line {reader.line_num}: expected {expected}, between commas") from None
    if not rows:
        raise NotationError(f"{path} has no figures; `quarterturn train --resume` writes it again")
    return rows
