"""What a game's author writes."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from quarterturn.drawing.painter import Painter
from quarterturn.jit.arrays import Bytes, Integers, Tables


class Definition(ABC):
    """A game's rules and notation. The constructor takes the options, as keywords with defaults, and checks them.

    From commands and records an option arrives as an int if it is all digits, and otherwise as text.
    """

    name: ClassVar[str]
    version: ClassVar[int] = 0
    kernels: ClassVar[object]  # a module or class with the kernels that `hooks` describes
    max_cycles: ClassVar[int | None] = None  # give one if play can go on for ever
    variants: ClassVar[tuple[Mapping[str, Any], ...]] = ({},)  # the options that a plain `smoke` covers
    option_help: ClassVar[Mapping[str, str]] = {}  # a line about each option, for commands and the browser
    # Options that change neither the moves nor the bytes of a position, so that weights carry over.
    free_options: ClassVar[tuple[str, ...]] = ()

    # Set by the constructor.
    options: dict[str, Any]  # every option, hashable and in one spelling, so that equal games compare equal
    tables: Tables  # handed to every kernel; has at least `players` and `num_actions`
    state_size: int  # bytes in a position: a multiple of 8
    observation_shape: tuple[int, int, int]
    random_start = False  # whether the `start` kernel draws from its stream

    @abstractmethod
    def read_position(self, words: list[str]) -> Bytes:
        """The position that these lower-case words describe. Raises NotationError unless it is safe to play."""

    @abstractmethod
    def write_position(self, state: Bytes) -> str:
        """Text for `read_position`."""

    @abstractmethod
    def read_move(self, state: Bytes, word: str) -> int:
        """The id of a move in lower case, legal or not. Raises NotationError."""

    @abstractmethod
    def write_move(self, state: Bytes, action: int) -> str:
        """One word for an id in range. Raises IllegalMove if the id stands for no move at all."""

    def why_illegal(self, state: Bytes, action: int) -> str:
        """The cause, for an id in range that `is_legal` refused."""
        return "the rules do not allow it"

    def diagram(self, state: Bytes) -> str:
        """The board, for a terminal."""
        return self.write_position(state)

    def max_actions(self, turns: int) -> int | None:
        """The most actions in a game that is cut off after this many whole turns, if that is known."""
        return None

    def painter(self) -> Painter | None:
        """What draws the board, in a game that has a picture."""
        return None

    def symmetries(self) -> Iterable[tuple[Integers, Integers]]:
        """For each symmetry but the identity, the flat index that each observation entry and action comes from."""
        return ()
