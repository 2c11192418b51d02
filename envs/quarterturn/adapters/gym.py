"""Gymnasium environments, in which one learner plays against built-in opponents or your own."""

import copy
import os
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, DTypeLike

from quarterturn.adapters.base import Rendered, read_options
from quarterturn.adapters.learner import Learner
from quarterturn.adapters.pool import Opponents
from quarterturn.adapters.renderer import RENDER_FPS, RENDER_MODES, render_metadata
from quarterturn.adapters.spaces import observation_space
from quarterturn.agents.base import Agent
from quarterturn.core import registry
from quarterturn.core.chance import check_seed
from quarterturn.core.episodes import Episodes
from quarterturn.core.errors import QuarterturnError, one_of, whole_number
from quarterturn.core.game import Game, State, playable
from quarterturn.core.record import Record
from quarterturn.core.referee import NO_MOVE
from quarterturn.core.rows import CopiedWhole, one_per_row
from quarterturn.core.states import Starts, States
from quarterturn.core.steps import FORFEITED, TRUNCATED, MaxCycles
from quarterturn.jit.arrays import Array, Flags, Integers
from quarterturn.records.pictures import LastMove

__all__ = ["LearnerEnv", "LearnerVectorEnv"]


class _Recorder(Learner):
    """A single game that remembers its moves, the opponents' too."""

    moves: list[LastMove]

    def record(self) -> Record:
        start, ending = self.moves[0][0] if self.moves else self.position(0), self.episodes.endings[0]
        forfeit = int(self.seats[0]) if ending == FORFEITED else None
        actions = tuple(action for _, action in self.moves)
        return Record(start, actions, bool(ending == TRUNCATED), forfeit, opening=self.opening)

    def _restart(self, where: Array, positions: Mapping[int, State]) -> None:
        super()._restart(where, positions)
        self.moves = []

    def _play(self, actions: Integers, where: Array) -> None:
        before = self.episodes.position(0)
        super()._play(actions, where)
        if self.episodes.endings[0] != FORFEITED:
            self.moves.append((before, int(actions[0])))


