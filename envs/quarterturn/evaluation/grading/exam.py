"""A game's exam: positions from its tablebase, in bands, each with the moves that keep the result.

The file is gzipped JSON, one position on each line: its `band`, `position`, `value`, `turns` and `right` moves.
"""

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


@dataclass(frozen=True, eq=False, repr=False)
class Exam:
    """One entry for each position. Get one from `quarterturn.exam`."""

    states: States
    bands: tuple[str, ...]
    values: Array  # 1 or 0, for the mover
    turns: Array  # the mover's turns to the win; -1 in a draw
    right: Array  # positions x actions: whether the action keeps the win, or the draw

    def contains(self, states: Iterable[State | str]) -> Array:
        """Whether each position is in the exam, in any of its symmetric images and with either seat to move."""
        keys = _keys_of(under_rules_of(self.states.game, states).observations())
        return np.array([key in self._keys for key in keys], np.bool_)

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
    path = game._engine.definition.exam_path()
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
    """The exam that ships for these rules. It needs no tablebase."""
    game = registry.game_for(exam, game, options)
    found = find(game)
    if found is None:
        raise OptionError(f"no exam ships for {game}; grade it without one")
    return found
