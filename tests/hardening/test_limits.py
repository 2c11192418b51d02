"""Input past a limit is refused before it costs anything. Caps on memory and CPU time end a run where it is not."""

import json
import sys

import pytest

from tests.processes import python

REFUSALS = {
    'qt.batch("turning_points", 2**22 + 1, board="2x1")': "from 1 to 4,194,304",
    'qt.batch("turning_points", 2**22, board="26x26", dtype="float32")': "batch size",
    'qt.batch("turning_points", 10**5000)': "batch size",
    'qt.batch("turning_points", 8, threads=257)': "from 1 to 256",
    'qt.game("turning_points", board="999999999x999999999")': "at most 26",
    'qt.game("turning_points", board="hexagon:999999999")': "at most 26",
    'qt.game("turning_points", board="9" * 19_000 + "x1")': "not a board",
    'qt.game("turning_points", board="./" * 9_000)': "at most 26",
    'qt.game("turning_points", board=long)': "20,000 characters",
    'qt.game("turning_points", seats=long)': "seats",
    'qt.game("turning_points", seats=range(10**12))': "seats",
    'qt.game("house_of_doors", start=long)': "20,000 characters",
    'qt.game("house_of_doors", start="random", doors=10**9)': "from 0 to 16",
    "qt.game(long)": "unknown game",
    "game.parse(long)": "20,000 characters",
    "state.play(long)": "20,000 characters",
    "state.play(10**5000)": "a huge number",
    "batch.step(np.broadcast_to(0, 10**12))": "shape",
    "batch.reset(range(10**12))": "2 positions",
    "qt.check(game, games=10**9)": "games",
    'qt.agent("mcts:1000001")': "1,000,000",
    'qt.agent("mcts:" + "9" * 5000)': "1,000,000",
    'qt.agent("alphabeta:1000")': "depth",
    "qt.agent(print, simulations=10**9)": "simulations",
    "qt.search([state], print, simulations=10**9)": "simulations",
    "qt.solve(state, megabytes=10**6)": "megabytes",
    "qt.solve(state, turns=10**6)": "turns",
    'qt.agent("perfect").act(state)': "too large",
    'qt.agent("alphabeta:60").act(state)': "limit",
}

SCRIPT = """
import json, resource, time
import numpy as np
import quarterturn as qt

game, long = qt.game("turning_points"), "a1N " * 10**7
state, batch = game.start(), qt.batch(game, 2)
batch.reset()
qt.solve(qt.game("turning_points", board="2x2").start())  # compiles before the caps
qt.agent("alphabeta:9").act(qt.game("turning_points", board="2x2").start())

with open("/proc/self/statm") as sizes:
    used = int(sizes.read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**29,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 20,) * 2)
answers = {{}}
for call in {calls!r}:
    try:
        answers[call] = f"accepted: {{eval(call)!r}}"
    except Exception as error:
        answers[call] = str(error) if isinstance(error, qt.QuarterturnError) else type(error).__name__
print(json.dumps(answers))
"""

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def answers():
    return json.loads(python(SCRIPT.format(calls=list(REFUSALS))))


@pytest.mark.parametrize("call", REFUSALS)
def test_the_refusal_is_short_and_names_the_limit(call, answers):
    assert REFUSALS[call] in answers[call]
    assert len(answers[call]) < 400


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space as Linux does")
def test_a_table_past_the_memory_limit_gets_one_line():
    script = """
        import contextlib, resource, sys
        from quarterturn import cli
        cli.on_compiling = contextlib.nullcontext  # its notice depends on what the cache holds
        resource.setrlimit(resource.RLIMIT_AS, (2**32, 2**32))
        with contextlib.redirect_stderr(sys.stdout), contextlib.suppress(SystemExit):
            cli.main("solve house_of_doors --megabytes 8000".split())
    """
    assert python(script) == "quarterturn: there is no memory for a table of 8,000 megabytes; ask for fewer"
