"""The course of an episode, in JAX: player ids, forfeits and the move limit."""

import functools
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from quarterturn.adapters.jax.backend import Backend, Report
from quarterturn.adapters.jax.state import State
from quarterturn.core.hooks import MID_TURN, OVER
from quarterturn.core.steps import forfeit_rewards

_compiled = functools.partial(jax.jit, static_argnums=0)  # so that a call outside `jit` is one program too


@dataclass(frozen=True)
class Course:
    """It is a value, so that all environments of one game share its compiled methods."""

    backend: Backend
    like_pgx: bool

    def deal(self, key: jax.Array) -> tuple[jax.Array, jax.Array]:
        """A key for the start, and the seat of each id. Ids that are partners get seats that are."""
        if not self.like_pgx:
            return key, self._in_order()
        key, among_teams, within_teams = jax.random.split(key, 3)
        teams = np.array(self.backend.game.teams, np.int32)
        dealt = jax.random.permutation(within_teams, jax.random.permutation(among_teams, teams), 1, independent=True)
        return key, self._in_order().at[teams].set(dealt)

    def begin(self, report: Report, seats: jax.Array, turn_limit: int) -> State:
        is_over = report.phase == OVER
        return self._state(report, seats, is_over, jnp.bool_(False), jnp.int32(0), jnp.int32(turn_limit))

    @_compiled
    def resume(self, positions: Any, turn_limit: int) -> State:
        """A state for each position."""
        return jax.vmap(lambda each: self.begin(self.backend.show(each), self._in_order(), turn_limit))(positions)

    @_compiled
    def step(self, state: State, action: jax.Array) -> State:
        terminated, truncated = state.terminated.astype(bool), state.truncated.astype(bool)
        is_due, game = ~terminated & ~truncated, self.backend.game
        report = self.backend.play(state._position, action, is_due)

        forfeits = is_due & ~report.played & (report.phase != OVER)
        penalties = jnp.array([forfeit_rewards(game, offender) for offender in range(game.players)], jnp.float32)
        report = report._replace(rewards=jnp.where(forfeits, penalties[report.mover], report.rewards))

        turns_left = state._turns_left - (report.played & (report.phase != MID_TURN)).astype(jnp.int32)
        at_limit = report.played & (turns_left <= 0)
        terminated |= forfeits | (report.phase == OVER) | (at_limit & self.like_pgx)
        steps = state._step_count + is_due.astype(jnp.int32)
        return self._state(report, state._seats, terminated, (truncated | at_limit) & ~terminated, steps, turns_left)

    @_compiled
    def observe(self, state: State, player_id: jax.Array) -> jax.Array:
        last = self.backend.game.players - 1
        seat = state._seats[player_id].clip(0, last)  # even that of a made-up state must be safe for the kernels
        return self.backend.observe(state._position, seat) & (player_id >= 0) & (player_id <= last)

    def _in_order(self) -> jax.Array:
        return jnp.arange(self.backend.game.players, dtype=jnp.int32)

    def _state(
        self,
        report: Report,
        seats: jax.Array,
        terminated: jax.Array,
        truncated: jax.Array,
        steps: jax.Array,
        turns_left: jax.Array,
    ) -> State:
        return State(
            current_player=jnp.argmax(seats == report.mover).astype(jnp.int32) if self.like_pgx else report.mover,
            observation=report.observation,
            legal_action_mask=report.mask | terminated,
            rewards=report.rewards[seats] if self.like_pgx else report.rewards,
            terminated=terminated,
            truncated=truncated,
            _step_count=steps,
            _turns_left=turns_left,
            _seats=seats,
            _position=report.position,
            _backend=self.backend,
        )
