"""Turning Points, solved: python -m tests.benchmarks.points_table build|agreement|boards|lookups|perfect|agents|kept

`build` replaces the 4x4 table in QUARTERTURN_TABLES or the cache folder, and `boards` adds small ones. With `--teams`,
the 4x4 game is that of two teams.
"""

import sys
import time

import numpy as np

import quarterturn as qt
from quarterturn.evaluation.statistics import interval
from quarterturn.solving.tablebase import store
from tests.benchmarks.strength import row, score
from tests.benchmarks.tablebase import build, print_exam
from tests.samples import lines

AGENTS = ["random", "greedy", "mcts:1000", "baseline", "baseline_v1"]


def agreement(game):
    """With the results of a separate solver."""
    kind, first_wins = ("points", "seat_0_wins") if game.players == 2 else ("teams", "team_0_wins")
    table, (census,) = qt.tablebase(game), [line for line in lines(f"{kind}_census.jsonl") if line["board"] == "4x4"]
    ours = [(sum(each), each[2 * (arrows % 2)], each[1]) for arrows, each in enumerate(table.census)]
    assert ours == list(zip(census["positions"], census[first_wins], census["draws"], strict=True))
    moves = 0
    for line in (solved := lines(f"{kind}_solved.jsonl")):
        state = game.parse(line["position"])
        (value,), (values,) = table.lookup([state])[0], table.lookup_actions([state])[0]
        expected = dict.fromkeys(line["wins"].split(), 1) | dict.fromkeys(line["draws"].split(), 0)
        assert value == line["value"], line
        assert all(values[action] == expected.get(state.move(action), -1) for action in state.legal_actions()), line
        moves += len(state.legal_actions())
    print(f"{3 * len(ours)} counts, {len(solved)} positions and {moves} moves agree")


def boards(_):
    for board in ("2x2", "4x3", "3x4", "6x2", "2x6", "7x2"):  # the first only compiles
        game, began, clock = qt.game("turning_points", board=board), time.monotonic(), time.process_time()
        store.build(game)
        took = f"{time.monotonic() - began:.1f} s; {time.process_time() - clock:.1f} s of processor time"
        (values,) = qt.tablebase(game).lookup_actions([game.start()])[0]
        result = ("loss", "draw", "win")[values.max() + 1]
        row(board, result, f"{np.sum(values == values.max())} of {len(values)}", took)


def after_random_play(game, arrows, count, seed):
    games = qt.batch(game, count, seed=seed)
    games.reset()
    for _ in range(arrows):
        games.step(games.random_actions())
    return games.states()


def lookups(game):
    table = qt.tablebase(game)
    table.lookup_actions(table.sample(1, seed=0))  # loads the kernels
    store.find(game).entries.read_all()
    for arrows, count in ((8, 10**6), (10, 1000), (11, 5000), (12, 20_000)):
        states, clock = after_random_play(game, arrows, count, 0), time.process_time()
        table.lookup(states)
        print(f"{arrows} arrows: {count / (time.process_time() - clock):,.0f} lookups a second")
    played = [state for arrows in range(16) for state in after_random_play(game, arrows, 200, 0)]
    clock = time.process_time()
    table.lookup_actions(played)
    print(f"whole games: lookup_actions of {len(played) / (time.process_time() - clock):,.0f} positions a second")


def perfect(game):
    qt.match(game, ["perfect", "baseline"], 2)  # loads the kernels
    for other in ("perfect", "baseline", "random"):
        clock = time.process_time()
        result = qt.match(game, ["perfect", other], 200, seed=1)
        lost = sum(played.seating.index(0) not in played.winners for played in result.games)
        print(f"against {other}: {time.process_time() - clock:.1f} s, score {result.scores[0]:.3f}, {lost} lost")


def openings(game, seed, depths=range(9)):
    """Positions after so many random moves, in which some move is wrong, and their right moves."""
    states = qt.States([state for arrows in depths for state in after_random_play(game, arrows, 1200, seed + arrows)])
    values = qt.tablebase(game).lookup_actions(states)[0]
    right = values == values.max(axis=1, keepdims=True)
    matters = (~right & (values > -2)).any(axis=1)
    return states[matters], right[matters]


def agents(game):
    print_exam(game, AGENTS)
    states, right = openings(game, seed=1000)
    for name in AGENTS:
        share = right[np.arange(len(states)), qt.agent(name, 0).act(states)].mean()
        row(name, f"keeps {share:.3f} of {len(states):,}", f"against perfect {score(game, [name, 'perfect'], 200)}")


def kept(game):
    states, right = openings(game, 7000, range(2, 7))
    share = right[np.arange(len(states)), qt.agent("baseline_v1").act(states)].mean()
    print("keeps {:.3f} ({:.3f} to {:.3f}) of {:,}".format(share, *interval(share, len(states)), len(states)))
    print(qt.grade(game, "baseline_v1", exam=True))


if __name__ == "__main__":
    teams = {"players": 4, "teams": 2} if "--teams" in sys.argv else {}
    for name in (word for word in sys.argv[1:] if word != "--teams"):
        part = {each.__name__: each for each in (build, agreement, boards, lookups, perfect, agents, kept)}[name]
        part(qt.game("turning_points", board="4x4", **teams))
