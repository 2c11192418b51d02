"""Any game as a PettingZoo AEC environment."""

from __future__ import annotations

from collections.abc import Iterator
from operator import index
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete, Space
from numpy.typing import DTypeLike
from pettingzoo import AECEnv

from quarterturn.adapters.base import board_space, observation_space, read_options
from quarterturn.adapters.rendered import Rendered, render_metadata
from quarterturn.core import registry
from quarterturn.core.chance import new_streams
from quarterturn.core.errors import IllegalMove, QuarterturnError, no_episode, quote, unknown
from quarterturn.core.game import Game, State, playable, row_of, state_of
from quarterturn.core.hooks import MOVER, OVER, PHASE, copy_state, is_legal, payoff, play, show
from quarterturn.core.record import Record
from quarterturn.core.referee import NO_MOVE, Referee
from quarterturn.core.rows import CopiedWhole, board_dtype
from quarterturn.core.states import Starts, start_rows_of
from quarterturn.core.steps import TRUNCATED, MaxCycles, begin, count_turn, ending_of, forfeit_rewards, pay, turn_limit
from quarterturn.jit.arrays import Array, Bytes, Flags, Tables
from quarterturn.jit.compiler import kernel, unchecked

# What `_advance` reports: the next mover, then the ending, and two flags. One small integer is cheapest.
_ENDING_AT, _ENDING, _REWARDED, _TURN_USED = 8, 3 << 8, 1 << 10, 1 << 11
_ILLEGAL = -1
_INTEGERS = frozenset({int, np.int32, np.int64})  # the usual types of an action; others take a slower way


@kernel
def _advance(tables: Tables, states: Bytes, action: int, turns_left: int, view: Flags, rewards: Array) -> int:
    """A whole step in one call. `view` gets the next mover's observation, followed by its mask."""
    state = states[0]
    if not is_legal(tables, state, action):
        return _ILLEGAL
    copy_state(state, states[1])
    for seat in range(tables.players):
        rewards[seat] = payoff(tables, state, seat)  # the returns so far, until `pay` has read them
    play(tables, state, action)
    left = count_turn(state, turns_left)
    report: int = state[MOVER] | ending_of(state[PHASE] == OVER, left) << _ENDING_AT | _TURN_USED * (left < turns_left)
    for seat in range(tables.players):
        rewards[seat] = pay(tables, state, rewards, seat)
        report |= _REWARDED * (rewards[seat] != 0)
    split = view.size - tables.num_actions
    show(tables, state, report & 0xFF, view[:split], view[split:])
    return report


