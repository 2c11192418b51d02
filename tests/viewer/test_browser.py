"""The page in a real headless Chromium: the one on PATH, or the one that CHROMIUM names."""

import contextlib
import os
import random
import shutil

import pytest

import quarterturn as qt
from tests import toy
from tests.samples import DATA
from tests.viewer.serving import SlowPolicy, serving

pytestmark = [pytest.mark.slow, pytest.mark.extra("starlette", "uvicorn", "playwright")]

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
SQUARES = qt.game("turning_points", board="3x3").start()
PEOPLE = ["human", "human"]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on PATH, or CHROMIUM set")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a page, which must log no error but the given number of refusals, and ask no other server."""
    with contextlib.ExitStack() as stack:

        def visit(start, seats, refusals=0, device=None, motion="reduce", **named):
            url, errors, requests = stack.enter_context(serving(start, seats, **named)), [], []
            page = stack.enter_context(browser.new_context(reduced_motion=motion, **(device or {}))).new_page()
            page.set_default_timeout(120_000)  # an agent's first move may have to compile
            page.on("console", lambda message: errors.append(message.text))
            page.on("pageerror", lambda error: errors.append(str(error)))
            page.on("request", lambda request: requests.append(request.url))

            @stack.callback
            def check():
                assert len(errors) == refusals == sum("status of 400" in error for error in errors), errors
                assert all(request.startswith(url) for request in requests)

            page.goto(url)
            return page

        yield visit


def position(page):
    page.wait_for_selector("body[data-state=ready]")
    return page.get_attribute("#table", "data-position")


def moves(page):
    position(page)
    return page.locator("#moves button").all_text_contents()


def message(page, text):
    page.locator("#message", has_text=text).wait_for()
    return page.text_content("#message")


def target(move):
    return f'[data-move="{move}"]'


def saved(page):
    with page.expect_download() as download:
        page.click("#save")
    return next(qt.read_records(download.value.path()))


@pytest.mark.parametrize(
    ("game", "opponent"),
    [
        (qt.game("turning_points", board="4x4"), "random"),
        (qt.game("turning_points", players=3, board="hexagon:2"), "greedy"),
        (qt.game("house_of_doors"), "mcts:1000"),
    ],
    ids=["squares", "hex", "doors"],
)
def test_a_whole_game_by_clicking(visit, game, opponent):
    page, choice = visit(game.start(), ["human", *[opponent] * (game.players - 1)]), random.Random(0).choice
    while not (state := game.parse(position(page))).is_over:
        legal = list(map(state.move, state.legal_actions()))
        assert page.eval_on_selector_all("[data-move]", "all => all.map((one) => one.dataset.move)") == legal
        count, move = len(moves(page)), choice(legal)
        page.click(target(move))
        assert moves(page)[count] == move
    assert message(page, "Game over")
    assert saved(page).states()[-1] == state


def test_a_chain_is_animated(visit):
    page = visit(SQUARES.game.parse("b2N c2E"), PEOPLE, motion="no-preference")
    position(page)
    watch = "() => { window.paints = 0; new MutationObserver(() => paints++).observe(scene, { childList: true }); }"
    page.evaluate(watch)
    page.click(target("a2E"))
    assert position(page) == "a2E b2E c2S"
    assert page.evaluate("paints") > 1


def test_the_keyboard_chooses_and_plays(visit):
    page = visit(SQUARES, PEOPLE, refusals=1)
    position(page)
    page.focus("#board")
    for key in ["ArrowUp"] * 9 + ["ArrowLeft"] * 9:
        page.keyboard.press(key)
    chosen = page.text_content("#announcer")
    assert chosen[:2] == "a3"
    page.keyboard.press("Enter")
    assert moves(page) == [chosen]
    page.fill("#move", "a3n")
    page.keyboard.press("Enter")
    assert message(page, "illegal") == "a3N is illegal: a3 is occupied"
    page.fill("#move", "c1e")
    page.keyboard.press("Enter")
    assert moves(page) == [chosen, "c1E"]


