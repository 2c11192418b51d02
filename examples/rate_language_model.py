"""Rate a language model on the exam and against the ladder, at an OpenAI-compatible address or through transformers."""

import argparse
import collections
import json
import logging
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import quarterturn as qt
from quarterturn import text

GAMES = {"turning_points": qt.game("turning_points", board="4x4"), "house_of_doors": qt.game("house_of_doors")}
LADDER = ["random", "greedy", "alphabeta:2", "mcts:1000"]
RETRIES = 12  # the client waits longer each time, so that these outlast a limit on calls a minute
UNFINISHED = ("length", "model_length", "max_tokens", "content_filter")  # in the words of several servers


def without_system(messages: Any) -> Any:
    """Puts the rules at the head of the user's message, as some models have no system role."""
    rules, question, *later = messages
    return [{"role": "user", "content": f"{rules['content']}\n\n{question['content']}"}, *later]


def notice_errors(response: Any) -> None:
    """A gateway may answer 200 with an error, or with no reply at all. As a 502, the client tries again."""
    try:
        body = json.loads(response.read())
        reply_in(choice := body["choices"][0])
        has_failed = body.get("error") or choice.get("finish_reason") in ("error", "abort")
    except (ValueError, LookupError, TypeError, AttributeError):
        has_failed = True
    if has_failed and response.is_success:
        response.status_code = 502


def reply_in(choice: dict[str, Any]) -> str | None:
    if choice.get("finish_reason") in UNFINISHED or choice["message"].get("refusal"):
        return None
    if isinstance(content := choice["message"].get("content") or "", str):
        return content
    return "".join(part["text"] for part in content if part.get("type") == "text")


def served(model: str, address: str, tokens: int) -> Callable[[Any], str | None]:
    import openai

    client = openai.OpenAI(
        base_url=address,
        api_key=os.environ.get("OPENAI_API_KEY") or "none",  # a local server wants none, but the client does
        max_retries=RETRIES,
        timeout=openai.Timeout(3600, connect=5),  # a long thought that timed out would be paid for again
        http_client=openai.DefaultHttpxClient(event_hooks={"response": [notice_errors]}),
    )
    limit = "max_tokens"  # Ollama ignores its newer name, and Mistral refuses that

    def ask(messages: Any) -> str | None:
        nonlocal limit
        request: Any = {"model": model, "messages": without_system(messages), limit: tokens}
        try:
            return reply_in(
                client.chat.completions.with_raw_response.create(**request).http_response.json()["choices"][0]
            )
        except openai.AuthenticationError:
            raise SystemExit(f"{address} needs a valid key in OPENAI_API_KEY") from None
        except openai.APIError as error:
            if "max_tokens" not in request or "max_completion_tokens" not in error.message:
                raise SystemExit(f"{address} gave no reply: {error.body or error.message!r}") from None
        limit = "max_completion_tokens"  # OpenAI's reasoning models ask for it
        return ask(messages)

    return ask


def local(model: str, tokens: int) -> Callable[[Any], str | None]:
    import torch
    import transformers

    dtype = "auto" if torch.accelerator.is_available() else "float32"  # most processors are far slower in 16 bits
    chat: Any = transformers.pipeline("text-generation", model, dtype=dtype)
    declared = chat.model.generation_config.eos_token_id
    ends = [end for end in [chat.tokenizer.eos_token_id, *listed(declared)] if end is not None]

    def ask(messages: Any) -> str | None:
        prompt = chat.tokenizer.apply_chat_template(
            without_system(messages), add_generation_prompt=True, return_tensors="pt"
        ).to(chat.device)
        output = chat.model.generate(**prompt, max_new_tokens=tokens, do_sample=False, eos_token_id=ends)
        *ids, last = output[0, prompt["input_ids"].shape[1] :].tolist()
        return chat.tokenizer.decode(ids) if last in ends else None  # special tokens stay, as they may mark thinking

    return ask


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def earlier_calls(path: Path, model: str, tokens: int) -> list[dict[str, Any]]:
    """Those of a transcript that need not be made again."""
    calls = []
    for number, line in enumerate(path.read_bytes().splitlines(keepends=True), 1):
        try:
            call = {"model": model, "outcome": None, "tokens": tokens} | json.loads(line)
        except (ValueError, TypeError):
            # A kill can tear the last line, and a power cut can leave zeros there.
            if line.isspace() or (line.startswith((b'{"', b"\0")) and not line.endswith(b"\n")):
                continue
            raise ValueError(f"line {number} of {path} is no call of a transcript") from None
        if call["model"] != model:
            raise ValueError(f"{path} has the replies of {call['model']!r}, not of {model!r}")
        if call["outcome"] != "cut off" or call["tokens"] >= tokens:
            calls.append(call)
    return calls


