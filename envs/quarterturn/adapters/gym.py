"""Any game as a Gymnasium environment, or as a vector of them: one learner against an opponent."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, DTypeLike

from quarterturn.adapters.spaces import learner_space
from quarterturn.agents import AgentLike
from quarterturn.agents.base import Agent
from quarterturn.agents.learner import Learner
from quarterturn.core import registry
from quarterturn.core.chance import check_seed
from quarterturn.core.episodes import MaxCycles
from quarterturn.core.errors import QuarterturnError, one_of, quote, whole_number
from quarterturn.core.game import Game, State, action_id, playable
from quarterturn.core.pictures import LastMove
from quarterturn.core.record import Record
from quarterturn.core.rendering import RENDER_FPS, RENDER_MODES, Renderer, render_metadata
from quarterturn.core.rows import one_per_row
from quarterturn.jit.arrays import Array, Flags, Integers

__all__ = ["LearnerEnv", "LearnerVectorEnv"]


class _Recorder(Learner):
    """A single game that remembers its moves, the opponent's too."""

    moves: list[LastMove]
    forfeit: int | None

    def record(self) -> Record:
        start = self.moves[0][0] if self.moves else self.position(0)
        return Record(start, tuple(action for _, action in self.moves), bool(self._truncated[0]), self.forfeit)

    def _restart(self, where: Array, positions: Sequence[State | None] | None) -> None:
        super()._restart(where, positions)
        self.moves, self.forfeit = [], None

    def _play(self, actions: Integers, where: Array) -> None:
        if where[0]:
            self.moves.append((self._batch.position(0), int(actions[0])))
            super()._play(actions, where)

    def _forfeit(self, offenders: Array) -> None:
        super()._forfeit(offenders)
        self.forfeit = int(self.seats[0])


class _Shared:
    """What the two environments have in common."""

    _learner: Learner
    _flat: bool

    @property
    def game(self) -> Game:
        return self._learner.game

    @property
    def opponent(self) -> Agent:
        return self._learner.opponent

    def set_opponent(self, opponent: AgentLike) -> None:
        """Play against this agent or policy from now on, in games already begun too."""
        self._learner.set_opponent(opponent)

    def _observation(self, boards: Array, masks: Flags) -> Any:
        """For one game or for many."""
        if self._flat:
            return boards.reshape(*masks.shape[:-1], -1).astype(np.float32, copy=False)
        return {"observation": boards, "action_mask": masks}

    def __copy__(self) -> Self:
        return copy.deepcopy(self)  # a shallow copy would share its games with this environment


