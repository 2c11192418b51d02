"""The values that each release stored, and the seeded play that shows version 0 of each game. All by the public API."""

import dataclasses
import hashlib
import json
import warnings
from pathlib import Path

import numpy as np

import quarterturn as qt

RELEASES = FIRST, SECOND, LAST = [Path(__file__).with_name(commit) for commit in ("6b373ac", "8e88c29", "18cd7f5")]

GAMES = {
    "8x8": ("turning_points", {}),
    "4x4-margin": ("turning_points", {"board": "4x4", "reward": "margin"}),
    "three": ("turning_points", {"players": 3}),
    "four-holes": ("turning_points", {"players": 4, "board": "#..../.#.../....#", "reward": "margin"}),
    "six": ("turning_points", {"players": 6}),
    "teams-drawn-holes": ("turning_points", {"players": 4, "teams": 2, "board": "5x5", "holes": "1-4"}),
    "doors": ("house_of_doors", {}),
    "doors-random": ("house_of_doors", {"size": 5, "push": "straight"}),
}
TABLE_GAMES = {
    "table": qt.game("house_of_doors", size=3, doors=2, push="straight"),
    "points table": qt.game("turning_points", board="3x2"),
}


def pinned(release, name):
    return json.loads((release / f"{name}.json").read_text())


def game_of(label):
    name, options = GAMES[label]
    return qt.game(name, **options)


def values(label):
    """A game, a position in the middle of it, its last one, and its record."""
    game, random = game_of(label), np.random.default_rng(0)
    states, actions = [game.start(7)], []
    while not states[-1].is_over and len(actions) < 200:
        actions.append(int(random.choice(states[-1].legal_actions())))
        states.append(states[-1].play(actions[-1]))
    return game, states[len(states) // 2 | 1], states[-1], qt.Record(states[0], tuple(actions))


def many_states(label):
    return qt.States(values(label)[-1].states())


def record_with_agents():
    return dataclasses.replace(values("three")[-1], agents=("greedy", "runs/a b/weights.npz", "José"), opening=4)


def digest(parts):
    found = hashlib.sha256()
    for part in map(np.asarray, parts):
        found.update(f"{part.dtype}{part.shape}".encode() + (part.ravel() + 0).tobytes())  # + 0 turns -0.0 into 0.0
    return found.hexdigest()[:16]


def table_answers(game):
    """The positions come from our own walks, as no release promises which ones `sample` draws."""
    table, random, states = qt.tablebase(game), np.random.default_rng(0), []
    for seed in range(40):
        state = game.start(seed)
        while not state.is_over and len(states) < 10 * (seed + 1):
            states.append(state)
            state = state.play(int(random.choice(state.legal_actions())))
    return digest([table.census, *table.lookup(states), *table.lookup_actions(states)])


def network_answers(path):
    network = qt.load_weights(path)
    states = qt.States([network.game.start(), network.game.parse("a1N b2E c1W")])
    return np.hstack(network(states.observations(), states.action_masks()))


def any_legal(masks, random):
    return (masks * (1 + random.random(masks.shape))).argmax(axis=-1)


def aec_episodes(game):
    env, random = qt.env(game, max_cycles=40), np.random.default_rng(1)
    for seed in (1, None):
        env.reset(seed=seed)
        for agent in env.agent_iter():
            seen, reward, terminated, truncated, _ = env.last()
            yield from (int(agent[-1]), *seen.values(), round(reward, 9), terminated, truncated)
            env.step(None if terminated or truncated else any_legal(seen["action_mask"], random))


def batch_episodes(game):
    games, random = qt.batch(game, 37, seed=2, max_cycles=40), np.random.default_rng(2)
    yield from (step := games.reset())
    for _ in range(170):
        yield from (step := games.step(any_legal(step.action_mask, random)))


def parallel_episodes(game):
    """In the last, the mover waits, and so forfeits."""
    env, random = qt.parallel_env(game, max_cycles=40), np.random.default_rng(5)
    for seed, plays in ((5, True), (None, True), (None, False)):
        seen, _ = env.reset(seed=seed)
        while env.agents:
            actions = {name: any_legal(own["action_mask"], random) for name, own in seen.items()}
            with warnings.catch_warnings(action="ignore"):
                seen, *outcomes, _ = env.step(actions if plays else dict.fromkeys(actions, game.num_actions))
            yield from (array for own in seen.values() for array in own.values())
            yield from (np.float32(list(by_agent.values())) for by_agent in outcomes)


def jax_episodes(game):
    """From a fixed position, as a key need not draw the same start in every release. Row 0 ignores its mask."""
    import jax

    from quarterturn.adapters import jax as qj

    env, random = qj.make(game, starts=[game.start(7)], max_cycles=20), np.random.default_rng(6)
    state, step = jax.vmap(env.init)(jax.random.split(jax.random.key(6), 5)), jax.jit(jax.vmap(env.step))
    for _ in range(85):
        actions = any_legal(np.asarray(state.legal_action_mask), random)
        state = step(state, np.int32([0, *actions[1:]]))
        yield from (state.current_player, state.observation, state.legal_action_mask, np.round(state.rewards, 5))
        yield from (state.terminated, state.truncated)


# Each way to play, and its games. JAX compiles anew for each, and its own tests compare it with the kernels.
EPISODES = {
    "aec": (aec_episodes, GAMES),
    "batch": (batch_episodes, GAMES),
    "parallel": (parallel_episodes, GAMES),
    "jax": (jax_episodes, ("three", "doors")),
}
