"""What the samples of all algorithms have in common."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np

Column: TypeAlias = Any  # an array with a row for each position; in a minibatch, a tensor


@dataclass
class Samples:
    observations: Column
    masks: Column

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return type(parts[0])(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def converted(self, convert: Callable[[Column], Column]) -> Self:
        return type(self)(*map(convert, vars(self).values()))

    def __getitem__(self, rows: Column) -> Self:
        return self.converted(lambda column: column[rows])

    def __len__(self) -> int:
        return len(self.observations)
