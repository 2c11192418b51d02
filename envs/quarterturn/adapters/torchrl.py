"""Any game as a TorchRL environment in which every seat acts at once, on many games."""

# ruff: noqa: E402  (`require` comes first, to say what to install)

from __future__ import annotations

from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from quarterturn.adapters.base import board_space
from quarterturn.core import registry
from quarterturn.core.chance import check_seed
from quarterturn.core.episodes import Episodes
from quarterturn.core.errors import QuarterturnError, no_episode, whole_number
from quarterturn.core.game import Game, State
from quarterturn.core.hooks import MOVER
from quarterturn.core.rows import CopiedWhole, board_dtype, one_per_row, views
from quarterturn.core.states import Starts
from quarterturn.core.steps import FINISHED, TRUNCATED, MaxCycles
from quarterturn.extras import require
from quarterturn.jit.arrays import Array

require("torchrl", "torchrl")

import torch
from tensordict import TensorDict
from torchrl.data import Binary, Bounded, Categorical, Composite, Unbounded
from torchrl.data.utils import ACTION_SPACE_MAP
from torchrl.envs import EnvBase

__all__ = ["BatchEnv"]

GROUP = "players"  # of all seats, in a game without teams


class _Ids(Categorical):  # type: ignore[misc]
    """Equal whatever its mask. `ActionMask` sets one, and TorchRL refuses our `rand_action` if the specs differ."""

    def __eq__(self, other: Any) -> bool:
        facts = attrgetter("space", "shape", "dtype", "device")
        return isinstance(other, Categorical) and facts(self) == facts(other)


ACTION_SPACE_MAP.update({_Ids: "categorical"})  # Q-learning looks a spec up by its exact type


