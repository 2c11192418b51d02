"""Making moves with a mouse, a keyboard and a finger."""

import itertools
import random

import pytest

import quarterturn as qt
from quarterturn.viewer.view import view
from tests import toy
from tests.viewer.browsing import DOORS, IN_CHROMIUM, LOW, LOW_SIDEWAYS, PEOPLE, PHONE, SIDEWAYS, SQUARES, target
from tests.viewer.serving import SlowPolicy

pytestmark = IN_CHROMIUM

SMALL_PHONE = PHONE | {"viewport": {"width": 375, "height": 667}}

# Where a finger aims at a shape: half way along a line, and at the middle of any other.
AIM = """async (shape) => {
    const mark = board.appendChild((await import("/common/dom.js")).makeSvg(...shape));
    const { x, y, width, height } = mark.getBBox();
    const middle = shape[0] === "polyline" ? mark.getPointAtLength(mark.getTotalLength() / 2) : null;
    const point = (middle ?? new DOMPoint(x + width / 2, y + height / 2)).matrixTransform(board.getScreenCTM());
    mark.remove();
    return [point.x, point.y];
}"""


def middle(tab, selector):
    boxes = [each.bounding_box() for each in tab.locator(selector).all()]
    x, y = ([box[edge] + box[side] / 2 for box in boxes] for edge, side in (("x", "width"), ("y", "height")))
    return sum(x) / len(x), sum(y) / len(y)


@pytest.mark.parametrize(
    ("game", "opponent", "why"),
    [
        (qt.game("turning_points", board="3x3"), "random", "The board is full"),
        (qt.game("turning_points", players=3, board="hexagon:2"), "greedy", "The board is full"),
        (qt.game("house_of_doors"), "mcts:1000", "Token 0 is trapped"),
    ],
    ids=["squares", "hex", "doors"],
)
def test_a_whole_game_by_clicking(visit, game, opponent, why):
    tab, choice = visit(game.start(), ["human", *[opponent] * (game.players - 1)]), random.Random(0).choice
    while not (state := game.parse(tab.position())).is_over:
        legal = list(map(state.move, state.legal_actions()))
        assert tab.eval_on_selector_all("[data-move]", "all => all.map((one) => one.dataset.move)") == legal
        count, move = len(tab.moves()), choice(legal)
        tab.play(move)
        assert tab.moves()[count] == move
    assert tab.text_content("#detail").startswith(why)
    record = tab.saved()
    assert (record.states()[-1], record.agents) == (state, ("human", *[opponent] * (game.players - 1)))


def test_a_chain_is_animated(visit):
    tab = visit(SQUARES.game.parse("b2N c2E"), PEOPLE, motion="no-preference")
    tab.position()
    tab.clock.install()
    tab.clock.pause_at("2100-01-01")
    tab.click(target("a2E"))
    tab.text("#count", "move 1")
    frames = set()
    while tab.get_attribute("body", "data-state") == "busy":
        frames.add(tab.inner_html("#scene"))
        tab.clock.run_for(100)
    assert len(frames) > 5
    assert tab.position() == "a2E b2E c2S"


def test_the_keyboard_chooses_and_plays(visit):
    tab = visit(SQUARES, PEOPLE)
    tab.position()
    tab.focus("#board")
    for key in ["ArrowUp"] * 9 + ["ArrowLeft"] * 9:
        tab.keyboard.press(key)
    chosen = tab.text_content("#announcer")
    assert chosen[:2] == "a3"
    tab.keyboard.press("Enter")
    assert tab.moves() == [chosen]
    tab.type_move("a3n")
    assert tab.text("#notice-text", "illegal") == "a3N is illegal: a3 is occupied"
    assert tab.input_value("#move") == "a3n"
    tab.type_move(" c1e")
    assert (tab.moves(), tab.input_value("#move"), tab.is_visible("#notice")) == ([chosen, "c1E"], "", False)


@pytest.mark.parametrize("leave", ["new game", "click", "undo"])
def test_a_refused_move_does_not_outlast_its_position(visit, leave):
    tab = visit(SQUARES, PEOPLE)
    tab.play("a1S")
    tab.type_move("z9N")
    tab.text("#notice-text", "off the board")
    if leave == "new game":
        tab.draft()
        tab.start()
    else:
        tab.click("#undo" if leave == "undo" else target("b2N"))
    tab.position()
    assert tab.input_value("#move") == ""


