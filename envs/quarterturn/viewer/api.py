"""The page's questions and their answers. The server keeps no game: each question brings its own along."""

import collections
import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

import msgspec

from quarterturn.core import registry
from quarterturn.core.errors import QuarterturnError, quote, whole_number
from quarterturn.core.game import Game, State
from quarterturn.core.record import Record
from quarterturn.viewer import advice, insight, puzzles
from quarterturn.viewer.description import describe, draft
from quarterturn.viewer.figures import how_to_play
from quarterturn.viewer.opponents import DEFAULT, Opponents
from quarterturn.viewer.questions import Json, read_game, read_position, read_record
from quarterturn.viewer.survey import survey
from quarterturn.viewer.uploads import MAX_BYTES, Gone, RecordFile
from quarterturn.viewer.view import view

Answer: TypeAlias = Callable[..., Json]

SEARCHES: list[Answer] = [advice.act, advice.hint, advice.exact_value, insight.results, insight.review, puzzles.slip]


class Api:
    """A question goes by the name of the function that answers it, and has that function's arguments as its fields."""

    def __init__(self, start: State, seats: list[str], opponents: Opponents) -> None:
        self._start, self._seats, self.opponents = start, seats, opponents
        self._files = collections.deque[RecordFile](maxlen=2)
        self.answers: list[Answer] = [self.setup, self.pick, self.games, survey, draft, describe, view]
        self.answers += [how_to_play, advice.policy, advice.values, puzzles.offers, puzzles.puzzle, *SEARCHES]
        self._readers: dict[object, Callable[..., object]] = {Game: read_game, Record: read_record}
        self._readers |= {State: read_position, RecordFile: self._uploaded, Opponents: lambda: opponents}

    def call(self, function: Callable[..., Any], question: Json) -> Any:
        """An argument of one of our own types is made by its reader. Any other is checked against its annotation."""
        return function(*(self._argument(each, question) for each in inspect.signature(function).parameters.values()))

    def _argument(self, wanted: inspect.Parameter, question: Json) -> object:
        if wanted.annotation in self._readers:
            return self.call(self._readers[wanted.annotation], question)
        value = question.get(wanted.name, None if wanted.default is wanted.empty else wanted.default)
        try:
            return msgspec.convert(value, wanted.annotation)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise QuarterturnError(f"{wanted.name}: {error}") from None

    def setup(self) -> Json:
        helps = {game.name: {each.name: each.help for each in game.known_options} for game in registry.definitions()}
        return {
            "games": [{"name": name, "options": helps[name]} for name in registry.game_names()],
            "first": describe(Record(self._start, ()), self.opponents),
            "position": None if self._start.game.definition.random_start else str(self._start),
            "seats": self._seats,
            "opponent": DEFAULT,
            "mostBytes": MAX_BYTES,
        }

    def upload(self, content: bytes, name: str) -> Json:
        """A file's name is only for messages: nothing is opened by it."""
        self._files.append(file := RecordFile(content, name))
        return {"id": file.id, "count": len(file), "last": file.flaw_of_last()}

    def pick(self, file: RecordFile, name: str, number: int | float) -> Json:
        return describe(file.record(whole_number("a game's number", number, 1), name), self.opponents)

    def games(self, file: RecordFile, loser: str = "", page: Annotated[int, msgspec.Meta(ge=0)] = 0) -> Json:
        return file.listing(loser, page)

    def _uploaded(self, file: str, name: str) -> RecordFile:
        for each in list(self._files):
            if each.id == file:
                return each
        raise Gone(f"the server no longer has {quote(name)}; load it again")
