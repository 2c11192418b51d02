"""The state of a game in JAX, and its pictures."""

from __future__ import annotations

import dataclasses
import itertools
import math
import os
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any, Literal, Self

import jax
import numpy as np

from quarterturn.adapters.jax.backend import Backend
from quarterturn.core.errors import QuarterturnError, one_of, positive_number
from quarterturn.core.game import picture_of, row_of
from quarterturn.drawing.shapes import Picture
from quarterturn.drawing.svg import svg
from quarterturn.outputs import PICTURE, write_output

MOST_PICTURES = 1024
NOTEBOOK_PICTURES = 16

Theme = Literal["light", "dark"] | None


@dataclasses.dataclass(frozen=True)
class State:
    """A pytree with pgx's fields. Under `jax.vmap`, each has a leading axis of games.

    A player's id is their seat, unless the environment was made with `like_pgx`. Pickle, Orbax and
    `flax.serialization` can each save it.

    Attributes:
        current_player: The id of the player who is to move, an int32.
        observation: What that player sees: booleans of shape `env.observation_shape`.
        legal_action_mask: Booleans of shape `(env.num_actions,)`. They are all true once the game has terminated, so
            that a softmax stays finite.
        rewards: What each id got for the last action: float32 of shape `(env.num_players,)`.
        terminated: Whether the game is over or forfeited.
        truncated: Whether the move limit has cut it off.
    """

    current_player: jax.Array
    observation: jax.Array
    legal_action_mask: jax.Array
    rewards: jax.Array
    terminated: jax.Array
    truncated: jax.Array
    _step_count: jax.Array  # pgx's scripts read it
    _turns_left: jax.Array
    _seats: jax.Array  # of each id
    _position: Any
    _backend: Backend = dataclasses.field(repr=False, metadata={"static": True})

    @property
    def env_id(self) -> str:
        """The game's name."""
        return self._backend.game.name

    @property
    def internals(self) -> tuple[Backend, Any, jax.Array, jax.Array, jax.Array]:
        """For the environment alone: the backend, its position, each id's seat, the steps taken and the turns left."""
        return self._backend, self._position, self._seats, self._step_count, self._turns_left

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed.

        Args:
            **changes: New values, by the name of the field.

        Returns:
            The copy.
        """
        return dataclasses.replace(self, **changes)

    def to_svg(self, *, color_theme: Theme = None, scale: float | None = None) -> str:
        """A picture of the game, or a grid of the games in a batch. It names seats, and does not work under `jit`.

        Args:
            color_theme: Accepted for pgx's scripts. The pictures have only one theme.
            scale: A factor for the picture's size.

        Returns:
            The text of an SVG file.

        Raises:
            QuarterturnError: If the game has no picture, a state holds no position, or there are over 1,024 games.
        """
        one_of("color_theme", "light" if color_theme is None else color_theme, ("light", "dark"))
        scale = positive_number("scale", 1 if scale is None else scale, 100)
        if not 1 <= (games := np.size(self.terminated)) <= MOST_PICTURES:
            raise QuarterturnError(
                f"a picture shows 1 to {MOST_PICTURES:,} games, not {games:,}; "
                "take some with jax.tree.map(lambda leaf: leaf[:16], states)"
            )
        return _grid(list(self._pictures()), scale)

    def save_svg(
        self, filename: str | os.PathLike[str], *, color_theme: Theme = None, scale: float | None = None
    ) -> None:
        """Write the picture that `to_svg` gives to a file.

        Args:
            filename: The file to write.
            color_theme: As for `to_svg`.
            scale: As for `to_svg`.

        Raises:
            QuarterturnError: If `to_svg` does, or the file holds something other than a picture. It is then unchanged.
        """
        with write_output(filename, PICTURE) as file:
            file.write(self.to_svg(color_theme=color_theme, scale=scale).encode())

    def _repr_html_(self) -> str | None:
        try:
            pictures = list(itertools.islice(self._pictures(), NOTEBOOK_PICTURES))
        except QuarterturnError:  # the notebook then shows the arrays
            return None
        games = np.size(self.terminated)
        caption = f"<p>The first {len(pictures)} of {games:,} games</p>" * (games > len(pictures))
        return _grid(pictures, 1 / math.sqrt(len(pictures))) + caption if pictures else None

    def _pictures(self) -> Iterator[Picture]:
        painter, states = self._backend.game.engine.painter, jax.device_get(self)
        for index in np.ndindex(np.shape(states.terminated)):
            state = jax.tree.map(lambda leaf, index=index: np.asarray(leaf)[index], states)
            backend, sealed, *_, turns_left = state.internals
            position, is_cut = backend.unpack(sealed), state.truncated or (state.terminated and turns_left <= 0)
            status = "truncated" if is_cut else f"player_{position.mover} forfeits" if state.terminated else None
            yield picture_of(position, painter.position(row_of(position)), status=None if position.is_over else status)


jax.tree_util.register_dataclass(State)


def _by_name(state: State) -> dict[str, Any]:
    leaves = jax.tree.leaves_with_path(state)
    return {jax.tree_util.keystr(path, simple=True, separator="."): leaf for path, leaf in leaves}


if find_spec("flax"):  # it saves only the types that it has been told of
    from flax import serialization

    def _restore(like: State, saved: dict[str, Any]) -> Any:
        leaves = serialization.from_state_dict(_by_name(like), saved)
        return jax.tree.unflatten(jax.tree.structure(like), leaves.values())

    serialization.register_serialization_state(State, _by_name, _restore)  # type: ignore[no-untyped-call]


def _grid(pictures: list[Picture], scale: float) -> str:
    columns, width, height = math.ceil(math.sqrt(len(pictures))), pictures[0].width, pictures[0].height
    across, down = columns * width, math.ceil(len(pictures) / columns) * height
    size = f'viewBox="0 0 {across} {down}" width="{across * scale:g}" height="{down * scale:g}"'
    cells = "".join(
        f'<g transform="translate({number % columns * width} {number // columns * height})">{svg(picture)}</g>\n'
        for number, picture in enumerate(pictures)
    )
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>\n{cells}</svg>\n'
