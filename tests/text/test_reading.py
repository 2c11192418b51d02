"""A reply has the move that it gives as its answer, and no other."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import quarterturn as qt
from quarterturn import text
from quarterturn.text.reading import written_move
from tests.samples import GAMES, every_game, lines, walk
from tests.text.models import STYLES

SQUARES = qt.game("turning_points", board="4x4").parse("b2N")
HEXES = qt.game("turning_points", players=3).start()
DOORS = qt.game("house_of_doors").parse("b2 d4 b2N second")


def move_in(reply, state=SQUARES):
    try:
        return state.move(text.read(state, reply))
    except qt.NotationError:
        return None


@pytest.mark.parametrize("case", lines("replies.jsonl"), ids=lambda case: ascii(case["reply"]))
def test_the_golden_replies(case):
    assert move_in(case["reply"], SQUARES.game.start()) in case["fine"]


# What comes before the move in an answer, and what follows it.
ANSWERS = [
    ("Answer: ", ""),
    ("answer:", "!"),
    ("Move: ", "\nReason: **a1E** loses"),
    ("It is close. **Final Answer:** ", ". a1E loses."),
    ("### **Answer**: _", "_"),
    ("Answer\uff1a'", "'."),
    ("Answer:\r\n\r\n`", "`\r\n\r\na1E loses"),
    ("Answer:\n```text\n", "\n```\n**a1E** loses"),
    ("So the final answer is: $", "$. I hope that it is right."),
    ("The final answer is \\(\\boxed{\\mathbf{", "}}\\), and not a1E"),
    ("<answer>\n", "\n</answer> beats a1E"),
    ('```json\n{\n  "tried": [\n    {"move": "a1E"},\n    {"move": "a2E"}\n  ],\n  "move": "', '"\n}\n```'),
    ('Here it is: {"worst": {"move": "a1E"}, "answer": "', '", "why": "Hm. Answer: a1E. It loses."}'),
    ("[THINK]\nAnswer: a1E\n[/THINK]Answer: ", " <thinking>\nAnswer: a1E"),
    ("<seed:think>\nAnswer: a1E\n</seed:think>Answer: ", "</s>"),
    ("<think>\nAnswer: a1E\n</think>Answer: ", "<\uff5cend\u2581of\u2581sentence\uff5c>"),
    ("\u25c1think\u25b7\nAnswer: a1E\n\u25c1/think\u25b7Answer: ", "\u3002"),
    ("<|begin_of_thought|>\nAnswer: a1E\n<|end_of_thought|>Answer: ", "<end_of_turn>"),
    ("<|START_THINKING|>\nAnswer: a1E\n<|END_THINKING|>Answer: ", ""),
    ("<|channel|>analysis<|message|>Answer: a1E.<|end|><|channel|>final<|message|>Answer: ", "<|return|>"),
]
MOVES = ["c3N", "C3n", "c3-N", "c3 N", "c3\u00a0North", "c3\\mathrm{N}"]
MUSINGS = [
    "a1E",
    "**a1E**",
    "`a2E`",
    "[a1E]",
    "a1 east",
    "loses.",
    "I play",
    "the answer: a1E,",
    "the best move is a1E.",
]
MUSINGS += ["\n", "\n- ", "```", "Hm?", "\n1. ", "{", "}", '"', "<think>\nAnswer: a1E\n</think>", "Answer me."]
OTHER_ANSWERS = ["\nAnswer: a1E\n", "\nAnswer:", "\\boxed{a1E}", "\\boxed{", "<answer>", '{"move": "a1E"}', "</think>"]


def prose(pieces):
    return st.lists(st.sampled_from(pieces), max_size=8).map(" ".join)


@pytest.mark.parametrize(("before", "after"), ANSWERS)
def test_each_kind_of_answer_is_read(before, after):
    moves = MOVES[:-1] if "{" in before else MOVES
    assert {move_in(before + move + after) for move in moves} == {"c3N"}


@given(prose(MUSINGS), st.sampled_from(ANSWERS))
def test_no_part_of_a_reply_that_ends_before_its_answer_has_a_move(musings, answer):
    reply = f"Okay, {musings}\n{answer[0]}c3"
    assert {move_in(reply[:end]) for end in range(len(reply) + 1)} == {None}


@pytest.mark.parametrize("answer", ANSWERS)
@given(prose(MUSINGS + OTHER_ANSWERS))
def test_no_text_before_the_answer_changes_it(answer, earlier):
    assert move_in(f"{earlier}\n{'c3N'.join(answer)}") == "c3N"


@pytest.mark.parametrize("reply", ["c3N!", "```\nc3N\n```", "Answer: a1E.</think>c3N", "Answer: a1E.assistantfinalc3N"])
def test_a_reply_may_be_nothing_but_its_move(reply):
    assert move_in(reply) == "c3N"


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I play **c3N**.",
        "a1E loses.\nc3N",
        "c3N a1E",
        "Answer: c3N?",
        "Answer: c3N or a1E",
        "Answer: c3N\nAnswer: I resign",
        "Answer: c3N\nAnswer:",
        "Answer: c3 up",
        "One candidate move: c3N",
        "\\boxed{c3N",
        "<answer>c3N",
        '{"move": "c3N", "why": "it',
        '[{"move": "c3N"}, {"move": "a1E"}]',
        '{"why": "Hm. Answer: c3N."}',
        '{"move": ["c3N", "a1E"]}',
        "<think>\nAnswer: c3N",
        "<analysis>\nAnswer: c3N\n</analysis>I am unsure.",
        "Answer: a1E\n[BEGIN FINAL RESPONSE]\nI play c3N\n[END FINAL RESPONSE]",
        "Thinking...\nAnswer: a1E\n...done thinking.\nI play c3N",
        "Answer: c3N</think>",
    ],
)
def test_anything_else_is_refused_and_told_how_to_answer(reply):
    with pytest.raises(qt.NotationError, match='only "Answer:" and one move'):
        text.read(SQUARES, reply)


@pytest.mark.parametrize(
    ("state", "move", "replies"),
    [
        (HEXES, "c3NE", ["c3ne", "c3 north-east", "c3 Northeast", "c3 north east", "c3 NE", "c3N-E"]),
        (DOORS, "b2N-W", ["b2N\u2013W", "b2N - W", "b2NW", "b2 north west", r"\boxed{b2N\text{-}W}", "b2N\u2011W."]),
    ],
)
def test_two_compass_points_are_joined_as_the_game_joins_them(state, move, replies):
    assert {move_in(reply, state) for reply in replies} == {move}


@pytest.mark.parametrize("move", ["+1", "p*5e", "a_1", "(1;2)"])
def test_the_signs_in_another_games_move_are_no_markup(move):
    assert written_move(GAMES["toy"].start(0), f"**Answer:** `{move}`.") == move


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
        (SQUARES, "Answer: b2E\nOr else c3N, maybe.", qt.IllegalMove, "b2E is illegal: b2 is occupied"),
        (SQUARES.game.parse("b2#"), "b2E", qt.IllegalMove, "b2 is a hole"),
        (SQUARES, "Answer: c3N. No. Answer: z9N", qt.NotationError, "z9 is off the board"),
        (SQUARES, "c3NE", qt.NotationError, "one of N E S W"),
        (SQUARES, "c3N loses. Answer: resign", qt.NotationError, "'resign' is not an arrow"),
        (DOORS, "b2E-X", qt.NotationError, "is not a move"),
        (DOORS, "b2N", qt.IllegalMove, "the door on b2N is in the way"),
        (GAMES["toy"].parse("2 0"), "take3", qt.IllegalMove, "take3 is illegal"),
    ],
)
def test_legality_never_chooses_and_the_cause_is_fit_for_a_model(state, reply, kind, cause):
    with pytest.raises(kind, match=cause) as caught:
        text.read(state, reply)
    assert "mask" not in str(caught.value)


PIECES = ["a1N", "a1", " north", " ", "\n", "**", "`", "[", "answer:", "\\boxed{", "\\text{", "<think>", "</think>"]
PIECES += ['{"move":"', '"}', "-", "→", "\x1b[2J", "\ud800", "İ"]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from([SQUARES, DOORS]))
def test_any_reply_gives_a_legal_action_or_a_printable_cause(reply, state):
    try:
        outcome = text.read(state, reply) in state.legal_actions()
    except (qt.NotationError, qt.IllegalMove) as error:
        outcome = str(error).isprintable()
    assert outcome


@pytest.mark.parametrize("piece", ["<think></think>", "Answer:", '{"a":', '{"a":1 ', ".", " "])
def test_a_megabyte_is_read(piece):
    assert move_in(piece * (1_000_000 // len(piece)) + "\nAnswer: c3N") == "c3N"


def test_what_is_no_reply_or_no_open_position_is_refused():
    for state, reply, cause in [
        (SQUARES, None, "must be text"),
        ("b2N", "c3N", "a State is needed"),
        (qt.game("turning_points", board="2x1").parse("a1N b1N"), "a1N", "already over"),
    ]:
        with pytest.raises(qt.QuarterturnError, match=cause):
            text.read(state, reply)
