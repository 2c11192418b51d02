"""A language model as a player."""

import json
import threading

import pytest

import quarterturn as qt
from quarterturn import text
from tests.samples import GAMES, every_game, lines, walk
from tests.text.models import STYLES, middle_move, position_in, scripted

GAME = qt.game("turning_points", board="3x3")
STATES = list(walk(GAME.start()))[:8]
BEHIND = qt.agent(middle_move)


def stumbling(messages):
    """It needs a retry in every other position."""
    is_lost = len(messages) == 2 and position_in(GAME, messages).mover
    return "Hm." if is_lost else scripted(GAME, BEHIND)(messages)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    "game", [qt.game("turning_points", board="4x4"), qt.game("house_of_doors")], ids=lambda g: g.name
)
def test_a_scripted_model_gets_the_grade_of_the_agent_behind_it(game, style):
    model = text.agent(scripted(game, BEHIND, style), retries=0, legal_moves=False)
    assert qt.grade(game, model, exam=True, positions=28) == qt.grade(game, BEHIND, exam=True, positions=28)


@every_game
def test_a_scripted_model_plays_the_games_of_the_agent_behind_it(game):
    def played(agent):
        result = qt.match(game, [agent, *["random"] * (len(game.teams) - 1)], games=2, max_cycles=4)
        return [each.record.moves for each in result.games]

    assert played(text.agent(scripted(game, BEHIND, "reasoning"), retries=0, workers=8)) == played(BEHIND)


def test_nonsense_forfeits_after_the_retries_and_reaches_no_terminal_or_record():
    game, reply = GAMES["teams-holes"], '\x1b[2J"]\n<script>\nAnswer: \x1b[31m'
    model = text.agent(lambda _: reply, retries=2, name="odd\x1b[2J")
    result = qt.match(game, [model, "random"], games=2, illegal="lose")
    assert (result.forfeits, result.scores) == ((2, 0), (0, 1))
    assert [call["reply"] for call in model.transcript] == [reply] * 6
    with pytest.raises(qt.IllegalMove) as caught:
        qt.match(game, [model, "random"], games=2)
    for shown in (result, result.games[0].record, caught.value, model, model.transcript[0]["error"]):
        assert all(line.isprintable() and "<script>" not in line for line in str(shown).split("\n"))
    assert qt.grade(GAME, model, positions=5).forfeits == 5


