"""What an algorithm learns from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np

Column: TypeAlias = Any  # an array with a row for each position; in a minibatch, a tensor


@dataclass
class Samples:
    """An algorithm fills the columns that it needs."""

    observations: Column
    masks: Column
    policy: Column  # the one to imitate; beside advantages, the one that played
    values: Column  # the rewards still to come, positions x seats, the mover first
    endings: Column = None  # the mover's expected last observation
    advantages: Column = None  # positions x actions, of about size 1 in each row
    gains: Column = None  # positions x actions: the points that each pays at once, which teach the rules
    worth: Column = None  # of each entry of the endings, to the mover

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(None if pieces[0] is None else np.concatenate(pieces) for pieces in columns))

    def converted(self, convert: Callable[[Column], Column]) -> Self:
        return type(self)(*(None if column is None else convert(column) for column in vars(self).values()))

    def __getitem__(self, rows: Column) -> Self:
        return self.converted(lambda column: column[rows])

    def __len__(self) -> int:
        return len(self.observations)
