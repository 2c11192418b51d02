"""Whole pictures: a game's board, and below it the seats, the scores and who is to move."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from quarterturn.drawing import palette
from quarterturn.drawing.painter import Painter
from quarterturn.drawing.shapes import Picture, Shape, Text, box

FRAME_RATE = 25

# The legend's measures, under a board of the usual width. They grow with a wider one.
_WIDTH, _MARGIN, _GAP, _STATUS, _CARD = 560, 28, 10, 38, 44


class Legend(NamedTuple):
    teams: tuple[int, ...]  # that of each seat
    marked: tuple[int, ...]  # the mover, or the winners
    is_over: bool
    scores: tuple[int, ...] | None
    team_scores: tuple[int, ...] | None
    status: str
    move: str  # the last one, if it is known


def scene(painter: Painter, board: Iterable[Shape], legend: Legend, description: str) -> Picture:
    unit, rows = painter.width / _WIDTH, math.ceil(len(legend.teams) / 3)
    inset, top = (_MARGIN + 2) * unit, painter.height + _STATUS / 2 * unit - 4 * unit
    height = painter.height + (_STATUS + rows * (_CARD + _GAP) + _MARGIN - _GAP - 4) * unit
    width, height = 2 * math.ceil(painter.width / 2), 2 * math.ceil(height / 2)  # video encoders need even sizes
    status = Text((inset, top), legend.status, 19 * unit, palette.INK, "start")
    shapes = [box(0, 0, width, height, palette.PAPER), *board, status, *_cards(painter, legend, rows, unit)]
    if legend.move:
        shapes.append(Text((width - inset, top), f"last move {legend.move}", 16 * unit, palette.MUTED, "end"))
    return Picture(width, height, tuple(shapes), description)


def _cards(painter: Painter, legend: Legend, rows: int, unit: float) -> Iterator[Shape]:
    """One for each seat, outlined if it is to move or has won."""
    columns = math.ceil(len(legend.teams) / rows)
    pitch = (_WIDTH - 2 * _MARGIN + _GAP) / columns
    for seat, team in enumerate(legend.teams):
        row, column = divmod(seat, columns)
        left, top = (_MARGIN + column * pitch) * unit, painter.height + (_STATUS + row * (_CARD + _GAP)) * unit
        right, bottom, middle = left + (pitch - _GAP) * unit, top + _CARD * unit, top + _CARD / 2 * unit
        if seat in legend.marked:
            edge = 2.5 * unit
            yield box(left, top, right, bottom, palette.seat_colour(seat), 12 * unit)
            inside = palette.GLOW if legend.is_over else palette.WHITE
            yield box(left + edge, top + edge, right - edge, bottom - edge, inside, 12 * unit - edge)
        else:
            yield box(left, top, right, bottom, palette.CARD, 12 * unit)
        yield from painter.badge(seat, (left + 23 * unit, middle), 14 * unit)
        lift = 8 * unit if legend.teams.count(team) > 1 else 0
        yield Text((left + 44 * unit, middle - lift), f"player_{seat}", 16 * unit, palette.INK, "start")
        if lift:
            points = f" has {legend.team_scores[team]}" if legend.team_scores else ""
            yield Text((left + 44 * unit, middle + 10 * unit), f"team {team}{points}", 12 * unit, palette.INK, "start")
        if legend.scores is not None:
            yield Text((right - 12 * unit, middle), str(legend.scores[seat]), 21 * unit, palette.INK, "end")
