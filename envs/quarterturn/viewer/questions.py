"""Makes games, records and positions of what the page sends. Each argument is a field of its question."""

import functools
from typing import Any, TypeAlias

from quarterturn.core import registry
from quarterturn.core.errors import whole_number
from quarterturn.core.game import Game, State, playable
from quarterturn.core.record import Record
from quarterturn.records.reader import read_end

MAX_MOVES = 10_000

Json: TypeAlias = dict[str, Any]
Names: TypeAlias = tuple[str, ...] | None  # one for each seat


def read_game(game: str, options: dict[str, str]) -> Game:
    return _game(game, **{name: text.strip() for name, text in options.items()})


def read_record(
    game: Game, position: str, moves: list[str], end: str | None, agents: Names, opening: int = 0
) -> Record:
    whole_number("the number of moves", len(moves), 0, MAX_MOVES)
    start = state = game.parse(position)
    actions = []
    for move in moves:
        actions.append(playable(game, state).action(move))
        state = state.play(actions[-1])
    truncated, forfeit = read_end(end, state) if end else (False, None)
    return Record(start, tuple(actions), truncated, forfeit, agents, whole_number("opening", opening, 0, len(moves)))


def read_position(record: Record) -> State:
    """The last of the record, in which somebody must be to move."""
    return playable(record.game, record.states()[-1])


@functools.lru_cache(maxsize=8)
def _game(name: str, /, **options: str) -> Game:
    return registry.game_from_text(name, options)
