"""Positions and actions as pictures."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from quarterturn.core.game import State, picture_of, row_of
from quarterturn.drawing.scene import FRAME_RATE
from quarterturn.drawing.shapes import Picture, Shape

LastMove: TypeAlias = tuple[State, int]  # the position before it, and its action

MAX_SECONDS = 3  # of one action; a longer one is played faster


def board(state: State, last: LastMove | None = None) -> Iterable[Shape]:
    """A position's board, with marks of the move that led to it."""
    painter = state.game.engine.painter
    return painter.move(row_of(last[0]), last[1], row_of(state), 1) if last else painter.position(row_of(state))


def moving_boards(before: State, action: int, rate: float = FRAME_RATE) -> Iterator[Iterable[Shape]]:
    """The board in each frame of an action but the last."""
    painter, after, frames = before.game.engine.painter, before.play(action), round(duration(before, action) * rate)
    return (painter.move(row_of(before), action, row_of(after), frame / frames) for frame in range(1, frames))


def duration(before: State, action: int) -> float:
    return min(before.game.engine.painter.seconds(row_of(before), action), MAX_SECONDS)


def draw(state: State, last: LastMove | None = None, status: str | None = None) -> Picture:
    """The board above the seats' cards. A `status` replaces the position's own."""
    return picture_of(state, board(state, last), last[0].move(last[1]) if last else "", status)


def animate(before: State, action: int, status: str | None = None, rate: float = FRAME_RATE) -> Iterator[Picture]:
    """The frames of an action. The last is what `draw` gives."""
    for shapes in moving_boards(before, action, rate):
        yield picture_of(before, shapes, before.move(action))
    yield draw(before.play(action), (before, action), status)
