"""Any game as a PettingZoo parallel environment, in which a seat that is not to move waits."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete, Space
from numpy.typing import DTypeLike
from pettingzoo import ParallelEnv

from quarterturn.adapters.aec import GameEnv
from quarterturn.adapters.base import observation_space
from quarterturn.core import registry
from quarterturn.core.errors import IllegalMove, QuarterturnError, as_integer, no_episode, quote
from quarterturn.core.game import Game, State
from quarterturn.core.record import Record
from quarterturn.core.rows import CopiedWhole
from quarterturn.core.states import Starts
from quarterturn.core.steps import MaxCycles
from quarterturn.jit.arrays import Array

Infos = dict[str, dict[str, Any]]


class ParallelGameEnv(CopiedWhole, ParallelEnv):  # type: ignore[misc]
    """A PettingZoo parallel environment. Make one with `quarterturn.parallel_env`. The last action id is to wait."""

    def __init__(self, turns: GameEnv, flat: bool) -> None:
        self._turns, self._flat = turns, flat
        self.game, self.possible_agents, self.state_space = turns.game, turns.possible_agents, turns.state_space
        self.metadata = {**turns.metadata, "is_parallelizable": True}
        self.agents: list[str] = []
        seen = observation_space(self.game, turns.state_space.dtype, flat, waits=True)
        self.observation_spaces = {agent: copy.deepcopy(seen) for agent in self.possible_agents}
        self.action_spaces = {agent: Discrete(self.game.num_actions + 1) for agent in self.possible_agents}

    def observation_space(self, agent: str) -> Space[Any]:
        """The space of an `agent`'s observations."""
        return self.observation_spaces[self.possible_agents[self._turns.seat(agent)]]

    def action_space(self, agent: str) -> Space[Any]:
        """The space of an `agent`'s action ids, with one more than the game has."""
        return self.action_spaces[self.possible_agents[self._turns.seat(agent)]]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[dict[str, Any], Infos]:
        """Begin an episode.

        Args:
            seed: for a random start.
            options: `{"position": ...}` begins this episode at a `State` or its text. Other keys are ignored.

        Returns:
            `(observations, infos)`, each a dict by agent.
        """
        self._turns.reset(seed, options)
        self.agents = self.possible_agents.copy()
        return self._observe()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Any], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Play the mover's action.

        Args:
            actions: an id or a move's text, by agent. Those of the seats that wait are ignored, and may be left out.

        Returns:
            Observations, rewards, terminations, truncations and infos, each a dict by agent.
        """
        if not self.agents:
            raise no_episode("no episode is under way")
        turns, mover = self._turns, self._turns.agent_selection
        if not isinstance(actions, Mapping) or mover not in actions:
            raise QuarterturnError(f"{mover} is to move, so step needs {{{mover!r}: action}}, not {quote(actions)}")
        for agent in actions.keys() - self.possible_agents:
            turns.seat(agent)  # refuses the name
        action, wait = actions[mover], self.game.num_actions
        number = as_integer(action)
        if number == wait:
            turns.refuse(wait)
        elif isinstance(action, str) or (number is not None and 0 <= number < wait):
            turns.step(action)
        else:
            raise IllegalMove(f"an action must be a whole number from 0 to {wait}, not {quote(action)}")
        if turns.terminations[mover] or turns.truncations[mover]:
            self.agents = []
        observations, infos = self._observe()
        return observations, dict(turns.rewards), dict(turns.terminations), dict(turns.truncations), infos

    @property
    def position(self) -> State:
        """The current `State`."""
        return self._turns.position

    def state(self) -> Array:
        """The board in its own frame, which is how seat 0 sees it."""
        return self._turns.state()

    def record(self) -> Record:
        """The episode so far, as a `Record`."""
        return self._turns.record()

    @property
    def render_mode(self) -> str | None:
        """How `render` shows the game. It may be assigned at any time."""
        return self._turns.render_mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        self._turns.render_mode = mode

    def render(self) -> str | Array | None:
        """The game, as `GameEnv.render` shows it."""
        return self._turns.render()

    def close(self) -> None:
        """Close the window, if there is one."""
        self._turns.close()

    def _observe(self) -> tuple[dict[str, Any], Infos]:
        observations, infos = {}, {}
        for agent in self.possible_agents:
            board, legal = self._turns.observe(agent).values()
            mask = np.append(legal, np.int8(not legal.any()))
            seen = {"observation": board, "action_mask": mask.copy()}
            observations[agent] = board.ravel().astype(np.float32) if self._flat else seen
            infos[agent] = {"action_mask": mask}
        return observations, infos


def parallel_env(
    game: str | Game,
    *,
    flat: bool = False,
    starts: Starts = None,
    render_mode: str | None = None,
    dtype: DTypeLike = "int8",
    max_cycles: MaxCycles = "default",
    illegal: str = "lose",
    **options: Any,
) -> ParallelGameEnv:
    """Make a PettingZoo parallel environment, in which every seat acts at each step and all but the mover wait.

    There is one more action id than the game has, and the last is to wait. A seat that is not to move may only wait, so
    no mask is ever empty. `infos[agent]["action_mask"]` always has the mask.

    Args:
        game: a `Game`, or a game's name.
        flat: whether an observation is one float32 vector, and not a dict of the board and the mask.
        starts: positions, as states or their texts. Every episode begins at one of them, drawn from the seed.
        render_mode: `"ansi"` for text, `"rgb_array"` for frames, or `"human"` for a window. It can be assigned later.
        dtype: of the board in an observation, `"int8"` or `"float32"`. Masks are always int8.
        max_cycles: the rounds of whole turns after which an episode is truncated; None for never. By default it is the
            game's own limit, which is 100 in House of Doors and none in Turning Points.
        illegal: `"lose"`, with which the mover's illegal action forfeits, or `"raise"`. A mover may not wait.
        **options: the game's, as `game` takes them.

    Returns:
        A `ParallelGameEnv`.

    Raises:
        OptionError: if the name or a setting is wrong.

    Example:
        >>> env = qt.parallel_env("turning_points", board="2x2")
        >>> observations, infos = env.reset(seed=0)
        >>> infos["player_1"]["action_mask"].nonzero()[0].tolist()
        [16]
    """
    game = registry.game_for(parallel_env, game, options)
    return ParallelGameEnv(GameEnv(game, render_mode, dtype, max_cycles, illegal, starts), flat)
