"""The dialog for a new game, and who sits where."""

import dataclasses
from pathlib import Path

import pytest

import quarterturn as qt
from tests.samples import DATA
from tests.viewer.browsing import DOORS, IN_CHROMIUM, PEOPLE, SQUARES

pytestmark = IN_CHROMIUM


def test_a_common_board_and_its_players_are_picked(visit):
    tab = visit(SQUARES, ["human", "random"])
    tab.draft(board="3 players")
    assert tab.locator("#boards [aria-pressed=true]").all_text_contents() == ["3x3", "3 players"]
    assert tab.seats("#new-seats") == ["human", "random", "random"]
    for seat, name in enumerate(["greedy", "human"]):
        tab.locator("#new-seats select").nth(seat).select_option(name)
    tab.start()
    assert (tab.seats(), len(tab.moves())) == (["greedy", "human", "random"], 1)
    assert tab.saved().game == qt.game("turning_points", players=3, board="3x3")


def test_other_options_and_agents_in_every_seat(visit):
    tab = visit(SQUARES, ["human", "random"])
    tab.draft()
    tab.click("summary")
    assert tab.locator("#options span").all_text_contents()[:4] == ["players", "board", "directions", "reward"]
    assert tab.get_attribute("[name=seats]", "placeholder") == "S N"
    tab.fill("[name=players]", "5")
    tab.click("#start")
    tab.text("#new-error", "too few for 5 players")
    tab.fill("[name=board]", "hexagon:2")
    tab.keyboard.press("Enter")
    tab.locator("#seats select").nth(4).wait_for()
    tab.locator("#seats select").first.select_option("greedy")
    tab.position()
    tab.click("#run")
    tab.text("#detail", "The board is full")
    assert tab.saved().game == qt.game("turning_points", players=5, board="hexagon:2")
    tab.draft()
    assert tab.seats("#new-seats") == ["human", *["random"] * 4]


@pytest.mark.parametrize("how", ["pasted", "typed"])
def test_a_board_on_three_lines_has_three_ranks(visit, how):
    tab = visit(SQUARES, PEOPLE)
    tab.draft()
    tab.click("summary")
    tab.fill("[name=board]", "")
    (tab.keyboard.insert_text if how == "pasted" else tab.keyboard.type)("...\n.#.\n...")
    tab.start()
    assert tab.saved().game.options["board"] == ".../.#./..."


def test_buttons_for_boards_and_for_players_leave_each_other_and_a_drawing_alone(visit):
    tab = visit(SQUARES, PEOPLE)
    tab.draft(board="4 players")
    tab.preset("4x4")
    assert tab.locator("#boards [aria-pressed=true]").all_text_contents() == ["4x4", "4 players"]
    tab.click("summary")
    tab.fill("[name=board]", "..#\n...")
    tab.preset("3 players")
    assert tab.input_value("[name=board]") == "..#\n..."
    tab.preset("6x6")
    tab.preset("As typed")
    tab.start()
    assert tab.saved().game == qt.game("turning_points", players=3, board="..#/...")


def test_teams_and_holes_are_offered_and_a_team_wins_together(visit, unhurried):
    tab = visit(SQUARES, PEOPLE)
    tab.draft(board="2 against 2")
    with tab.expect_response("**/api/draft") as drawn:
        tab.preset("4 random holes")
    tab.start()
    assert tab.position() == drawn.value.json()["record"]["position"]
    assert tab.saved().game == qt.game("turning_points", board="3x3", players=4, teams=2, holes=4)
    assert tab.locator("#seats .team").all_text_contents() == [" team 0", " team 1"] * 2
    tab.load("game: turning_points\nboard: 2x2\nplayers: 4\nteams: 2\nagents: a, b, c, d\nmoves: a1S b1S a2N b2N")
    tab.check("#exact")
    tab.click("#last")
    tab.settle()
    assert tab.text_content("#headline") == "a and c win as a team."
    assert tab.locator("#tally li").all_text_contents() == ["4", "0"]
    assert tab.text_content("#mistakes li:nth-child(3)") == "c made no mistake."


def test_weights_play_another_board_with_a_caution(visit):
    weights = Path(qt.__file__).parent / "games/turning_points/baselines/4x4.npz"
    tab = visit(qt.game("turning_points", board="4x4").start(), ["human", "mine"], mine=weights)
    tab.draft(board="3x3")
    caution = "mine was trained on another board, board='4x4'."
    assert tab.locator("#new-seats .caution").all_text_contents() == ["", caution]
    tab.start()
    tab.select_option("#network", "mine")
    tab.play("b2N")
    tab.settle()
    assert (len(tab.moves()), tab.locator("#graph polyline").count()) == (2, 2)
    assert tab.text_content("#training").startswith(caution)