class _Shared(CopiedWhole, Rendered):
    """What the two environments have in common."""

    np_random: np.random.Generator
    _learner: Learner
    _flat: bool
    _spec: EnvSpec | None = None
    _source: np.random.Generator | None = None  # what the learner's streams came from

    @property
    def game(self) -> Game:  # type: ignore[override]
        """The `Game` that is played."""
        return self._learner.game

    @property
    def spec(self) -> EnvSpec | None:
        """What `gymnasium.make` was given. Named agents, paths and positions are kept as text, for Minari."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        """Minari and others store a spec as JSON, so whatever has a text that means the same is kept as that."""
        self._spec = spec and copy.copy(spec)
        if self._spec:
            self._spec.kwargs = {name: _plain(value) for name, value in self._spec.kwargs.items()}

    @property
    def opponent(self) -> Agent | tuple[Agent, ...]:
        """The `Agent` that plays the other seats, or a tuple of those in a pool."""
        return self._learner.pool.as_given

    def set_opponent(self, opponent: Opponents, weights: ArrayLike | None = None) -> None:
        """Play against this `opponent`, or a list drawn by its `weights`, from now on and in games under way too."""
        self._learner.set_opponent(opponent, weights)

    def _follow_np_random(self) -> None:
        """Gymnasium replaces the generator at a seeded reset, and a user may assign one at any time."""
        if self._source is not self.np_random:
            self._learner.reseed(self.np_random)
            self._source = self.np_random

    def _observation(self, boards: Array, masks: Flags) -> Any:
        """For one game or for many."""
        if self._flat:
            return boards.reshape(*masks.shape[:-1], -1).astype(np.float32, copy=False)
        return {"observation": boards, "action_mask": masks}


class LearnerEnv(_Shared, gymnasium.Env[Any, Any]):
    """A Gymnasium environment. A step is the learner's action, and all that the other seats play before its next.

    An observation is `{"observation", "action_mask"}`, from the learner's seat.

    Args:
        game: a `Game`, or a game's name.
        opponent: anything that `quarterturn.agent` takes, or a list of such. It plays every other seat, a partner's
            too. From a list, each of those seats draws anew for each episode.
        opponent_weights: how often each of a list is drawn; by default, equally.
        seat: the learner's, or `"random"` for a new draw in each episode.
        opening: how many random actions begin each episode, whoever is to move.
        starts: positions, as states or their texts. Every episode begins at one of them, drawn from the seed.
        flat: whether an observation is one float32 vector. The mask then comes from `action_masks()`.
        render_mode: `"ansi"` for text, `"rgb_array"` for frames, or `"human"` for a window. It can be assigned later.
        dtype: of the board that the learner and a policy are given, `"int8"` or `"float32"`. Masks stay int8.
        max_cycles: the rounds of whole turns after which an episode is truncated; None for never.
        illegal: with `"lose"`, the learner's illegal action ends the episode with reward -1, and warns the first time.
            With `"raise"` no game changes. An id out of range always raises, and so does an opponent's illegal action.
        **options: the game's.

    Raises:
        QuarterturnError: if a setting is wrong, or an opponent cannot play the game.

    Example:
        >>> from quarterturn.adapters.gym import LearnerEnv
        >>> env = LearnerEnv("turning_points", board="2x1", opponent="greedy", seat=0)
        >>> observation, info = env.reset(seed=0)
        >>> env.step("a1N")[1:3]
        (-1.0, True)
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012  (`make` reads it)
    _learner: _Recorder

    def __init__(
        self,
        game: str | Game,
        *,
        opponent: Opponents = "random",
        opponent_weights: ArrayLike | None = None,
        seat: int | str = "random",
        opening: int = 0,
        starts: Starts = None,
        flat: bool = False,
        render_mode: str | None = None,
        dtype: DTypeLike = "int8",
        max_cycles: MaxCycles = "default",
        illegal: str = "lose",
        **options: Any,
    ) -> None:
        game = registry.game_for(LearnerEnv.__init__, game, options)
        self._learner, self._flat = (
            _Recorder(Episodes(game, 1, starts, max_cycles, illegal), seat, opening, dtype),
            flat,
        )
        self.set_opponent(opponent, opponent_weights)
        self.observation_space = observation_space(game, self._learner.dtype, flat)
        self.action_space = Discrete(game.num_actions)
        self.metadata, self.render_mode = render_metadata(game), render_mode

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Begin an episode, and play it up to the learner's first turn.

        If the game ends before that turn, all is drawn again. After 100 tries it raises.

        Args:
            seed: fixes the starts, the seats and the opponents' choices. A policy's own randomness is yours to seed.
            options: `{"position": ...}` begins this episode at a `State` or its text. Other keys are ignored.

        Returns:
            The observation, and an empty `info`.
        """
        position = read_options(options).get("position")
        positions = {} if position is None else {0: playable(self.game, position)}
        super().reset(seed=check_seed(seed))
        self._follow_np_random()
        self._learner.begin(self._learner.episodes.everyone, positions)
        if self._watched:
            self._renderer.render(self.record().start)
            self._show_moves(0)
        return self._observe(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play the learner's `action`, which is an id or a move's text, and then the other seats'.

        Returns:
            The observation, the reward, `terminated`, `truncated` and an empty `info`. The last observation shows where
            the game ended. Its mask is empty, unless the game was truncated with the learner to move.
        """
        self._learner.expect_turn()
        self._follow_np_random()
        played = len(self._learner.moves)
        learner, episodes = self._learner, self._learner.episodes
        actions = np.array([episodes.referee.read(self.position, action, "the learner")], np.int64)
        is_move = actions[0] != NO_MOVE
        rewards, terminated, truncated = (
            learner.step(actions) if is_move else learner.step_unchecked(actions, episodes.live)
        )
        if self._watched:
            self._show_moves(played)
        return self._observe(), rewards.item(), terminated.item(), truncated.item(), {}

    def action_masks(self) -> Flags:
        """The learner's legal actions, as an int8 flag for each id."""
        mask: Flags = self._learner.observe()[1][0]
        return mask

    @property
    def seat(self) -> int:
        """The learner's seat in this episode."""
        self._learner.expect_episode()
        return int(self._learner.seats[0])

    @property
    def opponents(self) -> Integers:
        """Who has each seat in this episode, as an index into the pool; -1 for the learner."""
        self._learner.expect_episode()
        opponents: Integers = self._learner.opponents[0].copy()
        return opponents

    @property
    def position(self) -> State:
        """The current `State`."""
        return self._learner.position(0)

    def record(self) -> Record:
        """The episode so far, with the opponents' moves."""
        self._learner.expect_episode()
        return self._learner.record()

    def render(self) -> Any:
        """The game, as `render_mode` asks."""
        return self._renderer.render(self.position, self._learner.moves[-1] if self._learner.moves else None)

    def close(self) -> None:
        """Close the window, if there is one."""
        self._renderer.close()

    def _observe(self) -> Any:
        boards, masks = self._learner.observe()
        return self._observation(boards[0], masks[0])

    def _show_moves(self, first: int) -> None:
        for before, action in self._learner.moves[first:]:
            self._renderer.render(before.play(action), (before, action))


