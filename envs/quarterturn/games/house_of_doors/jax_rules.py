"""The rules of House of Doors, in JAX, on the numbering of `geometry.py`. A set of a cell's sides is four bits."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from quarterturn.authoring import MID_TURN, MOVER, NEW_TURN, OVER, PHASE, Bytes, JaxRules, grid
from quarterturn.games.house_of_doors.encoding import DOORS, LOCKED, TOKENS
from quarterturn.games.house_of_doors.geometry import KINDS, NO_CELL, effects, sides_where, way_out
from quarterturn.games.house_of_doors.notation import SIDES, Notation

ALL_SIDES = 0b1111


class Position(NamedTuple):
    tokens: Any  # the cell of each seat's
    doors: Any  # for each cell, the sides that have one
    locked: Any  # the same, for the door that the first action swung
    mover: Any
    is_second: Any  # whether the second action is due


class DoorsRules(JaxRules[Position]):
    def __init__(self, game: Notation) -> None:
        self.game, geometry = game, game.geometry
        self.cells = jnp.arange(game.size**2, dtype=jnp.int32)
        self.sides_facing = jnp.array(sides_where(geometry.neighbours))  # [a cell or NO_CELL, cell]
        self.sides_on = jnp.array(sides_where(geometry.edges))  # [an edge or NO_EDGE, cell]
        self.effects = jnp.array(effects(geometry, game.push), jnp.int32)

    def start(self, key: jax.Array) -> Position:
        """A random start is drawn again until neither token is shut in."""
        if not self.game.random_start:
            return Position(*(jnp.array(rows[0]) for rows in self.from_rows(self.game.tables.start[None])))

        def draw(last: tuple[jax.Array, Position]) -> tuple[jax.Array, Position]:
            key, for_tokens, for_doors = jax.random.split(last[0], 3)
            tokens = jax.random.choice(for_tokens, self.cells, (2,), replace=False)
            doors = jax.random.choice(for_doors, self.sides_on[:-1], (self.game.options["doors"],), replace=False)
            return key, _new_turn(tokens, doors.sum(axis=0, dtype=jnp.uint16), jnp.int32(0))

        def is_shut_in(drawn: tuple[jax.Array, Position]) -> jax.Array:
            return ~self.allowed(drawn[1]).any() | ~self.allowed(drawn[1]._replace(mover=1)).any()

        walled_up = _new_turn(self.cells[:2], jnp.full(len(self.cells), ALL_SIDES, jnp.uint16), jnp.int32(0))
        return jax.lax.while_loop(is_shut_in, draw, (key, walled_up))[1]

    def allowed(self, position: Position) -> jax.Array:
        """For each cell, a bit for each kind of action that is legal there."""
        tokens, doors, locked, mover, is_second = position
        is_mine, is_taken = self.cells == tokens[mover], (self.cells == tokens[0]) | (self.cells == tokens[1])
        # A door, the rim or the other token blocks a token.
        blocked = doors | self.sides_facing[NO_CELL] | self.sides_facing[tokens[0]] | self.sides_facing[tokens[1]]
        kinds = jnp.where(is_mine, ~blocked & ALL_SIDES, 0)
        # A door swings to a free side, clockwise or anticlockwise, and pushes any token in its cell.
        for kind, landing in (4, 1), (8, 3):
            cannot_push = jnp.where(is_taken, _further(blocked, way_out(kind, self.game.push)), 0)
            kinds |= (doors & ~locked & ~_further(doors, landing) & ~cannot_push) << kind
        # The first action must move the mover's own token.
        return jnp.where(is_mine | is_second, kinds, 0)

    def legal_actions(self, position: Position) -> jax.Array:
        return _flags(self.allowed(position)).ravel()

    def play(self, position: Position, action: jax.Array) -> Position:
        """A turn is two actions, but it ends after the first if there is no second."""
        destination, leaves, lands = self.effects[action]
        tokens = jnp.where(position.tokens == action // KINDS, destination, position.tokens)
        doors = position.doors ^ self.sides_on[leaves] ^ self.sides_on[lands]
        second = Position(tokens, doors, self.sides_on[lands], position.mover, True)
        choose = functools.partial(jnp.where, ~position.is_second & self.allowed(second).any())
        return Position(*map(choose, second, _new_turn(tokens, doors, 1 - position.mover)))

    def mover(self, position: Position) -> jax.Array:
        return jnp.asarray(position.mover)

    def phase(self, position: Position) -> jax.Array:
        """A seat with no first action is shut in."""
        return jnp.where(position.is_second, MID_TURN, jnp.where(self.allowed(position).any(), NEW_TURN, OVER))

    def rewards(self, before: Position, after: Position) -> jax.Array:
        """The seat that is shut in loses."""
        return jnp.where(self.phase(after) == OVER, jnp.where(jnp.int32([0, 1]) == after.mover, -1.0, 1.0), 0)

    def observe(self, position: Position, seat: jax.Array) -> jax.Array:
        tokens, doors, locked, mover, is_second = position
        marks = self.cells == tokens[seat], self.cells == tokens[1 - seat], mover == seat, is_second
        planes = sum((mark.astype(jnp.uint16) << plane for plane, mark in enumerate(marks)), doors << 4 | locked << 8)
        return _flags(planes).reshape(self.game.observation_shape)

    def from_rows(self, rows: Bytes) -> Position:
        tokens, movers = rows[:, TOKENS : TOKENS + 2].astype(np.int32), rows[:, MOVER].astype(np.int32)
        sides = rows[:, DOORS : DOORS + len(self.cells)].astype(np.uint16)
        return Position(tokens, sides & ALL_SIDES, sides >> LOCKED, movers, rows[:, PHASE] == MID_TURN)

    def to_text(self, position: Position) -> str:
        cells = [grid.cell_name((file, rank)) for rank in range(self.game.size) for file in range(self.game.size)]
        doors, locked = (
            [cells[cell] + SIDES[side] for cell, side in self.game.geometry.edge_names if sides[cell] >> side & 1]
            for sides in (position.doors, position.locked)
        )
        second = ["=".join(["second", *locked])] if position.is_second else []
        return " ".join([*(cells[cell] for cell in position.tokens), *doors, f"turn={position.mover}", *second])


def _new_turn(tokens: jax.Array, doors: jax.Array, mover: jax.Array) -> Position:
    return Position(tokens, doors, jnp.zeros_like(doors), mover, jnp.bool_(False))


def _further(sides: jax.Array, notches: int) -> jax.Array:
    """Each side gets the bit of the one that lies so many notches further clockwise."""
    return (sides >> notches | sides << 4 - notches) & ALL_SIDES


def _flags(bits: jax.Array) -> jax.Array:
    return bits[:, None] & (1 << np.arange(KINDS, dtype=np.uint16))[None] != 0
