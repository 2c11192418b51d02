"""The page's questions and their answers. The server keeps no game: each question brings its own along."""

import contextlib
import functools
import io
import uuid
from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

from quarterturn.core import registry
from quarterturn.core.errors import QuarterturnError, quote, whole_number
from quarterturn.core.game import Game, State
from quarterturn.core.options import options_as_text
from quarterturn.core.record import Record
from quarterturn.records.reader import read_end, records_in
from quarterturn.viewer.opponents import ADVISER, DEFAULT, HUMAN, Opponents, exact_value
from quarterturn.viewer.view import view

MAX_MOVES = 10_000

Json: TypeAlias = dict[str, Any]
Value = TypeVar("Value")


class Api:
    def __init__(self, start: State, seats: Sequence[str], opponents: Opponents) -> None:
        self._start, self._seats, self._opponents = start, seats, opponents
        self._run = uuid.uuid4().hex  # tells the page whether a game that it kept is from this server

    def setup(self, _: Json) -> Json:
        return {
            "games": [{"name": name, "options": _option_help(name)} for name in registry.game_names()],
            "first": self._describe(Record(self._start, ())),
            "seats": self._seats,
            "opponent": DEFAULT,
            "adviser": ADVISER,
            "run": self._run,
        }

    def new(self, question: Json) -> Json:
        return self._describe(Record(_read_game(question).start(), ()))

    def view(self, question: Json) -> Json:
        return view(_read_record(question), _field(question, "animate", bool, False))

    def act(self, question: Json) -> Json:
        state = _read_record(question).states()[-1]
        return {"move": state.move(self._opponents.choose(question.get("agent"), state))}

    def solve(self, question: Json) -> Json:
        state = _read_record(question).states()[-1]
        sentence, actions = exact_value(state)
        return {"text": sentence, "moves": [state.move(action) for action in actions]}

    def save(self, question: Json) -> Json:
        return {"text": str(_read_record(question))}

    def load(self, content: bytes, name: str, number: int) -> Json:
        """One record of a file. All are read, so that no fault in the file goes unseen."""
        chosen, count = None, 0
        for count, record in enumerate(records_in(io.BufferedReader(io.BytesIO(content)), name), 1):
            chosen = record if count == number else chosen
        if chosen is None:
            raise QuarterturnError(f"{name} has no record {number}: it holds {count}")
        whole_number("the number of moves", len(chosen.actions), 0, MAX_MOVES)
        return self._describe(chosen) | {"count": count}

    def _describe(self, record: Record) -> Json:
        game, states = record.game, record.states()
        return {
            "record": {
                "game": game.name,
                "options": {"version": str(game.version), **options_as_text(game.options)},
                "position": str(record.start),
                "moves": record.moves,
                "end": record.end,
            },
            "chosen": _chosen_options(game),
            "movers": [state.mover for state in states[:-1]],
            "players": game.players,
            "agents": [HUMAN, *self._opponents.names(game)],
        }


def _option_help(name: str) -> dict[str, str]:
    definition = next(definition for definition in registry.definitions() if definition.name == name)
    return {option.name: option.help for option in definition.known_options}


def _chosen_options(game: Game) -> dict[str, str]:
    """As few options as give this game. In the form, the others then follow whatever a person changes."""
    chosen = options_as_text(game.options)
    for name in reversed(list(chosen)):
        fewer = {other: text for other, text in chosen.items() if other != name}
        with contextlib.suppress(QuarterturnError):
            if registry.game_from_text(game.name, {"version": str(game.version), **fewer}) == game:
                chosen = fewer
    return chosen


def _field(question: Json, name: str, kind: type[Value], default: Value | None = None) -> Value:
    value = default if question.get(name) is None else question[name]
    if not isinstance(value, kind):
        wanted = {str: "text", bool: "true or false", list: "a list", dict: "an object"}[kind]
        raise QuarterturnError(f"{name} must be {wanted}, not {quote(value)}")
    return value


def _read_game(question: Json) -> Game:
    options = _field(question, "options", dict, {})
    return _game(_field(question, "game", str), tuple((name, _option(name, text)) for name, text in options.items()))


def _option(name: str, text: object) -> str:
    if not isinstance(text, str):
        raise QuarterturnError(f"the option {quote(name)} must be text, not {quote(text)}")
    return text.strip()


@functools.lru_cache(maxsize=8)
def _game(name: str, options: tuple[tuple[str, str], ...]) -> Game:
    return registry.game_from_text(name, dict(options))


def _read_record(question: Json) -> Record:
    moves, actions = _field(question, "moves", list, []), []
    whole_number("the number of moves", len(moves), 0, MAX_MOVES)
    start = state = _read_game(question).parse(_field(question, "position", str))
    for move in moves:
        if state.is_over:
            raise QuarterturnError(f"{quote(move)} cannot be played: the game is over")
        actions.append(state.action(move))
        state = state.play(actions[-1])
    end = _field(question, "end", str, "")
    return Record(start, tuple(actions), *(read_end(end, state) if end else (False, None)))
