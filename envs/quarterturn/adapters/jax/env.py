"""The environment that users hold. It checks what they pass, and leaves the rest to its `Course`."""

from __future__ import annotations

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from quarterturn.adapters.jax.backend import Backend
from quarterturn.adapters.jax.course import Course
from quarterturn.adapters.jax.device_backend import DeviceBackend
from quarterturn.adapters.jax.host_backend import HostBackend
from quarterturn.adapters.jax.state import State
from quarterturn.core import game as rules
from quarterturn.core.errors import QuarterturnError, true_or_false
from quarterturn.core.states import States, as_states, rows_of
from quarterturn.core.steps import MaxCycles, turn_limit
from quarterturn.jit.arrays import Bytes


class Env:
    """A game with pgx's interface.

    Make one with `make`, which explains `starts`, `max_cycles`, `like_pgx` and `host`. It holds no state, so it
    can be closed over or passed as a static argument. `init`, `step` and `observe` are for one game, and
    `jax.vmap` makes them take many.

    Attributes:
        game: The `qt.Game`.
        id: The game's name.
        version: The version of its rules, such as `"v0"`.
        num_players: How many seats there are.
        num_actions: How many action ids there are.
        observation_shape: Height, width and planes.
        on_device: Whether the rules are JAX operations. If not, each step calls the host.
    """

    def __init__(
        self, game: rules.Game, starts: Bytes, max_cycles: MaxCycles, *, like_pgx: bool = False, host: bool = False
    ) -> None:
        self.game, self.id, self.version = game, game.name, f"v{game.version}"
        self.num_players, self.num_actions = game.players, game.num_actions
        self.observation_shape = game.observation_shape
        self.on_device = not true_or_false("host", host) and game.definition.jax_rules() is not None
        self._turn_limit = min(turn_limit(game, max_cycles), np.iinfo(np.int32).max)
        self._backend: Backend = DeviceBackend(game) if self.on_device else HostBackend(game)
        self._course = Course(self._backend, true_or_false("like_pgx", like_pgx))
        self._starts, self._start_count = self._backend.pack(starts), len(starts)

    def init(self, key: jax.Array) -> State:
        """A first state.

        Args:
            key: A JAX key. It draws a random start or one of the `starts`, and with `like_pgx` it deals the ids.

        Returns:
            The state, with zero rewards.
        """
        state: State = self._init(key)
        return state

    def step(self, state: State, action: Any, key: jax.Array | None = None) -> State:
        """Play the current player's action.

        An illegal action forfeits the game. A game that has ended stays as it is, with zero rewards. A state that this
        package did not write, such as the zeros in mctx's tree, counts as ended.

        Args:
            state: One game's state.
            action: One integer, an action id.
            key: Not used, as no move is left to chance. pgx's wrappers pass one.

        Returns:
            The next state.

        Raises:
            QuarterturnError: If the state is not one of this game, or the action is not one integer.
        """
        after: State = self._course.step(self._checked(state), _one_integer("an action", action))
        return after

    def observe(self, state: State, player_id: Any = None) -> jax.Array:
        """What a player sees.

        Args:
            state: One game's state.
            player_id: One integer, by default the current player. An id that the game lacks sees zeros.

        Returns:
            Booleans of shape `observation_shape`.

        Raises:
            QuarterturnError: If the state is not one of this game, or the id is not one integer.
        """
        if player_id is None:
            return state.observation
        seen: jax.Array = self._course.observe(self._checked(state), _one_integer("player_id", player_id))
        return seen

    def position(self, state: State) -> rules.State:
        """One state as quarterturn's own, to print, draw or solve. It does not work under `jit`.

        Args:
            state: One game's state.

        Returns:
            The `qt.State`. It knows seats, and nothing of dealt ids, a forfeit or the move limit.

        Raises:
            QuarterturnError: If the state holds no position of this game.
        """
        return self._backend.unpack(jax.device_get(self._checked(state)._position))

    def state(self, position: rules.State | str | States) -> State:
        """The state at a position: the inverse of `position`.

        Args:
            position: A `qt.State` or its text. A `qt.States` gives a batch, as `jax.vmap(env.init)` does.

        Returns:
            The state, with zero rewards and the whole move limit before it. Each player's id is that of their seat.

        Raises:
            QuarterturnError: If it is no position of this game.

        Example:
            >>> from quarterturn.adapters import jax as qj
            >>> env = qj.make("turning_points", board="3x3")
            >>> int(env.state("a1N b2E").legal_action_mask.sum())
            28
        """
        is_many = isinstance(position, States)
        given = position if isinstance(position, States) else [rules.playable(self.game, position, unfinished=False)]
        packed = self._backend.pack(rows_of(as_states(given, self.game, unfinished=False)))
        states: State = self._course.resume(packed, self._turn_limit)
        return states if is_many else jax.tree.map(lambda leaf: leaf[0], states)

    def _checked(self, state: State) -> State:
        if isinstance(state, State) and type(state._backend) is type(self._backend):
            shapes = [np.shape(leaf) for leaf in jax.tree.leaves(state._position)]
            if shapes == [leaf.shape[1:] for leaf in jax.tree.leaves(self._starts)]:
                return state
        raise QuarterturnError(f"give one state of {self.game}, from init or step; for many, use jax.vmap")

    @functools.partial(jax.jit, static_argnums=0)
    def _init(self, key: jax.Array) -> State:
        key, seats = self._course.deal(key)
        if not self._start_count:
            return self._course.begin(self._backend.start(key), seats, self._turn_limit)
        drawn = jax.random.randint(key, (), 0, self._start_count)
        position = jax.tree.map(lambda starts: jnp.asarray(starts)[drawn], self._starts)
        return self._course.begin(self._backend.show(position), seats, self._turn_limit)


def _one_integer(name: str, value: Any) -> jax.Array:
    """As an int32. A number that is too large for one becomes negative."""
    number = jnp.asarray(value)
    if number.shape or not jnp.issubdtype(number.dtype, jnp.integer):
        raise QuarterturnError(f"{name} is one integer, not {number.dtype}{list(number.shape)}; for many, use jax.vmap")
    narrow = number.astype(jnp.int32)
    return narrow if number.dtype.itemsize <= 4 else jnp.where(narrow.astype(number.dtype) == number, narrow, -1)
