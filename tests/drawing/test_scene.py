import itertools
import math
from xml.etree import ElementTree

import pytest

import quarterturn as qt
from quarterturn.core.game import describe, row_of
from quarterturn.drawing import palette
from quarterturn.drawing.scene import FRAME_RATE
from quarterturn.drawing.shapes import Disc, Line, Picture, Polygon, Text
from quarterturn.drawing.svg import svg
from quarterturn.records.pictures import MAX_SECONDS, animate, draw
from tests import toy
from tests.samples import GAMES, walk

EXTREMES = ["26x26", "26x1", "1x26", "rhombus:26", "hex:.#/##/#."]
PAINTED = {name: game for name, game in GAMES.items() if game.engine.has_picture}
PAINTED |= {board: qt.game("turning_points", board=board) for board in EXTREMES}
PAINTED["doors-8"] = qt.game("house_of_doors", size=8)
every_painted_game = pytest.mark.parametrize("game", PAINTED.values(), ids=PAINTED)


def texts(picture):
    return [shape.text for shape in picture.shapes if isinstance(shape, Text)]


def points(shape):
    return (
        shape.points if isinstance(shape, Line | Polygon) else [shape.centre if isinstance(shape, Disc) else shape.at]
    )


def contains(outline, point):
    x, y = point
    edges = itertools.pairwise([*outline, outline[0]])
    return sum((b > y) != (d > y) and x < a + (y - b) * (c - a) / (d - b) for (a, b), (c, d) in edges) % 2


@every_painted_game
def test_every_frame_has_one_even_size_that_holds_all_shapes(game):
    first = draw(game.start(0))
    assert first.width % 2 == first.height % 2 == 0
    for before in walk(game.start(0), limit=3):
        for action in before.legal_actions()[-1:]:
            frames = list(animate(before, action))
            assert frames[-1] == draw(before.play(action), (before, action))
            assert {(frame.width, frame.height) for frame in frames} == {(first.width, first.height)}
            assert len(set(frames)) > 4
            for x, y in (point for shape in frames[-1].shapes for point in points(shape)):
                assert 0 <= x <= first.width
                assert 0 <= y <= first.height


@pytest.mark.parametrize("name", [name for name in PAINTED if name in GAMES])
def test_each_legal_move_has_a_target_of_its_own(name):
    game = PAINTED[name]
    for state in walk(game.start(0), limit=12):
        outlines = [game.engine.painter.target(row_of(state), action).outline for action in state.legal_actions()]
        for outline in outlines:
            middle = [sum(axis) / len(outline) for axis in zip(*outline, strict=True)]
            assert [other for other in outlines if contains(other, middle)] == [outline]


def test_a_picture_tells_coordinates_scores_the_mover_and_the_last_move():
    before = qt.game("turning_points", board="3x2").parse("a1S b1S")
    after = before.play("c2S")
    shown = texts(draw(after, (before, before.action("c2S"))))
    assert {"a", "b", "c", "1", "2", "player_1 to move", "last move c2S"} <= set(shown)
    assert [shown[shown.index(seat) + 1] for seat in ("player_0", "player_1")] == ["3", "0"]


@pytest.mark.parametrize(
    ("name", "options", "position", "status"),
    [
        ("house_of_doors", {}, "a1 d4 second", "player_0 moves again"),
        ("house_of_doors", {}, "a1 d4 a1N a1E a1S a1W", "player_1 wins"),
        ("turning_points", {"board": "2x1"}, "a1N b1S", "a draw"),
        ("turning_points", {"board": "2x2", "players": 4}, "a1N b1S a2N b2S", "players 0, 2 share the win"),
    ],
)
def test_the_status_line(name, options, position, status):
    assert describe(qt.game(name, **options).parse(position)) == status


