"""Positions and actions as pictures."""

from collections.abc import Iterator
from typing import TypeAlias

from quarterturn.core.game import State, picture_of, row_of
from quarterturn.drawing.scene import FRAME_RATE
from quarterturn.drawing.shapes import Picture

LastMove: TypeAlias = tuple[State, int]  # the position before it, and its action

MAX_SECONDS = 3  # of one action; a longer one is played faster


def draw(state: State, last: LastMove | None = None, status: str | None = None) -> Picture:
    """A position, with marks of the move that led to it. A `status` replaces the position's own."""
    painter = state.game._engine.painter
    if last is None:
        return picture_of(state, painter.position(row_of(state)), "", status)
    before, action = last
    return picture_of(state, painter.move(row_of(before), action, row_of(state), 1), before.move(action), status)


def duration(before: State, action: int) -> float:
    return min(before.game._engine.painter.seconds(row_of(before), action), MAX_SECONDS)


def animate(before: State, action: int, status: str | None = None, rate: float = FRAME_RATE) -> Iterator[Picture]:
    """The frames of an action. The last is what `draw` gives."""
    painter, after, frames = before.game._engine.painter, before.play(action), round(duration(before, action) * rate)
    for frame in range(1, frames):
        yield picture_of(
            before, painter.move(row_of(before), action, row_of(after), frame / frames), before.move(action)
        )
    yield draw(after, (before, action), status)
