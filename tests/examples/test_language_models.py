"""The two examples for language models, on a server at loopback and on a tiny model with random weights."""

import http.server
import importlib.resources
import itertools
import json
import re
import signal
import threading
import zlib

import pytest

import quarterturn as qt
from quarterturn import text
from tests.processes import ROOT, start
from tests.text.models import middle_move

pytestmark = pytest.mark.slow

GAME = qt.game("turning_points", board="4x4")
RATING = ["--positions", "14", "--games", "2", "--rivals", "random"]
BEHIND = qt.agent(middle_move)


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.setenv(name, "127.0.0.1")


def position_in(request):
    return GAME.parse(re.search(r"^Position: (.*)$", request["messages"][0]["content"], re.MULTILINE)[1])


def said(content, finish_reason="stop"):
    return 200, {"choices": [{"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}]}


def refusal(status, message):
    return status, {"error": {"message": message}}


def plain(request):
    state = position_in(request)
    return said(f"Answer: {state.move(BEHIND.act(state))}")


@pytest.fixture
def server():
    """Its `answer` makes a status and a body of each request. It takes no system role, and no empty message."""
    lock = threading.Lock()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            with lock:
                served.requests.append(request)
                if any(each["role"] == "system" or not each["content"].strip() for each in request["messages"]):
                    status, body = refusal(400, "a bad message")
                else:
                    status, body = served.answer(request)
            if status:
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Retry-After-Ms", "1")
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.requests, served.answer = [], plain
        served.command = ["scripted", "--address", f"http://127.0.0.1:{served.server_port}/v1", *RATING]
        threading.Thread(target=served.serve_forever, args=[0.01], daemon=True).start()
        yield served
        served.shutdown()


@pytest.fixture
def rate(server, capsys):
    """Runs the example on the server, and returns its figures."""

    def run(transcript, *flags):
        from rate_language_model import main

        server.requests.clear()
        main([*server.command, "--transcript", transcript, *flags])
        return capsys.readouterr().out.split("\n", 1)[1]

    return run


def calls_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def at_first(answer):
    """It is given once in each position, so the retry gets a move."""
    return lambda request, _: answer if len(request["messages"]) == 1 else plain(request)


def for_a_while(answer):
    return lambda request, count: answer if count <= 5 else plain(request)


def in_parts(request, _):
    reply = plain(request)[1]["choices"][0]["message"]["content"]
    parts = [{"type": "text", "text": part} for part in (reply[:4], reply[4:])]
    return said([*parts, {"type": "thinking", "thinking": [{"type": "text", "text": "\nAnswer: z9N"}]}])


def refusing(name, message):
    return lambda request, _: refusal(400, message) if name in request else plain(request)


# Each with the exam's replies that it cuts off, and those that it makes unreadable.
FAULTS = {
    "cut off": (at_first(said("Hm.\nAnswer: a1N", "length")), 14, 0),
    "withheld": (at_first(said(None, "content_filter")), 14, 0),
    "empty": (at_first(said("")), 0, 14),
    "no content": (at_first((200, {"choices": [{"message": {"role": "assistant"}}]})), 0, 14),
    "parts": (in_parts, 0, 0),
    "200 with an error": (for_a_while(refusal(200, "the provider is away")), 0, 0),
    "200 with a failed choice": (for_a_while(said("Answer: a1N", "error")), 0, 0),
    "200 with an error and a choice": (for_a_while((200, said("", None)[1] | {"error": {"code": 502}})), 0, 0),
    "200 with no message": (for_a_while((200, {"choices": [{"text": "Answer: a1N"}]})), 0, 0),
    "200 with no choice": (for_a_while((200, {"choices": [None]})), 0, 0),
    "200 with parts that are no objects": (for_a_while(said(["Answer: a1N"])), 0, 0),
    "429": (for_a_while(refusal(429, "slow down")), 0, 0),
    "only max_tokens": (refusing("max_completion_tokens", "Extra inputs are not permitted"), 0, 0),
    "only max_completion_tokens": (refusing("max_tokens", "Use 'max_completion_tokens' instead."), 0, 0),
}


@pytest.mark.extra("openai")
@pytest.mark.parametrize("fault", FAULTS)
def test_a_served_model_is_rated_as_the_agent_behind_it_whatever_the_server_does(fault, server, rate):
    answer, cut_off, unreadable = FAULTS[fault]
    server.answer = lambda request: answer(request, len(server.requests))
    printed = rate("calls.jsonl", "--tokens", "77", "--workers", "1" if "200" in fault or fault == "429" else "8")

    grade = qt.grade(GAME, middle_move, exam=True, positions=14)
    right = round(14 * grade.accuracy)
    tally = f"{cut_off} cut off, {unreadable} unreadable, 0 illegal, {14 - right} wrong, {right} right"
    assert f"{grade}\nof {14 + cut_off + unreadable} replies: {tally}\n" in printed
    assert f"scripted: {qt.match(GAME, [middle_move, 'random'], games=2, opening=2).scores[0]:.3f}" in printed
    assert server.requests[-1]["max_completion_tokens" if fault == "only max_completion_tokens" else "max_tokens"] == 77


@pytest.mark.extra("openai")
@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (refusal(401, "Incorrect API key: none"), "needs a valid key in OPENAI_API_KEY"),
        (refusal(402, "no credit\x1b[2J"), "no credit"),
        (refusal(200, "no such provider"), "no such provider"),
    ],
)
def test_a_fault_that_lasts_ends_the_run_with_its_cause(answer, cause, server, rate):
    server.answer = lambda _: answer
    with pytest.raises(SystemExit, match=cause) as caught:
        rate("calls.jsonl", "--workers", "1")
    assert str(caught.value).isprintable()


def wavering(request):
    """By its position it is right away, or first illegal, or cut off unless it has 100 tokens."""
    state = position_in(request)
    kind = zlib.crc32(str(state).encode()) % 3
    if kind == 1 and len(request["messages"]) == 1:
        return said(f"Answer: {str(state).split()[0]}")
    return said("Let me see", "length") if kind == 2 and request["max_tokens"] < 100 else plain(request)


@pytest.mark.extra("openai")
def test_killed_half_way_it_makes_only_the_missing_calls_and_gives_the_same_figures(server, rate, tmp_path):
    server.answer = wavering
    figures, total = rate("whole.jsonl", "--tokens", "50"), len(server.requests)
    assert re.search(r"[1-9]\d* cut off, 0 unreadable, [1-9]\d* illegal, \d+ wrong", figures)

    def killing(request):
        if len(server.requests) <= total // 2:
            return wavering(request)
        process.send_signal(signal.SIGTERM)
        process.wait()
        return None, None

    server.requests.clear()
    server.answer, flags = killing, ["--tokens", "50", "--workers", "1", "--transcript", "half.jsonl"]
    with start(ROOT / "examples" / "rate_language_model.py", *server.command, *flags, cwd=tmp_path) as process:
        process.communicate()
    assert len(calls_in(tmp_path / "half.jsonl")) == total // 2
    with (tmp_path / "half.jsonl").open("a") as file:
        file.write('{"position": "a1')  # as if it had been killed while it wrote

    server.answer = wavering
    with pytest.raises(SystemExit):  # it would overwrite what was paid for
        rate("half.jsonl")
    assert rate("rest.jsonl", "--tokens", "50", "--replay", "half.jsonl") == figures
    assert (len(server.requests), len(calls_in(tmp_path / "rest.jsonl"))) == (total - total // 2, total)


@pytest.mark.extra("openai")
def test_a_replay_asks_again_where_a_reply_was_cut_off_only_if_it_has_more_tokens(server, rate, tmp_path):
    server.answer = wavering
    short = rate("short.jsonl", "--rivals", "--tokens", "50")
    assert (rate("same.jsonl", "--rivals", "--tokens", "50", "--replay", "short.jsonl"), server.requests) == (short, [])
    long = rate("long.jsonl", "--rivals", "--tokens", "100", "--replay", "short.jsonl")
    cut_off = {call["position"] for call in calls_in(tmp_path / "short.jsonl") if call["outcome"] == "cut off"}
    assert sorted(str(position_in(request)) for request in server.requests) == sorted(cut_off) != []
    assert long == rate("fresh.jsonl", "--rivals", "--tokens", "100") != short


@pytest.mark.extra("openai")
def test_a_replay_that_fails_early_passes_on_every_paid_call(server, rate, tmp_path):
    rate("paid.jsonl")
    (tmp_path / "most.jsonl").write_text((tmp_path / "paid.jsonl").read_text().split("\n", 1)[1] + "\0" * 99)
    server.answer = lambda _: refusal(402, "no credit")
    with pytest.raises(SystemExit):
        rate("second.jsonl", "--replay", "most.jsonl", "--workers", "1")
    server.answer = plain
    rate("third.jsonl", "--replay", "second.jsonl")
    assert len(server.requests) == 1


def test_only_a_sound_transcript_of_the_same_model_is_replayed(tmp_path):
    from rate_language_model import earlier_calls

    assert len(earlier_calls(ROOT / "tests" / "data" / "transcript_v1.jsonl", "mine", 50)) == 7
    for content, cause in [('{"model": "other"}\n', "replies of 'other'"), ('\n{"posi\n{}\n', "line 2 of")]:
        (tmp_path / "calls.jsonl").write_text(content)
        with pytest.raises(ValueError, match=cause):
            earlier_calls(tmp_path / "calls.jsonl", "mine", 50)


SPECIAL = ["<end>", "<unknown>", "</think>"]
WORDS = [*SPECIAL, "Hm.", "Answer:", ".", *map(GAME.start().move, range(GAME.num_actions))]


@pytest.fixture
def tiny_model(tmp_path, monkeypatch):
    """Saves a model with one of TRL's chat templates, whose end of thinking is a special token."""
    import tokenizers
    import transformers

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)

    def save(template):
        splitter = tokenizers.Tokenizer(tokenizers.models.WordLevel({w: n for n, w in enumerate(WORDS)}, "<unknown>"))
        splitter.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
        splitter.add_special_tokens(SPECIAL)
        template = (importlib.resources.files("trl") / "chat_templates" / f"{template}.jinja").read_text("utf-8")
        transformers.PreTrainedTokenizerFast(
            tokenizer_object=splitter, bos_token="<end>", eos_token="<end>", pad_token="<end>", chat_template=template
        ).save_pretrained(tmp_path / "tiny")
        transformers.set_seed(0)
        shape = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
        model = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=len(WORDS), eos_token_id=0, **shape))
        model.save_pretrained(tmp_path / "tiny")
        return model

    return save


