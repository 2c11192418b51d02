"""Loading files of records."""

import dataclasses

import pytest

import quarterturn as qt
from quarterturn.cli import main
from tests.samples import DATA
from tests.viewer.browsing import IN_CHROMIUM, PEOPLE, SQUARES

pytestmark = IN_CHROMIUM

FILE = DATA / "records_v0.txt"
RECORDS = list(qt.read_records(FILE))


def test_stepping_through_a_file_of_records(visit):
    tab = visit(SQUARES, ["human", "random"])
    tab.load(FILE)
    assert tab.place() == "move 0 of 4"
    tab.click("#run")
    tab.text("#headline", "player_0 wins")
    tab.pick(4)
    states = list(map(str, RECORDS[3].states()))
    for control, count in [("#forward", 1), ("#last", 16), ("#back", 15), ("#moves li:nth-child(5)", 5), ("#first", 0)]:
        tab.click(control)
        assert tab.position() == states[count]
    tab.keyboard.press("End")
    assert "truncated" in tab.text("#message", "Nobody wins")
    assert tab.saved() == RECORDS[3]


def test_the_keys_step_through_the_game_wherever_the_focus_is(visit):
    tab = visit(SQUARES, PEOPLE)
    tab.load(FILE)
    tab.pick(4)
    tab.keyboard.press("End")
    assert tab.place() == "move 16 of 16"
    tab.keyboard.press("Home")
    for count, field in enumerate(["#number", "#move", "#seats select", "#exact", "#board"], 1):
        tab.focus(field)
        tab.keyboard.press("PageDown")
        assert tab.place() == f"move {count} of 16"
    assert (tab.seats(), tab.input_value("#number")) == (PEOPLE, "4")
    tab.press("#seats select", "End")
    assert (tab.place(), tab.seats()) == ("move 5 of 16", ["solver", "human"])


def test_a_file_of_100_000_games_opens_though_its_last_is_cut_short(visit, tmp_path):
    whole = qt.game("turning_points").start()
    state, actions = whole, []
    while not state.is_over:
        actions.append(state.legal_actions()[-1])
        state = state.play(actions[-1])
    text = f"{qt.Record(whole, tuple(actions))}\n"
    (path := tmp_path / "many.txt").write_text(text * 99_998 + f"{RECORDS[0]}\n" + text[: text.index("moves") + 9])
    tab = visit(SQUARES, PEOPLE)
    tab.load(path)
    assert tab.place() == "move 0 of 64"
    assert tab.text_content("#source") == "of 100,000 in many.txt (the last is damaged)"
    tab.pick(99_999)
    assert tab.saved() == RECORDS[0]
    tab.pick(100_000)
    assert tab.text_content("#notice-text").startswith("many.txt, line 1")
    assert (tab.input_value("#number"), tab.place()) == ("100000", "move 0 of 4")


def test_an_arenas_file_opens_with_its_agents_names(visit, tmp_path):
    with pytest.raises(SystemExit):
        main(f"arena turning_points random greedy --games 3000 --record {tmp_path / 'f.txt'}".split())
    assert (tmp_path / "f.txt").stat().st_size > 1_000_000
    record = next(qt.read_records(tmp_path / "f.txt"))
    tab = visit(SQUARES, PEOPLE)
    tab.load(tmp_path / "f.txt")
    tab.keyboard.press("End")
    assert tab.text("#headline", "wins") == "greedy wins."
    assert tab.seats() == [f"{name} (recorded)" for name in record.agents]
    assert (str(tab.saved()), tab.text_content("#source")) == (str(record), "of 3,000 in f.txt")


def test_a_file_that_changes_on_disk_still_gives_its_games(visit, tmp_path):
    (path := tmp_path / "growing.txt").write_text(FILE.read_text())
    tab = visit(SQUARES, PEOPLE)
    tab.load(path)
    path.write_text(f"{FILE.read_text()}\n{RECORDS[0]}")
    tab.stop_server()
    tab.start_server(SQUARES, PEOPLE)  # so that the page has to send the file again
    tab.pick(3)
    assert tab.saved() == RECORDS[2]
    tab.load(path)
    assert tab.text_content("#source") == "of 7 in growing.txt"


