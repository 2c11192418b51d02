"""What a game's author writes to teach it, in the browser and to language models."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, NamedTuple

from quarterturn.jit.arrays import Bytes


class Figure(NamedTuple):
    """A position, drawn by the game's painter or as its diagram.

    Attributes:
        caption: A sentence below the picture.
        position: The position's text.
        moves: Played first, and parted by spaces. The last leaves its marks.
        show_legal: Whether the marks of the legal moves are drawn.
    """

    caption: str
    position: str
    moves: str = ""
    show_legal: bool = False


class Lesson(NamedTuple):
    """One step of the rules.

    Attributes:
        title: Its point, in a few words.
        text: A paragraph. `text.rules` repeats it without the figures, so it must not rely on them.
        figures: The pictures that the browser shows with it.
        options: Those of the game in the figures; by default, of the one being played.
    """

    title: str
    text: str
    figures: tuple[Figure, ...] = ()
    options: Mapping[str, Any] | None = None


class Guide(ABC):
    """Teaches a game, and puts its positions into words.

    Attributes:
        boards: The buttons of New game, by name, each with the options that it sets.
        labels: Other names for options whose own would mislead a newcomer.
        compass_joiner: Set it if a move is a cell and one or two compass points, to what stands between the points:
            "" in c3NE, "-" in b2N-W. `text.read` then also understands "c3 north".
    """

    boards: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    labels: ClassVar[Mapping[str, str]] = {}
    compass_joiner: ClassVar[str | None] = None

    @abstractmethod
    def lessons(self) -> Iterable[Lesson]:
        """The rules, in a few short steps."""

    def fine_print(self) -> Mapping[str, str]:
        """What `text.rules` adds to the lessons, for a reader who has no pictures and cannot try a move.

        Returns:
            Paragraphs by their titles: the board, the start, the odd cases, the rewards and the notation.
        """
        return {}

    def due(self, state: Bytes) -> str:
        """What the mover must do now, given the bytes of an unfinished `state`."""
        return ""

    def why_over(self, state: Bytes) -> str:
        """What ended the game, given the bytes of a finished `state`."""
        return ""