class BatchEnv(CopiedWhole, EnvBase):  # type: ignore[misc]
    """Many games as one TorchRL environment, in which every seat acts at each step and all but the mover wait.

    The seats are the last batch axis of the group `"players"`. In a game of teams the groups are `"team_0"`, `"team_1"`
    and so on, and the root also has `"state"`, which is the board as seat 0 sees it, for a shared critic. A group has
    `observation`, `action_mask`, `action` and `reward`. The last action id is to wait. A game that has ended stays so,
    with zero rewards, until it is reset.

    Args:
        game: a `Game`, or a game's name.
        num_envs: how many games.
        seed: for the starts.
        starts: positions to draw each start from.
        flat: whether an observation is one vector, and not height x width x planes.
        dtype: of the observations, `"float32"` or `"int8"`.
        max_cycles: the rounds after which a game is truncated; None for never.
        illegal: `"lose"`, with which the mover's illegal action forfeits, or `"raise"`.
        threads: how many step the games. Results do not depend on it.
        device: of the tensors. The games run on the CPU.
        **options: the game's.

    Raises:
        OptionError: if a setting is wrong.
    """

    def __init__(
        self,
        game: str | Game,
        num_envs: int = 1,
        *,
        seed: int | None = None,
        starts: Starts = None,
        flat: bool = False,
        dtype: DTypeLike = "float32",
        max_cycles: MaxCycles = "default",
        illegal: str = "lose",
        threads: int = 1,
        device: Any = None,
        **options: Any,
    ) -> None:
        game = registry.game_for(BatchEnv.__init__, game, options)
        board = board_space(game, board_dtype(dtype), flat)
        episodes = Episodes(game, num_envs, starts, max_cycles, illegal, threads, game.players * board.dtype.itemsize)
        super().__init__(batch_size=[episodes.size], device=device)
        self.game, self._has_teams = game, len(game.teams) < game.players
        teams = {f"team_{number}": list(seats) for number, seats in enumerate(game.teams)}
        self._groups = teams if self._has_teams else {GROUP: list(range(game.players))}
        self.group_map = {group: [f"player_{seat}" for seat in seats] for group, seats in self._groups.items()}
        self._episodes, self._board, self._seed, self._begun = episodes, board, check_seed(seed), False

        def grouped(**specs: Any) -> Any:
            """From those of one seat."""
            groups = {group: Composite(specs).expand(len(seats)) for group, seats in self._groups.items()}
            return Composite(groups).expand(*self.batch_size).clone()

        ids, kind = game.num_actions + 1, getattr(torch, board.dtype.name)
        seen = grouped(observation=Bounded(0, 1, board.shape, dtype=kind), action_mask=Binary(ids, dtype=torch.bool))
        if self._has_teams:
            seen["state"] = Bounded(0, 1, (episodes.size, *board.shape), dtype=kind)
        self.observation_spec = seen
        self.action_spec = grouped(action=_Ids(ids))
        self.reward_spec = grouped(reward=Unbounded(1))
        flag = Categorical(2, (episodes.size, 1), dtype=torch.bool)
        self.done_spec = Composite(done=flag, terminated=flag.clone(), truncated=flag.clone(), shape=self.batch_size)

    def position(self, row: int) -> State:
        """The `State` of the game in this `row`."""
        self._expect_episodes()
        return self._episodes.position(whole_number("row", row, 0, self._episodes.size - 1))

    def rand_action(self, tensordict: Any = None) -> Any:
        """Put legal actions in `tensordict`. `rollout` plays them by default, and a collector takes it as a policy."""
        frame = self.full_action_spec.zero() if tensordict is None else tensordict
        for group in self._groups:
            masks = (frame if (group, "action_mask") in frame else self._frame())[group, "action_mask"]
            frame[group, "action"] = torch.where(masks, torch.rand(masks.shape, device=masks.device), -1).argmax(-1)
        return frame

    def _set_seed(self, seed: int | None) -> None:
        self._episodes.reseed(seed)
        self._seed = seed

    def _reset(self, tensordict: Any, **_: Any) -> Any:
        if not self._begun:  # not sooner, so that unseeded copies of a new environment differ
            self._episodes.reseed(self._seed)
        self._episodes.restart(self._marked(tensordict if self._begun else None, "_reset"), {})
        self._begun = True
        return self._frame()

    def _step(self, tensordict: Any) -> Any:
        self._expect_episodes()
        episodes = self._episodes
        given = np.hstack([self._actions_of(group, tensordict) for group in self._groups])
        columns = np.argsort(np.concatenate(list(self._groups.values())))  # of each seat
        movers = given[np.arange(episodes.size), columns[episodes.states[:, MOVER]]]
        actions = one_per_row("the movers' actions", movers, episodes.size)
        where = self._marked(tensordict, "_step") & episodes.live
        episodes.check(actions, where, self.game.num_actions + 1, "a mover")
        episodes.play(actions, where)
        rewards = episodes.owed[..., None].astype(np.float32)
        episodes.owed[:] = 0
        return self._frame(reward=rewards)

    def _actions_of(self, group: str, tensordict: Any) -> Array:
        key, shape = (group, "action"), (self._episodes.size, len(self._groups[group]))
        if (given := tensordict.get(key, None)) is None or given.shape != shape:
            found = "nothing" if given is None else f"shape {tuple(given.shape)}"
            raise QuarterturnError(f"{key} needs an id for each game and seat, {shape}, not {found}")
        actions: Array = given.numpy(force=True)
        return actions

    def _frame(self, **extra: Array) -> Any:
        self._expect_episodes()
        episodes, shape = self._episodes, self._episodes.owed.shape
        rows, seats = np.indices(shape).reshape(2, -1)
        boards, legal = views(self.game, episodes.states[rows], seats)
        waits = (episodes.states[rows, MOVER] != seats) | ~episodes.live[rows]
        legal[~episodes.live[rows]] = 0
        seen = {
            "observation": boards.reshape(*shape, *self._board.shape).astype(self._board.dtype, copy=False),
            "action_mask": np.column_stack([legal.view(np.bool_), waits]).reshape(*shape, -1),
        }
        everyone, endings = TensorDict(seen | extra, shape), episodes.endings[:, None]
        groups = {GROUP: everyone}
        if self._has_teams:
            groups = {group: everyone[:, members] for group, members in self._groups.items()}
            groups["state"] = everyone["observation"][:, 0].clone()
        flags = {"done": ~episodes.live[:, None], "terminated": endings >= FINISHED, "truncated": endings == TRUNCATED}
        return TensorDict(groups | flags, self.batch_size, device=self.device)

    def _marked(self, tensordict: Any, key: str) -> Array:
        """TorchRL marks the games that are to reset or to step, unless all are."""
        marks = None if tensordict is None else tensordict.get(key, None)
        if marks is None:
            return self._episodes.everyone
        return one_per_row(key, marks.numpy(force=True).reshape(-1), self._episodes.size, np.bool_)

    def _expect_episodes(self) -> None:
        if not self._begun:
            raise no_episode()
