"""Gymnasium environments, in which one learner plays against built-in opponents or your own."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, DTypeLike

from quarterturn.adapters.base import observation_space, read_options
from quarterturn.adapters.learner import Learner
from quarterturn.adapters.rendered import RENDER_FPS, RENDER_MODES, render_metadata
from quarterturn.agents.pool import Opponents
from quarterturn.agents.table import Table
from quarterturn.core import registry
from quarterturn.core.chance import check_seed
from quarterturn.core.errors import QuarterturnError, one_of, whole_number
from quarterturn.core.game import Game, State, playable, state_of
from quarterturn.core.record import Record
from quarterturn.core.referee import NO_MOVE
from quarterturn.core.rows import one_per_row
from quarterturn.core.states import Starts, States
from quarterturn.core.steps import FORFEITED, TRUNCATED, MaxCycles
from quarterturn.jit.arrays import Array, Flags, Integers

__all__ = ["LearnerEnv", "LearnerVectorEnv"]


class LearnerEnv(Learner, gymnasium.Env[Any, Any]):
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
        super().__init__(Table(game, 1, starts, max_cycles, illegal, keeps_moves=True), seat, opening, flat, dtype)
        self.set_opponent(opponent, opponent_weights)
        self.observation_space = observation_space(game, self._dtype, flat)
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
        self._known_moves: list[tuple[State, int]] = []
        self._begin(self._table.everyone, positions)
        if self._watched:
            self._render(self.record().start)
            self._show_moves(0)
        return self._observe(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play the learner's `action`, which is an id or a move's text, and then the other seats'.

        Returns:
            The observation, the reward, `terminated`, `truncated` and an empty `info`. The last observation shows where
            the game ended. Its mask is empty, unless the game was truncated with the learner to move.
        """
        self._expect_turn()
        self._follow_np_random()
        table, played = self._table, self._table.lengths[0]
        actions = np.array([table.referee.read(self.position, action, "the learner")], np.int64)
        if actions[0] != NO_MOVE:
            table.check(actions, table.everyone, self.game.num_actions, "the learner")
        rewards, terminated, truncated = self._play(actions, table.everyone)
        if self._watched:
            self._show_moves(played)
        return self._observe(), rewards.item(), terminated.item(), truncated.item(), {}

    def action_masks(self) -> Flags:
        """The learner's legal actions, as an int8 flag for each id."""
        mask: Flags = self._view()[1][0]
        return mask

    @property
    def seat(self) -> int:
        """The learner's seat in this episode."""
        self._expect_episode()
        return int(self._seats[0])

    @property
    def opponents(self) -> Integers:
        """Who has each seat in this episode, as an index into the pool; -1 for the learner."""
        self._expect_episode()
        opponents: Integers = self._table.seating[0].copy()
        return opponents

    @property
    def position(self) -> State:
        """The current `State`."""
        self._expect_episode()
        return self._table.position(0)

    def record(self) -> Record:
        """The episode so far, with the opponents' moves."""
        self._expect_episode()
        table = self._table
        actions, ending = tuple(table.moves[: table.lengths[0], 0].tolist()), table.endings[0]
        start, forfeit = state_of(self.game, table.firsts[0]), self.seat if ending == FORFEITED else None
        return Record(start, actions, bool(ending == TRUNCATED), forfeit, opening=self._opening)

    def render(self) -> Any:
        """The game, as `render_mode` asks."""
        moves = self._moves()
        return self._render(self.position, moves[-1] if moves else None)

    def close(self) -> None:
        """Close the window, if there is one."""
        self._close_window()

    def _observe(self) -> Any:
        boards, masks = self._view()
        return self._observation(boards[0], masks[0])

    def _moves(self) -> list[tuple[State, int]]:
        """Each with the position before it. Only those since the last call are played again."""
        record, moves = self.record(), self._known_moves
        for action in record.actions[len(moves) :]:
            moves.append((State.play(*moves[-1]) if moves else record.start, action))
        return moves

    def _show_moves(self, first: int) -> None:
        for before, action in self._moves()[first:]:
            self._render(before.play(action), (before, action))


