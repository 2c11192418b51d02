"""Any game with pgx's interface, under `jit`, `vmap` and `scan`. The rules run on the host, once for a whole `vmap`."""

# ruff: noqa: E402  (`require` comes first, to say what to install)

import dataclasses
import functools
import hashlib
import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from quarterturn.core import game as rules
from quarterturn.core import registry
from quarterturn.core.batch_kernels import payoff_rows, start_rows
from quarterturn.core.chance import scramble
from quarterturn.core.errors import QuarterturnError
from quarterturn.core.hooks import MOVER, OVER, PHASE
from quarterturn.core.rows import views
from quarterturn.core.states import Starts, start_rows_of
from quarterturn.core.steps import FINISHED, LIVE, TRUNCATED, MaxCycles, advance_rows, turn_limit
from quarterturn.extras import require
from quarterturn.jit.arrays import Array, Bytes, Stream, Tables
from quarterturn.jit.compiler import kernel

require("jax", "jax")

import jax
import jax.numpy as jnp
from jax.experimental.buffer_callback import buffer_callback

__all__ = ["Env", "State", "make"]


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class State:
    current_player: jax.Array  # the seat that is to move
    observation: jax.Array  # that seat's view
    legal_action_mask: jax.Array  # all true once the game has terminated, so that a softmax stays finite
    rewards: jax.Array  # of the last action, for each seat
    terminated: jax.Array
    truncated: jax.Array
    _turns_left: jax.Array
    _position: jax.Array  # the game's own bytes, and then their seal

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)


@kernel
def _seal_rows(tables: Tables, secret: np.uint64, words: Stream, seals: Stream) -> None:
    for row in range(len(words)):
        seal = np.uint64(0)
        for at in range(words.shape[1]):
            seal += scramble(words[row, at] ^ secret * np.uint64(at + 1))
        seals[row] = seal | np.uint64(1)  # never that of a row of zeros