@pytest.mark.parametrize(("number", "cause"), [(7, "it holds 6"), (0, "at least 1"), (1.5, "whole number")])
def test_a_number_that_is_no_game_is_put_back(visit, number, cause):
    tab = visit(SQUARES, PEOPLE)
    tab.load(FILE)
    tab.pick(2)
    tab.pick(number)
    assert cause in tab.text_content("#notice-text")
    assert (tab.input_value("#number"), tab.saved()) == ("2", RECORDS[1])


def test_the_picker_steps_past_damaged_games(visit):
    tab, bad = visit(SQUARES, PEOPLE), "game: turning_points\nmoves: z9Q\n"
    tab.load(f"{bad}{bad}{RECORDS[0]}")
    for number in "12":
        assert tab.input_value("#number") == number
        assert tab.text_content("#source") == "of 3 in games.txt is damaged: choose another"
        tab.press("#number", "ArrowUp")
        tab.position()
    assert (tab.saved(), tab.text_content("#source")) == (RECORDS[0], "of 3 in games.txt")


def test_the_picker_outlasts_a_reload_and_the_server(visit):
    tab = visit(SQUARES, PEOPLE)
    tab.load(FILE)
    tab.pick(2)
    tab.stop_server()
    tab.start_server(SQUARES, PEOPLE)
    tab.reload()
    tab.position()
    assert (tab.input_value("#number"), tab.text_content("#source")) == (
        "2",
        "of 6 in records_v0.txt (the last is unfinished)",
    )
    tab.pick(5)
    assert tab.saved() == RECORDS[4]
    tab.keyboard.press("End")
    assert tab.text("#headline", "forfeits") == "player_2 forfeits."


def test_a_game_shows_and_saves_who_played_it(visit):
    names = tuple(f"experiments/a rather long folder/snapshots/{number}.npz" for number in ("0001", "0002"))
    record = dataclasses.replace(RECORDS[0], agents=names, opening=2)
    tab = visit(SQUARES, ["human", "random"])
    tab.load(str(record))
    first, second = tab.seats()
    assert (first[:4], second[:4]) == ("0001", "0002")
    tab.click("#last")
    assert tab.text("#headline", "wins").startswith("0001")
    assert tab.locator("#moves .opening").count() == 2
    assert str(tab.saved()) == str(record)
    tab.click("#back")
    tab.play("b2N")
    assert tab.saved().agents == (names[0], "human")  # its other move was of the opening


def test_names_and_errors_from_a_file_stay_text(visit):
    tab = visit(SQUARES, PEOPLE)
    tab.play("a1S")
    tab.load("game: turning_points\nmoves: <img>", "<b>.txt")
    assert tab.text_content("#notice-text").startswith("<b>.txt, line 2, move 1 ('<img>')")
    tab.play("c3N")
    assert tab.moves() == ["a1S", "c3N"]
    tab.load(str(dataclasses.replace(RECORDS[0], agents=("<img src=x>", "constructor"))))
    assert tab.text_content("#headline") == "Paused at <img src=x>'s turn."
    assert tab.seats() == ["<img src=x> (recorded)", "constructor (recorded)"]
    tab.play("a1N")
    tab.click("#open-earlier")
    assert "human, constructor" in tab.text_content("#kept")
    assert tab.locator("main img, dialog img").count() == 0


def test_an_error_stays_while_agents_play_on(visit):
    tab = visit(qt.game("house_of_doors", size=8, doors=0).start(0), ["random", "random"])
    tab.locator("#moves li").first.wait_for()
    tab.set_input_files("#file", {"name": "bad.txt", "mimeType": "text/plain", "buffer": b"game: chess"})
    error = tab.text("#notice-text", "unknown game")
    tab.locator("#moves li").nth(tab.locator("#moves li").count() + 1).wait_for()
    assert (tab.is_visible("#notice"), tab.text_content("#notice-text")) == (True, error)


