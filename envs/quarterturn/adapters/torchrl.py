"""Any game as a TorchRL environment in which every seat acts at once, on many games."""

# ruff: noqa: E402  (`require` comes first, to say what to install)

from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from quarterturn.adapters.spaces import board_space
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
from torchrl.envs import EnvBase

__all__ = ["BatchEnv"]

GROUP = "players"
ACTION, MASK = (GROUP, "action"), (GROUP, "action_mask")


class _Ids(Categorical):  # type: ignore[misc]
    """Equal whatever its mask. `ActionMask` sets one, and TorchRL refuses our `rand_action` if the specs differ."""

    def __eq__(self, other: Any) -> bool:
        facts = attrgetter("space", "shape", "dtype", "device")
        return isinstance(other, Categorical) and facts(self) == facts(other)


class BatchEnv(CopiedWhole, EnvBase):  # type: ignore[misc]
    """`quarterturn.parallel_env` for `num_envs` games. The seats are the last batch axis of the group "players"."""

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
        self.game, self.group_map = game, {GROUP: [f"player_{seat}" for seat in range(game.players)]}
        self._episodes, self._board, self._seed, self._begun = episodes, board, check_seed(seed), False

        def grouped(**specs: Any) -> Any:
            return Composite({GROUP: Composite(specs, shape=[game.players])}).expand(*self.batch_size).clone()

        seats, ids = game.players, game.num_actions + 1
        self.observation_spec = grouped(
            observation=Bounded(0, 1, (seats, *board.shape), dtype=getattr(torch, board.dtype.name)),
            action_mask=Binary(ids, (seats, ids), dtype=torch.bool),
        )
        self.action_spec = grouped(action=_Ids(ids, (seats,)))
        self.reward_spec = grouped(reward=Unbounded((seats, 1)))
        flag = Categorical(2, (episodes.size, 1), dtype=torch.bool)
        self.done_spec = Composite(done=flag, terminated=flag.clone(), truncated=flag.clone(), shape=self.batch_size)

    def position(self, row: int) -> State:
        self._expect_episodes()
        return self._episodes.position(whole_number("row", row, 0, self._episodes.size - 1))

    def rand_action(self, tensordict: Any = None) -> Any:
        """Legal actions: `rollout` plays them by default, and a collector takes this method as its policy."""
        frame = self.full_action_spec.zero() if tensordict is None else tensordict
        masks = frame[MASK] if MASK in frame else self._frame()[MASK]
        return frame.set(ACTION, torch.where(masks, torch.rand(masks.shape, device=masks.device), -1).argmax(-1))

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
        episodes, given = self._episodes, tensordict.get(ACTION, None)
        if given is None or given.shape != episodes.owed.shape:
            found = "nothing" if given is None else f"shape {tuple(given.shape)}"
            raise QuarterturnError(f"{ACTION} needs an id for each game and seat, {episodes.owed.shape}, not {found}")
        movers = given.numpy(force=True)[np.arange(episodes.size), episodes.states[:, MOVER]]
        actions = one_per_row("the movers' actions", movers, episodes.size)
        where = self._marked(tensordict, "_step") & episodes.live
        episodes.check(actions, where, self.game.num_actions + 1, "a mover")
        episodes.play(actions, where)
        rewards = episodes.owed[..., None].astype(np.float32)
        episodes.owed[:] = 0
        return self._frame(reward=rewards)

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
        group, endings = TensorDict(seen | extra, shape), episodes.endings[:, None]
        flags = {"done": ~episodes.live[:, None], "terminated": endings >= FINISHED, "truncated": endings == TRUNCATED}
        return TensorDict({GROUP: group, **flags}, self.batch_size, device=self.device)

    def _marked(self, tensordict: Any, key: str) -> Array:
        """TorchRL marks the games that are to reset or to step, unless all are."""
        marks = None if tensordict is None else tensordict.get(key, None)
        if marks is None:
            return self._episodes.everyone
        return one_per_row(key, marks.numpy(force=True).reshape(-1), self._episodes.size, np.bool_)

    def _expect_episodes(self) -> None:
        if not self._begun:
            raise no_episode()