def test_each_retry_is_told_the_cause_and_the_transcript_has_it_all():
    replies = ["<think>Hm.</think>z9N", None, " ", "\x1b[2J\nAnswer: **a1E**", "b1 south"]
    state, model = GAME.parse("a1N"), text.agent(lambda messages: replies[len(messages) // 2 - 1], retries=4)
    assert model.act(state) == "b1S"
    *failed, last = json.loads(json.dumps(model.transcript))
    assert [call["reply"] for call in model.transcript] == replies
    assert [call["outcome"] for call in model.transcript] == ["unreadable", "cut off", "unreadable", "illegal", "legal"]
    assert [said["content"] for said in last["messages"][2::2]] == ["z9N", "(no answer)", "(no answer)", replies[3]]
    assert (last["position"], last["action"], "error" in last) == ("a1N", state.action("b1S"), False)
    assert [message["role"] for message in last["messages"]] == ["system", "user", *["assistant", "user"] * 4]
    causes = ["z9 is off the board", "cut off", "no single move", "a1 is occupied"]
    for call, cause, objection in zip(failed, causes, last["messages"][3::2], strict=True):
        assert cause in call["error"] in objection["content"]
        assert call["messages"] == last["messages"][: len(call["messages"])]


@pytest.mark.parametrize(("reply", "played"), [("I like turtles.", "no-move"), ("a1 east", "a1e")])
def test_after_its_retries_it_plays_what_is_not_legal(reply, played):
    model = text.agent(lambda messages: messages.clear() or reply, retries=2, legal_moves=False)
    assert model.act([GAME.parse("a1N")]) == [played]
    assert [len(call["messages"]) for call in model.transcript] == [2, 4, 6]
    assert "Legal moves" not in model.transcript[0]["messages"][1]["content"]


def test_eight_workers_ask_at_once_and_give_what_one_does():
    together = threading.Barrier(8, timeout=60)

    def waiting(messages):
        if len(messages) == 2:
            together.wait()
        return stumbling(messages)

    one, eight = text.agent(stumbling), text.agent(waiting, workers=8)
    assert one.act(STATES) == eight.act(qt.States(STATES)) == [state.move(BEHIND.act(state)) for state in STATES]
    assert one.transcript == eight.transcript
    assert len(one.transcript) == 12


@pytest.mark.parametrize("workers", [1, 8])
@pytest.mark.parametrize("fault", [TimeoutError, KeyboardInterrupt])
def test_no_reply_is_lost_to_a_fault_and_none_is_asked_for_again(workers, fault):
    def failing(messages):
        if len(messages) == 4 and position_in(GAME, messages) == STATES[5]:
            raise fault("too slow")
        return stumbling(messages)

    whole, broken, asked = text.agent(stumbling), text.agent(failing, workers=workers), []
    moves = whole.act(STATES * 2)
    with pytest.raises(fault, match="too slow"):
        broken.act(STATES * 2)
    assert broken.transcript[:8] == whole.transcript[:8]
    assert (broken.transcript[8]["reply"], broken.transcript[8]["error"]) == (None, repr(fault("too slow")))

    saved = json.loads(json.dumps(broken.transcript))
    resumed = text.agent(lambda messages: asked.append(1) or stumbling(messages), workers=workers, replay=saved)
    assert (resumed.act(STATES * 2), resumed.transcript) == (moves, whole.transcript)
    assert len(asked) == len(whole.transcript) - sum(call["reply"] is not None for call in saved)


def test_each_call_is_handed_over_before_the_next_is_made():
    saved, seen = [], []
    model = text.agent(lambda messages: seen.append(len(saved)) or stumbling(messages), on_call=saved.append)
    model.act(STATES)
    assert (saved, seen) == (model.transcript, [*range(12)])


def never(messages):
    raise AssertionError("a call was made again")


def test_calls_replay_in_any_order_though_one_question_had_many_replies():
    replies, states = iter([None, "a1N", "Hm.", "a1E", "Hm.", "a1S", "a1W", None, None]), STATES[:1] * 5
    first = text.agent(lambda _: next(replies))
    moves = first.act(states[:2]) + first.act(states[2:])
    again = text.agent(never, workers=8, replay=reversed(first.transcript))
    assert again.act(states) == moves == ["a1N", "a1E", "a1S", "a1W", "no-move"]
    assert again.transcript == first.transcript

    longer = text.agent(lambda _: "b2N", replay=[call for call in first.transcript if call["outcome"] != "cut off"])
    assert longer.act(states) == ["b2N", "a1E", "a1S", "a1W", "b2N"]


def test_a_transcript_of_the_first_format_replays_whole():
    """It has an empty reply, a retry after thinking, one question three times, and at its end a call that raised."""
    *answered, _ = stored = lines("transcript_v1.jsonl")
    game, model = qt.game("turning_points", board="2x2"), text.agent(never, replay=stored)
    assert model.act([game.start()] * 3 + [game.parse("a1N")]) == ["a1S", "a1W", "b2W", "b1W"]
    for part in ("position", "reply", "action"):
        assert [call.get(part) for call in model.transcript] == [call.get(part) for call in answered]
    with pytest.raises(AssertionError, match="made again"):
        model.act(game.parse("a1N b1S"))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"ask": "a model's name"}, "ask must be a function"),
        ({"ask": lambda messages: messages[-1]}, "ask must return the text"),
        ({"retries": -1}, "retries must be"),
        ({"workers": 0}, "workers must be"),
        ({"legal_moves": "no"}, "legal_moves must be"),
        ({"replay": "transcript.jsonl"}, "replay must be"),
        ({"on_call": "transcript.jsonl"}, "on_call must be"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(qt.QuarterturnError, match=cause):
        text.agent(**{"ask": stumbling, **settings}).act(STATES)