@pytest.mark.parametrize("device", [None, PHONE], ids=["mouse", "finger"])
def test_the_middle_of_a_cell_plays_nothing_and_offers_its_moves(visit, device):
    tab = visit(SQUARES, PEOPLE, device)
    tab.position()
    for _ in range(2):
        (tab.touchscreen.tap if device else tab.mouse.click)(*middle(tab, "[data-move^=b2]"))
        assert sorted(tab.locator("#choices button").all_text_contents()) == ["b2E", "b2N", "b2S", "b2W"]
        if device:
            break  # a finger's second tap plays
    assert tab.moves() == []
    tab.click("#choices >> text=b2W")
    assert tab.moves() == ["b2W"]


@pytest.mark.parametrize(("start", "move"), [(SQUARES, "b2E"), (DOORS, "a1N")], ids=["arrows", "doors"])
def test_a_tap_previews_however_large_its_target_and_a_second_plays(visit, start, move):
    tab = visit(start, PEOPLE, PHONE)
    tab.tap(target(move))
    assert (tab.moves(), tab.text_content("#choices .primary")) == ([], move)
    assert tab.locator("#preview *").count() > 0
    tab.tap(target(move))
    assert tab.moves() == [move]


@pytest.mark.parametrize("board", ["3x3", "8x8"])
def test_a_second_tap_on_the_middle_of_a_previewed_arrow_plays_it(visit, board):
    tab = visit(qt.game("turning_points", board=board).start(), PEOPLE, PHONE)
    moves = ["a1N", "b2E", "c3S", "a3W"]
    for move in moves:
        tab.tap(target(move))
        tab.touchscreen.tap(*middle(tab, f"[data-move^={move[:2]}]"))
        tab.position()
    assert tab.moves() == moves


@pytest.mark.parametrize(
    "start",
    [
        DOORS.play("a1N"),
        SQUARES.game.parse("a1N a2N a3N b1N b3N c1N c2N"),
        qt.game("turning_points", players=3, board="hexagon:2").parse("a1W b1E a2W c2E b3NW c3NE"),
    ],
    ids=["doors", "squares", "hex"],
)
def test_a_tap_on_any_mark_previews_it_while_each_other_move_of_its_cell_is_previewed(visit, start):
    tab = visit(start, PEOPLE[:1] * start.game.players, PHONE)
    tab.position()
    marks = {}
    drawn = view(qt.Record(start, ()))
    for legal in drawn["legal"]:
        place = tab.evaluate(AIM, drawn["shapes"][legal["marks"][0]])
        marks.setdefault(legal["group"], {})[legal["move"]] = place
    pairs = [pair for cell in marks.values() for pair in itertools.permutations(cell.items(), 2)]
    assert len(pairs) >= 12
    last = None
    for pair in pairs:
        for move, place in pair:
            if move != last:
                tab.touchscreen.tap(*place)
            assert (tab.moves(), tab.text_content("#choices .primary")) == ([], move)
            last = move


@pytest.mark.parametrize("device", [None, LOW, LOW_SIDEWAYS], ids=["desktop", "upright", "sideways"])
def test_no_label_spills_and_a_notice_covers_neither_a_control_nor_the_status(visit, device):
    tab = visit(SQUARES, PEOPLE, device)
    tab.type_move("a1S")
    tab.draft()
    tab.start()
    assert tab.is_on_screen("#notice, header button")
    (tab.touchscreen.tap if device else tab.mouse.click)(*middle(tab, "[data-move^=b2]"))
    assert tab.is_on_screen("#notice, #message, #board, #choices button")
    assert tab.covered_by("#notice") == []
    spills = "all => all.filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.id)"
    assert tab.eval_on_selector_all("html, button", spills) == []


@pytest.mark.parametrize("device", [PHONE, SMALL_PHONE, SIDEWAYS], ids=["upright", "small", "sideways"])
def test_a_phone_shows_the_board_and_the_buttons_at_once(visit, device):
    tab = visit(qt.game("turning_points", players=6).start(), ["human"] * 6, device)
    tab.tap(target("d4E"))
    assert tab.locator("#choices button").count() == 6
    assert tab.evaluate("[document.documentElement.scrollWidth, scrollY]") == [device["viewport"]["width"], 0]
    assert tab.is_on_screen("#board, #message, #choices button, #undo, .steps button:visible")
    tab.tap("#choices >> text=d4NW")
    assert tab.moves() == ["d4NW"]