class GameEnv(CopiedWhole, Rendered, AECEnv):  # type: ignore[misc]
    """A PettingZoo AEC environment. Make one with `quarterturn.env`.

    It checks order and legality itself, so it needs no wrappers. It can be copied or pickled at any moment. All agents
    end together, also when a wrapper ends one of them.

    Attributes:
        game: the `Game` that is played.
        state_space: the space of `state()`.
    """

    def __init__(
        self, game: Game, render_mode: str | None, dtype: DTypeLike, max_cycles: MaxCycles, illegal: str, starts: Starts
    ) -> None:
        super().__init__()
        self.game = game
        self.metadata = {"name": f"{game.name}_v{game.version}", "is_parallelizable": False, **render_metadata(game)}
        self.render_mode = render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(game.players)]
        self._dtype = board_dtype(dtype)
        self.observation_spaces = {agent: observation_space(game, self._dtype) for agent in self.possible_agents}
        self.action_spaces = {agent: Discrete(game.num_actions) for agent in self.possible_agents}
        self.state_space = board_space(game, self._dtype)
        self.agents: list[str] = []
        self._referee = Referee(illegal)
        self._starts = start_rows_of(game, starts)
        self._turn_limit = turn_limit(game, max_cycles)
        self._stream = np.zeros(1, np.uint64)
        self._start: State | None = None
        self._mover: str | None = None  # None before the first reset, and once the episode has ended
        self._states = np.zeros((2, game.definition.state_size), np.uint8)  # now, and before the last action
        self._view = np.zeros(np.prod(game.observation_shape) + game.num_actions, np.int8)
        self._step_rewards = np.zeros(game.players)
        self._link()

    def _link(self) -> None:
        """Set the shortcuts that cannot be pickled."""
        self._tables, self._num_actions = self.game.engine.tables, self.game.num_actions
        arguments = self._tables, self._states, 0, 0, self._view, self._step_rewards
        self._advance = unchecked(self.game.definition.compiled(_advance), *arguments)
        self._flat_board, self._mask = np.split(self._view, [-self._num_actions])
        self._board = self._flat_board.reshape(self.game.observation_shape)
        self._as_floats = self._dtype == np.float32

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), **dict.fromkeys(("_tables", "_advance", "_flat_board", "_mask", "_board"))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        for name in ("_states", "_view", "_step_rewards", "_stream", "_starts"):  # they may arrive in read-only memory
            setattr(self, name, state[name].copy())
        self._link()

    def observation_space(self, agent: str) -> Space[Any]:
        """The space of an `agent`'s observations: a dict of `observation` and `action_mask`."""
        return self.observation_spaces[self.possible_agents[self.seat(agent)]]

    def action_space(self, agent: str) -> Space[Any]:
        """The space of an `agent`'s action ids. Its `sample` takes a mask."""
        return self.action_spaces[self.possible_agents[self.seat(agent)]]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Begin an episode.

        Args:
            seed: for a random start.
            options: `{"position": ...}` begins this episode at a `State` or its text. Other keys are ignored.
        """
        position = read_options(options).get("position")
        first = None if position is None else playable(self.game, position)
        if seed is not None or self._start is None:  # not sooner, so that copies of a new environment differ
            self._stream = new_streams(seed, 1)[0]
        if first is None:
            self.game.engine.run(begin, self._states[0], self._stream, self._starts)
        else:
            self._states[0] = row_of(first)
        self._start = first = state_of(self.game, self._states[0])
        self.game.engine.run(show, self._states[0], first.mover, self._flat_board, self._mask)
        self._actions: list[int] = []
        self._turns_left = self._turn_limit
        self._forfeit: int | None = None
        self._rewarded = False
        self.agents = agents = self.possible_agents.copy()
        self.agent_selection = self._mover = agents[first.mover]
        self.rewards = dict.fromkeys(agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(agents, 0.0)
        self.terminations = dict.fromkeys(agents, False)
        self.truncations = dict.fromkeys(agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in agents}
        self._skip_agent_selection = None
        if self._watched:
            self.render()

    def step(self, action: Any) -> None:
        """Play for the selected agent.

        Args:
            action: an id or a move's text. Once the episode has ended, each agent steps once more, with None.

        Raises:
            IllegalMove: for an id that is out of range, and for any illegal action unless `illegal="lose"`.
            NotationError: for text that is no move, unless `illegal="lose"`.
        """
        agent = self._mover
        # A wrapper may have ended the episode, by these flags.
        if agent is None or self.terminations.get(selected := self.agent_selection, True) or self.truncations[selected]:
            self._retire(action)
            return
        if type(action) not in _INTEGERS or not 0 <= (action := index(action)) < self._num_actions:
            action = self._referee.read(self.position, action, agent)
            if action == NO_MOVE:
                self._end_by_forfeit()
                return
        report = self._advance(self._tables, self._states, action, self._turns_left, self._view, self._step_rewards)
        if report == _ILLEGAL:
            self.refuse(action)
            return
        self._actions.append(action)
        self._cumulative_rewards[agent] = 0.0
        self.agent_selection = self._mover = self.possible_agents[report & 0xFF]
        if report & _REWARDED or self._rewarded:
            self._rewarded = bool(report & _REWARDED)
            self._pay(self._step_rewards.tolist())
        if report >= _TURN_USED:
            self._turns_left -= 1
        if ending := report & _ENDING:
            self._end(self.truncations if ending >> _ENDING_AT == TRUNCATED else self.terminations)
        if self._watched:
            self.render()

    def observe(self, agent: str) -> dict[str, Array]:
        """What an `agent` sees, as `{"observation", "action_mask"}` in new arrays. Only the mover's mask has ones."""
        if agent == self._mover and not self._as_floats:
            return {"observation": self._board.copy(), "action_mask": self._mask.copy()}
        mask = self._mask.copy() if agent == self._mover else np.zeros_like(self._mask)
        board = self._board if agent == self._mover else self.position.observation(self.seat(agent))
        return {"observation": board.astype(self._dtype), "action_mask": mask}

    def last(self, observe: bool = True) -> tuple[dict[str, Array] | None, float, bool, bool, dict[str, Any]]:
        """The selected agent's observation, its reward since it last moved, `terminated`, `truncated` and `info`.

        With `observe=False` the observation is None.
        """
        if not self.agents:
            raise self._no_episode()
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        """Yield each agent whose step is due, until the episode ends or `max_iter` have been yielded."""
        if self._start is None:
            raise self._no_episode()
        while self.agents and max_iter > 0:
            max_iter -= 1
            yield self.agent_selection

    @property
    def position(self) -> State:
        """The current `State`."""
        if self._start is None:
            raise self._no_episode()
        return state_of(self.game, self._states[0])

    def state(self) -> Array:
        """The board in its own frame, which is how seat 0 sees it."""
        return self.position.observation(0).astype(self._dtype)

    def record(self) -> Record:
        """The episode so far, as a `Record`."""
        if self._start is None:
            raise self._no_episode()
        truncated = self._mover is None and self._forfeit is None and not self.position.is_over
        return Record(self._start, tuple(self._actions), truncated, self._forfeit)

    def render(self) -> str | Array | None:
        """Text for the mode `"ansi"`, a uint8 array of height x width x 3 for `"rgb_array"`, and otherwise None."""
        position = self.position
        last = (state_of(self.game, self._states[1]), self._actions[-1]) if self._actions else None
        return self._render(position, last)

    def close(self) -> None:
        """Close the window, if there is one."""
        self._close_window()

    def seat(self, agent: str) -> int:
        """The seat of the `agent` with this name."""
        if agent not in self.possible_agents:
            raise unknown("agent", agent, self.possible_agents)
        return self.possible_agents.index(agent)

    def _pay(self, rewards: Any) -> None:
        self.rewards = dict(zip(self.agents, rewards, strict=True))
        self._accumulate_rewards()

    def _end(self, flags: dict[str, bool]) -> None:
        flags.update(dict.fromkeys(flags, True))
        self._mover = None

    def refuse(self, action: int) -> None:
        """Raise for an illegal `action`, or end the episode as a forfeit, as `illegal` asks."""
        self._referee.object_to(self.position, action, self.agent_selection)
        self._end_by_forfeit()

    def _end_by_forfeit(self) -> None:
        self._forfeit = self.position.mover
        self._cumulative_rewards[self.agent_selection] = 0.0
        self._pay(forfeit_rewards(self.game, self._forfeit))
        self._end(self.terminations)

    def _retire(self, action: object) -> None:
        if not self.agents:
            raise self._no_episode()
        if action is not None:
            raise IllegalMove(f"the episode has ended, so the only action is None, not {quote(action)}")
        if self._mover is not None:  # it was a wrapper, and all agents end together
            self._end(self.terminations if self.terminations[self.agent_selection] else self.truncations)
        self._was_dead_step(None)

    def _no_episode(self) -> QuarterturnError:
        return no_episode() if self._start is None else no_episode("the episode has ended")


