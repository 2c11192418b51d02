"""House of Doors, solved: python -m tests.benchmarks.tablebase build|agreement|lookups|facts|exam [PUSH]

`build` replaces the table in QUARTERTURN_TABLES or the cache folder. `exam` needs none; the other parts read it.
"""

import resource
import shlex
import subprocess
import sys
import time

import numpy as np

import quarterturn as qt
from quarterturn.evaluation.grading.grade import plot_grades
from quarterturn.solving.tablebase import store
from tests.processes import ROOT
from tests.samples import lines

AGENTS = ["random", "greedy", "alphabeta:3", "mcts:1000", "baseline", "baseline_v1", "baseline_v2"]


def build(game):
    command = "-m", *shlex.split(store.command_for(game)), "--rebuild"
    began = time.monotonic()
    subprocess.run([sys.executable, *command], check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{time.monotonic() - began:.0f} s; {used.ru_utime + used.ru_stime:.0f} s of processor time")
    print(f"{used.ru_maxrss * 1024 / 1e9:.2f} GB of memory, {store.path_for(game).stat().st_size / 1e9:.2f} GB of disk")


def agreement(game):
    """With the results of a separate solver."""

    def solved(ends_in):
        return (0, -1) if ends_in is None else (1 if ends_in % 2 else -1, (ends_in + 1) // 2)

    def ours(name):
        return [line for line in lines(name) if line["options"]["push"] == game.options["push"]]

    table, (census,), positions = qt.tablebase(game), ours("doors_census.jsonl"), ours("doors_solved.jsonl")
    assert (table.positions, table.census) == (census["positions"], census["ends_in"])
    states = [game.parse(line["position"]) for line in positions]
    found = zip(positions, states, *table.lookup(states), *table.lookup_actions(states), strict=True)
    for line, state, value, turns, action_values, action_turns in found:
        assert (value, turns) == solved(line["ends_in"]), line
        moves = {state.move(action): (action_values[action], action_turns[action]) for action in state.legal_actions()}
        assert moves == {move: solved(ends_in) for move, ends_in in line["moves"].items()}, line
    moves = sum(len(line["moves"]) for line in positions)
    print(f"{len(table.census)} counts, {len(positions)} positions and {moves} moves agree")


def lookups(game):
    def timed(label, work, count=None):
        began, clock = time.monotonic(), time.process_time()
        result = work()
        seconds = time.process_time() - clock
        rate = f", {count / seconds:,.0f} a second" if count else ""
        print(f"{label}: {time.monotonic() - began:.3f} s; {seconds:.3f} s of processor time{rate}")
        return result

    table, count = timed("open", lambda: qt.tablebase(game)), 1_000_000
    table.lookup_actions(table.sample(1, seed=0))  # loads the kernels
    print(f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB resident")
    timed("the first sample, which checks every block", lambda: table.sample(count, value=None, seed=0), count)
    starts = timed("sample of draws", lambda: table.sample(count, value=0, seed=1), count)
    timed("sample of wins in 3 to 10", lambda: table.sample(count // 10, (3, 10), seed=0), count // 10)
    timed("sample of the longest wins", lambda: table.sample(100, len(table.census) // 2, seed=0))
    games = qt.batch(game, count // 4, seed=0, starts=starts)
    games.reset()
    games.step(games.random_actions())
    second = games.states()
    for ply in range(20):  # out of step, so that half are in the middle of a turn
        games.step(games.random_actions(), where=np.arange(len(games)) % 20 > ply)
    for label, states in {"starts of turns": starts, "second actions": second, "random play": games.states()}.items():
        timed(f"lookup, {label}", lambda states=states: table.lookup(states), len(states))
    timed("lookup_actions, starts of turns", lambda: table.lookup_actions(starts[:100_000]), 100_000)


def facts(game):
    """For the rules page."""
    table, start = qt.tablebase(game), game.start()
    middles = [start.play(action) for action in start.legal_actions()]
    values, turns = table.lookup_actions(middles)
    print(f"start: {qt.solve(start).value}; {(values == -1).sum()} of {(values >= -1).sum()} first turns lose")
    for row, action in np.argwhere(values == -1):
        print(" ", start.move(start.legal_actions()[row]), middles[row].move(action), f"in {turns[row, action]}")
    shares = {"won": sum(table.census[1::2]), "won in one": table.census[1], "lost": sum(table.census[::2])}
    shares |= {"trapped": table.census[0], "drawn": table.positions - sum(table.census)}
    print({name: f"{count / table.positions:.2%}" for name, count in shares.items()})
    print(f"the longest win takes {len(table.census) // 2} turns")


def print_exam(game, agents):
    grades = {name: qt.grade(game, name, exam=True) for name in agents}
    columns = [{**grade.by_turns, "all": grade} for grade in grades.values()]
    print(f"| band | chance | {' | '.join(f'`{name}`' for name in agents)} |")
    for band, part in columns[0].items():
        print(
            f"| {band} | {part.random_accuracy:.2f} | {' | '.join(f'{each[band].accuracy:.2f}' for each in columns)} |"
        )
    return grades


def exam(game):
    grades = print_exam(game, AGENTS)
    if game.options["push"] == "sweep":
        plot_grades(ROOT / "docs/images/exam.png", grades, str(game))


if __name__ == "__main__":
    part = {each.__name__: each for each in (build, agreement, lookups, facts, exam)}[sys.argv[1]]
    part(qt.game("house_of_doors", push=sys.argv[2] if len(sys.argv) > 2 else "sweep"))
