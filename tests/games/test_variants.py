"""Teams and drawn holes. The rules themselves are compared with the plain ones in test_against_reference."""

import collections
import pickle
import re

import numpy as np
import pytest

import quarterturn as qt
from tests.samples import walk

HOLED = qt.game("turning_points", board="4x3", holes=2)


def points(**options):
    return qt.game("turning_points", **options)


def holes_of(state):
    return re.findall(r"(\w+)#", str(state))


def test_seats_take_the_teams_in_turn():
    assert points(players=4, teams=2).teams == ((0, 2), (1, 3))
    assert points(players=6, teams=2).teams == ((0, 2, 4), (1, 3, 5))
    assert points(players=6, teams=3).teams == ((0, 3), (1, 4), (2, 5))
    assert (points(players=3).teams, qt.game("house_of_doors").teams) == (((0,), (1,), (2,)), ((0,), (1,)))


def test_a_team_wins_by_its_sum_though_a_rival_has_the_most():
    state = points(players=4, teams=2, board="7x1").parse("a1S b1S c1N d1N e1W f1W g1W")
    assert (state.scores, state.winners, state.returns) == ((2, 3, 2, 0), (0, 2), (1, -1, 1, -1))
    assert "team 0 is player_0 and player_2, and has 4" in state.diagram()
    assert all(text in state.svg() for text in ("team 0 wins", "team 1 has 3"))


def test_a_teams_count_does_not_overflow_on_the_largest_board():
    cells = [f"{file}{rank}" for file in "abcdefghijklmnopqrstuvwxyz" for rank in range(1, 27)]
    game = points(players=6, teams=2, board="rhombus:26", reward="margin")
    state = game.parse(" ".join(cell + game.options["seats"][2 * (number % 3)] for number, cell in enumerate(cells)))
    assert state.returns == (1, -1) * 3


def test_a_game_without_the_variants_does_not_name_them():
    assert points(holes=0, teams=None) is points(holes="0-0") is points()
    assert list(points().options) == ["players", "board", "seats", "reward"]
    assert points(holes="4-4") is points(holes="4") is points(holes=4)
    assert points(holes=" 0 \u2013 8").options["holes"] == "0-8"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"players": 3, "teams": 2}, "3 players cannot make 2 equal teams"),
        ({"teams": 2}, "use players=4 with teams=2"),
        ({"players": 4, "teams": 3}, "4 players cannot make 3 equal teams"),
        ({"players": 4, "teams": 1}, "teams must be a whole number of at least 2"),
        ({"board": "2x2", "holes": 3}, "3 holes do not leave a cell for each of 2 players.* 2 holes at most"),
        ({"board": "2x2", "holes": "0-3"}, "3 holes do not leave"),
        *(({"holes": bad}, "holes.* must be") for bad in ("8-2", "some", "", -1, 1.5, True, (0, 8))),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(qt.OptionError, match=message):
        points(**options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("b2# b2N", "b2 is a hole, so it cannot hold an arrow"),
        ("b2N B2#", "b2 is a hole, so it cannot hold an arrow"),
        ("b2# b2#", "named twice"),
        ("z9#", "z9"),
        (" ".join(f"{file}{rank}#" for file in "abcd" for rank in "123")[4:], "11 holes do not leave a cell"),
    ],
)
def test_bad_positions_are_refused(text, message):
    with pytest.raises(qt.NotationError, match=message):
        HOLED.parse(text)


def test_a_move_into_a_hole_says_so():
    with pytest.raises(qt.IllegalMove, match="b2 is a hole"):
        HOLED.parse("b2#").play("b2N")


def test_each_start_draws_its_holes_evenly():
    games = qt.batch("turning_points", 6000, seed=0, board="#../...", holes="1-3")
    games.reset()
    drawn = [holes_of(state) for state in games.states()]
    counts, cells = collections.Counter(map(len, drawn)), collections.Counter(cell for own in drawn for cell in own)
    assert counts == pytest.approx(dict.fromkeys((1, 2, 3), 2000), rel=0.07)
    assert cells == pytest.approx(dict.fromkeys(["a1", "b1", "c1", "b2", "c2"], 2400), rel=0.07)
    assert HOLED.start(1) == HOLED.start(1) != HOLED.start(2)


def test_a_positions_holes_act_and_look_as_a_boards_do():
    drawn = points(board="..../.#../..#.")
    for ours, theirs in zip(walk(HOLED.parse("c1# b2#")), walk(drawn.start()), strict=True):
        assert np.array_equal(ours.observation(), theirs.observation())
        assert (ours.legal_actions(), ours.returns) == (theirs.legal_actions(), theirs.returns)
        assert ours.diagram() == theirs.diagram()
        assert ours.svg().partition("</title>")[2] == theirs.svg().partition("</title>")[2] != ""


def test_records_pickles_and_files_of_starts_keep_the_holes(tmp_path):
    from quarterturn.records.starts import read_starts

    game = points(board="9x9", players=4, teams=2, holes="30-40")
    record = qt.match(game, ["random"] * 2, 2).games[0].record
    (tmp_path / "game.txt").write_text(str(record))
    assert [*qt.read_records(tmp_path / "game.txt")] == [record] == [pickle.loads(pickle.dumps(record))]
    (tmp_path / "starts.txt").write_text(f"# boards\n{record.start}\nb2#, a1N\n")
    assert [*read_starts(game, tmp_path / "starts.txt")] == [record.start, game.parse("a1N b2#")]


def test_a_table_answers_only_for_its_own_holes(tables):
    game = qt.tablebase("turning_points", build=True, board="3x2").game
    with pytest.raises(qt.TablebaseError, match="only positions with no holes but its board's"):
        qt.tablebase(game).lookup(["b1#"])
    assert qt.solve(game.parse("b1#")).value == qt.solve(points(board=".../.#.").start()).value
    with pytest.raises(qt.OptionError, match="draw its holes in the board"):
        qt.tablebase(HOLED, build=True)


@pytest.mark.parametrize("reward", ["win", "margin"])
def test_three_teams_on_hexes_with_holes_pass_the_check(reward):
    qt.check("turning_points", games=3, players=6, teams=3, board="hexagon:3", holes="0-8", reward=reward)