def env(
    game: str | Game,
    *,
    starts: Starts = None,
    render_mode: str | None = None,
    dtype: DTypeLike = "int8",
    max_cycles: MaxCycles = "default",
    illegal: str = "raise",
    **options: Any,
) -> GameEnv:
    """Make a PettingZoo AEC environment, in which the agents `player_0`, `player_1` and so on take turns.

    An observation is a dict. Its `"observation"` is the board from that agent's seat, height x width x planes of zeros
    and ones, and its `"action_mask"` has a 1 for each legal action id.

    Args:
        game: a `Game`, or a game's name. The names are `"turning_points"` and `"house_of_doors"`.
        starts: positions, as states or their texts. Every episode begins at one of them, drawn from the seed.
        render_mode: `"ansi"` for text, `"rgb_array"` for frames, or `"human"` for a window. It can be assigned later.
        dtype: of the board in an observation, `"int8"` or `"float32"`. Masks are always int8.
        max_cycles: the rounds of whole turns after which an episode is truncated; None for never. By default it is the
            game's own limit, which is 100 in House of Doors and none in Turning Points.
        illegal: what an illegal action does, or text that is no move. `"raise"` leaves the game as it was. With
            `"lose"`, the offender's team gets -1, and the others share +1.
        **options: the game's, such as `players=3` or `board="4x4"`. See `game`.

    Returns:
        A `GameEnv`, which needs a `reset` before its first step.

    Raises:
        OptionError: if the name or a setting is wrong.

    Example:
        >>> env = qt.env("turning_points", board="2x1")
        >>> env.reset(seed=0)
        >>> env.step("a1S")
        >>> env.step("b1E")
        >>> env.rewards
        {'player_0': 1.0, 'player_1': -1.0}
    """
    return GameEnv(registry.game_for(env, game, options), render_mode, dtype, max_cycles, illegal, starts)
