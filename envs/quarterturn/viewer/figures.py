"""Small pictures for the page, and the guide that is made of them."""

from collections.abc import Sequence

from quarterturn.core.defining.guide import Figure, Lesson
from quarterturn.core.game import Game, State, build, row_of
from quarterturn.drawing import svg
from quarterturn.drawing.painter import plain_badge
from quarterturn.drawing.shapes import Shape, bounds
from quarterturn.records.pictures import LastMove, board
from quarterturn.viewer.questions import Json


def sketch(state: State, last: LastMove | None = None, show_legal: bool = False) -> Json:
    if not state.game.engine.has_picture:
        return {"diagram": state.diagram()}
    painter = state.game.engine.painter
    targets = (painter.target(row_of(state), action) for action in state.legal_actions() if show_legal)
    marks = (mark for target in targets if target for mark in target.marks)
    return _picture([*board(state, last), *marks])


def badges(game: Game) -> list[Json]:
    badge = game.engine.painter.badge if game.engine.has_picture else plain_badge
    return [_picture([*badge(seat, (0, 0), 15)]) for seat in range(game.players)]


def how_to_play(game: Game) -> Json:
    guide = game.definition.guide()
    legend = game.engine.painter.legend() if game.engine.has_picture else {}
    return {
        "lessons": [_lesson(lesson, game) for lesson in (guide.lessons() if guide else ())],
        "legend": [_picture(shapes) | {"meaning": meaning} for meaning, shapes in legend.items()],
    }


def _lesson(lesson: Lesson, game: Game) -> Json:
    if lesson.options is not None:
        game = build(type(game.definition), lesson.options)
    return {"title": lesson.title, "text": lesson.text, "figures": [_figure(each, game) for each in lesson.figures]}


def _figure(figure: Figure, game: Game) -> Json:
    state, last = game.parse(figure.position), None
    for move in figure.moves.split():
        state, last = state.play(move), (state, state.action(move))
    return sketch(state, last, figure.show_legal) | {"caption": figure.caption}


def _picture(shapes: Sequence[Shape]) -> Json:
    return {"box": bounds(shapes), "style": svg.STYLE, "shapes": [svg.element(shape) for shape in shapes]}
