"""Nothing drops moves without a way back."""

from pathlib import Path

import pytest

import quarterturn as qt
from tests.samples import DATA
from tests.viewer.browsing import DOORS, IN_CHROMIUM, PEOPLE, SQUARES, target

pytestmark = IN_CHROMIUM

LONG = list(qt.read_records(DATA / "records_v0.txt"))[3]  # 16 moves of House of Doors
MOVES = ["a1S", "c3N", "b2E"]


def earlier_games(tab):
    tab.click("#open-earlier")
    count = tab.locator("#kept li").count()
    games = [tab.saved(f"#kept li:nth-child({row + 1}) button:text('Save')").moves for row in range(count)]
    tab.keyboard.press("Escape")
    return [list(moves) for moves in games]


def test_undo_goes_one_move_back_and_redo_returns(visit):
    tab = visit(SQUARES, PEOPLE)
    tab.load(str(LONG))
    tab.click("#moves li:nth-child(4)")
    assert tab.place() == "move 4 of 16"
    tab.click("#undo")
    assert (tab.place(), tab.position()) == ("move 3 of 16", str(LONG.states()[3]))
    tab.click("#redo")
    assert tab.place() == "move 4 of 16"
    for keys, place in [("Control+z", 3), ("Control+z", 2), ("Control+y", 3), ("Control+Shift+z", 4)]:
        tab.keyboard.press(keys)
        assert tab.place() == f"move {place} of 16"
    assert tab.saved() == LONG


def test_undo_and_redo_pass_over_an_agents_reply(visit):
    tab = visit(DOORS, ["human", "random"])
    tab.play("a1N", "a2N")
    played = tab.moves()
    for button, place in [("#undo", 1), ("#undo", 0), ("#redo", 1), ("#redo", 4), ("#undo", 1)]:
        tab.click(button)
        assert tab.place() == f"move {place} of 4"
    tab.play("a2N")  # the same move again brings the same reply
    assert (tab.place(), tab.moves()) == ("move 4 of 4", played)


@pytest.mark.parametrize("is_typed", [False, True], ids=["clicked", "typed"])
def test_undo_takes_back_just_the_move_whose_answer_is_on_its_way(visit, is_typed):
    tab = visit(SQUARES, PEOPLE)
    tab.play(*MOVES[:2])
    release = tab.hold("view")
    tab.type_move(MOVES[2]) if is_typed else tab.click(target(MOVES[2]))
    tab.keyboard.press("Control+z")
    release()
    assert (tab.place(), list(tab.saved().moves)) == ("move 2 of 3", MOVES)


def test_save_names_those_whose_moves_are_left_and_each_game_differently(visit):
    tab = visit(SQUARES, PEOPLE, mine="random")
    tab.load("game: turning_points\nboard: 3x3\nagents: mine, greedy\nmoves: b2S c3N c1E a1N")
    tab.click("#moves li:nth-child(2)")
    tab.play("a3W")
    assert tab.saved().agents == ("mine + human", "greedy")
    first_name = tab.saved_as
    tab.click("#moves li:nth-child(1)")
    tab.clock.set_fixed_time("2031-02-03T04:05:06")
    tab.play("b1W")
    assert tab.saved().agents == ("mine", "human")
    assert first_name != tab.saved_as == "turning_points_2031-02-03_040506.txt"


def test_an_earlier_game_keeps_its_date_and_shows_its_board_and_result(visit):
    tab = visit(qt.game("turning_points", board="2x1").start(), PEOPLE)
    tab.clock.set_fixed_time("2031-02-03T04:05:06")
    tab.play("a1N", "b1N")
    tab.clock.set_fixed_time("2032-01-01")
    for _ in range(2):
        tab.click("#open-earlier")
        assert "board 2x1 · human, human · player_1 won" in tab.text_content("#kept")
        assert "2031" in tab.text_content("#kept")
        tab.click("#kept >> text=Open")
        tab.position()


