"""The rules and the prompts say what the game does."""

import re

import pytest

import quarterturn as qt
from quarterturn import text
from tests import toy
from tests.samples import every_game, walk


@every_game
def test_the_rules_have_the_sentences_of_how_to_play(game):
    assert all(lesson.text in text.rules(game) for lesson in game.definition.guide().lessons())


@every_game
def test_a_prompt_has_the_position_and_the_mover_and_may_list_the_moves(game):
    for state in list(walk(game.start(0), limit=7))[:-1]:
        listing, plain = text.prompt(state), text.prompt(state, legal_moves=False)
        line = re.search("^Legal moves: (.*)\n", listing, re.MULTILINE)
        assert sorted(map(state.action, line[1].split())) == state.legal_actions()
        assert listing.replace(line[0], "") == plain
        assert game.parse(re.search("^Position: (.*)", plain, re.MULTILINE)[1]) == state
        assert f"You are player_{state.mover}." in plain
        assert state.diagram() in plain


@pytest.mark.parametrize("board", ["3x3", "rhombus:3"])
def test_the_steps_and_their_order_are_those_of_the_arrows(board):
    game = qt.game("turning_points", board=board)
    steps = re.findall(r"([NESW]+) \((..), (..)\)", text.rules(game))
    assert len(steps) == game.num_actions // 9
    for (way, files, ranks), (following, *_) in zip(steps, [*steps[1:], steps[0]], strict=True):
        cell = f"{'abc'[1 + int(files)]}{2 + int(ranks)}"
        assert cell + following in str(game.parse(cell + way).play(f"b2{way}")).split()


@pytest.mark.parametrize("push", ["sweep", "straight"])
def test_the_push_goes_where_the_rules_say(push):
    game = qt.game("house_of_doors", push=push)
    cell = re.search(r"b2N-W pushes a token on b2 \w+, to (..)", text.rules(game))[1]
    assert str(game.parse("b2 d4 b2N").play("b2N-W")).startswith(cell)


@pytest.mark.parametrize(
    ("name", "options", "said", "unsaid"),
    [
        ("turning_points", {"seats": "W,E"}, ["player_0 owns W, player_1 owns E", "gets 1 and"], ["rounds", "team"]),
        ("turning_points", {"players": 3}, ["(3/k - 1)/2", "gets -1/2", "hexagons"], ["lead"]),
        ("turning_points", {"board": ".#/..", "reward": "margin"}, ["cells: a1 b1 a2.", "divided by 3."], ["gets 1"]),
        (
            "turning_points",
            {"players": 6, "teams": 3, "holes": "0-8"},
            ["player_0 with player_3, and player_1 with player_4", "k teams share", "(3/k - 1)/2", "0 to 8 of the"],
            ["/5"],
        ),
        (
            "house_of_doors",
            {"start": "a1 c3 b2N turn=1"},
            ["position a1 c3 b2N turn=1, with player_1 to move.", "after 100 rounds"],
            ["random"],
        ),
        ("house_of_doors", {"size": 5, "doors": 3}, ["3 doors on random", "to e in", "to 5 in"], ["a1 d4"]),
    ],
)
def test_the_rules_are_for_the_options_at_hand(name, options, said, unsaid):
    rules = text.rules(name, **options)
    assert [words for words in said + unsaid if words in rules] == said


def test_a_game_without_a_guide_has_prompts_and_replies_but_no_rules(monkeypatch):
    monkeypatch.delattr(toy.Pebbles, "guide")
    state = toy.game().start()
    assert "You are player_0.\nLegal moves: take1 take2 take3" in text.prompt(state)
    assert text.read(state, "Answer: take2.") == 1
    with pytest.raises(qt.QuarterturnError, match="has no guide"):
        text.rules(state.game)
