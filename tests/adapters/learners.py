"""The three single-learner environments behind one interface, so that each test runs on all of them."""

import zlib

import numpy as np
import pytest

from quarterturn.adapters.gym import LearnerEnv, LearnerVectorEnv


def scrambled(observations, masks):
    """A policy that looks random, but depends on the observation alone."""
    legal = map(np.flatnonzero, masks)
    codes = (zlib.crc32(board.astype(np.int8).tobytes()) for board in observations)
    return np.array([ids[code % len(ids)] for ids, code in zip(legal, codes, strict=True)])


def any_legal(masks, random):
    return np.array([random.choice(np.flatnonzero(mask)) for mask in masks])


class Vector:
    def __init__(self, game, size=4, **settings):
        self.env = LearnerVectorEnv(game, size, **{"autoreset_mode": "SameStep", **settings})

    def reset(self, seed=None, position=None):
        return self.env.reset(seed=seed, options={"position": position})[0]

    def step(self, actions):
        """Observations, rewards, terminated, truncated, and each game's last observation or None."""
        *outcome, infos = self.env.step(actions)
        return *outcome, list(infos.get("final_obs", [None] * len(actions)))

    def masks(self):
        return self.env.action_masks()

    def places(self):
        """Each game's position and the learner's seat."""
        return [(self.env.position(row), seat) for row, seat in enumerate(self.env.seats.tolist())]


class Single:
    def __init__(self, game, size=1, **settings):
        self.env = LearnerEnv(game, **settings)

    def reset(self, seed=None, position=None):
        return self._stacked(self.env.reset(seed=seed, options={"position": position})[0])

    def step(self, actions):
        seen, *outcome, _ = self.env.step(actions[0])
        ended = any(outcome[1:])
        following = self.reset() if ended else self._stacked(seen)
        return following, *(np.array([value]) for value in outcome), [seen if ended else None]

    def masks(self):
        return self.env.action_masks()[None]

    def places(self):
        return [(self.env.position, self.env.seat)]

    def _stacked(self, seen):
        return {key: value[None] for key, value in seen.items()} if isinstance(seen, dict) else seen[None]


class Baselines:
    def __init__(self, game, size=4, **settings):
        from quarterturn.adapters.sb3 import LearnerVecEnv

        self.env = LearnerVecEnv(game, size, **settings)

    def reset(self, seed=None, position=None):
        if seed is not None:
            self.env.seed(seed)
        self.env.set_options({"position": position})
        return self.env.reset()

    def step(self, actions):
        seen, rewards, ended, infos = self.env.step(actions)
        truncated = np.array([info["TimeLimit.truncated"] for info in infos])
        return seen, rewards, ended & ~truncated, truncated, [info.get("terminal_observation") for info in infos]

    def masks(self):
        return np.stack(self.env.env_method("action_masks"))

    def places(self):
        return list(zip(self.env.get_attr("position"), self.env.get_attr("seat"), strict=True))


def play(learner, steps, seed=0):
    random = np.random.default_rng(seed)
    return [learner.step(any_legal(learner.masks(), random)) for _ in range(steps)]


# Importing PyTorch takes seconds, which a plain run of the tests should not.
_BASELINES = pytest.param(Baselines, marks=[pytest.mark.extra("stable_baselines3"), pytest.mark.slow])
every_learner = pytest.mark.parametrize("kind", [Single, Vector, _BASELINES])
