"""The kernels of any game, called on the host once for a whole `vmap`."""

import functools
import math
from collections.abc import Callable
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

from quarterturn.adapters.jax.backend import NO_ACTION, Backend, Report
from quarterturn.core.batch_kernels import start_rows
from quarterturn.core.chance import scramble
from quarterturn.core.game import Game, State, row_of, state_of
from quarterturn.core.hooks import MOVER, OVER, PHASE
from quarterturn.core.rows import views
from quarterturn.core.states import states_of
from quarterturn.core.steps import advance_rows
from quarterturn.jit.arrays import Array, Bytes, Stream, Tables
from quarterturn.jit.compiler import kernel

SEAL = 8  # bytes, which follow the game's own
NO_SEAT = np.int32(-1)

Result = TypeVar("Result")


@kernel
def _seal_rows(tables: Tables, secret: np.uint64, words: Stream, seals: Stream) -> None:
    for row in range(len(words)):
        seal = np.uint64(0)
        for at in range(words.shape[1]):
            seal += scramble(words[row, at] ^ secret * np.uint64(at + 1))
        seals[row] = seal | np.uint64(1)  # never that of a row of zeros


class HostBackend(Backend):
    """Kernels check no bounds, so its seal covers every byte of a position."""

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self._first = row_of(game.start(0))

    def start(self, key: jax.Array) -> Report:
        return _on_host(self._start_rows, jax.random.bits(key, (2,), jnp.uint32))

    def play(self, position: jax.Array, action: jax.Array) -> Report:
        return _on_host(self._play_rows, position, action, NO_SEAT)

    def observe(self, position: jax.Array, seat: jax.Array) -> Any:
        return _on_host(self._play_rows, position, NO_ACTION, seat).observation

    def pack(self, rows: Bytes) -> Bytes:
        return np.hstack([rows, self._seals(rows)[:, None].view(np.uint8)])

    def unpack(self, position: Bytes) -> State:
        rows, is_ours = self._unseal(position[None])
        if not is_ours[0]:
            raise self.no_position()
        return state_of(self.game, rows[0])

    # The rest runs on the host, on NumPy arrays with a row for each game.

    def _start_rows(self, keys: Array) -> Report:
        rows, everyone = np.zeros((len(keys), len(self._first)), np.uint8), np.ones(len(keys), np.bool_)
        self.game.engine.run(start_rows, rows[:0], rows, keys.view(np.uint64).copy(), everyone)
        return self._report(rows, ~everyone, np.zeros((len(keys), self.game.players)), NO_SEAT)

    def _play_rows(self, sealed: Bytes, actions: Array, seats: Array) -> Report:
        rows, is_ours = self._unseal(sealed)
        returns, is_due = states_of(self.game, rows).returns, is_ours & (rows[:, PHASE] != OVER)
        rewards, played, scratch = np.zeros_like(returns), np.empty_like(is_due), np.empty(len(rows), np.int64)
        course = np.zeros_like(scratch), np.zeros(len(rows), np.uint8)  # JAX keeps its own move limit and endings
        actions = actions.astype(np.int64)
        self.game.engine.run(advance_rows, rows, *course, returns, rewards, actions, is_due, played, scratch)
        report = self._report(rows, played, rewards * played[:, None], seats)
        report.observation[~is_ours] = report.position[~is_ours] = 0
        report.phase[~is_ours] = OVER
        return report

    def _report(self, rows: Bytes, played: Array, rewards: Array, seats: Any) -> Report:
        """It has the mover's observation, unless a seat is given."""
        movers, phases = rows[:, MOVER].astype(np.int32), rows[:, PHASE].astype(np.int32)
        viewers = np.where(seats == NO_SEAT, movers, seats).astype(np.int64)
        boards, masks = (flags.view(np.bool_) for flags in views(self.game, rows, viewers))
        return Report(self.pack(rows), movers, phases, boards, masks, played, rewards.astype(np.float32))

    def _seals(self, rows: Bytes) -> Stream:
        seals = np.empty(len(rows), np.uint64)
        self.game.engine.run(_seal_rows, self.secret, rows.view(np.uint64), seals)
        return seals

    def _unseal(self, sealed: Bytes) -> tuple[Bytes, Array]:
        """A start stands in for each row that lacks its seal."""
        rows = sealed[:, :-SEAL].astype(np.uint8, order="C")
        is_ours = self._seals(rows) == sealed[:, -SEAL:].astype(np.uint8, order="C").view(np.uint64)[:, 0]
        rows[~is_ours] = self._first
        return rows, is_ours


def _on_host(function: Callable[..., Result], *arguments: Any) -> Result:
    """Call a function of rows. Its first argument is a vector for each game, and `vmap` adds any axes in front."""
    from jax.experimental.buffer_callback import buffer_callback  # a JAX without it still runs rules in JAX

    def call(*given: Any) -> Any:
        arrays = [np.asarray(array) for array in given]
        games = arrays[0].shape[:-1]
        rows = function(*(array.reshape(math.prod(games), *array.shape[len(games) :]) for array in arrays))
        return jax.tree.map(lambda array: array.reshape(games + array.shape[1:]), rows)

    def call_in_place(_: object, outputs: Any, *given: Any) -> None:
        jax.tree.map(lambda output, array: np.copyto(np.asarray(output), array), outputs, call(*given))

    no_games = function(*(np.zeros((0, *argument.shape), argument.dtype) for argument in arguments))
    layout = jax.tree.map(lambda array: jax.ShapeDtypeStruct(array.shape[1:], array.dtype), no_games)  # type: ignore[no-untyped-call]
    # On a CPU, `pure_callback` can wait for ever: it has large arguments copied by the threads that are waiting for it.
    result: Result = jax.lax.platform_dependent(
        *arguments,
        cpu=buffer_callback(call_in_place, layout, vmap_method="broadcast_all"),
        default=functools.partial(jax.pure_callback, call, layout, vmap_method="broadcast_all"),
    )
    return result