class LearnerEnv(_Shared, gymnasium.Env[Any, Any]):
    """A step is the learner's action and all that the opponent, in every other seat, plays before its next."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012  (`make` reads it)
    _learner: _Recorder

    def __init__(
        self,
        game: str | Game,
        *,
        opponent: AgentLike = "random",
        seat: int | str = "random",
        flat: bool = False,
        render_mode: str | None = None,
        dtype: DTypeLike = "int8",
        max_cycles: MaxCycles = "default",
        illegal: str = "lose",
        **options: Any,
    ) -> None:
        game = registry.game_for(LearnerEnv.__init__, game, options)
        self._learner, self._flat = _Recorder(game, 1, opponent, seat, dtype, max_cycles, illegal), flat
        self.observation_space = learner_space(game, self._learner.dtype, flat)
        self.action_space = Discrete(game.num_actions)
        self.metadata = render_metadata(game)
        self._renderer = Renderer(game, render_mode)
        self.render_mode = self._renderer.mode

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Begin an episode, from ``options["position"]`` (text or a State) if there is one."""
        position = _read_options(options).get("position")
        positions = None if position is None else [playable(self.game, position)]
        super().reset(seed=check_seed(seed))
        self._learner.reset(seed, positions)
        if self.render_mode == "human":
            self._renderer.render(self.record().start)
            self._show_moves(0)
        return self._observe(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play an id or a move's text."""
        self._learner.expect_turn()
        played = len(self._learner.moves)
        rewards, terminated, truncated = self._learner.step([action_id(self.position, action)])
        if self.render_mode == "human":
            self._show_moves(played)
        return self._observe(), rewards.item(), terminated.item(), truncated.item(), {}

    def action_masks(self) -> Flags:
        mask: Flags = self._learner.observe()[1][0]
        return mask

    @property
    def seat(self) -> int:
        """The learner's seat in this episode."""
        self._learner.expect_episode()
        return int(self._learner.seats[0])

    @property
    def position(self) -> State:
        return self._learner.position(0)

    def record(self) -> Record:
        """The episode so far, with the opponent's moves."""
        self._learner.expect_episode()
        return self._learner.record()

    def render(self) -> Any:
        return self._renderer.render(self.position, self._learner.moves[-1] if self._learner.moves else None)

    def close(self) -> None:
        self._renderer.close()

    def _observe(self) -> Any:
        boards, masks = self._learner.observe()
        return self._observation(boards[0], masks[0])

    def _show_moves(self, first: int) -> None:
        for before, action in self._learner.moves[first:]:
            self._renderer.render(before.play(action), (before, action))


class LearnerVectorEnv(_Shared, VectorEnv[Any, Any, Any]):
    """Many such environments on one batch. A game that ends is replaced in the same step."""

    autoreset_mode = AutoresetMode.SAME_STEP  # TorchRL looks here, and Gymnasium in the metadata

    def __init__(
        self,
        game: str | Game,
        num_envs: int = 1,
        *,
        opponent: AgentLike = "random",
        seat: int | str = "random",
        flat: bool = False,
        render_mode: str | None = None,
        dtype: DTypeLike = "int8",
        max_cycles: MaxCycles = "default",
        illegal: str = "lose",
        threads: int = 1,
        **options: Any,
    ) -> None:
        game = registry.game_for(LearnerVectorEnv.__init__, game, options)
        self._learner, self._flat = Learner(game, num_envs, opponent, seat, dtype, max_cycles, illegal, threads), flat
        self.num_envs = self._learner.size
        self.single_observation_space = learner_space(game, self._learner.dtype, flat)
        self.single_action_space = Discrete(game.num_actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.metadata = {**render_metadata(game), "autoreset_mode": self.autoreset_mode}
        self.metadata["render_modes"].remove("human")
        self.render_mode = None if render_mode is None else one_of("render_mode", render_mode, ("ansi", "rgb_array"))
        self._renderer = Renderer(game, self.render_mode)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Begin anew. The options are "position" (one for all games, or a list) and "reset_mask" (which games)."""
        given = _read_options(options)
        positions = self._read_positions(given.get("position"))
        if given.get("reset_mask") is None:
            super().reset(seed=check_seed(seed))
            self._learner.reset(seed, positions)
        elif seed is None:
            self._learner.expect_episode()
            self._learner.begin(one_per_row("reset_mask", given["reset_mask"], self.num_envs, np.bool_), positions)
        else:
            raise QuarterturnError("one seed serves all games, so it cannot go with a reset_mask")
        return self._observation(*self._learner.observe()), {}

    def step(self, actions: ArrayLike) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        """Where a game ended, ``infos["final_obs"]`` has its last observation."""
        rewards, terminated, truncated = self._learner.step(actions)
        infos: dict[str, Any] = {}
        if (ended := terminated | truncated).any():
            finals = np.full(self.num_envs, None)
            for row, board, mask in zip(np.flatnonzero(ended).tolist(), *self._learner.observe(ended), strict=True):
                finals[row] = self._observation(board, mask)
            infos = {"final_obs": finals, "_final_obs": ended, "final_info": {}, "_final_info": ended.copy()}
            self._learner.begin(ended)
        return self._observation(*self._learner.observe()), rewards, terminated, truncated, infos

    def action_masks(self) -> Flags:
        return self._learner.observe()[1]

    @property
    def seats(self) -> Integers:
        """The learner's seat in each game."""
        self._learner.expect_episode()
        return self._learner.seats.copy()

    def position(self, row: int) -> State:
        return self._learner.position(whole_number("row", row, 0, self.num_envs - 1))

    def render(self) -> Any:
        return tuple(self._renderer.render(self.position(row)) for row in range(self.num_envs))

    def _read_positions(self, given: Any) -> list[State | None] | None:
        if given is None:
            return None
        if not isinstance(given, list | tuple):
            return [playable(self.game, given)] * self.num_envs
        if len(given) != self.num_envs:
            raise QuarterturnError(f"give one position, or a list of {self.num_envs}, not a list of {len(given)}")
        return [None if position is None else playable(self.game, position) for position in given]


def _read_options(options: object) -> Mapping[str, Any]:
    if options is not None and not isinstance(options, Mapping):
        raise QuarterturnError(f"options must be a dict such as {{'position': text}}, not {quote(options)}")
    return options or {}
