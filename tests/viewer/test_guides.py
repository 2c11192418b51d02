"""The guides say what the rules do."""

import pytest

import quarterturn as qt
from quarterturn.core.game import row_of
from quarterturn.viewer.description import draft
from quarterturn.viewer.figures import how_to_play
from quarterturn.viewer.opponents import Opponents
from tests import toy
from tests.samples import GAMES

TAUGHT = [
    qt.game("turning_points"),
    qt.game("turning_points", players=6),
    qt.game("house_of_doors"),
    qt.game("house_of_doors", push="straight"),
]


def figures(game):
    """By its caption, the positions that each goes through."""
    found = {}
    for lesson in game.definition.guide().lessons():
        for figure in lesson.figures:
            states = found[figure.caption] = [qt.game(game.name, **lesson.options).parse(figure.position)]
            for move in figure.moves.split():
                states.append(states[-1].play(move))
    return found


def changes(states):
    return sorted(set(str(states[-1]).split()) - set(str(states[0]).split()))


@pytest.mark.parametrize(
    ("game", "scores", "turned", "chain"),
    [
        (TAUGHT[0], (5, 3), ["a2E", "b2E"], ["a2E", "b2E", "c1E", "c2S"]),
        (TAUGHT[1], (3, 1, 2), ["a2E", "b2NE"], ["a2E", "b1SE", "b2E", "c2SW"]),
    ],
    ids=["squares", "hex"],
)
def test_the_arrows_do_what_their_captions_say(game, scores, turned, chain):
    full, _, neighbour, _, chained = figures(game).values()
    assert (full[0].scores, full[0].winners) == (scores, (0,))
    assert (changes(neighbour), changes(chained)) == (turned, chain)


@pytest.mark.parametrize(("board", "players"), [("4x4", 4), ("hexagon:3", 6)])
def test_our_variants_are_taught_as_ours_and_do_what_their_captions_say(board, players):
    game = qt.game("turning_points", board=board, players=players, teams=2, holes=2)
    titles = [lesson["title"] for lesson in how_to_play(game)["lessons"]]
    assert titles[3:] == ["Our variant: teams", "Our variant: random holes"]
    *_, (full,), stopped = figures(game).values()
    assert (full.scores, full.winners) == ((2, 4, 3, 0), (0, 2))
    assert str(stopped[-1]) == "c2# a2E b2E"


def test_the_status_line_counts_a_team_together():
    game = qt.game("turning_points", board="2x2", players=4, teams=2)
    guide = game.definition.guide()
    assert guide.due(row_of(game.parse("a1N"))).endswith("facing west or east.")
    assert guide.why_over(row_of(game.parse("a1N b1N a2S b2E"))).endswith("1 south + 2 north, 0 west + 1 east.")


@pytest.mark.parametrize(("game", "pushed_to"), [(TAUGHT[2], "a2"), (TAUGHT[3], "b1")], ids=["sweep", "straight"])
def test_the_doors_do_what_their_captions_say(game, pushed_to):
    shown = figures(game)
    assert shown["Token 1 is trapped by two doors and the rim."][-1].winners == (0,)
    assert str(shown["b2N-W pushes token 0."][-1]).startswith(pushed_to)
    assert [state.winners for state in shown["Then b1N-W shuts token 1 in."]] == [(), (), (0,)]


@pytest.mark.parametrize("game", [*TAUGHT[::2], toy.game()], ids=lambda game: game.name)
def test_each_common_board_is_a_game_that_has_its_button(game):
    with toy.registered():
        for name, options in game.definition.guide().boards.items():
            boards = draft(qt.game(game.name, **options), Opponents(game, {}, 0))["boards"]
            assert [set(options) <= set(board["row"]) for board in boards if board["name"] == name] == [True]


@pytest.mark.parametrize("name", [name for name, game in GAMES.items() if game.engine.has_picture])
def test_every_picture_has_shapes_and_a_size(name):
    guide = how_to_play(GAMES[name])
    assert len(guide["lessons"]) >= 3 <= len(guide["legend"])
    for picture in [*guide["legend"], *(figure for lesson in guide["lessons"] for figure in lesson["figures"])]:
        assert picture["shapes"]
        assert min(picture["box"][2:]) > 0


@pytest.mark.parametrize(("options", "grey", "hole"), [({}, 1, 0), ({"players": 4}, 0, 0), ({"board": ".#."}, 1, 1)])
def test_the_legend_has_the_marks_that_this_board_can_show(options, grey, hole):
    meanings = " ".join(mark["meaning"] for mark in how_to_play(qt.game("turning_points", **options))["legend"])
    assert (meanings.count("grey"), meanings.count("hole")) == (grey, hole)


def test_a_game_needs_no_guide(monkeypatch):
    monkeypatch.delattr(toy.Pebbles, "guide")
    with toy.registered():
        assert how_to_play(toy.game()) == {"lessons": [], "legend": []}
        form = draft(toy.game(), Opponents(toy.game(), {}, 0))
        assert (form["boards"], form["optionLabels"]) == ([], {})
