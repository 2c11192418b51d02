"""Users' arrays on their way to kernels that take a row for each game, and positions on their way back."""

import copy
import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from quarterturn.core import batch_kernels
from quarterturn.core.errors import IllegalMove, OptionError, QuarterturnError, quote, whole_number
from quarterturn.core.game import Game, refusal, state_of
from quarterturn.jit.arrays import Array, Bytes, Flags, Integers
from quarterturn.jit.workers import Workers

MAX_GAMES = 2**22
MAX_BYTES = 2**32  # of one step's observations and masks
MAX_THREADS = 256


class CopiedWhole:
    def __copy__(self) -> Self:
        return copy.deepcopy(self)  # a shallow copy would share its games with this one


class OwnsArrays(CopiedWhole):
    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():  # arrays may arrive in shared, read-only memory
            setattr(self, name, value.copy() if isinstance(value, np.ndarray) else value)


def plan_rows(game: Game, size: int, threads: int, itemsize: int) -> tuple[int, Workers]:
    """A user's numbers of games and threads. A step hands out `itemsize` bytes for each entry of an observation."""
    row_bytes = math.prod(game.observation_shape) * itemsize + game.num_actions
    size = whole_number("the batch size", size, 1, min(MAX_GAMES, MAX_BYTES // row_bytes))
    return size, Workers(whole_number("threads", threads, 1, MAX_THREADS), size)


def board_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    for known in (np.dtype(np.int8), np.dtype(np.float32)):
        if dtype is known.type or (isinstance(dtype, str | np.dtype) and str(dtype) == known.name):
            return known
    raise OptionError(f"dtype must be 'int8' or 'float32', not {quote(dtype)}")


def one_per_row(name: str, values: ArrayLike, rows: int, dtype: type = np.int64) -> Array:
    """A user's whole numbers (or booleans), as the plain native array that kernels expect."""
    if type(values) is np.ndarray and values.dtype == dtype and values.shape == (rows,) and values.flags.carray:
        return values
    if isinstance(values, range) and len(values) != rows:  # refused before NumPy spells it out
        values = np.broadcast_to(0, len(values))
    what = "one boolean" if dtype is np.bool_ else "one whole number"
    try:
        array = np.asarray(values)
    except (ValueError, TypeError, RuntimeError) as error:
        raise QuarterturnError(f"{name} must be an array with {what} for each game: {error}") from None
    if array.shape != (rows,):
        raise QuarterturnError(f"{name} must have {what} for each game, shape ({rows},), not shape {array.shape}")
    if rows and array.dtype.kind not in ("b" if dtype is np.bool_ else "iu"):
        raise QuarterturnError(f"{name} must have {what} for each game, not values of type {array.dtype}")
    return np.array(array, dtype)


def seat_per_row(game: Game, seats: Any, rows: int) -> Integers:
    """From one seat, or one for each row."""
    if np.isscalar(seats):
        return np.full(rows, whole_number("a seat", seats, 0, game.players - 1))
    checked = one_per_row("seats", seats, rows)
    for extreme in (checked.min(initial=0), checked.max(initial=0)):
        whole_number("a seat", int(extreme), 0, game.players - 1)
    return checked


def check_actions(game: Game, states: Bytes, actions: Integers, where: Array) -> None:
    row = game.engine.run_unchecked(batch_kernels.first_illegal_row, states, actions, where)
    if row >= 0:
        raise IllegalMove(f"row {row}: {refusal(state_of(game, states[row]), int(actions[row]))}")


def views(game: Game, states: Bytes, seats: Integers) -> tuple[Flags, Flags]:
    """Observations and masks of these positions, for these seats."""
    states, seats = np.ascontiguousarray(states), np.ascontiguousarray(seats, np.int64)
    observations = np.empty((len(states), math.prod(game.observation_shape)), np.int8)
    masks = np.empty((len(states), game.num_actions), np.int8)
    game.engine.run_unchecked(batch_kernels.show_rows, states, seats, observations, masks)
    return observations.reshape(-1, *game.observation_shape), masks