@pytest.mark.parametrize(
    ("release", "board"), [("8e88c29", "board 3x3, seats S N, reward win"), ("18cd7f5", "board 3x3")]
)
def test_a_game_that_a_release_stored_is_offered_listed_and_played_on(visit, release, board):
    stored = (Path(__file__).parent / f"stored_{release}.json").read_text()
    tab = visit(DOORS, PEOPLE, script=f"Object.assign(localStorage, {stored})")
    tab.text("#notice-text", "2 moves kept")
    tab.click("#open-earlier")
    assert f"{board} · human, greedy · unfinished" in tab.text_content("#kept")
    tab.click("#kept >> text=Open")
    assert (tab.moves()[0], tab.seats()) == ("a1S", ["human", "greedy"])
    tab.play(tab.get_attribute("[data-move]", "data-move"))
    assert (len(tab.moves()), tab.saved().agents) == (4, ("human", "greedy"))


def test_a_move_at_an_earlier_position_keeps_the_other_line(visit):
    tab = visit(SQUARES, PEOPLE)
    tab.load(str(LONG))
    tab.play("a1N")
    assert tab.moves() == ["a1N"]
    assert "16 moves" in tab.text_content("#notice-text")
    tab.click("#notice-action")
    tab.text("#count", "of 16")
    assert tab.saved() == LONG
    assert sorted(earlier_games(tab)) == [list(LONG.moves), ["a1N"]]


def test_an_agent_that_takes_a_recorded_seat_plays_its_own_move_from_there(visit):
    tab = visit(SQUARES, PEOPLE, last=lambda observations, masks: masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1))
    tab.load("game: turning_points\nboard: 3x3\nmoves: b2S c3N c1E")
    tab.click("#forward")
    tab.position()
    tab.locator("#seats select").last.select_option("last")
    tab.click("#run")
    assert tab.moves() == ["b2S", "a1E"]
    assert ["b2S", "c3N", "c1E"] in earlier_games(tab)


@pytest.mark.parametrize("way", ["load", "new game", "puzzle"])
def test_a_game_that_makes_way_can_be_brought_back(visit, way):
    tab = visit(SQUARES, PEOPLE)
    tab.play(*MOVES)
    if way == "load":
        tab.load(str(LONG))
    elif way == "new game":
        tab.draft()
        tab.start()
    else:
        tab.click("#open-puzzles")
        tab.click("section:has(h3:text('House of Doors')) >> text='Win in 1'")
    tab.text("#notice-text", "3 moves")
    assert tab.moves() != MOVES
    tab.click("#open-earlier")
    tab.click("#kept >> text=Open")
    tab.text("#count", "move 3 of 3")
    tab.play("a3W")
    assert earlier_games(tab) == [[*MOVES, "a3W"]]


def test_a_reload_keeps_the_game_the_place_and_the_pause(visit):
    tab = visit(qt.game("house_of_doors", size=8, doors=0).start(0), ["random", "random"])
    tab.locator("#moves li").first.wait_for()
    tab.click("#run")
    before = tab.place(), tab.moves(), tab.position()
    tab.reload()
    assert (tab.place(), tab.moves(), tab.position()) == before
    assert (tab.text_content("#run"), tab.text_content("#detail")) == ("Play", "Paused. Press Play to go on.")
    tab.click("#first")
    tab.position()
    tab.reload()
    assert tab.place() == f"move 0 of {len(before[1])}"


def test_save_works_while_the_server_is_down_and_play_goes_on_when_it_is_back(visit):
    tab = visit(SQUARES, PEOPLE)
    tab.play(*MOVES)
    tab.stop_server()
    tab.play("a3W")
    tab.text("#notice-text", "does not answer")
    assert list(tab.saved().moves) == tab.moves() == MOVES
    tab.click("#undo")
    assert (tab.place(), tab.position()) == ("move 2 of 3", "a1S c3N")
    tab.click("#redo")
    tab.position()
    tab.start_server(SQUARES, PEOPLE)
    tab.play("a3W")
    tab.reload()
    assert tab.moves() == [*MOVES, "a3W"]