class LearnerVectorEnv(_Shared, VectorEnv[Any, Any, Any]):
    """Many games of a `LearnerEnv` as a Gymnasium vector environment, stepped together in compiled code.

    Args:
        game: a `Game`, or a game's name.
        num_envs: how many games.
        opponent: anything that `quarterturn.agent` takes, or a list of such. It plays every other seat, a partner's
            too. From a list, each of those seats draws anew for each episode.
        opponent_weights: how often each of a list is drawn; by default, equally.
        seat: the learner's, or `"random"` for a new draw in each episode.
        opening: how many random actions begin each episode, whoever is to move.
        starts: positions, as states or their texts. Every episode begins at one of them, drawn from the seed.
        flat: whether an observation is one float32 vector. The mask then comes from `action_masks()`.
        render_mode: `"ansi"` or `"rgb_array"`.
        dtype: of the board that the learner and a policy are given, `"int8"` or `"float32"`. Masks stay int8.
        max_cycles: the rounds of whole turns after which an episode is truncated; None for never.
        illegal: with `"lose"`, the learner's illegal action ends the episode with reward -1, and warns the first time.
            With `"raise"` no game changes. An id out of range always raises, and so does an opponent's illegal action.
        threads: how many play the moves.
        autoreset_mode: with `"SameStep"`, a game that ends is replaced at once. With `"NextStep"`, the next step
            replaces it, with reward 0, and ignores its action; meanwhile a mask that would be empty allows everything.
            With `"Disabled"`, you reset it yourself.
        max_episode_steps: truncate after this many of the learner's actions. A game that ends just then is only
            terminated.
        **options: the game's.

    Raises:
        QuarterturnError: if a setting is wrong, or an opponent cannot play the game.
    """

    autoreset_mode = AutoresetMode.SAME_STEP  # TorchRL looks here, and Gymnasium in the metadata
    _RENDER_MODES = ("ansi", "rgb_array")

    def __init__(
        self,
        game: str | Game,
        num_envs: int = 1,
        *,
        opponent: Opponents = "random",
        opponent_weights: ArrayLike | None = None,
        seat: int | str = "random",
        opening: int = 0,
        starts: Starts = None,
        flat: bool = False,
        render_mode: str | None = None,
        dtype: DTypeLike = "int8",
        max_cycles: MaxCycles = "default",
        illegal: str = "lose",
        threads: int = 1,
        autoreset_mode: AutoresetMode | str = "SameStep",
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        game = registry.game_for(LearnerVectorEnv.__init__, game, options)
        episodes = Episodes(game, num_envs, starts, max_cycles, illegal, threads)
        self._learner, self._flat, self.num_envs = Learner(episodes, seat, opening, dtype), flat, episodes.size
        self.set_opponent(opponent, opponent_weights)
        mode = autoreset_mode.value if isinstance(autoreset_mode, AutoresetMode) else autoreset_mode
        self.autoreset_mode = AutoresetMode(one_of("autoreset_mode", mode, [known.value for known in AutoresetMode]))
        has_limit = max_episode_steps not in (None, -1)  # -1 is Gymnasium's word for none
        self._max_steps = whole_number("max_episode_steps", max_episode_steps, 1) if has_limit else None
        self._steps = np.zeros(self.num_envs, np.int64)
        self.single_observation_space = observation_space(game, self._learner.dtype, flat)
        self.single_action_space = Discrete(game.num_actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.metadata, self.render_mode = {**render_metadata(game), "autoreset_mode": self.autoreset_mode}, render_mode
        self.metadata["render_modes"].remove("human")

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Begin anew.

        Args:
            seed: one for all the games.
            options: `"position"` is a start for all games, or a list with one for each. `"reset_mask"` has a boolean
                for each game, and resets only those.

        Returns:
            The observations, and empty `infos`.
        """
        given = read_options(options)
        positions, where = self._read_positions(given.get("position")), self._learner.episodes.everyone
        if given.get("reset_mask") is not None:
            if seed is not None:
                raise QuarterturnError("one seed serves all games, so it cannot go with a reset_mask")
            self._learner.expect_episode()
            where = one_per_row("reset_mask", given["reset_mask"], self.num_envs, np.bool_)
        super().reset(seed=check_seed(seed))
        self._follow_np_random()
        self._begin(where, positions)
        return self._observation(*self._observe()), {}

    def step(self, actions: ArrayLike) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        """Play one id of `actions` in each game, and then the other seats' moves.

        Returns:
            Observations, rewards, `terminated`, `truncated` and `infos`, with a row for each game. With same-step
            autoreset, `infos["final_obs"][row]` has the last observation of a game that ended.
        """
        learner, infos = self._learner, {}
        learner.expect_episode()
        self._follow_np_random()
        if self.autoreset_mode is AutoresetMode.DISABLED:
            learner.expect_turn()
        ended_before = ~learner.episodes.live if self.autoreset_mode is AutoresetMode.NEXT_STEP else None
        rewards, terminated, truncated = learner.step(actions)
        if self._max_steps is not None:
            self._steps += 1
            truncated |= (self._steps >= self._max_steps) & ~terminated
            learner.episodes.endings[truncated] = TRUNCATED
        if ended_before is not None and ended_before.any():
            terminated[ended_before] = truncated[ended_before] = False
            self._begin(ended_before, {})
        if self.autoreset_mode is AutoresetMode.SAME_STEP and np.count_nonzero(learner.episodes.endings):
            infos = self._final_infos(ended := terminated | truncated)
            self._begin(ended, {})
        return self._observation(*self._observe()), rewards, terminated, truncated, infos

    def action_masks(self) -> Flags:
        """The learner's legal actions, as int8, games x actions."""
        return self._observe()[1]

    @property
    def seats(self) -> Integers:
        """The learner's seat in each game."""
        self._learner.expect_episode()
        return self._learner.seats.copy()

    @property
    def opponents(self) -> Integers:
        """Games x seats: who sits there, as an index into the pool; -1 for the learner."""
        self._learner.expect_episode()
        return self._learner.opponents.copy()

    def position(self, row: int) -> State:
        """The `State` of the game in this `row`."""
        return self._learner.position(whole_number("row", row, 0, self.num_envs - 1))

    def render(self) -> Any:
        """A tuple with each game, as `render_mode` asks."""
        return tuple(self._renderer.render(self.position(row)) for row in range(self.num_envs))

    def _begin(self, where: Array, positions: Mapping[int, State]) -> None:
        self._steps = np.where(where, 0, self._steps)
        self._learner.begin(where, positions)

    def _observe(self) -> tuple[Array, Flags]:
        boards, masks = self._learner.observe()
        if self.autoreset_mode is AutoresetMode.NEXT_STEP and len(
            ended := np.flatnonzero(~self._learner.episodes.live)
        ):
            masks[ended[~masks[ended].any(axis=1)]] = 1  # a policy must choose something, which is then ignored
        return boards, masks

    def _final_infos(self, ended: Array) -> dict[str, Any]:
        boards, masks = self._learner.observe(ended)
        dicts = ({"observation": board, "action_mask": mask} for board, mask in zip(boards, masks, strict=True))
        seen, finals = self._observation(boards, masks) if self._flat else dicts, np.full(self.num_envs, None)
        finals[ended] = np.fromiter(seen, object, len(masks))
        return {"final_obs": finals, "_final_obs": ended, "final_info": {}, "_final_info": ended.copy()}

    def _read_positions(self, given: Any) -> dict[int, State]:
        if not isinstance(given, list | tuple | States):
            return {} if given is None else dict.fromkeys(range(self.num_envs), playable(self.game, given))
        if len(given) != self.num_envs:
            raise QuarterturnError(f"give one position, or a list of {self.num_envs}, not a list of {len(given)}")
        return {row: playable(self.game, position) for row, position in enumerate(given) if position is not None}


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple | States):
        return (tuple if isinstance(value, tuple) else list)(map(_plain, value))
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, np.dtype) or value is np.int8 or value is np.float32:
        return np.dtype(value).name
    if isinstance(value, AutoresetMode):
        return value.value
    if isinstance(value, Agent):
        return value.recipe or value
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value) if isinstance(value, State) else value