class Env:
    """Make one with `make`. It holds no state, so it can be closed over or passed as a static argument."""

    def __init__(self, game: rules.Game, starts: Bytes, max_cycles: MaxCycles) -> None:
        self.game, self.id, self.version = game, game.name, f"v{game.version}"
        self.num_players, self.num_actions = game.players, game.num_actions
        self.observation_shape = game.observation_shape
        self._starts, self._turn_limit = starts, min(turn_limit(game, max_cycles), np.iinfo(np.int32).max)
        # A seal depends on the game, so that another game's bytes do not pass.
        self._secret = np.frombuffer(hashlib.sha256(repr(game).encode()).digest(), np.uint64)[0]
        self._first = rules.row_of(game.start(0))
        leaf: Any = jax.ShapeDtypeStruct
        self._layout = State(
            current_player=leaf((), np.int32),
            observation=leaf(game.observation_shape, np.bool_),
            legal_action_mask=leaf((game.num_actions,), np.bool_),
            rewards=leaf((game.players,), np.float32),
            terminated=leaf((), np.bool_),
            truncated=leaf((), np.bool_),
            _turns_left=leaf((), np.int32),
            _position=leaf((len(self._first) + 8,), np.uint8),
        )

    def init(self, key: jax.Array) -> State:
        """A first position. The key matters only where the start is random, or there are `starts`."""
        state: State = _on_host(self._init_rows, self._layout, jax.random.bits(key, (2,), jnp.uint32))
        return state

    def step(self, state: State, action: Any, key: jax.Array | None = None) -> State:
        """An illegal action forfeits, and an ended game stays as it is, with zero rewards. The key is not used."""
        position, action = self._checked(state), _one_integer("an action", action)
        numbers = jnp.stack([action, state._turns_left, state.terminated, state.truncated])  # each argument costs time
        after: State = _on_host(self._step_rows, self._layout, position, numbers)
        return after

    def observe(self, state: State, player_id: Any = None) -> jax.Array:
        """What a seat sees, by default the mover. A seat that the game lacks sees zeros."""
        if player_id is None:
            return state.observation
        seat = _one_integer("player_id", player_id)
        seen: jax.Array = _on_host(self._observe_rows, self._layout.observation, self._checked(state), seat)
        return seen

    def position(self, state: State) -> rules.State:
        """One state as quarterturn's own, to print, draw or solve. It does not work under `jit`."""
        rows, is_ours = self._unseal(np.asarray(self._checked(state))[None])
        if not is_ours[0]:
            raise QuarterturnError(f"this state holds no position of {self.game}")
        return rules.state_of(self.game, rows[0])

    def _checked(self, state: State) -> jax.Array:
        if not isinstance(state, State) or state._position.shape != self._layout._position.shape:
            raise QuarterturnError(f"give one state of {self.game}, from init or step; for many, use jax.vmap")
        return state._position

    # The rest runs on the host, on States of NumPy arrays with a row for each game.

    def _init_rows(self, keys: Array) -> Any:
        count, streams = len(keys), keys.view(np.uint64).copy()
        rows = np.zeros((count, len(self._first)), np.uint8)
        self.game._engine.run(start_rows, self._starts, rows, streams, np.ones(count, np.bool_))
        rewards = np.zeros((count, self.num_players))
        return self._show(rows, np.full(count, self._turn_limit), np.full(count, LIVE), rewards)

    def _step_rows(self, sealed: Bytes, numbers: Array) -> Any:
        rows, is_ours = self._unseal(sealed)
        actions, turns_left, terminated, truncated = numbers.T.astype(np.int64, order="C")
        is_over = (terminated != 0) | (rows[:, PHASE] == OVER) | ~is_ours
        endings = np.where(is_over, FINISHED, np.where(truncated, TRUNCATED, LIVE)).astype(np.uint8)
        returns, rewards = np.zeros((2, len(rows), self.num_players))
        self.game._engine.run(payoff_rows, rows, returns)
        scratch = np.empty_like(is_ours), np.empty_like(actions)
        self.game._engine.run(advance_rows, rows, turns_left, endings, returns, rewards, actions, is_ours, *scratch)
        after = self._show(rows, turns_left, endings, rewards)
        if not is_ours.all():
            after.observation[~is_ours] = after._position[~is_ours] = 0
        return after

    def _observe_rows(self, sealed: Bytes, seats: Array) -> Array:
        rows, is_ours = self._unseal(sealed)
        shown = is_ours & (seats >= 0) & (seats < self.num_players)
        boards = views(self.game, rows, np.where(shown, seats, 0).astype(np.int64))[0].view(np.bool_)
        boards[~shown] = False
        return boards

    def _show(self, rows: Bytes, turns_left: Array, endings: Array, rewards: Array) -> Any:
        boards, masks = views(self.game, rows)
        masks[endings >= FINISHED] = 1
        fields: dict[str, Any] = {
            "current_player": rows[:, MOVER].astype(np.int32),
            "observation": boards.view(np.bool_),
            "legal_action_mask": masks.view(np.bool_),
            "rewards": rewards.astype(np.float32),
            "terminated": endings >= FINISHED,
            "truncated": endings == TRUNCATED,
            "_turns_left": turns_left.astype(np.int32),
            "_position": np.hstack([rows, self._seals(rows)[:, None].view(np.uint8)]),
        }
        return State(**fields)

    def _seals(self, rows: Bytes) -> Stream:
        seals = np.empty(len(rows), np.uint64)
        self.game._engine.run(_seal_rows, self._secret, rows.view(np.uint64), seals)
        return seals

    def _unseal(self, sealed: Bytes) -> tuple[Bytes, Array]:
        """JAX code makes rows up: mctx fills its tree with zeros. So that no rule reads one, a start stands in."""
        rows = sealed[:, :-8].astype(np.uint8, order="C")
        is_ours = self._seals(rows) == sealed[:, -8:].astype(np.uint8, order="C").view(np.uint64)[:, 0]
        rows[~is_ours] = self._first
        return rows, is_ours


def _one_integer(name: str, value: Any) -> jax.Array:
    number = jnp.asarray(value)
    if number.shape or not jnp.issubdtype(number.dtype, jnp.integer):
        raise QuarterturnError(f"{name} is one integer, not {number.dtype}{list(number.shape)}; for many, use jax.vmap")
    return number


@functools.partial(jax.jit, static_argnums=(0, 1))
def _on_host(function: Callable[..., Any], layout: Any, *arguments: Any) -> Any:
    """Call a function of rows. Its first argument is a vector for each game, and `vmap` adds any axes in front."""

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


def make(game: str | rules.Game, *, starts: Starts = None, max_cycles: MaxCycles = "default", **options: Any) -> Env:
    """An environment with pgx's interface."""
    game = registry.game_for(make, game, options)
    return Env(game, start_rows_of(game, starts), max_cycles)