def test_one_button_of_a_row_is_lit(visit):
    tab = visit(DOORS, PEOPLE)
    tab.draft(board="3x3")
    assert tab.locator("#boards [aria-pressed=true]").all_text_contents() == ["Random start", "Sweeping push", "3x3"]
    assert tab.is_disabled("#boards >> text='Standard'")
    tab.preset("4x4")
    assert tab.locator("#boards [aria-pressed=true]").all_text_contents() == ["Standard", "Sweeping push", "4x4"]


def test_a_refusal_uses_the_dialogs_own_words(visit):
    tab = visit(SQUARES, PEOPLE)
    tab.draft(board="5 players")
    assert tab.text_content("#new-error").endswith("too few for 5 players; try “Hexagon”")
    tab.preset("3 players")
    tab.fill("[name=teams]", "2")
    assert "use “4 players” with teams set to 2" in tab.text("#new-error", "equal teams")
    tab.fill("[name=teams]", "")
    tab.fill("[name=seats]", "seats")
    assert tab.text("#new-error", "must give").startswith("directions must give")
    assert tab.text_content("#new-error").endswith("not 'seats'")


def test_passing_through_a_seats_menu_plays_no_move(visit):
    tab = visit(SQUARES, ["human", "random"])
    tab.play("a1S")
    for key, name in [("ArrowDown", "random"), ("ArrowDown", "greedy"), ("ArrowUp", "random"), ("ArrowUp", "human")]:
        tab.press("#seats select >> nth=0", key)
        assert (len(tab.moves()), tab.seats()) == (2, [name, "random"])
    tab.play(tab.get_attribute("[data-move]", "data-move"))
    assert len(tab.moves()) == 4


def test_a_random_start_is_the_one_that_was_shown(visit):
    tab = visit(SQUARES, PEOPLE)
    tab.draft(game="house_of_doors", board="Random start")
    first = tab.inner_html("#sketch")
    with tab.expect_response("**/api/draft") as drawn:
        tab.click("#draw")
    tab.drafted()
    assert tab.inner_html("#sketch") != first
    tab.start()
    assert tab.position() == drawn.value.json()["record"]["position"]


@pytest.mark.parametrize("how", ["Cancel", "Escape", "Cancel and open again"])
def test_cancel_after_a_slow_start_leaves_the_game(visit, how):
    tab = visit(SQUARES, PEOPLE)
    tab.play("a1S")
    tab.draft()
    release = tab.hold("draft")
    tab.click("#boards >> text='4x4'")
    tab.click("#start")
    tab.keyboard.press("Escape") if how == "Escape" else tab.click("#cancel")
    if "again" in how:
        tab.click("#open-new")
    release()
    assert tab.moves() == ["a1S"]


def test_a_slow_first_answer_is_explained(visit):
    tab = visit(SQUARES, PEOPLE)
    tab.position()
    release = tab.hold("draft")
    tab.click("#open-new")
    assert "compiles" in tab.text("#waiting:popover-open", "Still working")
    release()
    tab.drafted()
    assert not tab.is_visible("#waiting")


def test_a_new_game_after_watching_has_a_seat_for_the_person(visit):
    tab = visit(qt.game("turning_points", board="2x1").start(), ["random", "greedy"])
    tab.draft()
    tab.start()
    assert tab.seats() == ["human", "greedy"]


@pytest.mark.parametrize("agents", [None, ("random", "mcts:100")])
def test_a_new_game_after_load_has_the_seats_from_before(visit, agents):
    tab = visit(SQUARES, ["greedy", "human"])
    tab.load(str(dataclasses.replace(next(qt.read_records(DATA / "records_v0.txt")), agents=agents)))
    tab.locator("#seats select").last.select_option("random")  # for this record only
    tab.draft()
    tab.start()
    assert tab.seats() == ["greedy", "human"]


def test_the_commands_opponent_returns_with_its_board(visit):
    tab = visit(SQUARES, ["human", "mine"], mine="random")
    tab.draft(board="4x4")
    tab.start()
    assert tab.seats() == ["human", "mcts:1000"]
    tab.reload()
    tab.draft(board="3x3")
    tab.start()
    assert tab.seats() == ["human", "mine"]


def test_an_opponent_chosen_beside_the_board_stays_for_the_next_game(visit):
    tab = visit(SQUARES, ["human", "random"])
    tab.locator("#seats select").last.select_option("greedy")
    tab.draft(game="house_of_doors")
    tab.start()
    assert tab.seats() == ["human", "greedy"]


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("/data/a rather long folder/snapshots/000{}.npz", "000{}.npz"),
        ("runs/ppo_8x8_lr0.001_seed{}.npz", "…_seed{}.npz"),
    ],
)
def test_long_paths_in_one_folder_differ_near_their_start(visit, path, shown):
    paths = [path.format(number) for number in (1, 2)]
    tab = visit(qt.game("turning_points", board="2x1").start(), paths, **dict.fromkeys(paths, "random"))
    tab.position()
    assert tab.seats() == [shown.format(number) for number in (1, 2)]
    assert tab.saved().agents == tuple(paths)
