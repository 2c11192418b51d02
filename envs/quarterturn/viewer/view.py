"""All that the page needs to show a position: facts, shapes, frames and where to click."""

import collections
import itertools
from collections.abc import Mapping

from quarterturn.core.game import State, is_mid_turn, row_of, team_scores
from quarterturn.core.record import Record
from quarterturn.drawing import svg
from quarterturn.drawing.palette import seat_colour
from quarterturn.drawing.scene import FRAME_RATE
from quarterturn.drawing.shapes import Shape
from quarterturn.records.pictures import board, moving_boards
from quarterturn.viewer.questions import Json


def view(record: Record, animate: bool = False) -> Json:
    """The last position of a record."""
    states = record.states()
    state, last = states[-1], (states[-2], record.actions[-1]) if record.actions else None
    actions = [] if record.interruption else state.legal_actions()
    facts = _facts(record, states) | {
        "mover": state.mover if actions else None,
        "last": last and {"move": last[0].move(last[1]), "seat": last[0].mover},
    }
    if not state.game.engine.has_picture:
        return facts | {"diagram": state.diagram(), "legal": [{"move": state.move(action)} for action in actions]}
    painter, frames = (
        state.game.engine.painter,
        [*(moving_boards(*last) if last and animate else ()), board(state, last)],
    )
    # Frames share most of their shapes, so each is sent once and then named by its number.
    numbers = collections.defaultdict[Shape, int](itertools.count().__next__)
    return facts | {
        "size": (painter.width, painter.height),
        "style": svg.STYLE,
        "rate": FRAME_RATE,
        "frames": [[numbers[shape] for shape in frame] for frame in frames],
        "legal": [_legal_move(state, action, numbers) for action in actions],
        "shapes": [svg.element(shape) for shape in numbers],
    }


def _facts(record: Record, states: list[State]) -> Json:
    state, guide, seats = states[-1], record.game.definition.guide(), range(record.game.players)
    turn_takers = [before.mover for before, after in itertools.pairwise(states) if not is_mid_turn(after)]
    return {
        "text": str(record),
        "position": str(state),
        "again": is_mid_turn(state),
        "due": guide.due(row_of(state)) if guide and not state.is_over else "",
        "why": guide.why_over(row_of(state)) if guide and state.is_over else "",
        "winners": state.winners,
        "forfeit": record.forfeit,
        "scores": state.scores,
        "totals": team_scores(state),
        "turns": [turn_takers.count(seat) for seat in seats],
        "colours": [seat_colour(seat) for seat in seats],
    }


def _legal_move(state: State, action: int, numbers: Mapping[Shape, int]) -> Json:
    target = state.game.engine.painter.target(row_of(state), action)
    if target is None:
        return {"move": state.move(action)}
    spot = target.spot or [sum(axis) / len(axis) for axis in zip(*target.outline, strict=True)]
    return {
        "move": state.move(action),
        "outline": [[round(x, 1), round(y, 1)] for x, y in target.outline],
        "spot": [round(axis, 1) for axis in spot],
        "marks": [numbers[shape] for shape in target.marks],
        "preview": [numbers[shape] for shape in target.preview],
        "group": target.group,
    }
