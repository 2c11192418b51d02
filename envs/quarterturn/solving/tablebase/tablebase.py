"""A solved game, as users see it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from quarterturn.core import registry
from quarterturn.core.chance import check_seed
from quarterturn.core.defining.tablebase_plan import HORIZON, Count
from quarterturn.core.errors import OptionError, quote, true_or_false, whole_number
from quarterturn.core.game import Game, State
from quarterturn.core.states import States, states_of, under_rules_of
from quarterturn.jit.arrays import Array
from quarterturn.solving import exam
from quarterturn.solving.tablebase import store
from quarterturn.solving.tablebase.probe import Probe, values_and_turns, winners_turns

MAX_SAMPLE = 10_000_000
_PATIENCE = 30  # draws for each position, after which all are taken to be in the exam


class Tablebase:
    """The exact value of every position. Get one from `quarterturn.tablebase`.

    It ignores `max_cycles`: a draw is a position from which neither side can ever force a win.
    """

    def __init__(self, game: Game, probe: Probe) -> None:
        self._game, self._probe = game, probe

    @property
    def game(self) -> Game:
        """The `Game` that it was asked for."""
        return self._game

    @property
    def positions(self) -> int:
        """How many there are at the start of a turn, finished ones included.

        Where the seats can swap places, as in House of Doors, only those with seat 0 to move count.
        """
        return self._probe.plan.positions

    @property
    def census(self) -> list[Any]:
        """How many of those have each result, in the game's own form.

        In House of Doors: how many end in 0, 1, 2 ... whole turns of both players. Odd is a win; the rest are draws.
        In Turning Points: for 0, 1, 2 ... arrows, how many are `[won, drawn, lost]` for the mover.
        """
        return list(self._probe.entries.census)

    def lookup(self, states: Iterable[State | str]) -> tuple[Array, Array]:
        """The value of each position.

        Args:
            states: a `States`, or a list of states or their texts, in any part of a turn.

        Returns:
            `(values, turns)`, with an entry for each position. A value is 1, 0 or -1 for the mover, as int8. The turns
            are the winner's own to the win, or -1 in a draw, as int16.

        Raises:
            TablebaseError: if the table does not hold a position, or is damaged.
        """
        return values_and_turns(self._probe.merits(under_rules_of(self.game, states)))

    def lookup_actions(self, states: Iterable[State | str]) -> tuple[Array, Array]:
        """As `lookup` of the `states`, but positions x actions, if the mover begins with that action.

        An illegal action has the value -2.
        """
        return values_and_turns(self._probe.action_merits(under_rules_of(self.game, states)))

    def sample(
        self,
        count: int,
        turns: int | tuple[int, int | None] | None = None,
        seed: int | None = None,
        *,
        value: int | None = 1,
        mover: int | None = None,
        stage: int | tuple[int, int | None] | None = None,
        include_exam: bool = False,
    ) -> States:
        """Draw positions at the start of a turn, uniformly and with replacement.

        Args:
            count: how many, up to 10,000,000.
            turns: the winner's own turns to the win: a number, or `(least, most)`, where `most` may be None. Only 0
                gives finished games.
            seed: for the draw.
            value: for the mover: 1, 0, -1, or None for any.
            mover: the seat that is to move. By default it is 0, or with a `stage`, whichever seat moves then.
            stage: the whole turns since the start, which in Turning Points are the arrows: a number, or a pair as in
                `turns`. Late positions far outnumber early ones, also within a pair.
            include_exam: whether the positions of the game's `exam` may be drawn too.

        Returns:
            A `States`.

        Raises:
            OptionError: if there is no such position, or the game's positions do not show their `stage`.
        """
        count = whole_number("count", count, 1, MAX_SAMPLE)
        probe, random = self._probe, np.random.default_rng(check_seed(seed))
        kinds = _at_stage(_with_result(probe.counts, value, turns), stage)
        if mover is not None or stage is None:
            mover = whole_number("mover", 0 if mover is None else mover, 0, self.game.players - 1)
            kinds = [kind for kind in kinds if kind.mover in (None, mover)]
        wanted = f"value={quote(value)}, turns={quote(turns)}, stage={quote(stage)} and mover={mover}"
        if not (positions := sum(kind.positions for kind in kinds)):
            if turns is None:
                raise OptionError(f"no unfinished position has {wanted}")
            raise OptionError(f"no position has {wanted}; the longest win takes {probe.longest_win} turns")
        held_out = None if true_or_false("include_exam", include_exam) else exam.find(self.game)
        found, kept, tried = [], 0, 0
        while kept < count:
            if not kept and tried > _PATIENCE * positions:
                raise OptionError(f"only positions of the exam have {wanted}; include_exam=True allows them")
            rows = probe.plan.draw(probe.entries, kinds, count - kept if kept else count + tried, mover or 0, random)
            found.append(rows[~held_out.contains(states_of(self.game, rows))] if held_out else rows)
            kept, tried = kept + len(found[-1]), tried + len(rows)
        return states_of(self.game, np.concatenate(found)[:count])

    def __reduce__(self) -> tuple[Any, ...]:
        return tablebase, (self.game,)

    def __repr__(self) -> str:
        return f"<tablebase {store.rules_of(self.game)}>"


def _with_result(counts: list[Count], value: object, turns: object) -> list[Count]:
    if value is not None:
        value = whole_number("value", value, -1, 1)
        counts = [kind for kind in counts if kind.value == value]
    if turns is None:
        return [kind for kind in counts if kind.ends_in != 0]  # a finished game is of no use as a start
    if value == 0:
        raise OptionError(f"a draw has no number of turns, so value=0 cannot go with turns={quote(turns)}")
    low, high = _span("turns", turns)
    return [kind for kind in counts if kind.value and low <= winners_turns(kind.value, kind.ends_in or 0) <= high]


def _at_stage(counts: list[Count], stage: object) -> list[Count]:
    if stage is None:
        return counts
    if any(kind.stage is None for kind in counts):
        raise OptionError("this game's positions do not show how many turns have been played, so they have no stage")
    low, high = _span("stage", stage)
    return [kind for kind in counts if low <= (kind.stage or 0) <= high]


def _span(name: str, given: object) -> tuple[int, int]:
    """From a number, or a pair whose second may be None."""
    first, second = given if isinstance(given, tuple | list) and len(given) == 2 else (given, given)
    low = whole_number(f"{name}, or the first of a pair,", first, 0)
    return low, whole_number(f"the second of {name}", HORIZON + low if second is None else second, low)


def tablebase(game: str | Game, build: bool = False, **options: Any) -> Tablebase:
    """Open a game's table of exact values. The file is mapped and not read, so processes share one copy in memory.

    Tables are kept in the folder that `QUARTERTURN_TABLES` names, or else in the user's cache folder.

    Args:
        game: a `Game`, or a game's name.
        build: whether a missing table is built first, which can take minutes and gigabytes.
        **options: the game's.

    Returns:
        The `Tablebase`.

    Raises:
        TablebaseError: if it is missing or damaged. The message has the command that builds it.
        OptionError: if these options can have no table.

    Example:
        >>> table = qt.tablebase("turning_points", board="3x2", build=True)
        >>> table.lookup(["-", "b1S"])[0].tolist()
        [0, 1]
    """
    game = registry.game_for(tablebase, game, options)
    if true_or_false("build", build) and not store.path_for(game).exists():
        store.build(game)
    return Tablebase(game, store.load(game))