def identity(call: dict[str, Any]) -> str:
    return json.dumps([call.get(key) for key in ("asked_before", "messages", "reply", "outcome")])


def tally(calls: list[dict[str, Any]], right: int | None = None) -> str:
    count = collections.Counter(call["outcome"] for call in calls)
    parts = {outcome: count[outcome] for outcome in ("cut off", "unreadable", "illegal")}
    parts |= {"legal": count["legal"]} if right is None else {"wrong": count["legal"] - right, "right": right}
    return f"of {len(calls):,} replies: " + ", ".join(f"{number:,} {name}" for name, number in parts.items())


def rate(game: qt.Game, model: text.TextAgent, positions: int, games: int, rivals: list[str], seed: int) -> None:
    grade = qt.grade(game, model, exam=True, positions=positions, seed=seed)
    print(grade, tally(model.transcript, round(grade.accuracy * grade.positions)), sep="\n", flush=True)
    for rival in rivals:
        before = len(model.transcript)
        result = qt.match(game, [model, rival], games=games, seed=seed, opening=2, illegal="lose")
        print("", result, tally(model.transcript[before:]), sep="\n", flush=True)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("model", help="its name at the address; without one, a name on the Hub or a folder")
    parser.add_argument("--address", help="such as http://localhost:8000/v1; put any key in OPENAI_API_KEY")
    parser.add_argument("--game", choices=GAMES, default="turning_points", help="on 4x4")
    parser.add_argument("--positions", type=int, default=140, help="of the exam, rounded up to a multiple of 14")
    parser.add_argument("--games", type=int, default=20, help="against each rival")
    parser.add_argument("--rivals", nargs="*", default=LADDER, help="agents, by name")
    parser.add_argument("--tokens", type=int, default=4096, help="the most in a reply, thinking included")
    parser.add_argument("--workers", type=int, default=8, help="calls to the address at once")
    parser.add_argument(
        "--transcript",
        type=Path,
        default=time.strftime("calls-%Y%m%d-%H%M%S.jsonl"),
        help="a new file, which gets each call as it ends",
    )
    parser.add_argument("--replay", type=Path, help="an earlier transcript, whose calls are not made again")
    parser.add_argument("--seed", type=int, default=0, help="fixes the positions, the openings and the rivals")
    given = parser.parse_args(arguments)

    def save(call: dict[str, Any]) -> None:
        if identity(call) not in copied:
            print(json.dumps({**call, "model": given.model, "tokens": given.tokens}), file=file, flush=True)
            os.fsync(file.fileno())

    try:
        for rival in given.rivals:
            qt.agent(rival).act(GAMES[given.game].start())  # a wrong name is refused before any call is paid for
        earlier = earlier_calls(given.replay, given.model, given.tokens) if given.replay else []
        ask = served(given.model, given.address, given.tokens) if given.address else local(given.model, given.tokens)
        workers = given.workers if given.address else 1
        model = text.agent(ask, workers=workers, name=given.model, replay=earlier, on_call=save)
        file = given.transcript.open("x", encoding="utf-8")
    except ModuleNotFoundError as error:
        extra = "openai" if given.address else "trl"
        raise SystemExit(f'{error}; in the quarterturn checkout, run: pip install ".[{extra}]"') from None
    except FileExistsError:
        parser.error(f"{given.transcript} exists; to go on from it, give it to --replay and name a new --transcript")
    except (OSError, ValueError) as error:
        parser.error(str(error))
    with file:
        copied = set(map(identity, earlier))
        # These go in first, so that the new file lacks no paid call if this run fails too.
        file.writelines(f"{json.dumps(call)}\n" for call in earlier)
        file.flush()
        print(f"calls go to {given.transcript}; after a fault, give that file to --replay\n", flush=True)
        rate(GAMES[given.game], model, given.positions, given.games, given.rivals, given.seed)


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("openai").setLevel(logging.INFO)  # it then says when it waits to try again
    main()
