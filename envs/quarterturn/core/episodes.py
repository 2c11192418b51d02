"""Where an episode begins, and how it ends before its game does: by truncation, or by a forfeit."""

from typing import Literal, TypeAlias

from quarterturn.core.chance import roll
from quarterturn.core.errors import whole_number
from quarterturn.core.game import Game, State
from quarterturn.core.hooks import MID_TURN, PHASE, copy_state, start
from quarterturn.jit.arrays import Bytes, Stream, Tables
from quarterturn.jit.compiler import kernel

MaxCycles: TypeAlias = int | Literal["default"] | None
NEVER = 2**52  # a number of turns that no game reaches


@kernel
def begin(tables: Tables, state: Bytes, stream: Stream, starts: Bytes) -> None:
    """Overwrite `state` with one of `starts`, or if there are none, with the game's own start."""
    if len(starts):
        copy_state(starts[roll(stream, len(starts))], state)
    else:
        start(tables, state, stream)


def turn_limit(game: Game, max_cycles: MaxCycles = "default") -> int:
    """The whole turns that an episode has left at its start. It is truncated at 0, unless the game is over."""
    if isinstance(max_cycles, str) and max_cycles == "default":
        max_cycles = game._engine.definition.max_cycles
    return NEVER if max_cycles is None else min(NEVER, game.players * whole_number("max_cycles", max_cycles, 1))


@kernel
def count_turn(after: Bytes, turns_left: int) -> int:
    """The turns that are left once an action has led to this position."""
    return turns_left - int(after[PHASE] != MID_TURN)


def turns_left_at(after: State, turns_left: int) -> int:
    """The same, for Python."""
    return int(count_turn.function(after._packed, turns_left))


@kernel
def forfeit_reward(players: int, offender: int, seat: int) -> float:
    return -1.0 if seat == offender else 1 / (players - 1)


def forfeit_rewards(players: int, offender: int) -> tuple[float, ...]:
    return tuple(forfeit_reward.function(players, offender, seat) for seat in range(players))