def test_on_a_phone_whatever_shows_another_position_brings_the_board_into_view(visit):
    tab = visit(SQUARES, PEOPLE, PHONE)
    tab.type_move("a1S")
    tab.position()
    assert tab.is_on_screen("#board, #mistake")
    for controls in (["#open-earlier", "#kept >> text=Open"], ["#moves button"]):
        tab.locator(controls[0]).scroll_into_view_if_needed()
        assert not tab.is_on_screen("#board")
        for control in controls:
            tab.tap(control)
        tab.position()
        assert tab.is_on_screen("#board, #message, #mistake")


def test_a_hint_is_an_arrow_that_points_its_way_and_looks_unplayed(visit):
    tab = visit(qt.game("turning_points", board="3x1").parse("a1S"), PEOPLE)
    tab.position()
    tab.route("**/api/hint", lambda route: route.fulfill(json={"text": "Try b1W.", "moves": ["b1W"]}))
    tab.click("#hint")
    tab.text("#advice-text", "b1W")
    (arrow,) = tab.eval_on_selector_all("#advice polygon", "all => all.map((one) => [...one.points].map((p) => p.x))")
    assert arrow.count(min(arrow)) == 1 < arrow.count(max(arrow))  # one tip in the west, and a blunt tail
    looks = "one => (({ fill, strokeDasharray }) => [fill, strokeDasharray])(getComputedStyle(one))"
    fill, dashes = tab.eval_on_selector("#advice circle", looks)
    played = [each.evaluate(looks) for each in tab.locator("#scene circle").all()]
    assert all(fill != other[0] and dashes != other[1] for other in played)


def test_hint_and_exact_value(visit, unhurried):
    tab = visit(qt.game("turning_points", board="3x1").start(), ["human", "random"])
    tab.position()
    buttons = [each.bounding_box() for each in tab.locator("#panels button").all()]
    tab.click("#hint")
    assert (
        tab.text("#advice-text", "would play") == f"mcts:5000 would play {tab.get_attribute('#advice', 'data-moves')}."
    )
    tab.click("#value")
    assert "you win by" in tab.text("#advice-text", "perfect play")
    assert [each.bounding_box() for each in tab.locator("#panels button").all()] == buttons
    tab.play("b1S")
    assert (tab.text_content("#advice-text"), tab.locator("#advice *").count()) == ("", 0)


def test_nothing_exact_is_offered_for_three_players(visit):
    tab = visit(qt.game("turning_points", players=3).start(), ["human"] * 3)
    tab.position()
    assert (tab.is_visible("#hint"), tab.is_visible("#value"), tab.is_visible("#exact")) == (True, False, False)
    assert "solver" not in tab.text_content("#seats")


def test_the_page_responds_while_an_agent_thinks_and_drops_a_late_move(visit):
    policy = SlowPolicy()
    tab = visit(SQUARES, ["human", "slow"], slow=policy)
    try:
        tab.click(target("a1S"))
        tab.text("#headline", "slow is thinking")
        assert policy.thinking.wait(60)
        tab.click("#undo")
        assert tab.position() == "-"
        with tab.expect_response("**/api/act"):
            policy.go_on.set()
    finally:
        policy.go_on.set()
    tab.play("c3S")
    assert tab.moves() == ["c3S", "b3S"]


@pytest.mark.parametrize(
    ("fault", "cause"), [(lambda: {}["key"], "KeyError: 'key'"), (lambda: "a1N", "a1 is occupied")]
)
def test_an_agent_that_fails_is_named_and_can_be_asked_again(visit, fault, cause):
    answers = iter([fault, lambda: "c3N"])

    class Mine:
        def act(self, states):
            return [next(answers)()]

    tab = visit(SQUARES, ["human", "Mine"], Mine=Mine())
    tab.play("a1S")
    assert "'Mine'" in tab.text("#notice-text", cause)
    tab.click("#run")
    assert (tab.moves(), tab.is_visible("#notice")) == (["a1S", "c3N"], False)


def test_a_game_without_a_picture_is_played_with_buttons(visit):
    with toy.registered():
        tab = visit(toy.game(heap=5).start(), ["human", "random"])
        tab.click("#choices >> text=take2")
        assert tab.position() == "3 0 again"
        assert tab.inner_text("#diagram").startswith("3 0 again")
        assert tab.text_content("#headline") == "Your turn goes on."
        tab.click("#choices >> text=take3")
        assert tab.text("#message", "win") == "You win! The last pebble has been taken."
