"""How long `text.read` takes over a megabyte, plain or awkward: python -m tests.benchmarks.replies"""

import time

import quarterturn as qt
from quarterturn import text

PIECES = (
    "If I play a1N, then b2 turns east, which is **bad** for me.\n",
    *("a1N ", "a1N\n", "`a1N ", "**a1N ", "**a1N** ", "a1 ", "a1", "[", "*", " ", "\n", "\u2013"),
    *("Answer:", "answer:? ", "Answer: a1N ", "\\boxed{", "\\text{", "<think></think>", '"move":'),
)

if __name__ == "__main__":
    state = qt.game("turning_points", board="4x4").start()
    text.read(state, "c3N")
    for piece in PIECES:
        reply, start = "c3N " + piece * (1_000_000 // len(piece)), time.process_time()
        text.read(state, reply)
        print(f"{time.process_time() - start:.2f} s  {piece!r}")
