"""This checkout's speed over another's, in turns: python -m tests.benchmarks.checkouts OTHER_CHECKOUT"""

import argparse
import contextlib
import os
import subprocess
import sys
from pathlib import Path

from tests.benchmarks.speed import OURS, figure
from tests.benchmarks.timing import compare_rates, pinned

ROOT = Path(__file__).parents[2]
SERVE = """
import sys
from tests.benchmarks import speed, timing
for line in sys.stdin:
    work = speed.OURS[line.strip()]() if line.strip() else work
    print(timing.rate(work, 0.15), flush=True)
"""


@contextlib.contextmanager
def timer(checkout):
    """Yield a function that times a loop, by name or the last one again, on that checkout's package."""
    variables = os.environ | {"PYTHONPATH": str(Path(checkout, "envs").resolve(strict=True))}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", SERVE], cwd=ROOT, env=variables, **pipes) as process:

        def rate(name=""):
            print(name, file=process.stdin, flush=True)
            return float(process.stdout.readline())

        yield rate


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other")
    parser.add_argument("--only", nargs="*", default=[""], help="the loops whose name contains one of these")
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    print("| work | here | there | ratio (quartiles) |\n|---|--:|--:|---|")
    with pinned(1), timer(ROOT) as here, timer(arguments.other) as there:
        for name in OURS:
            if any(part in name for part in arguments.only):
                here(name), there(name)
                result = compare_rates(here, there, arguments.rounds)
                low, ratio, high = map(figure, result.quartiles)
                print(
                    f"| {name} | {figure(result.ours)} | {figure(result.theirs)} | {ratio} ({low} to {high}) |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
