"""Any game as an OpenSpiel game."""

# ruff: noqa: E402  (`require` comes first, to say what to install)

from __future__ import annotations

import functools
import json
import re
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self
from urllib.parse import unquote

import numpy as np

from quarterturn.core import registry
from quarterturn.core.batch import batch
from quarterturn.core.defining.definition import Definition
from quarterturn.core.defining.options import options_as_text, options_from_text
from quarterturn.core.errors import IllegalMove, OptionError, QuarterturnError, quote, true_or_false, whole_number
from quarterturn.core.game import Game, State, build, playable, row_of, state_of
from quarterturn.core.hooks import MOVER
from quarterturn.core.steps import NEVER, MaxCycles, turn_limit, turns_left_at
from quarterturn.extras import require

require("pyspiel", "openspiel")

import pyspiel
from open_spiel.python.observation import IIGObserverForPublicInfoGame

__all__ = ["load", "register"]

UNSET = -1  # OpenSpiel has no None; among texts it is ""
LONGEST = 1_000_000  # the length declared for a game that has no known limit
SETTINGS = "max_cycles", "show_seat"  # the parameters that are no options of the game
SEED_BYTES = 4  # a random start is a chance node for each byte of its seed


def register() -> None:
    """List the games known by now as ``quarterturn_NAME``, for `pyspiel.load_game`."""
    for definition in registry.definitions():
        _listed(definition)


def load(
    game: str | Game, *, max_cycles: MaxCycles = "default", show_seat: bool | None = None, **options: Any
) -> SpielGame:
    """One game as a `pyspiel.Game`.

    Its `rules` is the quarterturn `Game`, and its `new_initial_state` also takes a position, or a state's `to_dict()`.
    A state also has `position`, which is a `State`, and `truncated`.

    Args:
        game: a `Game`, or a game's name.
        max_cycles: the rounds after which a game is terminal; None for never.
        show_seat: whether the tensor ends in a plane for each seat, which is all ones for the viewer's. By default
            it does unless the game's own observation shows the seat, as OpenSpiel's AlphaZero learns player 0's value.
        **options: the game's.

    Raises:
        OptionError: if a setting is wrong.
    """
    game = registry.game_for(load, game, options)
    show_seat = not game.definition.shows_seat if show_seat is None else true_or_false("show_seat", show_seat)
    limit = turn_limit(game, max_cycles)
    cycles = UNSET if limit == NEVER else limit // game.players
    return _listed(type(game.definition))(_write_parameters(game, cycles, show_seat))


class _Moment(NamedTuple):
    """All that a state holds. OpenSpiel clones by deep copies, which this makes free."""

    position: State | None  # None while chance draws the start
    turns_left: int
    before: State | None = None
    seed: bytes = b""
    given: State | None = None  # a start that the history does not show

    def __deepcopy__(self, memo: object) -> Self:
        return self


