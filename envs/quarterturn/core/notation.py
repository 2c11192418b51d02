"""What the text of all games shares: words, and cells named as in chess."""

import re

from quarterturn.core.errors import NotationError, quote

MAX_TEXT = 20_000  # characters in a move, a position or a board
FILES = "abcdefghijklmnopqrstuvwxyz"
CELL = r"[a-z][0-9]{1,3}"  # a pattern for the lower-case words that `words` returns

Cell = tuple[int, int]  # file and rank, from 0

_DASHES = dict.fromkeys([*range(0x2010, 0x2016), 0x2212], "-")  # what word processors make of a hyphen


def words(text: object, what: str) -> list[str]:
    """The lower-case words of a text, parted by white space or commas."""
    if not isinstance(text, str):
        raise NotationError(f"a {what} must be text, not {quote(text)}")
    if len(text) > MAX_TEXT:
        raise NotationError(f"a {what} may have {MAX_TEXT:,} characters at most, not {len(text):,}")
    return re.findall(r"[^\s,]+", text.lower().translate(_DASHES))


def cell_name(cell: Cell) -> str:
    return f"{FILES[cell[0]]}{cell[1] + 1}"


def read_cell(name: str, files: int, ranks: int) -> Cell:
    """The cell for a name that matches CELL."""
    file, rank = FILES.index(name[0]), int(name[1:]) - 1
    if file >= files or not 0 <= rank < ranks:
        raise NotationError(f"{name} is off the board, which runs from a1 to {cell_name((files - 1, ranks - 1))}")
    return file, rank
