"""A game's exam: positions from its tablebase, in bands, each with the moves that keep the result.

The file is gzipped JSON, one position on each line: its `band`, `position`, `value`, `turns` and `right` moves.
"""

from __future__ import annotations

import functools
import gzip
import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from quarterturn.core import registry
from quarterturn.core.errors import OptionError
from quarterturn.core.game import Game, State
from quarterturn.core.states import States, under_rules_of
from quarterturn.jit.arrays import Array, Flags

_AT_ONCE = 1 << 16  # positions, whose observations are far larger than they are


@dataclass(frozen=True, eq=False, repr=False)
class Exam:
    """Positions with their exact answers. Get one from `quarterturn.exam`. Each member has an entry for each position.

    Attributes:
        states: the positions, as a `States`.
        bands: the name of the band that each is in.
        values: 1 for a win and 0 for a draw, for the mover.
        turns: the mover's turns to the win; -1 in a draw.
        right: whether each action keeps the win or the draw, as booleans, positions x actions.
    """

    states: States
    bands: tuple[str, ...]
    values: Array
    turns: Array
    right: Array

    def contains(self, states: Iterable[State | str]) -> Array:
        """Whether each of the `states` is in the exam, in any symmetric image, so that training can leave it out."""
        given = under_rules_of(self.states.game, states)
        views = (given[first : first + _AT_ONCE].observations() for first in range(0, len(given), _AT_ONCE))
        return np.array([key in self._keys for part in views for key in _keys_of(part)], np.bool_)

    @functools.cached_property
    def _keys(self) -> frozenset[bytes]:
        views, symmetries = self.states.observations(), self.states.game.symmetries
        return frozenset(key for symmetry in symmetries for key in _keys_of(symmetry.observation(views)))

    def __len__(self) -> int:
        return len(self.states)

    def __repr__(self) -> str:
        return f"<exam of {len(self):,} positions in {len(set(self.bands))} bands>"


def _keys_of(observations: Flags) -> list[bytes]:
    packed = np.ascontiguousarray(np.packbits(observations.reshape(-1, np.prod(observations.shape[1:])), axis=1))
    keys: list[bytes] = packed.view(f"V{packed.shape[1]}").ravel().tolist()
    return keys


@functools.lru_cache(maxsize=4)
def find(game: Game) -> Exam | None:
    """The game's exam, if one ships."""
    path = game.definition.exam_path()
    if path is None:
        return None
    questions = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    states = [game.parse(question["position"]) for question in questions]
    right = np.zeros((len(states), game.num_actions), np.bool_)
    for row, (state, question) in enumerate(zip(states, questions, strict=True)):
        right[row, [state.action(move) for move in question["right"].split()]] = True
    values = np.array([question["value"] for question in questions], np.int8)
    turns = np.array([question["turns"] for question in questions], np.int16)
    for array in (values, turns, right):
        array.flags.writeable = False  # every caller gets these same ones
    return Exam(States(states), tuple(question["band"] for question in questions), values, turns, right)


def exam(game: str | Game, **options: Any) -> Exam:
    """The exam that ships for a game, which `grade` can use. It needs no tablebase.

    Args:
        game: a `Game`, or a game's name.
        **options: the game's. There are exams for 4x4 Turning Points, with two players or two teams, and one for each
            push in House of Doors.

    Returns:
        The `Exam`.

    Raises:
        OptionError: if none ships for these options.

    Example:
        >>> qt.exam("turning_points", board="4x4")
        <exam of 5,600 positions in 14 bands>
    """
    game = registry.game_for(exam, game, options)
    found = find(game)
    if found is None:
        raise OptionError(f"no exam ships for {game}; grade it without one")
    return found