class SpielState(pyspiel.State):  # type: ignore[misc]
    """A state of a `SpielGame`, with OpenSpiel's methods."""

    def __init__(self, game: SpielGame, moment: _Moment) -> None:
        super().__init__(game)
        self.now = moment

    @property
    def position(self) -> State:
        if self.now.position is None:
            raise QuarterturnError("there is no position yet: the chance nodes draw the start")
        return self.now.position

    @property
    def truncated(self) -> bool:
        """Whether `max_cycles` ended the game. To OpenSpiel that is an ending like any other."""
        return not self.now.turns_left and not self.position.is_over

    def is_terminal(self) -> bool:
        return self.now.position is not None and (self.now.position.is_over or not self.now.turns_left)

    def current_player(self) -> Any:
        if self.now.position is None:
            return pyspiel.PlayerId.CHANCE
        return pyspiel.PlayerId.TERMINAL if self.is_terminal() else self.now.position.mover

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return [(byte, 1 / 256) for byte in range(256)]

    def returns(self) -> list[float]:
        return self._returns_at(self.now.position)

    def rewards(self) -> list[float]:
        return [now - then for now, then in zip(self.returns(), self._returns_at(self.now.before), strict=True)]

    def _returns_at(self, position: State | None) -> list[float]:
        return [0.0] * self.num_players() if position is None else list(position.returns)

    def _legal_actions(self, player: int) -> list[int]:
        return self.position.legal_actions()

    def _apply_action(self, action: int) -> None:
        position, turns_left, _, seed, _ = self.now
        if position is None:
            seed += bytes([whole_number("a chance outcome", action, 0, 255)])
            start = self.get_game().rules.start(int.from_bytes(seed)) if len(seed) == SEED_BYTES else None
            self.now = _Moment(start, turns_left, seed=seed)
        elif self.truncated:
            raise IllegalMove(f"action {action} cannot be played: the game has reached max_cycles")
        else:
            after = position.play(action)
            self.now = _Moment(after, turns_left_at(after, turns_left), position, given=self.now.given)

    def _action_to_string(self, player: int, action: int) -> str:
        if player == pyspiel.PlayerId.CHANCE:
            return f"seed byte {action}"
        # Ids are relative to the seat, and callers often ask about a move after it was played.
        state = row_of(self.position)
        state[MOVER] = whole_number("player", player, 0, self.num_players() - 1)
        return state_of(self.position.game, state).move(action)

    def __str__(self) -> str:
        position, turns_left, _, seed, _ = self.now
        if position is None:
            return f"drawing the start: {list(seed)}"
        # Algorithms take equal text for equal states, so a limit has to show.
        return str(position) if turns_left > NEVER // 2 else f"{position}\nturns left: {turns_left}"

    def to_dict(self) -> dict[str, Any]:
        """What `new_initial_state` needs to go on from here. While chance draws the start, `position` is None."""
        position, turns_left, _, seed, _ = self.now
        return {
            "position": None if position is None else str(position),
            "turns_left": None if turns_left > NEVER // 2 else turns_left,
            "seed": list(seed) if position is None else [],
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict())

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.get_game(), self.serialize())


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    """`rules` is the quarterturn Game. Each definition has a subclass of its own."""

    definition: ClassVar[type[Definition]]

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        defaults, cycles = _defaults(self.definition), parameters["max_cycles"]
        self._cycles, self._show_seat = None if cycles == UNSET else cycles, parameters["show_seat"]
        options = {
            name: value for name, value in parameters.items() if name not in SETTINGS and value != defaults[name]
        }
        texts = {name: unquote(value) for name, value in options.items() if isinstance(value, str)}
        self.rules = rules = build(self.definition, options | options_from_text(texts))
        is_random, turns = rules.definition.random_start, turn_limit(rules, self._cycles)
        self._first = _Moment(None if is_random else rules.start(), turns)
        facts = pyspiel.GameInfo(
            num_distinct_actions=rules.num_actions,
            max_chance_outcomes=256 * is_random,
            num_players=rules.players,
            min_utility=-1.0,
            max_utility=1.0,
            utility_sum=0.0,
            max_game_length=min(rules.definition.max_actions(turns) or LONGEST, LONGEST),
        )
        kind = _game_type(self.definition, rules.players, is_random, _pays_early(rules))
        super().__init__(kind, facts, _write_parameters(rules, self._cycles or UNSET, self._show_seat))

    def new_initial_state(self, position: State | str | Mapping[str, Any] | None = None) -> SpielState:
        """The start, a given position, or the state whose `to_dict()` this is."""
        if isinstance(position, Mapping):
            return SpielState(self, self._moment_of(position))
        if position is None or (start := playable(self.rules, position)) == self._first.position:
            return SpielState(self, self._first)
        return SpielState(self, self._first._replace(position=start, given=start))

    def _moment_of(self, saved: Mapping[str, Any]) -> _Moment:
        match saved:
            case {"position": str(text), "turns_left": turns, "seed": [], **others} if not others:
                start = self.rules.parse(text)
                turns = NEVER if turns is None else whole_number("turns_left", turns, 0)
                return _Moment(start, turns, given=None if start == self._first.position else start)
            case {"position": None, "seed": [*seed]} if self._first.position is None and len(seed) < SEED_BYTES:
                return self._first._replace(seed=bytes(whole_number("a seed's byte", byte, 0, 255) for byte in seed))
        raise OptionError(f"{quote(saved)} is not what to_dict() gives for a state of this game")

    def observation_tensor_layout(self) -> Any:
        return pyspiel.TensorLayout.HWC

    def max_chance_nodes_in_history(self) -> int:
        return SEED_BYTES * self.rules.definition.random_start

    def make_py_observer(self, kind: Any = None, parameters: Any = None) -> Any:
        if not isinstance(kind, pyspiel.IIGObservationType):  # C++ leaves it out, and passes the parameters first
            kind, parameters = None, parameters or kind
        if parameters:
            raise OptionError("observers take no parameters")
        if kind is None or (kind.public_info and not kind.perfect_recall):
            return _Observer(self.rules, self._show_seat)
        return (_HistoryObserver if kind.public_info else IIGObserverForPublicInfoGame)(kind, None)

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(load, max_cycles=self._cycles, show_seat=self._show_seat), (self.rules,)


