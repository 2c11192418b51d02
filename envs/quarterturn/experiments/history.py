"""A run's figures as files: history.csv has a row for each evaluation, beside settings.json.

A figure's value is in the column of its name, and its details in columns such as `greedy[count]`.
"""

from __future__ import annotations

import csv
import glob
import json
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from quarterturn.core.errors import NotationError, OptionError, quote
from quarterturn.experiments.figure import Figure

HISTORY, SETTINGS = "history.csv", "settings.json"
AXES = ("steps", "seconds")
_DETAILS = {"low": float, "high": float, "count": int, "opponent": str, "opening": int}

Row: TypeAlias = dict[str, Any]  # by column
Folders: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class History(NamedTuple):
    run: str
    settings: dict[str, Any]
    rows: list[Row]


def read_runs(folders: Folders) -> list[dict[str, Any]]:
    """The figures of training runs, finished or not, as rows for `pandas.DataFrame`. It needs no PyTorch.

    Args:
        folders: A run's folder, a pattern such as `"runs/*"`, or a list of these. Plain files are passed over, and so
            is a folder with no history.csv, with a warning.

    Returns:
        A dict for each figure at each evaluation: `run` (the folder), `seed`, `algorithm`, `task`, `steps`, `seconds`,
        `figure` and `value`; then `low` and `high` of its 95% interval, its `count` of games or positions, and its
        `opponent` and `opening`. What does not apply, or was not stored, is None.

    Raises:
        OptionError: If a name matches nothing, or none of the folders holds a run.
        NotationError: If a run's files are damaged.
    """
    return [
        {"run": run, "seed": settings["seed"], "algorithm": settings["algorithm"], "task": settings.get("task") or None}
        | {"steps": row["steps"], "seconds": row["seconds"], "figure": figure, "value": value}
        | {detail: row.get(f"{figure}[{detail}]") for detail in _DETAILS}
        for run, settings, rows in read_histories(folders)
        for row in rows
        for figure, value in values_of(row).items()
    ]


def read_histories(folders: Folders) -> list[History]:
    histories = []
    for folder in dict.fromkeys(_matches(folders)):
        if (folder / HISTORY).exists():
            histories.append(History(str(folder), read_settings(folder / SETTINGS), read_rows(folder / HISTORY)))
        elif (folder / "checkpoint.pt").exists():
            warnings.warn(f"{folder} has no {HISTORY}; `quarterturn train --resume` writes it", stacklevel=3)
        elif folder.is_dir():
            warnings.warn(f"{folder} has no {HISTORY}, so it is left out", stacklevel=3)
    if not histories:
        raise OptionError(f"found no run's folder, which has a {HISTORY}, in {quote(folders)}")
    return histories


def cells_of(figures: Mapping[str, Figure]) -> Row:
    """All values come before the details."""
    cells: Row = {name: figure.value for name, figure in figures.items()}
    for name, figure in figures.items():
        ends = [round(end, 4) for end in figure.interval] if figure.interval else [None, None]
        details = zip(_DETAILS, [*ends, figure.count, figure.opponent, figure.opening], strict=True)
        cells |= {f"{name}[{detail}]": cell for detail, cell in details if cell is not None}
    return cells


def values_of(row: Row) -> dict[str, float]:
    """Of each figure, by its name."""
    return {name: cell for name, cell in row.items() if name not in AXES and not name.endswith("]")}


def is_counted(row: Row, figure: str) -> bool:
    """Whether the row says on how many games or positions the figure rests."""
    return f"{figure}[count]" in row


def _matches(folders: Folders) -> Iterator[Path]:
    for pattern in folders if isinstance(folders, Iterable) and not isinstance(folders, str) else [folders]:
        if not isinstance(pattern, str | os.PathLike):
            raise OptionError(f"a run is named by its folder, not by {quote(pattern)}")
        name = os.path.expanduser(pattern)
        if not (found := [name] if os.path.exists(name) else sorted(glob.glob(name))):
            raise OptionError(f"no folder matches {name!r}")
        yield from map(Path, found)


def read_settings(path: Path) -> dict[str, Any]:
    try:
        settings = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError) as error:
        raise NotationError(f"{path} is missing or damaged: {error}") from None
    match settings:
        case {"algorithm": str(), "seed": int()} if isinstance(settings.get("plans", False), bool):
            return dict(settings)
    raise NotationError(f"{path} is damaged: it needs an algorithm in text, a whole seed, and plans true or false")


def read_rows(path: Path) -> list[Row]:
    names: list[str] = []
    rows = []
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, skipinitialspace=True)
        try:
            for cells in filter(any, ([cell.strip() for cell in line] for line in reader)):
                if names:
                    row = {name: _read_cell(name, cell) for name, cell in zip(names, cells, strict=True) if cell}
                    rows.append(row | {"steps": int(row["steps"]), "seconds": row["seconds"]})
                elif {*cells} >= {*AXES} and len({*cells}) == len(cells):
                    names = cells
                else:
                    raise ValueError
        except UnicodeDecodeError:
            raise NotationError(f"{path} is not UTF-8; save it as that") from None
        except NotationError as error:
            raise NotationError(f"{path}, line {reader.line_num}: {error}") from None
        except (ValueError, KeyError, OverflowError, csv.Error):
            expected = f"{len(names)} cells" if names else "the names steps, seconds and one for each figure"
            raise NotationError(f"{path}, line {reader.line_num}: expected {expected}, between commas") from None
    if not rows:
        raise NotationError(f"{path} has no figures")
    return sorted(rows, key=lambda row: row["steps"])


def _read_cell(column: str, cell: str) -> Any:
    """A spreadsheet may save a whole number as 4.0."""
    kind = _DETAILS.get(column.partition("[")[2].removesuffix("]"), float)
    try:
        return cell if kind is str else kind(float(cell))
    except (ValueError, OverflowError):
        raise NotationError(f"the column {quote(column)} takes plain numbers, not {quote(cell)}") from None