def test_a_slow_file_gives_way_to_a_later_new_game(visit):
    tab = visit(SQUARES, PEOPLE)
    tab.position()
    release = tab.hold("pick")
    tab.set_input_files("#file", FILE)
    tab.click("#open-new")
    tab.click("#boards >> text=4x4")
    tab.click("#start")
    tab.wait_for_selector("[data-move=d4N]")
    release()
    assert tab.place() == "move 0 of 0"


def test_the_list_of_games_is_narrowed_to_those_that_an_agent_lost(visit):
    won = dataclasses.replace(RECORDS[0], agents=("runs/mine.npz", "greedy"))
    lost = dataclasses.replace(won, agents=won.agents[::-1])
    tab = visit(SQUARES, PEOPLE)
    tab.load(f"{won}{lost}game: chess\n" + f"{won}" * 56 + f"{lost}")
    tab.settle()
    rows = [" ".join(text.split()) for text in tab.locator("#games button").all_inner_texts()[:3]]
    assert rows == [
        "1 mine.npz won mine.npz \N{EN DASH} greedy not judged yet",
        "2 greedy won greedy \N{EN DASH} mine.npz not judged yet",
        "3 damaged",
    ]
    tab.click("#later-rows")
    assert tab.text("#span", "51") == "51 to 60 of 60"
    tab.select_option("#loser", label="lost by mine.npz: 2 games")
    tab.settle()
    assert tab.locator("#games b").all_text_contents() == ["2", "60"]
    tab.click("#games button[value='60']")
    tab.position()
    assert (tab.saved().agents, tab.saved_as) == (lost.agents, "games_game_60.txt")
    assert (tab.input_value("#number"), tab.text_content("#games [aria-current=true] b")) == ("60", "60")


def test_a_branch_is_not_the_files_game_and_its_number_leads_back(visit):
    tab = visit(SQUARES, PEOPLE)
    tab.load(FILE)
    tab.pick(4)
    tab.play("a1N")
    assert (tab.input_value("#number"), tab.text_content("#branch")) == ("", "You are in a branch of game 4.")
    tab.pick(4)
    assert (tab.saved(), tab.is_visible("#branch")) == (RECORDS[3], False)


def test_no_press_of_up_is_dropped_whenever_the_answers_come(visit):
    tab = visit(SQUARES, PEOPLE)
    tab.load(FILE)
    held = []
    tab.route("**/api/pick", lambda request: held.append(request))
    with tab.expect_request("**/api/pick"):
        tab.press("#number", "ArrowUp")
    for _ in range(3):  # each answer comes just after the next press
        with tab.expect_request("**/api/pick"):
            tab.press("#number", "ArrowUp")
        with tab.expect_response("**/api/pick"):
            held.pop(0).continue_()
    held.pop().continue_()
    tab.position()
    assert (tab.input_value("#number"), tab.saved()) == ("5", RECORDS[4])


def test_a_restart_with_another_opponent_keeps_the_game_of_the_file(visit):
    tab = visit(SQUARES, PEOPLE)
    tab.load(FILE)
    tab.pick(2)
    tab.click("#forward")
    tab.position()
    tab.restart_server(SQUARES, ["human", "mine"], mine="random")
    tab.reload()
    assert (tab.place(), tab.input_value("#number")) == ("move 1 of 7", "2")
    tab.evaluate("sessionStorage.clear()")  # as in the new tab that the command opens
    tab.reload()
    tab.text("#notice-text", "You were at game 2 of records_v0.txt")
    tab.click("#notice-action")
    assert (tab.place(), tab.input_value("#number")) == ("move 0 of 7", "2")
