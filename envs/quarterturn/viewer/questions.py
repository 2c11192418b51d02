"""Reads what the page sends. Every value is checked, since anything may arrive."""

import functools
from typing import Any, TypeAlias, TypeVar

from quarterturn.core import registry
from quarterturn.core.errors import QuarterturnError, quote, whole_number
from quarterturn.core.game import Game, State, playable
from quarterturn.core.record import Record
from quarterturn.records.reader import read_end

MAX_MOVES = 10_000

Json: TypeAlias = dict[str, Any]
Value = TypeVar("Value")

_KINDS = {str: "text", bool: "true or false", list: "a list", dict: "an object"}


def field(question: Json, name: str, kind: type[Value], default: Value | None = None) -> Value:
    value = default if question.get(name) is None else question[name]
    if not isinstance(value, kind):
        raise QuarterturnError(f"{name} must be {_KINDS[kind]}, not {quote(value)}")
    return value


def read_names(question: Json, name: str, game: Game) -> tuple[str, ...] | None:
    """Text for each seat, if any is given."""
    names = field(question, name, list, [])
    if names and (len(names) != game.players or not all(isinstance(each, str) for each in names)):
        raise QuarterturnError(f"{name} must be text for each of the {game.players} seats, not {quote(names)}")
    return tuple(names) or None


def read_game(question: Json) -> Game:
    options = field(question, "options", dict, {})
    return _game(field(question, "game", str), tuple((name, _option(name, text)) for name, text in options.items()))


def read_record(question: Json) -> Record:
    moves, actions = field(question, "moves", list, []), []
    whole_number("the number of moves", len(moves), 0, MAX_MOVES)
    start = state = read_game(question).parse(field(question, "position", str))
    for move in moves:
        if state.is_over:
            raise QuarterturnError(f"{quote(move)} cannot be played: the game is over")
        actions.append(state.action(move))
        state = state.play(actions[-1])
    end = field(question, "end", str, "")
    truncated, forfeit = read_end(end, state) if end else (False, None)
    opening = whole_number("opening", question.get("opening") or 0, 0, len(actions))
    return Record(start, tuple(actions), truncated, forfeit, read_names(question, "agents", start.game), opening)


def read_position(question: Json) -> State:
    """The last of the record, in which somebody must be to move."""
    state = read_record(question).states()[-1]
    return playable(state.game, state)


def _option(name: str, text: object) -> str:
    if not isinstance(text, str):
        raise QuarterturnError(f"the option {quote(name)} must be text, not {quote(text)}")
    return text.strip()


@functools.lru_cache(maxsize=8)
def _game(name: str, options: tuple[tuple[str, str], ...]) -> Game:
    return registry.game_from_text(name, dict(options))
