"""Learning a solved game from its tablebase, on positions of every depth and those that the network plays into."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from quarterturn.core.states import States, rows_of, states_of
from quarterturn.evaluation.grading import exam
from quarterturn.jit.arrays import Array
from quarterturn.solving.tablebase.tablebase import Tablebase, tablebase
from quarterturn.training.imitation import imitate
from quarterturn.training.rollouts import Samples, joined, sampled
from quarterturn.training.run import Run
from quarterturn.training.settings import TablebaseSettings

SLOWER = 0.8  # the odds of an action that wins one turn later than another, or loses one turn sooner


def learn(run: Run[TablebaseSettings]) -> None:
    settings, table, held_out = run.settings, tablebase(run.game), exam.find(run.game)
    starts = starts_of_every_depth(table, settings.positions, run.random)

    def collect() -> Samples:
        states, steps = starts[run.random.integers(len(starts), size=settings.games)], []
        for _ in range(settings.horizon):
            while (unfit := states.is_over | (held_out.contains(states) if held_out else False)).any():
                rows = rows_of(states).copy()
                rows[unfit] = rows_of(starts)[run.random.integers(len(starts), size=unfit.sum())]
                states = states_of(states.game, rows)
            views = states.observations(), states.action_masks()
            parts = (states[rows] for rows in np.array_split(np.arange(len(states)), settings.threads) if len(rows))
            results, turns = map(np.concatenate, zip(*threads.map(table.lookup_actions, parts), strict=True))
            policy, values = targets(results, turns, settings.discount)
            actions = sampled(run.evaluate(*views)[0], run.random)
            steps.append((*views, actions, policy, values, values, values[:, :0], values[:, :0]))
            states = states.play(actions)
        return joined(steps)

    with ThreadPoolExecutor(settings.threads) as threads:
        imitate(run, collect, settings.window, settings.reuse)


def starts_of_every_depth(table: Tablebase, count: int, random: np.random.Generator) -> States:
    """As many draws as wins in 1 turn, in 2 or 3, in 4 to 7 and so on. Among all positions, deep wins are rare."""
    longest = len(table.census) // 2
    kinds: list[tuple[int, tuple[int, int] | None]]
    kinds = [(1, (2**power, 2 ** (power + 1) - 1)) for power in range(longest.bit_length())]
    kinds += [(0, None)] * (table.positions > sum(table.census))
    size = -(-count // len(kinds))
    parts = (table.sample(size, turns, int(random.integers(2**63)), value=value) for value, turns in kinds)
    return states_of(table.game, np.concatenate([rows_of(part) for part in parts]))


def targets(values: Array, turns: Array, discount: float) -> tuple[Array, Array]:
    """From each action's value and turns: a policy that keeps the result, and the values of both seats."""
    best = values.max(axis=1, keepdims=True)
    delays = np.where(values == best, best * turns, np.inf).astype(np.float32)  # the winner hurries, the loser delays
    least = delays.min(axis=1, keepdims=True)
    odds = SLOWER ** (delays - least)
    value = best * discount ** np.abs(least)
    return odds / odds.sum(axis=1, keepdims=True), np.hstack([value, -value])
