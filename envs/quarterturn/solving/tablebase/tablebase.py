"""A solved game, as users see it."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from quarterturn.core import registry
from quarterturn.core.chance import check_seed
from quarterturn.core.errors import OptionError, quote, true_or_false, whole_number
from quarterturn.core.game import Game, State
from quarterturn.core.states import States, rows_of, states_of, under_rules_of
from quarterturn.jit.arrays import Array, Bytes
from quarterturn.solving.tablebase import store
from quarterturn.solving.tablebase.file import TablebaseError
from quarterturn.solving.tablebase.probe import Probe, values_and_turns
from quarterturn.solving.tablebase.sampling import count_positions, draw_positions, wanted_results

MAX_SAMPLE = 10_000_000


class Tablebase:
    """The exact value of every position. Get one from `quarterturn.tablebase`."""

    def __init__(self, probe: Probe) -> None:
        self._probe = probe

    @property
    def game(self) -> Game:
        return self._probe.game

    @property
    def positions(self) -> int:
        """How many there are at the start of a turn with seat 0 to move, finished ones included."""
        return self._probe.plan.positions

    @property
    def census(self) -> list[int]:
        """How many of those end in 0, 1, 2 ... whole turns of both players. Odd is a win; the rest are draws."""
        return list(self._probe.entries.census)

    def lookup(self, states: Iterable[State | str]) -> tuple[Array, Array]:
        """For each position its value for the mover, 1, 0 or -1, and the winner's turns to the win, or -1."""
        return values_and_turns(self._probe.merits(self._rows(states)))

    def lookup_actions(self, states: Iterable[State | str]) -> tuple[Array, Array]:
        """Positions x actions: the same, if the mover begins with that action. An illegal one has the value -2."""
        return values_and_turns(self._probe.action_merits(self._rows(states)))

    def sample(
        self,
        count: int,
        turns: int | tuple[int, int | None] | None = None,
        seed: int | None = None,
        *,
        value: int | None = 1,
        mover: int = 0,
    ) -> States:
        """Starts of turns, uniformly and with replacement, with this value for the mover; None is any.

        `turns` are the winner's own: a number, or the least and the most. Only 0 gives finished games.
        """
        count, mover = whole_number("count", count, 1, MAX_SAMPLE), whole_number("mover", mover, 0, 1)
        wanted, random = wanted_results(value, turns), np.random.default_rng(check_seed(seed))
        if not count_positions(self._probe, wanted):
            raise OptionError(
                f"no position has value={quote(value)} and turns={quote(turns)}; "
                f"the longest win takes {len(self.census) // 2} turns"
            )
        return states_of(self.game, draw_positions(self._probe, wanted, count, mover, random))

    def _rows(self, states: Iterable[State | str]) -> Bytes:
        return rows_of(under_rules_of(self.game, states))

    def __reduce__(self) -> tuple[Any, ...]:
        return tablebase, (self.game,)

    def __repr__(self) -> str:
        return f"<tablebase {store.rules_of(self.game)}>"


def tablebase(game: str | Game, build: bool = False, **options: Any) -> Tablebase:
    """A game's table, mapped from its file. With `build`, one that is missing is built first, which takes minutes."""
    game = registry.game_for(tablebase, game, options)
    path = store.path_for(game)
    if true_or_false("build", build) and not path.exists():
        store.build(game)
    probe = store.find(game)
    if probe is None:
        raise TablebaseError(f"there is no tablebase at {path}; build it with: {store.command_for(game)}")
    return Tablebase(probe)
