import string

import pytest

import quarterturn as qt


def game(**options):
    return qt.game("turning_points", **options)


def test_a_chain_can_turn_the_new_arrow():
    assert str(game(board="2x1").parse("b1S").play("a1E")) == "a1S b1W"


def test_a_hole_stops_a_chain():
    assert str(game(board=".#..").parse("c1N").play("a1E")) == "a1E c1N"


@pytest.mark.parametrize(
    ("players", "board", "seats"),
    [
        (2, "8x8", "S N"),
        (3, "hexagon:4", "SW NW E"),
        (4, "8x8", "S W N E"),
        (5, "hexagon:4", "SW W NW NE E"),
        (6, "hexagon:4", "SW W NW NE E SE"),
    ],
)
def test_defaults(players, board, seats):
    expected = {"players": players, "board": board, "seats": tuple(seats.split()), "reward": "win"}
    assert game(players=players).options == expected


def test_top_scorers_share_the_win():
    state = game(players=4, board="2x2").parse("a1S b1S a2W b2W")
    assert state.winners == (0, 1)
    assert state.returns == pytest.approx((1 / 3, 1 / 3, -1 / 3, -1 / 3))


def test_margin_returns_run_through_the_game():
    assert game(players=3, board="2x2", reward="margin").parse("a1S").returns == (0.25, -0.125, -0.125)


@pytest.mark.parametrize(
    "spellings",
    [
        ("3x2", "3 X 2", "3\u00d72", ".../...", "\n  . . .\r\n  . . .\n"),
        ("hexagon:2", "Hexagon: 2", "hex:#../.../..#"),
        ("rhombus:2", "HEX:\n..\n.."),
    ],
)
def test_one_board_is_one_game_however_it_is_written(spellings):
    assert {game(board=board).options["board"] for board in spellings} == {spellings[0]}


def test_only_the_identity_is_a_symmetry():
    assert len(game().symmetries) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"players": 7}, "from 2 to 6, not 7"),
        ({"players": 1}, "from 2 to 6, not 1"),
        ({"players": 2.0}, "whole number"),
        ({"players": 5, "board": "8x8"}, "4 sides"),
        ({"players": 3, "board": "2x1"}, "as many cells"),
        ({"board": "27x3"}, "at most 26"),
        ({"board": "3x27"}, "at most 26"),
        ({"board": "." * 27}, "at most 26"),
        ({"board": "hexagon:14"}, "at most 26"),
        ({"board": "rhombus:999999999"}, "at most 26"),
        ({"board": ".../.."}, "ragged: row 2"),
        ({"board": ""}, "empty"),
        ({"board": "0x3"}, "empty"),
        ({"board": "hexagon:0"}, "empty"),
        ({"board": "##/##"}, "only holes"),
        ({"board": "round"}, "not a board"),
        ({"board": 8}, "must be text"),
        ({"seats": ("S", "S")}, "seats"),
        ({"seats": ("S", "NE")}, "seats"),
        ({"seats": ("S",)}, "seats"),
        ({"seats": (0, 1)}, "seats"),
        ({"reward": "margins"}, "did you mean 'margin'"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(qt.OptionError, match=cause):
        game(**options)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a1N a1E", "two arrows"),
        ("d1N", "off the board"),
        ("a0N", "off the board"),
        ("b2N", "hole"),
        ("a1NE", "not an arrow"),
        ("- a1N", "not an arrow"),
        ("", "blank"),
        (None, "must be text"),
    ],
)
def test_bad_positions(text, cause):
    with pytest.raises(qt.NotationError, match=cause):
        game(board=".../.#./...").parse(text)


@pytest.mark.parametrize(("action", "cause"), [("a1E", "a1 is occupied"), (16, "hole")])
def test_an_illegal_move_names_its_cause(action, cause):
    with pytest.raises(qt.IllegalMove, match=cause):
        game(board=".../.#./...").parse("a1N").play(action)


def test_a_score_can_be_the_whole_of_the_largest_board():
    game = qt.game("turning_points", players=6, board="rhombus:26")
    for seat, side in enumerate(game.options["seats"]):
        state = game.parse(" ".join(f"{file}{rank + 1}{side}" for file in string.ascii_lowercase for rank in range(26)))
        assert state.scores == tuple(676 * (other == seat) for other in range(6))
