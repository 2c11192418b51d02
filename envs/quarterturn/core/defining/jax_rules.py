"""A game's rules a second time, in JAX, so that they compile into one program with a network or a search."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Generic, TypeVar

from quarterturn.jit.arrays import Bytes

if TYPE_CHECKING:
    import jax

Position = TypeVar("Position")


class JaxRules(ABC, Generic[Position]):
    """What `Definition.jax_rules` gives. Observations, action ids, rewards and endings must equal the kernels'.

    A position is any pytree of arrays with fixed shapes, such as a NamedTuple. All methods but the last two are traced,
    for one game at a time. The environment sees to forfeits, move limits, `starts` and games that have ended.

    Under `vmap`, JAX also computes results that it then discards. So a method may be given an illegal action, a
    finished game or a position of zeros. Its answer then does not matter, but its loops must end.
    """

    @abstractmethod
    def start(self, key: jax.Array) -> Position:
        """A first position, which is drawn from the key if the start is random."""

    @abstractmethod
    def legal_actions(self, position: Position) -> jax.Array:
        """The mover's mask in a position: booleans of shape `(num_actions,)`."""

    def is_legal(self, position: Position, action: jax.Array) -> jax.Array:
        """The entry of a position's mask for an action, which is an int32 id in range. Replace it to be faster."""
        return self.legal_actions(position)[action]

    @abstractmethod
    def play(self, position: Position, action: jax.Array) -> Position:
        """The position after an action, which is an int32 id in range."""

    @abstractmethod
    def mover(self, position: Position) -> jax.Array:
        """The seat that is to move in a position, as one integer."""

    @abstractmethod
    def phase(self, position: Position) -> jax.Array:
        """A position's phase, as one integer: `NEW_TURN`, `MID_TURN` if the same turn goes on, or `OVER`."""

    @abstractmethod
    def rewards(self, before: Position, after: Position) -> jax.Array:
        """What each seat gets for the action that led from `before` to `after`: floats of shape `(players,)`."""

    @abstractmethod
    def observe(self, position: Position, seat: jax.Array) -> jax.Array:
        """What a seat sees of a position: booleans of the game's `observation_shape`."""

    @abstractmethod
    def from_rows(self, rows: Bytes) -> Position:
        """Positions from `rows` of the kernels' bytes, as one pytree of NumPy arrays with a leading axis."""

    @abstractmethod
    def to_text(self, position: Position) -> str:
        """One position of NumPy arrays, as text for `Definition.read_position`."""
