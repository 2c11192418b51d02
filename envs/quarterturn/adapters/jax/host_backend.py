"""The kernels of any game, called on the host once for a whole `vmap`."""

import functools
import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from quarterturn.adapters.jax.backend import Backend, Report
from quarterturn.core.batch_kernels import payoff_rows, start_rows
from quarterturn.core.chance import scramble
from quarterturn.core.game import Game, State, row_of, state_of
from quarterturn.core.hooks import MOVER, OVER, PHASE, is_legal, play_many
from quarterturn.core.rows import views
from quarterturn.jit.arrays import Array, Bytes, Integers, Stream, Tables
from quarterturn.jit.compiler import kernel

SEAL = 8  # bytes, which follow the game's own


@kernel
def _seal_rows(tables: Tables, secret: np.uint64, words: Stream, seals: Stream) -> None:
    for row in range(len(words)):
        seal = np.uint64(0)
        for at in range(words.shape[1]):
            seal += scramble(words[row, at] ^ secret * np.uint64(at + 1))
        seals[row] = seal | np.uint64(1)  # never that of a row of zeros


@kernel
def _play_legal_rows(tables: Tables, states: Bytes, actions: Integers, where: Array, scratch: Integers) -> None:
    """Leaves marked only the rows in which it played."""
    for row in range(len(states)):
        is_possible = where[row] and states[row, PHASE] != OVER and 0 <= actions[row] < tables.num_actions
        where[row] = is_possible and is_legal(tables, states[row], actions[row])
    play_many(tables, states, actions, where, scratch)


class HostBackend(Backend):
    """Kernels check no bounds, so its seal covers every byte of a position."""

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self._first = row_of(game.start(0))
        leaf: Any = jax.ShapeDtypeStruct
        self._layout = Report(
            position=leaf((len(self._first) + SEAL,), np.uint8),
            mover=leaf((), np.int32),
            phase=leaf((), np.int32),
            observation=leaf(game.observation_shape, np.bool_),
            mask=leaf((game.num_actions,), np.bool_),
            played=leaf((), np.bool_),
            rewards=leaf((game.players,), np.float32),
        )

    def start(self, key: jax.Array) -> Report:
        report: Report = _on_host(self._start_rows, self._layout, jax.random.bits(key, (2,), jnp.uint32))
        return report

    def play(self, position: jax.Array, action: jax.Array, is_due: jax.Array) -> Report:
        report: Report = _on_host(self._play_rows, self._layout, position, jnp.where(is_due, action, -1))
        return report

    def show(self, position: jax.Array) -> Report:
        return self.play(position, jnp.int32(0), jnp.bool_(False))

    def observe(self, position: jax.Array, seat: jax.Array) -> jax.Array:
        seen: jax.Array = _on_host(self._observe_rows, self._layout.observation, position, seat)
        return seen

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
        return self._report(rows, ~everyone, np.zeros((len(keys), self.game.players)))

    def _play_rows(self, sealed: Bytes, actions: Array) -> Report:
        rows, is_ours = self._unseal(sealed)
        played, (before, after) = is_ours.copy(), np.empty((2, len(rows), self.game.players))
        self.game.engine.run(payoff_rows, rows, before)
        self.game.engine.run(_play_legal_rows, rows, actions.astype(np.int64), played, np.empty(len(rows), np.int64))
        self.game.engine.run(payoff_rows, rows, after)
        report = self._report(rows, played, after - before)
        if not is_ours.all():
            report.observation[~is_ours] = report.position[~is_ours] = 0
            report.phase[~is_ours] = OVER
        return report

    def _observe_rows(self, sealed: Bytes, seats: Array) -> Array:
        rows, is_ours = self._unseal(sealed)
        boards = views(self.game, rows, seats.astype(np.int64))[0].view(np.bool_)
        boards[~is_ours] = False
        return boards

    def _report(self, rows: Bytes, played: Array, rewards: Array) -> Report:
        boards, masks = (flags.view(np.bool_) for flags in views(self.game, rows))
        movers, phases = rows[:, MOVER].astype(np.int32), rows[:, PHASE].astype(np.int32)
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


def _on_host(function: Callable[..., Any], layout: Any, *arguments: Any) -> Any:
    """Call a function of rows. Its first argument is a vector for each game, and `vmap` adds any axes in front."""
    from jax.experimental.buffer_callback import buffer_callback  # a JAX without it still runs rules in JAX

    def call(*given: Any) -> Any:
        arrays = [np.asarray(array) for array in given]
        games = arrays[0].shape[:-1]
        rows = function(*(array.reshape(math.prod(games), *array.shape[len(games) :]) for array in arrays))
        return jax.tree.map(lambda array: array.reshape(games + array.shape[1:]), rows)

    def call_in_place(_: object, outputs: Any, *given: Any) -> None:
        jax.tree.map(lambda output, array: np.copyto(np.asarray(output), array), outputs, call(*given))

    # On a CPU, `pure_callback` can wait for ever: it has large arguments copied by the threads that are waiting for it.
    return jax.lax.platform_dependent(
        *arguments,
        cpu=buffer_callback(call_in_place, layout, vmap_method="broadcast_all"),
        default=functools.partial(jax.pure_callback, call, layout, vmap_method="broadcast_all"),
    )