class LearnerVectorEnv(Learner, VectorEnv[Any, Any, Any]):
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
        autoreset_mode: with `"NextStep"`, the step after a game's end replaces it, with reward 0, and ignores its
            action; meanwhile a mask that would be empty allows everything. With `"SameStep"`, a game that ends is
            replaced at once. With `"Disabled"`, you reset it yourself.
        max_episode_steps: truncate after this many of the learner's actions. A game that ends just then is only
            terminated.
        **options: the game's.

    Raises:
        QuarterturnError: if a setting is wrong, or an opponent cannot play the game.
    """

    autoreset_mode = AutoresetMode.NEXT_STEP  # TorchRL looks here, and Gymnasium in the metadata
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
        autoreset_mode: AutoresetMode | str = "NextStep",
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        game = registry.game_for(LearnerVectorEnv.__init__, game, options)
        super().__init__(Table(game, num_envs, starts, max_cycles, illegal, threads), seat, opening, flat, dtype)
        self.num_envs = self._table.size
        self.set_opponent(opponent, opponent_weights)
        mode = autoreset_mode.value if isinstance(autoreset_mode, AutoresetMode) else autoreset_mode
        self.autoreset_mode = AutoresetMode(one_of("autoreset_mode", mode, [known.value for known in AutoresetMode]))
        has_limit = max_episode_steps not in (None, -1)  # -1 is Gymnasium's word for none
        self._max_steps = whole_number("max_episode_steps", max_episode_steps, 1) if has_limit else None
        self._steps = np.zeros(self.num_envs, np.int64)
        self.single_observation_space = observation_space(game, self._dtype, flat)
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
        positions, where = self._read_positions(given.get("position")), self._table.everyone
        if given.get("reset_mask") is not None:
            if seed is not None:
                raise QuarterturnError("one seed serves all games, so it cannot go with a reset_mask")
            self._expect_episode()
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
        self._expect_episode()
        self._follow_np_random()
        if self.autoreset_mode is AutoresetMode.DISABLED:
            self._expect_turn()
        table, infos = self._table, {}
        actions, live = one_per_row("actions", actions, self.num_envs), table.live
        table.check(actions, live, self.game.num_actions, "the learner")
        rewards, terminated, truncated = self._play(actions, live)
        if self._max_steps is not None:
            self._steps += 1
            truncated |= (self._steps >= self._max_steps) & ~terminated
            table.endings[truncated] = TRUNCATED
        if np.count_nonzero(table.endings):
            if self.autoreset_mode is AutoresetMode.SAME_STEP:
                infos = self._final_infos(ended := terminated | truncated)
                self._begin(ended)
            elif (ended_before := ~live).any():
                terminated[ended_before] = truncated[ended_before] = False
                self._begin(ended_before)
        return self._observation(*self._observe()), rewards, terminated, truncated, infos

    def action_masks(self) -> Flags:
        """The learner's legal actions, as int8, games x actions."""
        return self._observe()[1]

    @property
    def seats(self) -> Integers:
        """The learner's seat in each game."""
        self._expect_episode()
        return self._seats.copy()

    @property
    def opponents(self) -> Integers:
        """Games x seats: who sits there, as an index into the pool; -1 for the learner."""
        self._expect_episode()
        return self._table.seating.copy()

    def position(self, row: int) -> State:
        """The `State` of the game in this `row`."""
        self._expect_episode()
        return self._table.position(whole_number("row", row, 0, self.num_envs - 1))

    def render(self) -> Any:
        """A tuple with each game, as `render_mode` asks."""
        return tuple(self._render(self.position(row)) for row in range(self.num_envs))

    def _begin(self, where: Array, positions: Mapping[int, State] | None = None) -> None:
        self._steps[where] = 0
        super()._begin(where, positions)

    def _observe(self) -> tuple[Array, Flags]:
        boards, masks = self._view()
        if self.autoreset_mode is AutoresetMode.NEXT_STEP and np.count_nonzero(self._table.endings):
            ended = self._table.endings.nonzero()[0]
            masks[ended[~masks[ended].any(axis=1)]] = 1  # a policy must choose something, which is then ignored
        return boards, masks

    def _final_infos(self, ended: Array) -> dict[str, Any]:
        boards, masks = self._view(ended)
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
