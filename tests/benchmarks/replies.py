"""How long `text.read` takes over a megabyte, plain or awkward: python -m tests.benchmarks.replies"""

import time

import quarterturn as qt
from quarterturn import text

PIECES = (
    "If I play a1N, then b2 turns east, which is **bad** for me.\n",
    *(
        "a1N ",
        "a1N\n",
        "`a1N ",
        "**a1N ",
        "**a1N** ",
        "a1 ",
        "a1",
        "[",
        "*",
        "_",
        "a*",
        "a**",
        ".",
        ". ",
        " ",
        "\n",
        "\u2013",
    ),
    *("Answer:", "answer:? ", "Answer: a1N ", "\\boxed{", "\\text{", "<think></think>", '"move":'),
    *("{", '{"', '{"a":', '{"a":1 ', '{"a":1}', '{"move":"a1N"}', "[ ", "\\text{}", "<|a|>", "</think>"),
)

if __name__ == "__main__":
    state = qt.game("turning_points", board="4x4").start()
    text.read(state, "c3N")
    for piece in PIECES:
        reply, start = piece * (1_000_000 // len(piece)) + "\nAnswer: c3N", time.process_time()
        text.read(state, reply)
        print(f"{time.process_time() - start:.2f} s  {piece!r}")
