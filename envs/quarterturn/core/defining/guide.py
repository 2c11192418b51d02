"""What a game's author writes to teach it in the browser."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, NamedTuple

from quarterturn.jit.arrays import Bytes


class Figure(NamedTuple):
    """A position, drawn by the game's painter or as its diagram."""

    caption: str
    position: str
    moves: str = ""  # played first; the last leaves its marks
    show_legal: bool = False  # whether the marks of the legal moves are drawn


class Lesson(NamedTuple):
    title: str
    text: str
    figures: tuple[Figure, ...] = ()
    options: Mapping[str, Any] | None = None  # of the game in the figures; by default, the one being played


class Guide(ABC):
    """Teaches a game, and puts its positions into words."""

    boards: ClassVar[Mapping[str, Mapping[str, Any]]] = {}  # by name, each with the options that are not defaults
    labels: ClassVar[Mapping[str, str]] = {}  # for options whose names would mislead a newcomer

    @abstractmethod
    def lessons(self) -> Iterable[Lesson]:
        """The rules, in a few short steps."""

    def due(self, state: Bytes) -> str:
        """What the mover must do now."""
        return ""

    def why_over(self, state: Bytes) -> str:
        """What ended a finished game."""
        return ""
