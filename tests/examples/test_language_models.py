"""The two examples for language models, on a server at loopback and on a tiny model with random weights."""

import http.server
import json
import threading

import pytest

import quarterturn as qt
from tests.text.models import middle_move, scripted

pytestmark = pytest.mark.slow

GAME = qt.game("turning_points", board="4x4")
RATING = ["--positions", "14", "--games", "2", "--rivals", "random"]


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name, value in {"OPENAI_API_KEY": "none", "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def server():
    """It speaks enough of the chat completions protocol, and refuses all calls after the first `allowed`."""
    ask, lock = scripted(GAME, qt.agent(middle_move), "reasoning"), threading.Lock()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            with lock:
                is_served = self.path == "/v1/chat/completions" and served.calls < served.allowed
                served.calls += is_served
                message = {"role": "assistant", "content": ask(request["messages"])}
            self.send_response(200 if is_served else 402)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"index": 0, "message": message}]}).encode())

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.calls, served.allowed = 0, float("inf")
        threading.Thread(target=served.serve_forever, daemon=True).start()
        yield served
        served.shutdown()


@pytest.fixture
def tiny_model(tmp_path, monkeypatch):
    """Its words are the moves, so that its random replies are right, wrong and illegal by turns."""
    import tokenizers
    import transformers

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
    words = ["<end>", "<unknown>", *map(GAME.start().move, range(GAME.num_actions))]
    splitter = tokenizers.Tokenizer(tokenizers.models.WordLevel({w: n for n, w in enumerate(words)}, "<unknown>"))
    splitter.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=splitter, eos_token="<end>", pad_token="<end>", chat_template="{{ messages[-1].content }}"
    ).save_pretrained(tmp_path / "tiny")
    transformers.set_seed(0)
    shape = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=len(words), eos_token_id=0, **shape))
    model.save_pretrained(tmp_path / "tiny")
    return model


@pytest.mark.extra("openai")
def test_a_served_model_is_rated_as_the_agent_behind_it_even_after_a_fault(server, capsys, tmp_path):
    import openai

    from rate_language_model import main

    command = ["scripted", "--address", f"http://127.0.0.1:{server.server_port}/v1", *RATING]
    server.allowed = 20
    with pytest.raises(openai.APIStatusError):
        main([*command, "--transcript", "cut.jsonl"])
    with pytest.raises(SystemExit):  # it would overwrite what was paid for
        main([*command, "--transcript", "cut.jsonl"])
    server.allowed = float("inf")
    capsys.readouterr()
    main([*command, "--transcript", "whole.jsonl", "--replay", "cut.jsonl"])

    printed, calls = capsys.readouterr().out, 14 + 2 * 7
    assert str(qt.grade(GAME, middle_move, exam=True, positions=14)) in printed
    assert f"scripted: {qt.match(GAME, [middle_move, 'random'], games=2, opening=2).scores[0]:.3f}" in printed
    assert f"{calls} of {calls} replies had a legal move" in printed
    assert server.calls == len((tmp_path / "whole.jsonl").read_text().splitlines()) == calls


@pytest.mark.extra("transformers", "torch")
def test_a_local_model_is_rated_though_it_forfeits(tiny_model, capsys, tmp_path):
    from rate_language_model import main

    main(["tiny", *RATING, "--tokens", "2", "--transcript", "calls.jsonl"])
    calls = [json.loads(line) for line in (tmp_path / "calls.jsonl").read_text().splitlines()]
    legal = sum("action" in call for call in calls)
    assert 0 < legal < len(calls)
    assert f"{legal} of {len(calls)} replies had a legal move" in capsys.readouterr().out


@pytest.mark.extra("trl")
@pytest.mark.parametrize("is_paid", [True, False], ids=["true rewards", "all zeros"])
def test_grpo_changes_the_model_only_if_rewards_reach_it(is_paid, tiny_model, monkeypatch, capsys):
    from quarterturn import text
    from train_grpo import main

    paid = []

    def reward(completions, true=text.reward, **columns):
        rewards = [is_paid * each for each in true(completions, **columns)]
        paid.extend([sum(rewards) / len(rewards)] * ("trainer_state" in columns))
        return rewards

    monkeypatch.setattr(text, "reward", reward)
    trainer = main(["tiny", "--steps", "3", "--problems", "2", "--tokens", "2", "--held-out", "4", "--rate", "0.01"])
    assert [step["reward"] for step in trainer.state.log_history if "reward" in step] == pytest.approx(paid)
    assert len(paid) == 3
    assert trainer.model.lm_head.weight.cpu().equal(tiny_model.lm_head.weight) != is_paid
    assert capsys.readouterr().out.count("of 4 replies") == 2
