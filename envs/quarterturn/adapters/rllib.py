"""Any game as an RLlib multi-agent environment, and a module that heeds its masks. Nothing here starts Ray."""

# ruff: noqa: E402  (`require` comes first, to say what to install)

import itertools
import math
from collections.abc import Mapping
from typing import Any

from quarterturn.adapters import aec
from quarterturn.core import registry
from quarterturn.core.errors import QuarterturnError, quote
from quarterturn.core.game import Game
from quarterturn.core.rows import CopiedWhole
from quarterturn.extras import require

require("ray.rllib", "rllib")
require("torch", "rllib")

import torch
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.multi_agent_env import MultiAgentEnv
from ray.tune.registry import register_env

__all__ = ["MaskedModule", "TurnEnv", "register"]

ILLEGAL_LOGIT = -1e9  # finite, so that entropies and divergences stay numbers


def register() -> None:
    """List the games known by now as ``quarterturn_NAME``. `env_config` holds what `quarterturn.env` takes."""
    for name in registry.game_names():
        register_env(f"quarterturn_{name}", lambda settings, name=name: TurnEnv(name, **settings))


class TurnEnv(CopiedWhole, MultiAgentEnv):  # type: ignore[misc]
    """A game as an RLlib `MultiAgentEnv`. Only the mover gets an observation, and everybody at the end.

    Args:
        game: a `Game`, or a game's name.
        **settings: what `quarterturn.env` takes.

    Attributes:
        aec: the PettingZoo environment inside.
    """

    def __init__(self, game: str | Game, **settings: Any) -> None:
        self.aec = aec.env(game, **settings)
        self.agents, self.possible_agents = list(self.aec.possible_agents), list(self.aec.possible_agents)
        self.observation_spaces, self.action_spaces = self.aec.observation_spaces, self.aec.action_spaces
        self.metadata = dict(self.aec.metadata)
        self._owed: dict[str, float] = {}
        self._has_moved: set[str] = set()
        super().__init__()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        """Begin an episode, with a `seed` and `options` as for `GameEnv.reset`. It gives observations and infos."""
        self.aec.reset(seed, options)
        self._owed, self._has_moved = dict.fromkeys(self.agents, 0.0), set()
        return {self.aec.agent_selection: self.aec.observe(self.aec.agent_selection)}, {}

    def step(self, actions: Mapping[str, Any]) -> tuple[Any, ...]:
        """Play the mover's entry of `actions`. It gives RLlib's five dicts, by agent."""
        if not self._owed:
            raise QuarterturnError("no episode is under way: call reset() first")
        mover = self.aec.agent_selection
        if not isinstance(actions, Mapping) or mover not in actions:
            raise QuarterturnError(f"{mover} is to move, so step takes {{{mover!r}: action}}, not {quote(actions)}")
        self.aec.step(actions[mover])
        self._has_moved.add(mover)
        for agent, reward in self.aec.rewards.items():
            self._owed[agent] += reward
        terminated, truncated = self.aec.terminations[mover], self.aec.truncations[mover]
        due = self.agents if terminated or truncated else [self.aec.agent_selection]
        # RLlib drops a reward that comes with an agent's first observation, so that one waits for its second.
        rewards = {agent: self._owed[agent] for agent in due if agent in self._has_moved or terminated or truncated}
        self._owed = {} if terminated or truncated else self._owed | dict.fromkeys(rewards, 0.0)
        observations = {agent: self.aec.observe(agent) for agent in due}
        ended = [*due, "__all__"]
        return observations, rewards, dict.fromkeys(ended, terminated), dict.fromkeys(ended, truncated), {}

    @property
    def render_mode(self) -> str | None:
        """How `render` shows the game. It may be assigned at any time."""
        return self.aec.render_mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        self.aec.render_mode = mode

    def render(self) -> Any:
        """The game, as `render_mode` asks."""
        return self.aec.render()

    def close(self) -> None:
        """Close the window, if there is one."""
        self.aec.close()


class MaskedModule(TorchRLModule, ValueFunctionAPI):  # type: ignore[misc]
    """A policy and a value on shared dense layers, whose widths are ``model_config["fcnet_hiddens"]``.

    A subclass's `setup` may make others: a `body` for float boards, and a `policy` and a `value` for what that gives.
    """

    policy: torch.nn.Module
    value: torch.nn.Module

    def setup(self) -> None:
        """Make the layers. RLlib calls this."""
        board = math.prod(self.observation_space["observation"].shape)
        widths = [board, *self.model_config.get("fcnet_hiddens", (256, 256))]
        self.body = torch.nn.Sequential(torch.nn.Flatten())
        for inputs, outputs in itertools.pairwise(widths):
            self.body.extend([torch.nn.Linear(inputs, outputs), torch.nn.ReLU()])
        self.policy = torch.nn.Linear(widths[-1], int(self.action_space.n))
        self.value = torch.nn.Linear(widths[-1], 1)

    def _forward(self, batch: Mapping[str, Any], **_: Any) -> dict[str, Any]:
        logits = self.policy(self._features(batch))
        return {Columns.ACTION_DIST_INPUTS: logits.masked_fill(batch[Columns.OBS]["action_mask"] == 0, ILLEGAL_LOGIT)}

    def compute_values(self, batch: Mapping[str, Any], embeddings: Any = None) -> Any:
        """The value of each observation in the `batch`, from its `embeddings` if those are given."""
        return self.value(self._features(batch) if embeddings is None else embeddings).squeeze(-1)

    def _features(self, batch: Mapping[str, Any]) -> Any:
        return self.body(batch[Columns.OBS]["observation"].float())
