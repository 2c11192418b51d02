"""What the plots of results have in common."""

import os
from pathlib import Path

from quarterturn.core.errors import OptionError, printable
from quarterturn.extras import require

FORMATS = ("png", "svg", "pdf")
_LONGEST_LABEL = 40


def picture_format(path: str | os.PathLike[str]) -> str:
    """Raises unless a picture of this name can be drawn."""
    kind = Path(path).suffix[1:].lower()
    if kind not in FORMATS:
        raise OptionError(f"the picture's name must end in .png, .svg or .pdf, unlike {os.fspath(path)!r}")
    require("matplotlib", "analysis")
    return kind


def short_label(name: str) -> str:
    name, half = printable(name), _LONGEST_LABEL // 2
    return name if len(name) <= _LONGEST_LABEL else f"{name[:half]}...{name[3 - half :]}"
