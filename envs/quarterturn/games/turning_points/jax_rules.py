"""The rules of Turning Points, in JAX. Cells and directions are numbered as in `geometry.py`."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from quarterturn.authoring import MOVER, NEW_TURN, OVER, Bytes, JaxRules, grid
from quarterturn.games.turning_points.geometry import EMPTY, HOLE, NO_CELL, cells_seen, planes_of_marks
from quarterturn.games.turning_points.notation import Notation
from quarterturn.games.turning_points.tables import cell_bytes


class Position(NamedTuple):
    marks: Any  # uint8, for each cell
    mover: Any
    cells_left: Any


class PointsRules(JaxRules[Position]):
    def __init__(self, game: Notation) -> None:
        self.game, geometry = game, game.geometry
        self.players, (self.cells, self.directions) = len(geometry.sides), geometry.neighbours.shape
        self.neighbours = jnp.array(geometry.neighbours, jnp.int32)
        self.cells_seen = jnp.array(cells_seen(geometry), jnp.int32)
        self.directions_seen = jnp.array(np.argsort(geometry.facings), jnp.uint8)  # [seat, direction in its view]
        self.planes = jnp.array(planes_of_marks(geometry))

    def start(self, key: jax.Array) -> Position:
        """The board is empty. In the variant with holes, some of its cells are taken out at random."""
        (fewest, most), holes, order = self.game.holes, jnp.int32(0), jnp.arange(self.cells, dtype=jnp.int32)
        if most:
            how_many, where = jax.random.split(key)
            holes = jax.random.randint(how_many, (), fewest, most + 1, jnp.int32)
            order = jax.random.permutation(where, order)
        return Position(jnp.where(order < holes, HOLE, EMPTY).astype(jnp.uint8), jnp.int32(0), self.cells - holes)

    def is_legal(self, position: Position, action: jax.Array) -> jax.Array:
        """An arrow goes on an empty cell, and may face in any direction."""
        return _at(position.marks, self.cells_seen[position.mover, action // self.directions]) == EMPTY

    def legal_actions(self, position: Position) -> jax.Array:
        return jnp.repeat(_at(position.marks, self.cells_seen[position.mover]) == EMPTY, self.directions)

    def play(self, position: Position, action: jax.Array) -> Position:
        """A placed arrow sets off a chain, which stops at one that faces an empty cell, a hole or the rim."""

        def turn_next(link: tuple[jax.Array, jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array, jax.Array]:
            marks, cell, direction = link
            faced = self.neighbours[cell, direction]
            mark = _at(marks, faced)
            turned = jnp.where(mark < EMPTY, (mark + 1) % self.directions, mark)
            return _put(marks, faced, turned), faced, turned

        marks, mover, cells_left = position
        square, way = divmod(action, self.directions)
        cell, direction = self.cells_seen[mover, square], self.directions_seen[mover, way]
        placed = _put(marks, cell, direction), cell, direction
        marks, _, _ = jax.lax.while_loop(lambda link: link[2] < EMPTY, turn_next, placed)
        return Position(marks, (mover + 1) % self.players, cells_left - 1)

    def mover(self, position: Position) -> jax.Array:
        return jnp.asarray(position.mover)

    def phase(self, position: Position) -> jax.Array:
        """The game ends once the board is full."""
        return jnp.where(position.cells_left == 0, OVER, NEW_TURN)

    def scores(self, position: Position) -> jax.Array:
        """For each team, a point for each arrow that faces the side of one of its seats."""
        by_seat = jnp.stack([(position.marks == side).sum() for side in self.game.seats])
        return by_seat.reshape(-1, self.game.teams).sum(axis=0).astype(jnp.float32)

    def rewards(self, before: Position, after: Position) -> jax.Array:
        """The teams with the top score share the win. The margin is the lead over the mean of the others."""
        teams, scores, alone = self.game.teams, self.scores(after), self.game.alone
        if self.game.options["reward"] == "margin":
            gains = scores - self.scores(before)
            by_team = (teams * gains - gains.sum()) / ((teams - 1) * self.cells)
        elif alone is not None:
            by_team = jnp.where(after.cells_left == 0, jnp.sign(scores - scores.at[alone].set(0).max()), 0)
        else:
            wins = (scores == scores.max()).astype(jnp.float32)
            shares = (teams * wins - wins.sum()) / ((teams - 1) * wins.sum())  # in this form a draw is exactly 0
            by_team = jnp.where(after.cells_left == 0, shares, 0)
        if alone is not None:  # the others share the opposite
            return jnp.divide(by_team[alone], jnp.where(jnp.arange(teams) == alone, 1, 1 - teams))
        return jnp.tile(by_team, self.players // teams)

    def observe(self, position: Position, seat: jax.Array) -> jax.Array:
        marks = _at(position.marks, self.cells_seen[seat])
        return self.planes[seat, position.mover, marks].reshape(self.game.observation_shape)

    def from_rows(self, rows: Bytes) -> Position:
        meanings = np.full(256, HOLE, np.uint8)
        meanings[1 << np.arange(self.directions + 1)] = [*range(self.directions), EMPTY]
        marks = meanings[rows[:, cell_bytes(self.game.geometry)]]
        return Position(marks, rows[:, MOVER].astype(np.int32), (marks == EMPTY).sum(axis=1, dtype=np.int32))

    def to_text(self, position: Position) -> str:
        endings = dict(enumerate(self.game.directions))
        marked = zip(self.game.board.cells, position.marks.tolist(), strict=True)
        return " ".join(grid.cell_name(at) + endings.get(mark, "#") for at, mark in marked if mark != EMPTY) or "-"


def _at(marks: jax.Array, cells: jax.Array) -> jax.Array:
    return jnp.where(cells == NO_CELL, HOLE, marks[cells])


def _put(marks: jax.Array, cell: jax.Array, mark: jax.Array) -> jax.Array:
    """Rewriting the whole board is faster than a scatter."""
    return jnp.where(jnp.arange(len(marks), dtype=jnp.int32) == cell, mark, marks)
