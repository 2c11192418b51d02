"""All that the page needs to show a position: shapes, frames and where to click."""

from collections.abc import Iterable
from typing import Any

from quarterturn.core.game import State, describe, row_of
from quarterturn.core.pictures import animate, draw
from quarterturn.core.record import Record
from quarterturn.drawing import svg
from quarterturn.drawing.palette import seat_colour
from quarterturn.drawing.scene import FRAME_RATE
from quarterturn.drawing.shapes import Shape


def view(record: Record, animated: bool) -> dict[str, Any]:
    """The last position of a record."""
    states = record.states()
    state, last = states[-1], (states[-2], record.actions[-1]) if record.actions else None
    ending = record.interruption
    actions = [] if ending else state.legal_actions()
    answer = {
        "status": ending or describe(state),
        "mover": state.mover if actions else None,
        "position": str(state),
        "last": last and {"move": last[0].move(last[1]), "seat": last[0].mover},
        "colours": [seat_colour(seat) for seat in range(state.game.players)],
    }
    if not state.game._engine.has_picture:
        return answer | {"diagram": state.diagram(), "legal": [{"move": state.move(action)} for action in actions]}
    frames = list(animate(*last, ending)) if last and animated else [draw(state, last, ending)]
    table = _ShapeTable()
    return answer | {
        "size": [frames[0].width, frames[0].height],
        "style": svg.STYLE,
        "rate": FRAME_RATE,
        "frames": [table.numbers(frame.shapes) for frame in frames],
        "legal": [_legal_move(state, action, table) for action in actions],
        "shapes": table.elements(),
    }


class _ShapeTable:
    """Frames share most of their shapes, so each is sent once and then named by its number."""

    def __init__(self) -> None:
        self._numbers: dict[Shape, int] = {}

    def numbers(self, shapes: Iterable[Shape]) -> list[int]:
        return [self._numbers.setdefault(shape, len(self._numbers)) for shape in shapes]

    def elements(self) -> list[tuple[str, dict[str, str], str]]:
        return [svg.element(shape) for shape in self._numbers]


def _legal_move(state: State, action: int, table: _ShapeTable) -> dict[str, Any]:
    target = state.game._engine.painter.target(row_of(state), action)
    if target is None:
        return {"move": state.move(action)}
    return {
        "move": state.move(action),
        "outline": [[round(x, 1), round(y, 1)] for x, y in target.outline],
        "marks": table.numbers(target.marks),
        "preview": table.numbers(target.preview),
        "group": target.group,
    }
