"""Replies are read as models write them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import quarterturn as qt
from quarterturn import text
from tests.samples import GAMES, every_game, walk
from tests.text.models import STYLES

SQUARES = qt.game("turning_points", board="4x4").parse("b2N")
HEXES = qt.game("turning_points", players=3).start()
DOORS = qt.game("house_of_doors").parse("b2 d4 b2N second")


@pytest.mark.parametrize(
    "reply",
    [
        "c3N",
        "C3n!",
        "'c3N'",
        "_c3N_",
        "c3-N",
        "c3 N",
        "c3\u00a0North",
        "c3↑",
        "a1E? No: c3 north.",
        "c3N, which leaves c4 facing east.",
        "c3N is what b2's owner fears, see c4 e.g. or the cell a2 north of a1, or a1 → a2",
        "I place an arrow on c3, facing north.",
        "Place it on **c3** pointing **North**",
        "Answer: c3 facing north, so that a1E fails",
        "Answer: a1E. No, wait. **Final Answer:** c3N",
        "Answer\uff1ac3N, not a1E",
        "Answer: I would go for c3N because a1E loses",
        "Answer: c3N\nWhy this answer: it is the best one, unlike a1E",
        "Answer:\r\n\r\n`c3N`\r\n\r\na1E loses",
        "Answer:\n```text\nc3N\n```\n**a1E** loses",
        "### Answer\nc3N\n\nThe rest, such as a1E, lose.",
        "c3N is my answer\nThanks",
        "Move: c3N\nReason: **a1E** loses",
        "The best move is c3N, since a1E loses.",
        "One possible move is a1E. Candidate move: a2E. Still, c3N",
        "<answer>\nc3N\n</answer> beats a1E",
        r"\boxed{\text{c3N}} beats a1E",
        r"\[ \boxed{c3\mathrm{N}} \]",
        '```json\n{\n  "thoughts": "a1E loses",\n  "best_move": "c3N",\n  "else": "a2E"\n}\n```',
        "{'action': 'c3N', 'why': 'a1E loses'}",
        '{"cell": "c3", "direction": "N"}',
        "{'cell': 'c3', 'direction': 'north'}",
        r'{"text": "not a1E but\nc3N"}',
        "**a1E** looks good, but it loses.\nc3N",
        "- **a1E**: loses\n- `a2E`: loses\nThat leaves c3N.",
        "Answer: a1E, hmm.</think>c3N",
        "[THINK]Answer: a1E[/THINK]c3N",
        "c3N <thinking>or is the answer: a1E",
    ],
)
def test_each_of_these_means_c3_north(reply):
    assert SQUARES.move(text.read(SQUARES, reply)) == "c3N"


@pytest.mark.parametrize(
    ("state", "move", "replies"),
    [
        (HEXES, "c3NE", ["c3ne", "c3 north-east", "c3 Northeast", "c3 north east", "c3 NE", "c3N-E", "c3 ↗"]),
        (HEXES, "c3E", ["c3 east", "c3→", "**c3 →**"]),
        (DOORS, "b2N-W", ["b2N\u2013W", "b2N - W", "b2NW", "b2N→W", "b2N -> W", "b2 north to west", "b2N to west"]),
        (DOORS, "b2N-W", [r"\boxed{b2N\text{-}W}", "b2N\u2011W.", "b2 north → west"]),
        (DOORS, "b2E", ["b2E - west is worse", "b2E to c2", "b2E -> c2", "b2E-c2"]),
    ],
)
def test_two_compass_points_are_joined_as_the_game_joins_them(state, move, replies):
    assert [state.move(text.read(state, reply)) for reply in replies] == [move] * len(replies)


@pytest.mark.parametrize("style", STYLES)
@every_game
def test_every_style_is_read_in_every_game(game, style):
    if (game, style) == (GAMES["toy"], "spelt out"):
        style = "bare"
    for state in list(walk(game.start(0), limit=6))[:-1]:
        actions = state.legal_actions()
        for action in actions[-3:]:
            assert text.read(state, STYLES[style](state.move(action), state.move(actions[0]))) == action


@pytest.mark.parametrize(
    ("state", "reply", "kind", "cause"),
    [
        (SQUARES, "c3N or b2E", qt.IllegalMove, "b2E is illegal: b2 is occupied"),
        (SQUARES, "Answer: b2E\nOr else c3N, maybe.", qt.IllegalMove, "b2 is occupied"),
        (SQUARES.game.parse("b2#"), "b2E", qt.IllegalMove, "b2 is a hole"),
        (SQUARES, "c3N, no, z9N", qt.NotationError, "z9 is off the board"),
        (SQUARES, "c3N, no, c3NE", qt.NotationError, "one of N E S W"),
        (SQUARES, "c3N loses. Answer: resign", qt.NotationError, "'resign' is not an arrow"),
        (SQUARES, "c3N loses. <answer>c4</answer>", qt.NotationError, "'c4' is not an arrow"),
        (SQUARES, "<think>Answer: c3N", qt.NotationError, "no move"),
        (SQUARES, "abc3N c3Never", qt.NotationError, "no move"),
        (SQUARES, "", qt.NotationError, "no move"),
        (DOORS, "b2E-X", qt.NotationError, "is not a move"),
        (DOORS, "b2N", qt.IllegalMove, "the door on b2N is in the way"),
        (GAMES["toy"].parse("2 0"), "take1, no, take3", qt.IllegalMove, "take3 is illegal"),
    ],
)
def test_legality_never_chooses_and_the_cause_is_fit_for_a_model(state, reply, kind, cause):
    with pytest.raises(kind, match=cause) as caught:
        text.read(state, reply)
    assert "mask" not in str(caught.value)


@pytest.mark.parametrize("frame", ["{}", "Answer: {}", "[{}]", "```\n{}\n```", r"\boxed{{{}}}", "The answer is {}"])
@pytest.mark.parametrize("between", [" ", ", ", "\n"])
def test_a_list_of_moves_means_its_last(frame, between):
    actions = SQUARES.legal_actions()
    assert text.read(SQUARES, frame.format(between.join(map(SQUARES.move, actions)))) == actions[-1]


PIECES = ["a1N", "a1", " north", " ", "\n", "**", "`", "[", "answer:", "\\boxed{", "\\text{", "<think>", "</think>"]
PIECES += ['"move":"', "-", "→", "\x1b[2J", "\ud800", "İ"]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from([SQUARES, DOORS]))
def test_any_reply_gives_a_legal_action_or_a_printable_cause(reply, state):
    try:
        outcome = text.read(state, reply) in state.legal_actions()
    except (qt.NotationError, qt.IllegalMove) as error:
        outcome = str(error).isprintable()
    assert outcome


@pytest.mark.parametrize("piece", ["[a1N ", "<think></think>", "Answer:"])
def test_a_megabyte_is_read(piece):
    assert SQUARES.move(text.read(SQUARES, piece * (1_000_000 // len(piece)) + " so c3N")) == "c3N"


def test_what_is_no_reply_or_no_open_position_is_refused():
    for state, reply, cause in [
        (SQUARES, None, "must be text"),
        ("b2N", "c3N", "a State is needed"),
        (qt.game("turning_points", board="2x1").parse("a1N b1N"), "a1N", "already over"),
    ]:
        with pytest.raises(qt.QuarterturnError, match=cause):
            text.read(state, reply)


def test_a_marked_answer_that_is_no_move_does_not_fall_back_on_the_reasoning():
    with pytest.raises(qt.NotationError, match="c3"):
        text.read(qt.game("turning_points").start(), "I considered a1N.\nAnswer: c3 up")
