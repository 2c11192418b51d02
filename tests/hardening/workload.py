"""Seeded work whose result must be the same in any process or thread."""

import hashlib

import numpy as np

import quarterturn as qt

AGENTS = ("random", "greedy", "mcts:50", "alphabeta:2", "perfect")


def kit(name="turning_points"):
    """An environment, a batch whose threads have run, and agents, all in use."""
    game = qt.game(name, **({"board": "3x2"} if name == "turning_points" else {}))
    env, batch = qt.env(game), qt.batch(game, 2048, seed=0, threads=2)
    env.reset(seed=0)
    batch.reset()
    batch.step(batch.random_actions())
    agents = [qt.agent(spec, seed=0) for spec in AGENTS if spec != "perfect" or name == "turning_points"]
    for agent in agents:
        agent.act(env.position)
    return env, batch, agents


def digest(env, batch, agents):
    seen = hashlib.sha256()
    for turn in range(20):
        if env.position.is_over:
            env.reset()
        env.step(agents[turn % len(agents)].act(env.position))
        for array in (*env.last()[0].values(), *batch.step(batch.random_actions())):
            seen.update(np.ascontiguousarray(array))
    return seen.hexdigest()


def fresh(name):
    return digest(*kit(name))


def report(queue, kits):
    queue.put([[digest(*each) for each in kits], [fresh(name) for name in qt.game_names()]])