def script(monkeypatch, replies):
    """Makes every model say these in turn, each to its limit on tokens, by forcing the tokens that it draws."""
    import torch
    import transformers

    generate, replies = transformers.LlamaForCausalLM.generate, itertools.cycle(replies)

    def scripted(model, input_ids, **settings):
        ids = [[*map(WORDS.index, next(replies).split()), 0] for _ in input_ids]

        def force(so_far, scores):
            place = so_far.shape[1] - input_ids.shape[1]
            due = torch.tensor([each[min(place, len(each) - 1)] for each in ids], device=scores.device)
            return torch.nn.functional.one_hot(due, len(WORDS)).log()

        return generate(model, input_ids=input_ids, logits_processor=[force], **settings)

    monkeypatch.setattr(transformers.LlamaForCausalLM, "generate", scripted)


@pytest.mark.extra("trl")
def test_a_local_model_needs_no_system_role_and_its_tokens_show_what_was_cut_off(tiny_model, monkeypatch, tmp_path):
    from rate_language_model import main

    tiny_model("gemma")
    script(monkeypatch, replies := ["Answer: a1N Hm. Hm. Hm.", "Answer: a1N </think> b1N", "Hm. Answer: c1N"])
    main(["tiny", *RATING, "--rivals", "--tokens", "5", "--transcript", "calls.jsonl"])
    first, second, third, *_ = calls_in(tmp_path / "calls.jsonl")
    assert (first["outcome"], second["reply"], third["reply"]) == ("cut off", *replies[1:])


