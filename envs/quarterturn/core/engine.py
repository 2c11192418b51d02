"""What the package's layers share of a game: its kernels, its teams and its painter. It is `game.engine`."""

import functools
from collections.abc import Callable, Iterable
from typing import Any, Concatenate

from quarterturn.core import hooks
from quarterturn.core.defining.definition import Definition
from quarterturn.core.errors import QuarterturnError
from quarterturn.drawing.painter import Painter
from quarterturn.jit.arrays import Tables
from quarterturn.jit.compiler import Arguments, Kernel, Result, unchecked
from quarterturn.jit.tables import TableBlock


class Engine:
    def __init__(self, definition: Definition) -> None:
        self.definition, self.tables = definition, definition.tables
        self.identity = type(definition), *definition.options.items()
        self._unchecked: dict[Kernel[..., Any], Callable[..., Any]] = {}
        if isinstance(self.tables, TableBlock):
            self.tables.freeze()

    def run(
        self, kernel: Kernel[Concatenate[Tables, Arguments], Result], *args: Arguments.args, **_: Arguments.kwargs
    ) -> Result:
        """Call this game's copy of a kernel, on the tables and these arguments. Their values are not checked."""
        result: Result = self.definition.compiled(kernel)(self.tables, *args)  # type: ignore[call-arg]
        return result

    def run_unchecked(self, kernel: Kernel[..., Result], *arguments: object) -> Result:
        """The same, but faster: the arguments' types must be the same at every call."""
        if kernel not in self._unchecked:
            self._unchecked[kernel] = unchecked(self.definition.compiled(kernel), self.tables, *arguments)
        result: Result = self._unchecked[kernel](self.tables, *arguments)
        return result

    def provides(self, hook: str) -> bool:
        return hasattr(self.definition.kernels, hook)

    @functools.cached_property
    def allies(self) -> tuple[tuple[int, ...], ...]:
        """For each seat, the seats of its team."""
        seats = range(self.tables.players)
        teams = [self.run(hooks.allies, seat) if self.provides("allies") else 1 << seat for seat in seats]
        return tuple(tuple(seat for seat in seats if team >> seat & 1) for team in teams)

    @functools.cached_property
    def teams(self) -> tuple[tuple[int, ...], ...]:
        """The smallest first, and then in the order of their first seats."""
        return tuple(sorted(dict.fromkeys(self.allies), key=len))

    @functools.cached_property
    def team_of(self) -> tuple[int, ...]:
        """For each seat, its team's number."""
        return tuple(map(self.teams.index, self.allies))

    @functools.cached_property
    def length(self) -> int:
        """The most actions in a whole game, or 0 if that is not known."""
        return (self.definition.max_actions(2**31) or 0) if self.definition.always_ends else 0

    def sign(self, seat: int, other: int) -> int:
        """In a game of two sides, what a value for one seat is multiplied by to be the other's."""
        return 1 if other in self.allies[seat] else -1

    @property
    def fixed_options(self) -> dict[str, Any]:
        """The options that weights depend on."""
        free = [option.name for option in self.definition.known_options if not option.affects_weights]
        return {name: value for name, value in self.definition.options.items() if name not in free}

    def rules(self, ignored: Iterable[str] = ()) -> tuple[str, int, dict[str, Any]]:
        """What two games share if a position or a network of one serves the other."""
        return self.definition.name, self.definition.version, self.fixed_options | dict.fromkeys(ignored)

    @property
    def has_picture(self) -> bool:
        return self._painter is not None

    @property
    def painter(self) -> Painter:
        if self._painter is None:
            name = self.definition.name
            raise QuarterturnError(f"{name} has no picture, as its definition has no painter; show it as text")
        return self._painter

    @functools.cached_property
    def _painter(self) -> Painter | None:
        return self.definition.painter()
