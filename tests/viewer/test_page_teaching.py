"""What a newcomer is told, and whether everybody can read it."""

import pytest

import quarterturn as qt
from tests import toy
from tests.samples import DATA
from tests.viewer.browsing import DOORS, IN_CHROMIUM, PEOPLE, PHONE, SIDEWAYS, SQUARES

pytestmark = IN_CHROMIUM


def test_the_guide_opens_on_the_first_visit_to_each_game_and_then_on_request(visit):
    tab = visit(SQUARES, PEOPLE, is_first=True)
    assert tab.text("#guide[open] h2", "Turning") == "How to play Turning Points"
    tab.settle()
    assert tab.locator("#lessons figure svg").count() >= 3 <= tab.locator("#legend svg").count()
    tab.click("#close-guide")
    tab.reload()
    tab.play("a1S")
    assert not tab.is_visible("#guide")
    tab.draft(game="house_of_doors")
    tab.start()
    assert "House of Doors" in tab.text("#guide[open]", "two actions")
    tab.keyboard.press("Escape")
    tab.click("#open-guide")
    assert "House of Doors" in tab.text("#guide[open]", "the second action may not swing")


def test_a_third_game_has_its_own_guide_and_boards(visit):
    with toy.registered():
        tab = visit(toy.game().start(), PEOPLE, is_first=True)
        assert "How to play Pebbles" in tab.text("#guide[open]", "Take the last pebble")
        assert tab.inner_text("#lessons pre").startswith("3 0 again")
        tab.click("#close-guide")
        tab.draft(board="Short")
        tab.start()
        assert tab.position() == "5 0"


def test_the_status_says_who_is_to_do_what_and_why_the_game_ended(visit):
    tab = visit(qt.game("house_of_doors", size=3).parse("c1 a1 a1N b1N c1N"), ["human", "greedy"])
    assert tab.text("#message", "1 of 2").startswith("Your turn. Action 1 of 2: move your token")
    tab.play("c1N-W")
    assert (
        tab.text("#message", "2 of 2")
        == "Your turn goes on. Action 2 of 2: step, or swing any door but the locked one."
    )
    tab.click("#undo")
    tab.play("c1W")
    assert tab.text("#message", "2 of 2").endswith("or swing any door.")
    tab = visit(qt.game("house_of_doors", size=3).parse("c1 a1 a1N b1N"), ["human", "greedy"])
    tab.play("c1N", "b1N-W")
    assert tab.text("#message", "win") == "You win! Token 1 is trapped: it cannot step, and no swing can push it."


def test_the_status_names_winners(visit):
    tab = visit(qt.game("turning_points", board="2x2", players=4).parse("a1N b1S a2S"), ["greedy", *["human"] * 3])
    assert tab.text("#message", "to move").startswith("player_3 to move. Place an arrow")
    tab.play("b2N")
    assert tab.text_content("#headline") == "greedy and player_2 share the win."
    tab = visit(qt.game("turning_points", board="2x1").parse("a1N"), ["greedy", "human"])
    tab.play("b1N")
    assert tab.text("#message", "win") == "You win! The board is full. Arrows that score: 0 south, 2 north."


@pytest.mark.parametrize("device", [None, PHONE, SIDEWAYS], ids=["desktop", "upright", "sideways"])
def test_axe_finds_no_fault(visit, device):
    tab = visit(DOORS, PEOPLE, device, is_first=True)
    tab.wait_for_selector("#guide[open] figure")
    faults = tab.accessibility_faults()
    tab.click("#close-guide")
    tab.type_move("a1N")
    tab.load(DATA / "records_v0.txt")
    tab.click("#close-guide")
    tab.pick(4)
    tab.click("#last")
    tab.click("#back")
    tab.select_option("#network", "baseline")
    tab.check("#exact")
    tab.settle()
    tab.type_move("a9N")
    tab.wait_for_selector("#notice.error")
    faults += tab.accessibility_faults()
    tab.click("#dismiss")
    for button, content in [("new", "#sketch svg"), ("earlier", "#kept li"), ("puzzles", "#offers button")]:
        tab.click(f"#open-{button}")
        tab.wait_for_selector(content)
        tab.evaluate("more.open = true")
        faults += tab.accessibility_faults()
        tab.keyboard.press("Escape")
    assert faults == []