@pytest.mark.extra("trl")
@pytest.mark.parametrize("template", ["deepseek_r1_distill", "gemma"], ids=["opens a thought", "has no system role"])
def test_grpo_pays_for_answers_and_not_for_thoughts(template, tiny_model, monkeypatch, capsys):
    from train_grpo import main

    (row,) = text.problems(GAME, 1)
    state, right = GAME.parse(row["position"]), row["right"][0]
    wrong = min({*map(state.move, state.legal_actions())} - {*row["right"]})
    earned = {
        f"Answer: {right} . Hm. Hm. Hm. Hm.": -1,  # its limit cuts it off while it thinks
        f"Hm. Hm. Hm. Answer: {right}": 1,  # it ends on the last token allowed
        f"Answer: {right} </think> {wrong}": 0,
        f"Hm. {right}": -1,
    }
    before, paid, reward = tiny_model(template), [], text.reward
    script(monkeypatch, earned)
    monkeypatch.setattr(text, "problems", lambda _, count, *__, **___: [row] * count)
    monkeypatch.setattr(text, "reward", lambda *given, **named: paid.append(reward(*given, **named)) or paid[-1])
    sizes = ["--steps", "1", "--problems", "1", "--generations", "4", "--tokens", "6", "--held-out", "4"]
    trainer = main(["tiny", *sizes, "--rate", "0.01"])

    opening = trainer.processing_class.apply_chat_template(
        row["prompt"][1:], add_generation_prompt=True, tokenize=False
    )
    assert opening.endswith("<think>\n") == (template != "gemma")
    assert paid == [[*earned.values()]] * 3  # before, in training, and after
    assert trainer.state.log_history[0]["reward"] == -0.25
    assert not trainer.model.lm_head.weight.cpu().equal(before.lm_head.weight)
    assert not (trainer.args.use_cpu and trainer.args.bf16)
    assert capsys.readouterr().out.count("of 4 replies: 1 cut off, 1 unreadable or illegal, 1 wrong, 1 right") == 2
