"""Any game as a BenchMARL task."""

# ruff: noqa: E402  (`require` comes first, to say what to install)

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from quarterturn.core.errors import OptionError
from quarterturn.core.game import Game
from quarterturn.core.steps import NEVER, turn_limit
from quarterturn.extras import require

require("benchmarl", "benchmarl")

from benchmarl.environments import TaskClass
from torchrl.data import Composite

from quarterturn.adapters.torchrl import BatchEnv

__all__ = ["task"]

_SET_BY = {
    "seed": "Experiment(seed=...)",
    "device": "ExperimentConfig's sampling_device",
    "num_envs": "ExperimentConfig's on_policy_n_envs_per_worker or off_policy_n_envs_per_worker",
}


def task(game: str | Game, *, flat: bool = True, **settings: Any) -> GameTask:
    """A game as a task for `benchmarl.experiment.Experiment`. Each team is a group, with a state for a shared critic.

    Args:
        game: a `Game`, or a game's name.
        flat: whether an observation is one vector, which suits BenchMARL's MLP.
        **settings: the game's options, and the settings of `adapters.torchrl.BatchEnv`.

    Returns:
        The task.

    Raises:
        OptionError: for `seed`, `device` and `num_envs`, which the experiment sets, or if episodes have no limit.
    """
    for name in sorted(settings.keys() & _SET_BY):
        raise OptionError(f"BenchMARL sets {name} itself, so leave it out here and use {_SET_BY[name]}")
    env = BatchEnv(game, flat=flat, **settings)  # so that bad settings are refused here, not deep in an experiment
    made = GameTask(env.game.name, {"game": game, "flat": flat, **settings})
    made.max_steps(env)
    return made


class GameTask(TaskClass):  # type: ignore[misc]
    """What BenchMARL asks of a task."""

    @staticmethod
    def env_name() -> str:
        return "quarterturn"

    def get_env_fun(
        self, num_envs: int, continuous_actions: bool, seed: int | None, device: Any
    ) -> Callable[[], BatchEnv]:
        return functools.partial(BatchEnv, num_envs=num_envs, seed=seed, device=device, **self.config)

    def supports_continuous_actions(self) -> bool:
        return False

    def supports_discrete_actions(self) -> bool:
        return True

    def has_render(self, env: BatchEnv) -> bool:
        return False

    def max_steps(self, env: BatchEnv) -> int:
        turns = turn_limit(env.game, self.config.get("max_cycles", "default"))
        most = env.game.definition.max_actions(turns) or turns
        if most >= NEVER:
            raise OptionError(f"BenchMARL must know how long an episode of {self.name} can be; set max_cycles")
        return most

    def group_map(self, env: BatchEnv) -> dict[str, list[str]]:
        return env.group_map

    def observation_spec(self, env: BatchEnv) -> Any:
        return _seen(env, "observation")

    def action_mask_spec(self, env: BatchEnv) -> Any:
        return _seen(env, "action_mask")

    def action_spec(self, env: BatchEnv) -> Any:
        return env.full_action_spec_unbatched

    def info_spec(self, env: BatchEnv) -> None:
        return None

    def state_spec(self, env: BatchEnv) -> Any:
        seen = env.full_observation_spec_unbatched
        return Composite(state=seen["state"]) if "state" in seen else None


def _seen(env: BatchEnv, key: str) -> Any:
    seen = env.full_observation_spec_unbatched
    return Composite({group: Composite({key: seen[group, key]}, shape=seen[group].shape) for group in env.group_map})
