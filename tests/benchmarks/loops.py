"""The loops that are timed. Every step includes the observation, the mask and a random legal action."""

import os
import random
import subprocess
import sys

import gymnasium
import numpy as np

import quarterturn as qt

STEPS = 64  # in one call of a batch's loop: a whole game of 8x8 Turning Points
SIMULATIONS = 10_000


def aec(env):
    uniform = random.Random(0).random

    def episode():
        steps = 0
        env.reset()
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                legal = observation["action_mask"].nonzero()[0]
                env.step(legal[int(uniform() * len(legal))])
                steps += 1
        return steps

    return episode


def our_aec(name, **options):
    return aec(qt.env(name, **options))


def connect_four():
    from pettingzoo.classic import connect_four_v3

    return aec(connect_four_v3.env())


def openspiel(name):
    import pyspiel

    game, uniform = pyspiel.load_game(name), random.Random(0).random

    def episode():
        steps, state = 0, game.new_initial_state()
        while not state.is_terminal():
            state.observation_tensor()
            state.legal_actions_mask()
            legal = state.legal_actions()
            state.apply_action(legal[int(uniform() * len(legal))])
            steps += 1
        return steps

    return episode


def batch(name, size, **options):
    games = qt.batch(name, size, seed=0, **options)
    step = games.reset()

    def steps():
        for _ in range(STEPS):
            games.step(games.random_actions(), out=step)
        return STEPS * size

    return steps


def copying(name, size, **options):
    step = qt.batch(name, size, seed=0, **options).reset()
    pairs = [(array.copy(), array) for array in step]

    def steps():
        for _ in range(STEPS):
            for target, source in pairs:
                np.copyto(target, source)
        return STEPS * size

    return steps


def pgx(name, size):
    import pgx

    return jax_loop(pgx.make(name), size)


def jax_loop(env, size):
    """One jitted call for each step, with the cheapest sampling and restarting that we could write for it."""
    import jax
    import jax.numpy as jnp

    key = jax.random.key(0)
    first = state = jax.vmap(env.init)(jax.random.split(key, size))

    def play(state, fresh, uniform):
        counts = jnp.cumsum(state.legal_action_mask)
        state = env.step(state, jnp.argmax(counts > uniform * counts[-1]))
        return jax.tree.map(lambda new, old: jnp.where(state.terminated, new, old), fresh, state)

    @jax.jit
    def advance(state, key):
        key, draw = jax.random.split(key)
        return jax.vmap(play)(state, first, jax.random.uniform(draw, (size,))), key

    def steps():
        nonlocal state, key
        for _ in range(STEPS):
            state, key = advance(state, key)
        jax.block_until_ready(state)
        return STEPS * size

    return steps


def mcts():
    agent, state = qt.agent(f"mcts:{SIMULATIONS}", seed=0), qt.game("turning_points").start()

    def search():
        agent.act(state)
        return SIMULATIONS

    return search


def openspiel_mcts():
    import pyspiel

    game = pyspiel.load_game("gomoku(size=8)")
    bot = pyspiel.MCTSBot(game, pyspiel.RandomRolloutEvaluator(1, 0), 2, SIMULATIONS, 1000, True, 0, False)
    return lambda: bot.mcts_search(game.new_initial_state()).explore_count


def vector_env(opponent, mode="vector_entry_point"):
    """Both sides' moves count. The learner's are chosen before, as NumPy takes longer over that than a step does."""
    resets = {} if mode == "sync" else {"autoreset_mode": "SameStep"}  # so that every step is a move
    envs = gymnasium.make_vec("quarterturn/TurningPoints-v0", 256, mode, opponent=opponent, **resets)
    masks, draws, actions = envs.reset(seed=0)[0]["action_mask"], np.random.default_rng(0), []
    for _ in range(STEPS // 2 if mode == "sync" else 2 * STEPS):
        actions.append((masks + draws.random(masks.shape)).argmax(axis=1))
        masks = envs.step(actions[-1])[0]["action_mask"]

    def steps():
        envs.reset(seed=0)
        for row in actions:
            envs.step(row)
        return 2 * envs.num_envs * len(actions)

    return steps


def match():
    return lambda: STEPS * len(qt.match("turning_points", ["random", "random"], games=2048).games)


def playing(together):
    games = qt.batch("turning_points", 1024, seed=0)
    games.reset()
    for _ in range(STEPS // 2):
        games.step(games.random_actions())
    states, actions = games.states(), games.random_actions()
    pairs = list(zip(states, actions.tolist(), strict=True))
    return lambda: len(states.play(actions) if together else [state.play(action) for state, action in pairs])


FIRST_STEP = "; env.reset(); env.step(env.last()[0]['action_mask'].argmax())"


def new_process(script, **variables):
    def run():
        command = [sys.executable, "-W", "ignore", "-c", script + FIRST_STEP]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | variables)
        return 1

    return run


def our_process(name="turning_points", **variables):
    return new_process(f"import quarterturn; env = quarterturn.env({name!r})", **variables)


def their_process():
    return new_process("from pettingzoo.classic import connect_four_v3; env = connect_four_v3.env()")
