"""A game's rules in JAX, which run wherever JAX does."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from quarterturn.adapters.jax.backend import Backend, Report
from quarterturn.core.game import Game, State
from quarterturn.core.hooks import OVER
from quarterturn.jit.arrays import Bytes

Sealed = tuple[Any, Any]  # a seal, and a position of the rules


class DeviceBackend(Backend):
    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self._seal = np.uint32(int(self.secret) >> 32 | 1)
        with jax.ensure_compile_time_eval():  # its tables outlive any trace that is under way
            rules = game.definition.jax_rules()
        assert rules is not None
        self.rules = rules

    def start(self, key: jax.Array) -> Report:
        return self.show((jnp.asarray(self._seal), self.rules.start(key)))

    def play(self, position: Sealed, action: jax.Array) -> Report:
        (seal, before), in_range = position, jnp.clip(action, 0, self.game.num_actions - 1)
        is_live = (seal == self._seal) & (self.rules.phase(before) != OVER)
        played = is_live & (action == in_range) & self.rules.is_legal(before, in_range)
        after = jax.tree.map(functools.partial(jnp.where, played), self.rules.play(before, in_range), before)
        rewards = jnp.where(played, self.rules.rewards(before, after), 0).astype(jnp.float32)
        return self.show((seal, after))._replace(played=played, rewards=rewards)

    def show(self, position: Sealed) -> Report:
        seal, own = position
        mover = self.rules.mover(own).astype(jnp.int32)
        return Report(
            position=position,
            mover=mover,
            phase=jnp.where(seal == self._seal, self.rules.phase(own), OVER).astype(jnp.int32),
            observation=self.observe(position, mover),
            mask=self.rules.legal_actions(own),
            played=False,
            rewards=jnp.zeros(self.game.players, jnp.float32),
        )

    def observe(self, position: Sealed, seat: jax.Array) -> jax.Array:
        return self.rules.observe(position[1], seat)

    def pack(self, rows: Bytes) -> Sealed:
        return np.full(len(rows), self._seal), self.rules.from_rows(rows)

    def unpack(self, position: Sealed) -> State:
        seal, own = position
        if seal != self._seal:
            raise self.no_position()
        return self.game.parse(self.rules.to_text(own))
