"""Whole pictures: a game's board, and below it the seats, the scores and who is to move."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeAlias

from quarterturn.core.hooks import MID_TURN, PHASE
from quarterturn.drawing import palette
from quarterturn.drawing.shapes import Picture, Shape, Text, box

if TYPE_CHECKING:
    from quarterturn.core.game import Game, State

LastMove: TypeAlias = tuple["State", int]  # the position before it, and its action

FRAME_RATE = 25
MAX_SECONDS = 3  # of one action; a longer one is played faster

# The legend's measures, under a board of the usual width. They grow with a wider one.
_WIDTH, _MARGIN, _GAP, _STATUS, _CARD = 560, 28, 10, 38, 44


def draw(state: State, last: LastMove | None = None, status: str | None = None) -> Picture:
    """A position, with marks of the move that led to it. A `status` replaces the position's own."""
    painter = state.game.painter
    if last is None:
        return _picture([*painter.position(state.array())], state, "", status)
    before, action = last
    return _picture([*painter.move(before.array(), action, state.array(), 1)], state, before.move(action), status)


def animate(before: State, action: int, status: str | None = None, rate: float = FRAME_RATE) -> Iterator[Picture]:
    """The frames of an action. The last is what `draw` gives."""
    painter, after = before.game.painter, before.play(action)
    frames = round(min(painter.seconds(before.array(), action), MAX_SECONDS) * rate)
    for frame in range(1, frames):
        board = [*painter.move(before.array(), action, after.array(), frame / frames)]
        yield _picture(board, before, before.move(action), None)
    yield draw(after, (before, action), status)


def describe(state: State) -> str:
    """Who is to move, or who has won."""
    if not state.is_over:
        return f"player_{state.mover} {'moves again' if state.packed[PHASE] == MID_TURN else 'to move'}"
    if len(state.winners) == 1:
        return f"player_{state.winners[0]} wins"
    if len(state.winners) == state.game.players:
        return "a draw"
    return f"players {', '.join(map(str, state.winners))} share the win"


def _picture(board: list[Shape], state: State, move: str, status: str | None) -> Picture:
    game, status = state.game, status or describe(state)
    width, unit = game.painter.width, game.painter.width / _WIDTH
    top = game.painter.height + _STATUS / 2 * unit - 4 * unit
    height = game.painter.height + (_STATUS + _rows(game) * (_CARD + _GAP) + _MARGIN - _GAP - 4) * unit
    width, height = 2 * math.ceil(width / 2), 2 * math.ceil(height / 2)  # video encoders need even sizes
    shapes = [
        box(0, 0, width, height, palette.PAPER),
        *board,
        Text(((_MARGIN + 2) * unit, top), status, 19 * unit, palette.INK, "start"),
        *_cards(state, unit),
    ]
    if move:
        shapes.append(Text((width - (_MARGIN + 2) * unit, top), f"last move {move}", 16 * unit, palette.MUTED, "end"))
    return Picture(width, height, tuple(shapes), f"{game.name}: {state}; {status}")


def _rows(game: Game) -> int:
    return math.ceil(game.players / 3)


def _cards(state: State, unit: float) -> Iterator[Shape]:
    """One for each seat, outlined if it is to move or has won."""
    game, scores = state.game, state.scores
    columns = math.ceil(game.players / _rows(game))
    pitch = (_WIDTH - 2 * _MARGIN + _GAP) / columns
    for seat in range(game.players):
        row, column = divmod(seat, columns)
        left, top = (_MARGIN + column * pitch) * unit, game.painter.height + (_STATUS + row * (_CARD + _GAP)) * unit
        right, bottom, middle = left + (pitch - _GAP) * unit, top + _CARD * unit, top + _CARD / 2 * unit
        if seat in (state.winners or (state.mover,)):
            edge = 2.5 * unit
            yield box(left, top, right, bottom, palette.seat_colour(seat), 12 * unit)
            inside = palette.GLOW if state.is_over else palette.WHITE
            yield box(left + edge, top + edge, right - edge, bottom - edge, inside, 12 * unit - edge)
        else:
            yield box(left, top, right, bottom, palette.CARD, 12 * unit)
        yield from game.painter.badge(seat, (left + 23 * unit, middle), 14 * unit)
        yield Text((left + 44 * unit, middle), f"player_{seat}", 16 * unit, palette.INK, "start")
        if scores is not None:
            yield Text((right - 12 * unit, middle), str(scores[seat]), 21 * unit, palette.INK, "end")
