"""What runs a game's rules for the environment: JAX itself, or the kernels on the host."""

import functools
import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import numpy as np

from quarterturn.core.errors import QuarterturnError
from quarterturn.core.game import Game, State
from quarterturn.jit.arrays import Bytes

NO_ACTION = np.int32(-1)


class Report(NamedTuple):
    """A position and how it was reached, all by seat."""

    position: Any
    mover: Any
    phase: Any
    observation: Any
    mask: Any
    played: Any  # whether an action led here
    rewards: Any  # of that action


@dataclass(frozen=True)
class Backend(ABC):
    """It seals its positions, as JAX code makes others up: mctx fills its tree with zeros.

    A position without the seal is reported as over.
    """

    game: Game

    @abstractmethod
    def start(self, key: jax.Array) -> Report: ...

    @abstractmethod
    def play(self, position: Any, action: Any) -> Report:
        """The action is played only if it is legal."""

    def show(self, position: Any) -> Report:
        return self.play(position, NO_ACTION)

    @abstractmethod
    def observe(self, position: Any, seat: jax.Array) -> jax.Array:
        """The seat is one of the game's."""

    @abstractmethod
    def pack(self, rows: Bytes) -> Any:
        """Sealed positions, as NumPy arrays with a row for each."""

    @abstractmethod
    def unpack(self, position: Any) -> State:
        """From one position of NumPy arrays. Raises `no_position()` without the seal."""

    def no_position(self) -> QuarterturnError:
        return QuarterturnError(f"this state holds no position of {self.game}")

    @functools.cached_property
    def secret(self) -> np.uint64:
        """A seal depends on the game, so that another game's position does not pass."""
        return np.uint64(np.frombuffer(hashlib.sha256(repr(self.game).encode()).digest(), np.uint64)[0])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.game,)
