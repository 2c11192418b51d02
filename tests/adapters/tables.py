"""The environments in which all seats play, behind one interface, so that each test runs on all of them."""

from typing import NamedTuple

import numpy as np
import pytest

import quarterturn as qt


class Seen(NamedTuple):
    position: qt.State
    boards: np.ndarray  # for each seat
    mask: np.ndarray  # the mover's; empty at the end
    rewards: np.ndarray  # for each seat
    terminated: bool
    truncated: bool


def waiting(masks, mover, ended):
    """The mover's legal actions, from masks that must let every other seat wait, and do nothing else."""
    waits = (np.arange(len(masks)) != mover) | ended
    np.testing.assert_equal(masks[:, -1], waits)
    np.testing.assert_equal(masks[:, :-1].any(axis=1), ~waits)
    return masks[mover, :-1]


class Turns:
    def __init__(self, game, **settings):
        self.env = qt.env(game, **{"illegal": "lose", **settings})

    def reset(self, seed=None):
        self.env.reset(seed=seed)
        return self.seen()

    def step(self, action):
        self.env.step(action)
        return self.seen()

    def seen(self):
        env = self.env
        seen = [env.observe(agent) for agent in env.possible_agents]
        [terminated], [truncated] = set(env.terminations.values()), set(env.truncations.values())
        boards, mask = np.array([own["observation"] for own in seen]), seen[env.position.mover]["action_mask"]
        return Seen(env.position, boards, mask, np.array([*env.rewards.values()]), terminated, truncated)


class Parallel:
    def __init__(self, game, **settings):
        self.env = qt.parallel_env(game, **settings)

    def reset(self, seed=None):
        observations, infos = self.env.reset(seed=seed)
        return self.seen(observations, dict.fromkeys(infos, 0), {0: False}, {0: False}, infos)

    def step(self, action):
        nonsense = dict.fromkeys(self.env.agents, -7)
        return self.seen(*self.env.step({**nonsense, f"player_{self.env.position.mover}": action}))

    def seen(self, observations, rewards, terminations, truncations, infos):
        [terminated], [truncated] = set(terminations.values()), set(truncations.values())
        boards, masks = (np.array([own[key] for own in observations.values()]) for key in observations["player_0"])
        np.testing.assert_equal(masks, [info["action_mask"] for info in infos.values()])
        mask = waiting(masks, self.env.position.mover, terminated or truncated)
        return Seen(self.env.position, boards, mask, np.array([*rewards.values()]), terminated, truncated)


class TorchRL:
    def __init__(self, game, **settings):
        from quarterturn.adapters.torchrl import BatchEnv

        self.env = BatchEnv(game, 1, **settings)

    def reset(self, seed=None):
        if seed is not None:
            self.env.set_seed(seed)
        return self.seen(self.env.reset().update(self.env.full_reward_spec.zero())[0])

    def step(self, action):
        frame = self.env.full_action_spec.zero()
        for group, agents in self.env.group_map.items():
            for place, agent in enumerate(agents):
                frame[group, "action"][0, place] = (
                    int(action) if agent == f"player_{self.env.position(0).mover}" else -7
                )
        return self.seen(self.env.step(frame)["next"][0])

    def seen(self, frame):
        position, terminated, truncated = self.env.position(0), bool(frame["terminated"]), bool(frame["truncated"])
        assert frame["done"] == (terminated or truncated)
        seats = {
            agent: frame[group][n] for group, agents in self.env.group_map.items() for n, agent in enumerate(agents)
        }
        keys = "observation", "action_mask", "reward"
        boards, masks, rewards = (np.array([seats[agent][key].numpy() for agent in sorted(seats)]) for key in keys)
        mask = waiting(masks, position.mover, terminated or truncated)
        return Seen(position, boards, mask, rewards[:, 0], terminated, truncated)


class Jax:
    def __init__(self, game, **settings):
        import jax

        from quarterturn.adapters import jax as qj

        self.env = env = qj.make(game, **settings)
        self.key, self.init, self.play = jax.random.key, jax.jit(env.init), jax.jit(env.step)
        self.boards = jax.jit(jax.vmap(env.observe, (None, 0)))

    def reset(self, seed=0):
        self.state = self.init(self.key(seed))
        return self.seen()

    def step(self, action):
        self.state = self.play(self.state, action)
        return self.seen()

    def seen(self):
        state, position = self.state, self.env.position(self.state)
        terminated, truncated = bool(state.terminated), bool(state.truncated)
        boards = np.asarray(self.boards(state, np.arange(self.env.num_players)))
        assert state.current_player == position.mover
        np.testing.assert_equal(np.asarray(state.observation), boards[position.mover])
        np.testing.assert_equal(np.asarray(state.legal_action_mask), position.action_mask() | terminated)
        mask = np.asarray(state.legal_action_mask) & (not terminated and not truncated)
        return Seen(position, boards, mask, np.asarray(state.rewards), terminated, truncated)


def heavy(kind, module):
    return pytest.param(kind, marks=[pytest.mark.extra(module), pytest.mark.slow])


every_table = pytest.mark.parametrize("kind", [Turns, Parallel, heavy(TorchRL, "torchrl"), heavy(Jax, "jax")])
every_waiting_table = pytest.mark.parametrize("kind", [Parallel, heavy(TorchRL, "torchrl")])
