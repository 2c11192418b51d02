"""The rules in JAX against the kernels, on random boards: python -m tests.benchmarks.jax_agreement [--boards 9]"""

import argparse
import collections
import random

import numpy as np
from numpy.testing import assert_allclose, assert_equal

import quarterturn as qt
from quarterturn.core.episodes import Episodes
from quarterturn.core.states import states_of
from quarterturn.core.steps import FINISHED, FORFEITED, LIVE, TRUNCATED
from tests.samples import walk

# Players, teams and tiles. Taken in turn, with the other options alternating, so that a few seeds cover them all.
TABLES = [(2, None, ""), (6, 3, "hex:"), (4, 2, ""), (3, None, "hex:"), (4, None, ""), (5, None, "hex:")]
TABLES += [(6, 2, "hex:"), (3, None, ""), (2, None, "hex:"), (6, None, "hex:"), (4, 2, "hex:")]


def points_game(seed):
    draw, (players, teams, tiles) = random.Random(seed), TABLES[seed % len(TABLES)]
    board, longest = "", 26 if seed % 16 == 15 else 9
    while board.count(".") < players + 2:
        files, ranks = draw.randint(1, longest), draw.randint(1, longest)
        board = "/".join("".join(draw.choices(".....#", k=files)) for _ in range(ranks))
    most = draw.randint(1, (board.count(".") - players) // 2)
    return qt.game(
        "turning_points",
        players=players,
        teams=teams,
        board=tiles + board,
        seats=draw.sample(["NE", "E", "SE", "SW", "W", "NW"] if tiles else "NESW", players) if seed % 3 else None,
        reward=["win", "margin"][seed % 2],
        holes=[None, f"0-{most}", most, None, None][seed % 5],
    )


def doors_game(seed):
    size = 3 + seed // 2 % 6
    doors = random.Random(seed).randint(size, size**2)
    return qt.game("house_of_doors", size=size, push=["sweep", "straight"][seed % 2], start="random", doors=doors)


def compare(game, games, steps, seed, with_starts):
    """Play the same actions on both sides until so many were live. Counts those, and each kind of ending.

    A few actions are illegal or out of range, a move limit cuts some games off, and ended games are played on.
    """
    import jax

    from quarterturn.adapters import jax as qj

    draw, walks = np.random.default_rng(seed), [list(walk(game.start(n), n, 700)) for n in range(12)]
    starts = [state for states in walks for state in states if not state.is_over] if with_starts else None
    length = int(np.median([len(states) for states in walks]))
    max_cycles = min(30, max(1, length // 2 // game.players)) if with_starts else "default"
    env = qj.make(game, starts=starts, max_cycles=max_cycles)
    kernels = Episodes(game, games, None, max_cycles, "lose")
    kernels.reseed(0)
    assert env.on_device

    init, step = jax.jit(jax.vmap(env.init)), jax.jit(jax.vmap(env.step))
    observe, counts = jax.jit(jax.vmap(env.observe)), collections.Counter()

    def positions(state, count=games):
        return [env.position(jax.tree.map(lambda leaf, row=row: leaf[row], state)) for row in range(count)]

    def check(state):
        theirs, seats = states_of(game, kernels.states.copy()), draw.integers(game.players, size=games, dtype=np.int32)
        assert_equal(state.terminated, kernels.endings >= FINISHED)
        assert_equal(state.truncated, kernels.endings == TRUNCATED)
        assert_equal(state.current_player, theirs.movers)
        assert_equal(state.observation, theirs.observations())
        assert_equal(np.asarray(observe(state, seats)), theirs.observations(seats))
        assert_equal(state.legal_action_mask, theirs.action_masks() | state.terminated[:, None])
        assert_allclose(state.rewards, kernels.owed, rtol=1e-6, atol=1e-12)

    while counts["steps"] < steps:
        state = jax.device_get(init(draw.integers(2**32, size=(games, 2), dtype=np.uint32)))
        firsts = positions(state)
        assert starts is None or set(firsts) <= set(starts)
        kernels.restart(kernels.everyone, dict(enumerate(firsts)))
        check(state)
        while live := int((kernels.endings == LIVE).sum()):
            actions = (state.legal_action_mask + draw.random(state.legal_action_mask.shape)).argmax(axis=1)
            is_wild = draw.random(games) < 0.3 / length
            actions[is_wild] = draw.integers(-3, game.num_actions + 3, is_wild.sum())
            kernels.owed[:] = 0
            kernels.play(actions, kernels.everyone)
            check(state := jax.device_get(step(state, actions.astype(np.int32))))
            counts["steps"] += live
        assert positions(state, 16) == list(states_of(game, kernels.states[:16]))
        for name, ending in ("finished", FINISHED), ("forfeited", FORFEITED), ("truncated", TRUNCATED):
            counts[name] += int((kernels.endings == ending).sum())
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boards", type=int, default=9, help="a third of them of House of Doors")
    parser.add_argument("--steps", type=int, default=112_000, help="on each")
    parser.add_argument("--seed", type=int, default=101, help="of the first; the tests take the lowest")
    given, total = parser.parse_args(), collections.Counter()
    for make, boards in (points_game, given.boards - given.boards // 3), (doors_game, given.boards // 3):
        for seed in range(given.seed, given.seed + boards):
            game = make(seed)
            total += (counts := compare(game, 1024, given.steps, seed, with_starts=seed % 7 % 2 == 1))
            print(game, dict(counts), flush=True)
    print("All agree:", ", ".join(f"{count:,} {name}" for name, count in total.items()))


if __name__ == "__main__":
    main()
