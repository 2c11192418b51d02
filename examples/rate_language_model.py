"""Rate a language model on the exam and against the ladder, at an OpenAI-compatible address or through transformers."""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import quarterturn as qt
from quarterturn import text

GAMES = {"turning_points": qt.game("turning_points", board="4x4"), "house_of_doors": qt.game("house_of_doors")}
LADDER = ["random", "greedy", "alphabeta:2", "mcts:1000"]


def served(model: str, address: str, tokens: int) -> Callable[[Any], str | None]:
    import openai

    client = openai.OpenAI(base_url=address)  # it reads OPENAI_API_KEY

    def ask(messages: Any) -> str | None:
        answer = client.chat.completions.create(model=model, messages=messages, max_completion_tokens=tokens)
        return answer.choices[0].message.content

    return ask


def local(model: str, tokens: int) -> Callable[[Any], str]:
    import transformers

    chat = transformers.pipeline("text-generation", model)

    def ask(messages: Any) -> str:
        answer = chat(messages, max_new_tokens=tokens, do_sample=False)
        return str(answer[0]["generated_text"][-1]["content"])

    return ask


def rate(game: qt.Game, model: text.TextAgent, positions: int, games: int, rivals: list[str], seed: int) -> None:
    print(qt.grade(game, model, exam=True, positions=positions, seed=seed), flush=True)
    for rival in rivals:
        result = qt.match(game, [model, rival], games=games, seed=seed, opening=2, illegal="lose")
        print(f"\n{result}", flush=True)
    legal = sum("action" in call for call in model.transcript)
    print(f"\n{legal:,} of {len(model.transcript):,} replies had a legal move")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("model", help="its name at the address; without one, a name on the Hub or a folder")
    parser.add_argument("--address", help="such as http://localhost:8000/v1; set OPENAI_API_KEY, if only to a dummy")
    parser.add_argument("--game", choices=GAMES, default="turning_points", help="on 4x4")
    parser.add_argument("--positions", type=int, default=140, help="of the exam")
    parser.add_argument("--games", type=int, default=20, help="against each rival")
    parser.add_argument("--rivals", nargs="*", default=LADDER, help="agents, by name")
    parser.add_argument("--tokens", type=int, default=4096, help="the most in a reply, thinking included")
    parser.add_argument("--workers", type=int, default=8, help="calls to the address at once")
    parser.add_argument(
        "--transcript",
        type=Path,
        default=time.strftime("calls-%Y%m%d-%H%M%S.jsonl"),
        help="a new file, which gets every call",
    )
    parser.add_argument("--replay", type=Path, help="the transcript of a run that was cut short, to go on from")
    parser.add_argument("--seed", type=int, default=0, help="fixes the positions, the openings and the rivals")
    given = parser.parse_args(arguments)
    try:
        for rival in given.rivals:
            qt.agent(rival).act(GAMES[given.game].start())  # a wrong name is refused before any call is paid for
        lines = given.replay.read_bytes().splitlines() if given.replay else []
        earlier = [json.loads(line) for line in lines if line.strip()]
        ask = served(given.model, given.address, given.tokens) if given.address else local(given.model, given.tokens)
        model = text.agent(ask, workers=given.workers if given.address else 1, name=given.model, replay=earlier)
        file = given.transcript.open("x", encoding="utf-8")
    except ModuleNotFoundError as error:
        extra = "openai" if given.address else "trl"
        raise SystemExit(f'{error}; in the quarterturn checkout, run: pip install ".[{extra}]"') from None
    except (OSError, ValueError) as error:
        parser.error(str(error))
    with file:
        try:
            rate(GAMES[given.game], model, given.positions, given.games, given.rivals, given.seed)
        finally:
            file.writelines(json.dumps(call) + "\n" for call in model.transcript)
            print(f"every call is in {given.transcript}; after a fault, give that file to --replay")


if __name__ == "__main__":
    main()
