"""Any game as a Stable-Baselines3 VecEnv, on one batch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import ArrayLike

from quarterturn.adapters.gym import LearnerVectorEnv
from quarterturn.agents.pool import Opponents
from quarterturn.core.chance import check_seed
from quarterturn.core.errors import OptionError, QuarterturnError, quote
from quarterturn.core.game import Game
from quarterturn.core.rows import CopiedWhole
from quarterturn.extras import require
from quarterturn.jit.arrays import Array, Flags, Integers

require("stable_baselines3", "sb3")

from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn  # noqa: E402

__all__ = ["LearnerVecEnv"]


class LearnerVecEnv(CopiedWhole, VecEnv):
    """Many games as a Stable-Baselines3 `VecEnv`, on one batch. `MaskablePPO` takes it as it is.

    Args:
        game: a `Game`, or a game's name.
        num_envs: how many games.
        seed: for the first reset.
        **settings: the game's options, and the settings of `adapters.gym.LearnerVectorEnv` but `autoreset_mode`.

    Attributes:
        games: the `LearnerVectorEnv` inside.
    """

    def __init__(self, game: str | Game, num_envs: int = 1, *, seed: int | None = None, **settings: Any) -> None:
        self.games = games = LearnerVectorEnv(game, num_envs, **{"autoreset_mode": "SameStep", **settings})
        if games.autoreset_mode is not AutoresetMode.SAME_STEP:
            raise OptionError("Stable-Baselines3 resets a game in the step that ends it, so leave out autoreset_mode")
        super().__init__(games.num_envs, games.single_observation_space, games.single_action_space)
        self.metadata["render_fps"] = games.metadata["render_fps"]
        if seed is not None:
            self.seed(seed)

    @property
    def render_mode(self) -> str | None:
        """How games are shown. It may be assigned at any time."""
        return self.games.render_mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        self.games.render_mode = mode

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Set the `seed` of the next reset, which serves all games."""
        return super().seed(check_seed(seed))

    def reset(self) -> Any:
        """Begin every game anew, and give the observations."""
        positions = [(options or {}).get("position") for options in self._options]
        observations, _ = self.games.reset(seed=self._seeds[0], options={"position": positions})
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Array) -> None:
        """Keep the `actions`, one id for each game, for `step_wait`."""
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        """Play them, and give observations, rewards, dones and infos. A game that ends restarts at once."""
        observations, rewards, terminated, truncated, finals = self.games.step(self._actions)
        ended = terminated | truncated
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": flag} for flag in truncated.tolist()]
        for row in np.flatnonzero(ended).tolist():
            infos[row]["terminal_observation"] = finals["final_obs"][row]
        return observations, rewards.astype(np.float32), ended, infos

    def action_masks(self) -> Flags:
        """The learner's legal actions, as int8, games x actions."""
        return self.games.action_masks()

    @property
    def opponents(self) -> Integers:
        """Games x seats: who sits there, as an index into the pool; -1 for the learner."""
        return self.games.opponents

    def set_opponent(self, opponent: Opponents, weights: ArrayLike | None = None) -> None:
        """Play against this `opponent`, or a list drawn by its `weights`, from now on and in games under way too."""
        self.games.set_opponent(opponent, weights)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        """Call `method_name` with `args` and `kwargs`, and give a result for each game in `indices`.

        It takes `"action_masks"`, `"render"` and, for all games at once, `"set_opponent"`.
        """
        rows = list(self._get_indices(indices))
        if method_name in ("action_masks", "render"):
            answers = getattr(self.games, method_name)(*args, **kwargs)
            return [answers[row] for row in rows]
        if method_name != "set_opponent" or not self._are_all(rows):
            raise QuarterturnError(
                f"cannot call {quote(method_name)} on single games, as they are one batch; "
                "env_method takes action_masks, render, and set_opponent for all games at once"
            )
        self.set_opponent(*args, **kwargs)
        return [None] * len(rows)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """The value of `attr_name` for each game in `indices`, such as its `"position"`, `"seat"` or `"opponents"`."""
        rows = self._get_indices(indices)
        if attr_name == "position":
            return [self.games.position(row) for row in rows]
        if attr_name == "seat":
            seats: list[int] = self.games.seats[list(rows)].tolist()
            return seats
        if attr_name == "opponents":
            return list(self.opponents[list(rows)])
        value = getattr(self.games, f"single_{attr_name}" if attr_name.endswith("_space") else attr_name)
        return [value for _ in rows]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Give `attr_name`, which is `"render_mode"` or `"np_random"`, this `value`. `indices` must be all games."""
        if attr_name not in ("render_mode", "np_random") or not self._are_all(indices):
            raise QuarterturnError(
                f"cannot set {quote(attr_name)} on single games, as they are one batch; "
                "set_attr takes render_mode and np_random for all games at once; see also set_opponent()"
            )
        setattr(self.games, attr_name, value)

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        """False for each game in `indices`, whatever the `wrapper_class`, as single games have no wrappers."""
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Array | None]:
        """A frame of each game, if `render_mode` is `"rgb_array"`."""
        return list(self.games.render()) if self.render_mode == "rgb_array" else [None] * self.num_envs

    def close(self) -> None:
        """Close the games."""
        self.games.close()

    def _are_all(self, indices: VecEnvIndices) -> bool:
        return sorted(self._get_indices(indices)) == list(range(self.num_envs))