def test_agents_go_on_by_themselves_when_the_server_is_back(visit):
    endless = qt.game("house_of_doors", size=8, doors=0).start(0), ["random", "random"]
    tab = visit(*endless)
    tab.wait_for_selector("#moves li")
    tab.stop_server()
    tab.text("#notice-text", "does not answer")
    count = len(tab.moves())
    tab.start_server(*endless)
    tab.locator("#moves li").nth(count).wait_for()
    assert not tab.is_visible("#notice")


def test_a_server_that_is_started_for_another_game_offers_the_last_one(visit):
    tab = visit(SQUARES, ["human", "mine"], mine="random")
    tab.play("a1S")
    played = tab.moves()
    tab.stop_server()
    tab.start_server(DOORS, PEOPLE)
    tab.reload()
    assert tab.position() == str(DOORS)
    tab.click("#notice-action")
    tab.text("h1", "Turning Points")
    assert (tab.moves(), tab.seats()) == (played, ["human", "mine (recorded)"])


@pytest.mark.parametrize("is_new_tab", [False, True], ids=["reload", "new tab"])
def test_go_back_after_another_command_opens_the_line_that_was_open(visit, is_new_tab):
    tab = visit(SQUARES, PEOPLE)
    tab.play(*MOVES)
    tab.click("#first")
    tab.play("b1W")
    tab.click("#notice-action")
    tab.text("#count", "of 3")
    tab.click("#forward")
    tab.position()
    tab.restart_server(DOORS, PEOPLE)
    tab.add_init_script("sessionStorage.clear()" if is_new_tab else ";")
    tab.reload()
    tab.click("#notice-action")
    tab.text("h1", "Turning Points")
    assert (tab.moves(), tab.place()) == (MOVES, "move 1 of 3")


@pytest.mark.parametrize("command", ["load", "row", "earlier game", "step"])
def test_what_was_to_be_shown_during_an_outage_is_shown_after_it(visit, command):
    tab = visit(SQUARES, PEOPLE)
    tab.play(*MOVES)
    tab.load(DATA / "records_v0.txt")
    tab.wait_for_selector("#games button")
    tab.stop_server()
    tab.text("#notice-text", "does not answer")
    if command == "load":
        tab.set_input_files("#file", {"name": "one.txt", "mimeType": "text/plain", "buffer": str(LONG).encode()})
    for control in {"row": ["#games [value='4']"], "earlier game": ["#open-earlier", "#kept >> text=Open"]}.get(
        command, []
    ):
        tab.click(control)
    tab.keyboard.press("End")
    tab.text("#detail", "Waiting for the server")
    tab.start_server(SQUARES, PEOPLE)
    count = {"earlier game": 3, "step": 4}.get(command, 16)
    tab.text("#count", f"move {count} of {count}")


def test_two_tabs_keep_their_own_games(visit):
    tab = visit(SQUARES, PEOPLE)
    tab.play(*MOVES)
    other = tab.context.new_page()
    other.goto(tab.url)
    other.click(target("b1W"))
    other.wait_for_selector("#moves button")
    other.close()
    tab.reload()
    assert tab.moves() == MOVES
    assert sorted(earlier_games(tab)) == [MOVES, ["b1W"]]


def test_games_are_forgotten_only_after_a_question(visit):
    tab = visit(SQUARES, PEOPLE)
    tab.play("a1S")
    tab.click("#open-earlier")
    for answer, left in [("dismiss", 1), ("accept", 0)]:
        tab.once("dialog", lambda question, answer=answer: getattr(question, answer)())
        tab.click("#forget")
        assert tab.locator("#kept li").count() == left


def test_a_browser_that_keeps_nothing_says_so_and_plays_on(visit):
    full = "addEventListener('DOMContentLoaded', () => { Storage.prototype.setItem = () => { throw new Error(); }; })"
    tab = visit(SQUARES, PEOPLE, script=full)
    tab.play("a1S")
    assert "Save yours" in tab.text_content("#notice-text")
    tab.play("c3N")
    tab.draft()
    tab.start()
    assert "could not store the game of 2 moves" in tab.text_content("#notice-text")
    assert earlier_games(tab) == [["a1S", "c3N"]]