@pytest.mark.parametrize("name", ["squares", "four-margin", "six"])
def test_a_chain_leads_to_the_position_that_play_gives(name):
    rules, longest = GAMES[name].definition, 0
    for state in walk(GAMES[name].start()):
        for action in state.legal_actions():
            chain = rules.chain(row_of(state), action)
            assert rules.arrows(row_of(state)) | dict(chain) == rules.arrows(row_of(state.play(action)))
            longest = max(longest, len(chain))
    assert longest >= 3


@pytest.mark.parametrize("name", ["four-margin", "six"])
def test_an_arrow_has_its_owners_colour_and_points_at_the_neighbour_that_it_faces(name):
    game = GAMES[name]
    board = game.definition.board

    def piece(cell, direction):
        state = game.parse(f"{'abcd'[cell[0]]}{cell[1] + 1}{board.tiling.directions[direction]}")
        return list(game.engine.painter.position(row_of(state)))[-2:]

    for cell, (seat, direction) in itertools.product(board.cells, enumerate(game.definition.seats)):
        disc, arrow = piece(cell, direction)
        assert disc.colour == palette.seat_colour(seat)
        if (faced := board.tiling.neighbour(cell, direction)) in board.cells:
            ends = disc.centre, arrow.points[0], piece(faced, 0)[0].centre
            assert math.dist(*ends[:2]) + math.dist(*ends[1:]) == pytest.approx(math.dist(*ends[::2]))


def test_a_chain_is_numbered_and_a_long_one_is_hurried():
    game = qt.game("turning_points", board="3x3")
    before = game.parse("b2N c2E c1N")
    board = game.engine.painter.move(row_of(before), before.action("a2E"), row_of(before.play("a2E")), 1)
    shapes = list(board)
    assert [shape.text for shape in shapes if isinstance(shape, Text)][-3:] == ["1", "2", "3"]
    assert sum(shape.colour == palette.GLOW for shape in shapes) == 4

    crowded = list(walk(qt.game("turning_points").start()))[-2]
    longest = max(
        crowded.legal_actions(), key=lambda action: crowded.game.engine.painter.seconds(row_of(crowded), action)
    )
    assert len(list(animate(crowded, longest))) <= MAX_SECONDS * FRAME_RATE


@pytest.mark.parametrize("move", [f"b2{side}-{landing}" for side, landing in ["NE", "NW", "EN", "ES", "SW", "WN"]])
def test_a_swinging_door_leaves_its_edge_and_arrives_on_the_other(move):
    game = qt.game("house_of_doors")
    before = game.parse(f"a4 d4 {move[:3]} second")
    after = before.play(move)

    def door(shapes):
        thickest = max((shape for shape in shapes if isinstance(shape, Line)), key=lambda line: line.width)
        return sorted((round(x), round(y)) for x, y in thickest.points)

    def last_door(progress):
        return door(
            reversed(list(game.engine.painter.move(row_of(before), before.action(move), row_of(after), progress)))
        )

    assert last_door(0.001) == door(game.engine.painter.position(row_of(before)))
    assert last_door(0.999) == door(game.engine.painter.position(row_of(after)))


def test_the_locked_door_looks_different():
    game = qt.game("house_of_doors")
    assert draw(game.parse("a1 d4 b2N second")).shapes != draw(game.parse("a1 d4 b2N second=b2N")).shapes


def test_a_state_shows_itself_in_a_notebook():
    state = qt.game("house_of_doors").start()
    root = ElementTree.fromstring(state._repr_svg_())
    assert root.tag == "{http://www.w3.org/2000/svg}svg"
    assert len(root) == len(draw(state).shapes) + 1
    assert str(state) in root[0].text


def test_text_in_a_picture_stays_text():
    text = "<script>&\"'"
    root = ElementTree.fromstring(svg(Picture(9, 9, (Text((0, 0), text + "\x1b", 9, text),), text)))
    assert [child.text for child in root] == [text, text]
    assert root[1].get("fill") == text


def test_a_game_without_a_picture_says_so():
    state = toy.game().start()
    assert state._repr_svg_() is None
    with pytest.raises(qt.QuarterturnError, match="pebbles has no picture"):
        state.svg()
