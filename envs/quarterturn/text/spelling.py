"""What looks like a move, in lower-case prose. Whether it is legal, or even on the board, plays no part."""

import contextlib
import re
from typing import NamedTuple

from quarterturn.core.defining.grid import CELL
from quarterturn.core.errors import IllegalMove
from quarterturn.core.game import State

_NAMES = {"north": "n", "east": "e", "south": "s", "west": "w"}
_NAMES |= dict(zip("↑↗→↘↓↙←↖", ("n", "ne", "e", "se", "s", "sw", "w", "nw"), strict=True))
_NAME, _LETTER = "(?:north|east|south|west)", r"(?:[nsw]|e(?!\.g))"
_TO = " ?(?:->|→) ?| to "
_POINTS = (
    rf"(?:{_NAME}(?:(?:[- ]?|{_TO}){_NAME})?(?! of\b)"  # north, north-east, north to west
    rf"|{_LETTER}(?:(?:-?|{_TO}){_NAME}|(?: - |{_TO})?{_LETTER}|-[a-z])?"  # n, ne, n-w, n -> w
    r"|[↑↗↘↓↙←↖]|→(?! ?\w))"  # the diagram's arrows, but not b2 → b3
)
_LINK = r"""[\s,:("'*]{1,24}(?:(?:facing|pointing|direction)[\s:="'*]{1,8})?"""


class Spelling(NamedTuple):
    word: str  # a pattern for a move: c3n, c3 north
    phrase: str  # one that also takes what may only describe an arrow: c3 facing north
    joiner: str | None

    def tidy(self, written: str) -> str:
        """What one of the patterns found, in the game's own notation."""
        if self.joiner is None or not (parts := re.match(f"({CELL})(.*)", written, re.DOTALL)):
            return written
        points = re.sub("facing|pointing|direction| to |(?<=[a-z])→(?=.)|(?<=[a-z]) → ", "", parts[2])
        points = re.sub("|".join(_NAMES), lambda name: _NAMES[name[0]], points)
        return parts[1] + self.joiner.join(re.findall("[a-z]", points))


def spelling_in(state: State) -> Spelling:
    guide = state.game.definition.guide()
    if guide and guide.compass_joiner is not None:
        word, phrase = f"{CELL}[ -]?{_POINTS}", f"{CELL}(?:-|(?!'){_LINK}|', ?'direction': ?')?{_POINTS}"
        return Spelling(_alone(word), _alone(phrase), guide.compass_joiner)
    moves = set()
    for action in range(state.game.num_actions):
        with contextlib.suppress(IllegalMove):
            moves.add(state.move(action).lower())
    word = _alone("|".join(map(re.escape, sorted(moves, reverse=True))))  # each before those that it begins with
    return Spelling(word, word, None)


def _alone(pattern: str) -> str:
    return rf"(?<![^\W_])(?:{pattern})(?![^\W_])"
