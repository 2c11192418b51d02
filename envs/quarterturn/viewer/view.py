"""All that the page needs to show a position: facts, shapes, frames and where to click."""

import itertools
from collections.abc import Iterable, Sequence

from quarterturn.core.game import State, describe, row_of
from quarterturn.core.hooks import MID_TURN, PHASE
from quarterturn.core.record import Record
from quarterturn.drawing import svg
from quarterturn.drawing.palette import seat_colour
from quarterturn.drawing.scene import FRAME_RATE
from quarterturn.drawing.shapes import Point, Shape
from quarterturn.records.pictures import LastMove, animate, board, draw, moving_boards
from quarterturn.viewer.questions import Json


def view(record: Record, animated: bool, bare: bool) -> Json:
    """The last position of a record. A `bare` picture is the board alone, without the seats' cards."""
    states = record.states()
    state, last = states[-1], (states[-2], record.actions[-1]) if record.actions else None
    actions = [] if record.interruption else state.legal_actions()
    facts = _facts(record, states) | {
        "mover": state.mover if actions else None,
        "last": last and {"move": last[0].move(last[1]), "seat": last[0].mover},
    }
    if not state.game.engine.has_picture:
        return facts | {"diagram": state.diagram(), "legal": [{"move": state.move(action)} for action in actions]}
    size, frames = _frames(state, last, animated, bare, record.interruption)
    table = _ShapeTable()
    return facts | {
        "size": size,
        "style": svg.STYLE,
        "rate": FRAME_RATE,
        "frames": [table.numbers(frame) for frame in frames],
        "legal": [_legal_move(state, action, table) for action in actions],
        "shapes": table.elements(),
    }


def _facts(record: Record, states: list[State]) -> Json:
    state, guide, seats = states[-1], record.game.definition.guide(), range(record.game.players)
    turn_takers = [before.mover for before, after in itertools.pairwise(states) if not _is_mid_turn(after)]
    return {
        "text": str(record),
        "position": str(state),
        "status": record.interruption or describe(state),
        "again": _is_mid_turn(state),
        "due": guide.due(row_of(state)) if guide and not state.is_over else "",
        "why": guide.why_over(row_of(state)) if guide and state.is_over else "",
        "winners": state.winners,
        "forfeit": record.forfeit,
        "scores": state.scores,
        "turns": [turn_takers.count(seat) for seat in seats],
        "colours": [seat_colour(seat) for seat in seats],
    }


def _is_mid_turn(state: State) -> bool:
    return bool(row_of(state)[PHASE] == MID_TURN)


def _frames(
    state: State, last: LastMove | None, animated: bool, bare: bool, status: str | None
) -> tuple[Point, Sequence[Iterable[Shape]]]:
    if bare:
        painter = state.game.engine.painter
        return (painter.width, painter.height), [
            *(moving_boards(*last) if last and animated else ()),
            board(state, last),
        ]
    pictures = list(animate(*last, status)) if last and animated else [draw(state, last, status)]
    return (pictures[0].width, pictures[0].height), [picture.shapes for picture in pictures]


class _ShapeTable:
    """Frames share most of their shapes, so each is sent once and then named by its number."""

    def __init__(self) -> None:
        self._numbers: dict[Shape, int] = {}

    def numbers(self, shapes: Iterable[Shape]) -> list[int]:
        return [self._numbers.setdefault(shape, len(self._numbers)) for shape in shapes]

    def elements(self) -> list[tuple[str, dict[str, str], str]]:
        return [svg.element(shape) for shape in self._numbers]


def _legal_move(state: State, action: int, table: _ShapeTable) -> Json:
    target = state.game.engine.painter.target(row_of(state), action)
    if target is None:
        return {"move": state.move(action)}
    spot = target.spot or [sum(axis) / len(axis) for axis in zip(*target.outline, strict=True)]
    return {
        "move": state.move(action),
        "outline": [[round(x, 1), round(y, 1)] for x, y in target.outline],
        "spot": [round(axis, 1) for axis in spot],
        "marks": table.numbers(target.marks),
        "preview": table.numbers(target.preview),
        "group": target.group,
    }
