"""Rules as values: a Game is a set of rules, and a State is a position under them."""

from __future__ import annotations

import functools
import inspect
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from quarterturn.core import hooks
from quarterturn.core.chance import new_streams
from quarterturn.core.definition import Definition
from quarterturn.core.errors import (
    IllegalMove,
    NotationError,
    QuarterturnError,
    as_integer,
    quote,
    unknown,
    whole_number,
)
from quarterturn.core.notation import words
from quarterturn.core.pictures import draw
from quarterturn.core.symmetry import Symmetry
from quarterturn.drawing.painter import Painter
from quarterturn.drawing.svg import svg
from quarterturn.jit.arrays import Bytes, Flags
from quarterturn.jit.compiler import Arguments, Compiler, Kernel, Result, unchecked

MaxCycles: TypeAlias = int | Literal["default"] | None
NEVER = 2**62  # a number of turns that no game reaches


def for_people(error: QuarterturnError) -> str:
    """An error's message for somebody who typed a move, and has no use for action ids and masks."""
    return re.sub(r" \(action [0-9]+\)|; the action mask shows what is legal$", "", str(error))


@functools.cache
def compiler_for(definition: type[Definition]) -> Compiler:
    return Compiler(f"{definition.name}_v{definition.version}", definition.kernels)


def build(definition: type[Definition], options: Mapping[str, Any]) -> Game:
    known = inspect.signature(definition).parameters
    for name in options:
        if name not in known:
            raise unknown(f"{definition.name} option", name, known)
    return Game(definition(**options))


@dataclass(frozen=True, eq=False, repr=False)
class Game:
    """One game with its options fixed. Make one with `quarterturn.game`."""

    definition: Definition

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def version(self) -> int:
        return self.definition.version

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.definition.options)

    @functools.cached_property
    def players(self) -> int:
        return int(self.definition.tables.players)

    @functools.cached_property
    def num_actions(self) -> int:
        return int(self.definition.tables.num_actions)

    @property
    def observation_shape(self) -> tuple[int, int, int]:
        return self.definition.observation_shape

    @functools.cached_property
    def symmetries(self) -> tuple[Symmetry, ...]:
        """The true symmetries of a seat's view, the identity first."""
        shape = self.observation_shape
        identity = np.arange(math.prod(shape)), np.arange(self.num_actions)
        sources = identity, *self.definition.symmetries()
        return tuple(Symmetry(cells.reshape(shape), actions) for cells, actions in sources)

    def start(self, seed: int | None = None) -> State:
        """The first position. The seed matters only where the start is random."""
        state = np.zeros(self.definition.state_size, np.uint8)
        self.compiled(hooks.start)(self.definition.tables, state, new_streams(seed, 1)[0])
        return State(self, state.tobytes())

    def parse(self, text: str) -> State:
        """The position that `str(state)` wrote, or that a person typed."""
        return State(self, self.definition.read_position(words(text, "position")).tobytes())

    # The rest of this class serves the package's own layers.

    def compiled(self, kernel: Kernel[Arguments, Result]) -> Callable[Arguments, Result]:
        """This game's copy of a kernel. It checks nothing."""
        return compiler_for(type(self.definition))(kernel)

    def run_unchecked(self, kernel: Kernel[..., Result], *arguments: object) -> Result:
        """Call a kernel on the tables and arguments, whose types must be the same at every call."""
        if kernel not in self._unchecked:
            self._unchecked[kernel] = unchecked(self.compiled(kernel), self.definition.tables, *arguments)
        result: Result = self._unchecked[kernel](self.definition.tables, *arguments)
        return result

    @functools.cached_property
    def _unchecked(self) -> dict[Kernel[..., Any], Callable[..., Any]]:
        return {}

    def provides(self, hook: str) -> bool:
        return hasattr(self.definition.kernels, hook)

    @property
    def has_picture(self) -> bool:
        return self._painter is not None

    @property
    def painter(self) -> Painter:
        if self._painter is None:
            raise QuarterturnError(f"{self.name} has no picture, as its definition has no painter; show it as text")
        return self._painter

    @functools.cached_property
    def _painter(self) -> Painter | None:
        return self.definition.painter()

    def turn_limit(self, max_cycles: MaxCycles) -> int:
        """After how many whole turns an episode is truncated."""
        cycles = self.definition.max_cycles if isinstance(max_cycles, str) and max_cycles == "default" else max_cycles
        return NEVER if cycles is None else min(NEVER, self.players * whole_number("max_cycles", cycles, 1))

    def playable(self, position: State | str) -> State:
        """A user's position, checked to be this game's and not over."""
        state = self.parse(position) if isinstance(position, str) else position
        if not isinstance(state, State):
            raise QuarterturnError(f"a position must be a State or its text, not {quote(state)}")
        if state.game != self:
            raise QuarterturnError(f"this position belongs to {state.game}, not to {self}")
        if state.is_over:
            raise QuarterturnError(f"the game is already over in {quote(str(state))}; give an earlier position")
        return state

    @functools.cached_property
    def _identity(self) -> tuple[object, ...]:
        return type(self.definition), *self.definition.options.items()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __reduce__(self) -> tuple[Any, ...]:
        return build, (type(self.definition), self.options)

    def __deepcopy__(self, memo: object) -> Game:
        return self

    def __repr__(self) -> str:
        options = ", ".join(f"{name}={value!r}" for name, value in self.options.items() if value is not None)
        return f"{self.name}_v{self.version}({options})"


