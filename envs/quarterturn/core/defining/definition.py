"""What a game's author writes."""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np

from quarterturn.core.defining.guide import Guide
from quarterturn.core.defining.jax_rules import JaxRules
from quarterturn.core.defining.options import ConstructorOptions, Option
from quarterturn.core.defining.tablebase_plan import Plan
from quarterturn.core.defining.task_plan import TaskPlan
from quarterturn.core.errors import QuarterturnError
from quarterturn.drawing.painter import Painter
from quarterturn.jit.arrays import Bytes, Integers, Tables
from quarterturn.jit.compiler import Arguments, Compiler, Kernel, Result, is_switched_off


class Definition(ABC):
    """A game's rules and notation. The constructor gets every option as a keyword, and checks them.

    From commands and records an option arrives as an int if it is all digits, and otherwise as its declared type. A
    `state` here is the bytes of a position.

    Attributes:
        name: in lower case, with underscores.
        version: a new one is for changed rules beside the old, so that old results and records keep their meaning.
        kernels: a module or a class with the game's kernels.
        max_cycles: the rounds after which environments truncate by default. Give one if play can go on for ever.
        variants: the options that a plain `quarterturn smoke` covers.
        shaped_rewards: options that pay rewards along the way, which trainers can learn from.
        known_options: an `Option` for each. Without them, the constructor's keywords are the options.
        board_options: those in which convolutional weights may differ from the game that they play, such as a size.
        shows_seat: whether an observation tells which seat is looking. Where it does not, OpenSpiel's tensor gets a
            plane for each seat.
        tasks: a `TaskPlan` for each of its tasks in the benchmark.
        options: set by the constructor, as are the rest. Each is hashable and in one spelling, so that equal games are
            equal.
        tables: a NamedTuple or a `TableBlock` that every kernel gets, with at least `players` and `num_actions`.
        state_size: the bytes in a position, which is a multiple of 8.
        observation_shape: height, width and planes.
        random_start: whether the `start` kernel draws from its stream.
    """

    name: ClassVar[str]
    version: ClassVar[int] = 0
    kernels: ClassVar[object]
    max_cycles: ClassVar[int | None] = None
    variants: ClassVar[tuple[Mapping[str, Any], ...]] = ({},)
    shaped_rewards: ClassVar[Mapping[str, Any]] = {}
    known_options: ClassVar[tuple[Option, ...]] = ConstructorOptions()  # type: ignore[assignment]
    board_options: ClassVar[tuple[str, ...]] = ()
    shows_seat: ClassVar[bool] = False
    tasks: ClassVar[tuple[TaskPlan, ...]] = ()

    # Set by the constructor.
    options: dict[str, Any]
    tables: Tables
    state_size: int
    observation_shape: tuple[int, int, int]
    random_start = False

    @functools.cached_property
    def always_ends(self) -> bool:
        """Whether the solver may search to the end. By default it may if there is no `max_cycles`."""
        return self.max_cycles is None

    @functools.cached_property
    def objective(self) -> Literal["margin", "speed"]:
        """What a solver optimises besides the result: the final lead in `score`, or how soon the game is won."""
        return "margin" if hasattr(self.kernels, "score") else "speed"

    @classmethod
    def compiled(cls, kernel: Kernel[Arguments, Result]) -> Callable[Arguments, Result]:
        """This game's copy of a `kernel`, for Python to call. It checks nothing."""
        return _compiler(cls)(kernel)

    @abstractmethod
    def read_position(self, words: list[str]) -> Bytes:
        """The position that these lower-case `words` describe. Raises NotationError unless it is safe to play."""

    @abstractmethod
    def write_position(self, state: Bytes) -> str:
        """The text of a `state`, for `read_position`."""

    @abstractmethod
    def read_move(self, state: Bytes, word: str) -> int:
        """The id of a lower-case `word` in a `state`, legal or not. Raises NotationError if it is no move."""

    @abstractmethod
    def write_move(self, state: Bytes, action: int) -> str:
        """One word for an `action` in a `state`. Raises IllegalMove if the id stands for no move at all."""

    def why_illegal(self, state: Bytes, action: int) -> str:
        """The cause, for an `action` in range that `is_legal` refused in this `state`."""
        return "the rules do not allow it"

    def diagram(self, state: Bytes) -> str:
        """The board of a `state`, for a terminal."""
        return self.write_position(state)

    def max_actions(self, turns: int) -> int | None:
        """The most actions in a game that is cut off after this many whole `turns`, if that is known."""
        return None

    def painter(self) -> Painter | None:
        """What draws the board, in a game that has a picture."""
        return None

    def guide(self) -> Guide | None:
        """What teaches the game in the browser."""
        return None

    def symmetries(self) -> Iterable[tuple[Integers, Integers]]:
        """For each symmetry but the identity, the flat index that each observation entry and action comes from."""
        return ()

    def tablebase_plan(self) -> Plan | None:
        """How to solve every position, in a game that allows it. Raises OptionError if this variant is too large."""
        return None

    def jax_rules(self) -> JaxRules[Any] | None:
        """The same rules in JAX, imported on use. Without them, the JAX environment calls the kernels on the host."""
        return None

    def smaller_boards(self) -> list[dict[str, Any]]:
        """The options of this game on smaller boards, the smallest first, on which a trainer may begin.

        A convolutional network must fit them all, so they have the same planes and the same actions for each cell.
        """
        return []

    def exam_path(self) -> Path | None:
        """The file of an exam for these options, if one ships."""
        return None

    def read_pickled_bytes(self, packed: bytes) -> str:
        """The text of a position that the first release pickled as `packed` bytes, whose layout may have changed."""
        return self.write_position(np.frombuffer(bytearray(packed), np.uint8))


@functools.cache
def _compiler(definition: type[Definition]) -> Compiler:
    if is_switched_off():
        raise QuarterturnError("the rules only run compiled: unset NUMBA_DISABLE_JIT")
    return Compiler(f"{definition.name}_v{definition.version}", definition.kernels)