def test_a_phone_fits_the_page_and_confirms_small_targets(visit):
    page = visit(qt.game("turning_points", players=6).start(), ["human"] * 6, device=PHONE)
    position(page)
    page.tap(target("d4E"))
    assert (moves(page), page.locator("#choices button").count()) == ([], 6)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.tap("#choices >> text=d4NW")
    assert moves(page) == ["d4NW"]
    page.tap(target("a1W"))
    page.tap(target("a1W"))
    assert moves(page) == ["d4NW", "a1W"]


def test_undo_hint_value_and_reload(visit):
    page = visit(qt.game("turning_points", board="3x1").start(), ["human", "random"])
    page.click(target("a1S"))
    assert len(moves(page)) == 2
    page.click("#undo")
    assert (moves(page), position(page)) == ([], "-")
    page.click("#hint")
    assert message(page, "would play").endswith(page.get_attribute(".advised", "data-move") + ".")
    page.click("#value")
    assert "player_0 wins by" in message(page, "perfect play")
    page.click(target("b1S"))
    played = moves(page)
    page.reload()
    assert moves(page) == played


def test_a_new_game_with_other_options_and_agents_in_every_seat(visit):
    page = visit(SQUARES, ["human", "random"], refusals=1)
    position(page)
    page.click("#open-new")
    page.fill("[name=players]", "5")
    page.click("#start")
    page.locator("#new-error", has_text="too few for 5 players").wait_for()
    page.fill("[name=board]", "hexagon:2")
    page.click("#start")
    page.locator("#seats select").nth(4).wait_for()
    page.locator("#seats select").first.select_option("greedy")
    message(page, "Game over")
    assert saved(page).game == qt.game("turning_points", players=5, board="hexagon:2")
    assert len(moves(page)) == 7


def test_the_page_responds_while_an_agent_thinks_and_drops_a_late_move(visit):
    policy = SlowPolicy()
    page = visit(SQUARES, ["human", "slow"], slow=policy)
    try:
        page.click(target("a1S"))
        message(page, "slow is thinking")
        assert policy.thinking.wait(60)
        page.click("#undo")
        assert position(page) == "-"
        with page.expect_response("**/api/act"):
            policy.go_on.set()
    finally:
        policy.go_on.set()
    page.click(target("c3S"))
    assert moves(page) == ["c3S", "b3S"]


def test_stepping_through_a_file_of_records(visit):
    page, records = visit(SQUARES, ["human", "random"]), list(qt.read_records(DATA / "records_v0.txt"))
    position(page)
    page.set_input_files("#file", DATA / "records_v0.txt")
    page.locator("#count", has_text="move 0 of 4").wait_for()
    page.click("#run")
    message(page, "player_0 wins")
    page.fill("#number", "4")
    page.keyboard.press("Enter")
    page.locator("h1", has_text="House of Doors").wait_for()
    states = list(map(str, records[3].states()))
    for control, count in [("#forward", 1), ("#last", 16), ("#back", 15), ("#moves li:nth-child(5)", 5), ("#first", 0)]:
        page.click(control)
        assert position(page) == states[count]
    page.keyboard.press("End")
    assert message(page, "Game over") == "Game over: truncated."
    assert saved(page) == records[3]


def test_a_bad_records_text_stays_text_and_the_game_goes_on(visit):
    page = visit(SQUARES, PEOPLE, refusals=1)
    page.click(target("a1S"))
    position(page)
    file = {"name": "<b>.txt", "mimeType": "text/plain", "buffer": b"game: turning_points\nmoves: <img>"}
    page.set_input_files("#file", file)
    assert message(page, "line 2").startswith("<b>.txt, line 2, move 1 ('<img>')")
    assert page.locator("#message *").count() == 0
    page.click(target("c3N"))
    assert moves(page) == ["a1S", "c3N"]


def test_a_game_without_a_picture_is_played_with_buttons(visit):
    with toy.registered():
        page = visit(toy.game(heap=5).start(), ["human", "random"])
        page.click("#choices >> text=take2")
        assert position(page) == "3 0 again"
        assert page.inner_text("#diagram").startswith("3 0 again")
        page.click("#choices >> text=take3")
        assert message(page, "Game over") == "Game over: player_0 wins."