@dataclass(frozen=True, repr=False, slots=True)
class State:
    """A position. It never changes: `play` returns a new one. Get one from `Game.start` or `Game.parse`."""

    game: Game
    packed: bytes

    @property
    def mover(self) -> int:
        return self.packed[hooks.MOVER]

    @property
    def is_over(self) -> bool:
        return self.packed[hooks.PHASE] == hooks.OVER

    @property
    def winners(self) -> tuple[int, ...]:
        """The seats that share the win: all of them in a draw, none before the end."""
        winning = self._run(hooks.winners) if self.is_over else 0
        return tuple(seat for seat in range(self.game.players) if winning >> seat & 1)

    @property
    def returns(self) -> tuple[float, ...]:
        return tuple(self._run(hooks.payoff, seat) for seat in range(self.game.players))

    @property
    def scores(self) -> tuple[int, ...] | None:
        """Each seat's points, in a game that keeps score."""
        if not self.game.provides("score"):
            return None
        return tuple(self._run(hooks.score, seat) for seat in range(self.game.players))

    def legal_actions(self) -> list[int]:
        """Ascending ids; empty when the game is over."""
        actions: list[int] = np.flatnonzero(self.action_mask()).tolist()
        return actions

    def action_mask(self) -> Flags:
        mask = np.zeros(self.game.num_actions, np.int8)
        if not self.is_over:
            self._run(hooks.write_mask, mask)
        return mask

    def observation(self, seat: int | None = None) -> Flags:
        """What a seat sees, by default the mover: height x width x planes of 0 and 1."""
        seat = self.mover if seat is None else whole_number("seat", seat, 0, self.game.players - 1)
        observation = np.empty(self.game.observation_shape, np.int8)
        self._run(hooks.observe, seat, observation.reshape(-1))
        return observation

    def play(self, action: Any) -> State:
        """The position after an action, given as an id or as move text."""
        action = self.action_id(action)
        if self.is_over or not self._run(hooks.is_legal, action):
            raise self.refusal(action)
        state = self.array()
        self.game.compiled(hooks.play)(self.game.definition.tables, state, action)
        return State(self.game, state.tobytes())

    def action(self, move: str) -> int:
        """The id of a move, legal or not, for the mover."""
        found = words(move, "move")
        if len(found) != 1:
            raise NotationError(f"a move is one word, not {quote(move)}")
        return self.game.definition.read_move(self.array(), found[0])

    def move(self, action: int) -> str:
        """The text of the mover's action."""
        return self.game.definition.write_move(self.array(), self._in_range(action))

    def diagram(self) -> str:
        """The board and who is to move, as text for a person."""
        if not self.is_over:
            status = f"player_{self.mover} to move"
        elif len(self.winners) == self.game.players:
            status = "game over: a draw"
        else:
            status = f"game over: won by {' and '.join(f'player_{seat}' for seat in self.winners)}"
        return f"{self.game.definition.diagram(self.array())}\n{status}"

    def svg(self) -> str:
        """The position's picture, as the text of an SVG file."""
        return svg(draw(self))

    def _repr_svg_(self) -> str | None:
        return self.svg() if self.game.has_picture else None

    # The rest of this class serves the package's own layers.

    def array(self) -> Bytes:
        """A copy of the position for kernels."""
        return np.frombuffer(bytearray(self.packed), np.uint8)

    def action_id(self, action: object) -> int:
        """A user's action, checked to be in range but not to be legal."""
        return self.action(action) if isinstance(action, str) else self._in_range(action)

    def refusal(self, action: int) -> IllegalMove:
        """The error for an action that is known not to be legal."""
        if self.is_over:
            return IllegalMove(f"action {action} cannot be played: the game is over")
        try:
            move = self.move(action)
        except IllegalMove as error:
            return error
        cause = self.game.definition.why_illegal(self.array(), action)
        return IllegalMove(f"{move} (action {action}) is illegal: {cause}; the action mask shows what is legal")

    def _in_range(self, action: object) -> int:
        number = as_integer(action)
        if number is None or not 0 <= number < self.game.num_actions:
            last = self.game.num_actions - 1
            raise IllegalMove(f"an action must be a whole number from 0 to {last}, not {quote(action)}")
        return number

    def _run(self, kernel: Kernel[..., Result], *arguments: object) -> Result:
        return self.game.compiled(kernel)(self.game.definition.tables, self.array(), *arguments)

    def __str__(self) -> str:
        return self.game.definition.write_position(self.array())

    def __repr__(self) -> str:
        return f"<{self.game.name} position {self}>"
