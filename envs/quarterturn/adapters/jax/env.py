"""The environment, and the course of an episode in JAX: player ids, forfeits and the move limit."""

from __future__ import annotations

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from quarterturn.adapters.jax.backend import NO_ACTION, Backend, Report
from quarterturn.adapters.jax.device_backend import DeviceBackend
from quarterturn.adapters.jax.host_backend import HostBackend
from quarterturn.adapters.jax.state import State
from quarterturn.core import game as rules
from quarterturn.core.errors import QuarterturnError, true_or_false
from quarterturn.core.hooks import MID_TURN, OVER
from quarterturn.core.states import Starts, States, as_states, rows_of, start_rows_of
from quarterturn.core.steps import MaxCycles, forfeit_rewards, turn_limit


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

    def __init__(self, game: rules.Game, starts: Starts, max_cycles: MaxCycles, like_pgx: bool, host: bool) -> None:
        self.game, self.id, self.version = game, game.name, f"v{game.version}"
        self.num_players, self.num_actions = game.players, game.num_actions
        self.observation_shape = game.observation_shape
        self.on_device = not true_or_false("host", host) and game.definition.jax_rules() is not None
        self._turn_limit = min(turn_limit(game, max_cycles), np.iinfo(np.int32).max)
        self._backend: Backend = DeviceBackend(game) if self.on_device else HostBackend(game)
        self._like_pgx = true_or_false("like_pgx", like_pgx)
        self._starts = self._backend.pack(start_rows_of(game, starts))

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
        after: State = _step(self._checked(state), _one_integer("an action", action), self._like_pgx)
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
        seen: jax.Array = _observe(self._checked(state), _one_integer("player_id", player_id))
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
        _, position, *_ = self._checked(state).internals
        return self._backend.unpack(jax.device_get(position))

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
        states: State = _resume(self._backend, packed, self._turn_limit)
        return states if is_many else jax.tree.map(lambda leaf: leaf[0], states)

    def _checked(self, state: State) -> State:
        backend, position, *_ = state.internals if isinstance(state, State) else (None, None)
        shapes = [leaf.shape[1:] for leaf in jax.tree.leaves(self._starts)]
        if backend == self._backend and [np.shape(leaf) for leaf in jax.tree.leaves(position)] == shapes:
            return state
        raise QuarterturnError(f"give one state of {self.game}, from init or step; for many, use jax.vmap")

    @functools.partial(jax.jit, static_argnums=0)
    def _init(self, key: jax.Array) -> State:
        seats = jnp.arange(self.num_players, dtype=jnp.int32)
        if self._like_pgx:  # ids that are partners get seats that are, so a team trades only with those of its size
            key, among, within = jax.random.split(key, 3)
            for size in set(map(len, self.game.teams)):
                teams = np.array([team for team in self.game.teams if len(team) == size], np.int32)
                dealt = jax.random.permutation(within, jax.random.permutation(among, teams), axis=1, independent=True)
                seats = seats.at[teams].set(dealt)
        if count := len(jax.tree.leaves(self._starts)[0]):
            drawn = jax.random.randint(key, (), 0, count)
            report = self._backend.show(jax.tree.map(lambda starts: jnp.asarray(starts)[drawn], self._starts))
        else:
            report = self._backend.start(key)
        return _begin(self._backend, report, seats, self._turn_limit)


# These are compiled apart from any environment, so that all those of one game share them.


@functools.partial(jax.jit, static_argnames="like_pgx")
def _step(state: State, action: jax.Array, like_pgx: bool) -> State:
    backend, position, seats, steps, turns_left = state.internals
    terminated, truncated = state.terminated.astype(bool), state.truncated.astype(bool)
    is_due, game = ~terminated & ~truncated, backend.game
    report = backend.play(position, jnp.where(is_due, action, NO_ACTION))

    forfeits = is_due & ~report.played & (report.phase != OVER)
    penalties = jnp.array([forfeit_rewards(game, offender) for offender in range(game.players)], jnp.float32)
    rewards = jnp.where(forfeits, penalties[report.mover], report.rewards)

    turns_left = turns_left - (report.played & (report.phase != MID_TURN)).astype(jnp.int32)
    at_limit = report.played & (turns_left <= 0)
    terminated |= forfeits | (report.phase == OVER) | (at_limit & like_pgx)
    return _begin(backend, report, seats, turns_left).replace(
        legal_action_mask=report.mask | terminated,
        rewards=rewards[seats] if like_pgx else rewards,
        terminated=terminated,
        truncated=(truncated | at_limit) & ~terminated,
        _step_count=steps + is_due.astype(jnp.int32),
    )


@jax.jit
def _observe(state: State, player_id: jax.Array) -> jax.Array:
    backend, position, seats, *_ = state.internals
    last = backend.game.players - 1
    seat = seats[player_id].clip(0, last)  # even that of a made-up state must be safe for the kernels
    return backend.observe(position, seat) & (player_id >= 0) & (player_id <= last)


@functools.partial(jax.jit, static_argnames="backend")
def _resume(backend: Backend, positions: Any, turns_left: int) -> State:
    seats = jnp.arange(backend.game.players, dtype=jnp.int32)
    return jax.vmap(lambda position: _begin(backend, backend.show(position), seats, turns_left))(positions)


def _begin(backend: Backend, report: Report, seats: jax.Array, turns_left: int | jax.Array) -> State:
    return State(
        current_player=jnp.argmax(seats == report.mover).astype(jnp.int32),
        observation=report.observation,
        legal_action_mask=report.mask | (report.phase == OVER),
        rewards=report.rewards,
        terminated=report.phase == OVER,
        truncated=jnp.bool_(False),
        _step_count=jnp.int32(0),
        _turns_left=jnp.int32(turns_left),
        _seats=seats,
        _position=report.position,
        _backend=backend,
    )


def _one_integer(name: str, value: Any) -> jax.Array:
    """As an int32. A number that is too large for one becomes negative."""
    number = jnp.asarray(value)
    if number.shape or not jnp.issubdtype(number.dtype, jnp.integer):
        raise QuarterturnError(f"{name} is one integer, not {number.dtype}{list(number.shape)}; for many, use jax.vmap")
    narrow = number.astype(jnp.int32)
    return narrow if number.dtype.itemsize <= 4 else jnp.where(narrow.astype(number.dtype) == number, narrow, -1)