class _Observer:
    def __init__(self, rules: Game, show_seat: bool) -> None:
        height, width, self._planes = rules.observation_shape
        self._seats = np.arange(rules.players * show_seat)
        self.dict = {"observation": np.zeros((height, width, self._planes + len(self._seats)), np.float32)}
        self.tensor = self.dict["observation"].reshape(-1)

    def set_from(self, state: SpielState, player: int) -> None:
        position, seen = state.now.position, self.dict["observation"]
        seen[..., : self._planes] = 0 if position is None else position.observation(player)
        seen[..., self._planes :] = self._seats == player

    def string_from(self, state: SpielState, player: int) -> str:
        return str(state)


class _HistoryObserver(IIGObserverForPublicInfoGame):  # type: ignore[misc]
    def string_from(self, state: SpielState, player: int) -> str:
        history: str = state.history_str()
        return history if state.now.given is None else f"from {state.now.given}: {history}"


def _restore(game: SpielGame, serialized: str) -> Any:
    return game.deserialize_state(serialized)


@functools.cache
def _listed(definition: type[Definition]) -> type[SpielGame]:
    # A class and not a function: OpenSpiel lets go of it after Python has shut down, which only a class survives.
    kind = type(definition.__name__, (SpielGame,), {"definition": definition})
    pyspiel.register_game(_game_type(definition), kind)
    return kind


def _game_type(
    definition: type[Definition], players: int | None = None, is_random: bool = False, pays_early: bool = False
) -> Any:
    kinds = pyspiel.GameType
    counts = [players] if players else [build(definition, variant).players for variant in definition.variants]
    return kinds(
        short_name=f"quarterturn_{definition.name}" + (f"_v{definition.version}" if definition.version else ""),
        long_name=definition.name.replace("_", " ").title(),
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC if is_random else kinds.ChanceMode.DETERMINISTIC,
        information=kinds.Information.PERFECT_INFORMATION,
        utility=kinds.Utility.ZERO_SUM,
        reward_model=kinds.RewardModel.REWARDS if pays_early else kinds.RewardModel.TERMINAL,
        max_num_players=max(counts),
        min_num_players=min(counts),
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_defaults(definition),
    )


@functools.cache
def _pays_early(game: Game) -> bool:
    """Whether random play meets a reward before the end. OpenSpiel's searches refuse games that declare any."""
    if not game.engine.provides("payoff"):
        return False
    games = batch(game, 64, seed=0)
    games.reset()
    steps = (games.step(games.random_actions()) for _ in range(64))
    return any(step.rewards[~step.terminated].any() for step in steps)


def _defaults(definition: type[Definition]) -> dict[str, Any]:
    """OpenSpiel takes each parameter's type from its default."""
    defaults = {
        name: default if isinstance(default, int | float | str) else UNSET if kind is int else ""
        for name, kind, default, *_ in definition.known_options
    }
    return defaults | {"max_cycles": definition.max_cycles or UNSET, "show_seat": not definition.shows_seat}


def _write_parameters(game: Game, cycles: int, show_seat: bool) -> dict[str, Any]:
    """The game's options in a form that survives OpenSpiel's game strings, whose own signs are escaped."""
    defaults = _defaults(type(game.definition))
    parameters = {name: default for name, default in defaults.items() if name in game.options}
    parameters |= {"max_cycles": min(cycles, 2**31 - 1), "show_seat": show_seat}
    for name, text in options_as_text(game.options).items():
        # It would also take text such as 4 or 0-8 for a number, so there the first digit is escaped.
        escaped = re.sub(r"[%=,()]|^[0-9](?=[-+.0-9]*$)", lambda sign: f"%{ord(sign[0]):02X}", text)
        parameters[name] = escaped if isinstance(parameters[name], str) else game.options[name]
    return parameters
