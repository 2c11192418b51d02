"""Boards: their text, and how each seat sees them."""

import re
from dataclasses import dataclass

from quarterturn.authoring import NotationError, OptionError, grid, quote, words

MAX_SIDE = len(grid.FILES)
_FORMS = "'8x8', 'hexagon:4', 'rhombus:4', or a drawing of . and # such as '.../.#.' or 'hex:#../...'"


@dataclass(frozen=True)
class Board:
    tiling: grid.Tiling
    files: int
    ranks: int
    cells: tuple[grid.Cell, ...]  # rank by rank from a1, without the holes

    def __str__(self) -> str:
        """The shortest spelling, so that equal boards have equal text."""
        full = len(self.cells) == self.files * self.ranks
        if full and self.tiling == grid.SQUARE:
            return f"{self.files}x{self.ranks}"
        if full and self.files == self.ranks:
            return f"rhombus:{self.files}"
        if self == _hexagon(side := (self.files + 1) // 2):
            return f"hexagon:{side}"
        cells = set(self.cells)
        rows = ("".join("#."[(file, rank) in cells] for file in range(self.files)) for rank in range(self.ranks))
        return ("hex:" if self.tiling == grid.HEX else "") + "/".join(reversed(list(rows)))

    def turned(self, notches: int) -> list[grid.Cell]:
        """Where each cell lies once the board is turned clockwise and pushed against file 0 and rank 0."""
        cells = [self.tiling.turn(cell, notches) for cell in self.cells]
        left, bottom = map(min, zip(*cells, strict=True))
        return [(file - left, rank - bottom) for file, rank in cells]


def read_board(text: object) -> Board:
    try:
        spec = " ".join(words(text, "board"))
    except NotationError as error:
        raise OptionError(f"{error}; write {_FORMS}") from None
    if match := re.fullmatch(r"([0-9]{1,9}) ?[x\u00d7] ?([0-9]{1,9})", spec):
        return _filled(grid.SQUARE, int(match[1]), int(match[2]))
    if match := re.fullmatch(r"rhombus ?: ?([0-9]{1,9})", spec):
        return _filled(grid.HEX, int(match[1]), int(match[1]))
    if match := re.fullmatch(r"hexagon ?: ?([0-9]{1,9})", spec):
        return _hexagon(int(match[1]))
    if match := re.fullmatch(r"(hex ?:)?([.#/ ]*)", spec):
        return _drawn(grid.HEX if match[1] else grid.SQUARE, str(text))
    raise OptionError(f"{quote(text)} is not a board; write {_FORMS}")


def _filled(tiling: grid.Tiling, files: int, ranks: int) -> Board:
    if min(files, ranks) < 1:
        raise OptionError(f"the board is empty; write {_FORMS}")
    if max(files, ranks) > MAX_SIDE:
        raise OptionError(f"a board has at most {MAX_SIDE} files and {MAX_SIDE} ranks, not {files} by {ranks}")
    return Board(tiling, files, ranks, tuple((file, rank) for rank in range(ranks) for file in range(files)))


def _hexagon(side: int) -> Board:
    box = _filled(grid.HEX, 2 * side - 1, 2 * side - 1)
    return Board(grid.HEX, box.files, box.ranks, tuple(cell for cell in box.cells if abs(cell[0] - cell[1]) < side))


def _drawn(tiling: grid.Tiling, text: str) -> Board:
    rows = [marks for row in text.replace("/", "\n").splitlines() if (marks := re.sub(r"[^.#]", "", row))]
    box = _filled(tiling, max(map(len, rows), default=0), len(rows))
    for number, row in enumerate(rows, 1):
        if len(row) != box.files:
            raise OptionError(
                f"the board is ragged: row {number} from the top is {len(row)} wide, not {box.files}; "
                "fill it up with # for holes"
            )
    cells = tuple((file, rank) for file, rank in box.cells if rows[-1 - rank][file] == ".")
    if not cells:
        raise OptionError("the board is empty: it has only holes; draw its cells as dots")
    return Board(tiling, box.files, box.ranks, cells)
