"""The page's questions and their answers. The server keeps no game: each question brings its own along."""

import collections
from collections.abc import Sequence

from quarterturn.core import registry
from quarterturn.core.errors import quote, whole_number
from quarterturn.core.game import State
from quarterturn.core.record import Record
from quarterturn.viewer import advice, insight, puzzles
from quarterturn.viewer.description import describe, form_of
from quarterturn.viewer.figures import how_to_play, sketch
from quarterturn.viewer.opponents import ADVISER, DEFAULT, Opponents
from quarterturn.viewer.questions import Json, field, read_game, read_names, read_position, read_record
from quarterturn.viewer.uploads import MAX_BYTES, Gone, RecordFile
from quarterturn.viewer.view import view


class Api:
    def __init__(self, start: State, seats: Sequence[str], opponents: Opponents) -> None:
        self._start, self._seats, self._opponents = start, seats, opponents
        self.run = opponents.run
        self._files = collections.deque[RecordFile](maxlen=2)

    def setup(self, _: Json) -> Json:
        helps = {game.name: {each.name: each.help for each in game.known_options} for game in registry.definitions()}
        return {
            "games": [{"name": name, "options": helps[name]} for name in registry.game_names()],
            "first": describe(Record(self._start, ()), self._opponents),
            "position": None if self._start.game.definition.random_start else str(self._start),
            "seats": self._seats,
            "opponent": DEFAULT,
            "adviser": ADVISER,
            "mostBytes": MAX_BYTES,
            "run": self.run,
        }

    def new(self, question: Json) -> Json:
        start = read_game(question).start()
        return describe(Record(start, ()), self._opponents) | form_of(start.game) | {"sketch": sketch(start)}

    def describe(self, question: Json) -> Json:
        return describe(read_record(question), self._opponents)

    def view(self, question: Json) -> Json:
        record = read_record(question)
        return view(record, field(question, "animate", bool, False), field(question, "bare", bool, False))

    def guide(self, question: Json) -> Json:
        return how_to_play(read_game(question))

    def act(self, question: Json) -> Json:
        state = read_position(question)
        return {"move": state.move(self._opponents.choose(question.get("agent"), state))}

    def hint(self, question: Json) -> Json:
        state = read_position(question)
        sentence, action = advice.hint(state, self._opponents, field(question, "exact", bool, False))
        return {"text": sentence, "moves": [state.move(action)]}

    def solve(self, question: Json) -> Json:
        state = read_position(question)
        sentence, actions = advice.exact_value(state, read_names(question, "names", state.game))
        return {"text": sentence, "moves": [state.move(action) for action in actions]}

    def policy(self, question: Json) -> Json:
        state = read_position(question)
        with self._opponents.network(question.get("agent"), state.game) as network:
            return {"probabilities": insight.probabilities(network, state)}

    def values(self, question: Json) -> Json:
        record = read_record(question)
        with self._opponents.network(question.get("agent"), record.game) as network:
            return insight.values(network, record)

    def results(self, question: Json) -> Json:
        state = read_position(question)
        return {"results": insight.results(state), "command": insight.table_command(state.game)}

    def review(self, question: Json) -> Json:
        return insight.review(read_record(question))

    def puzzles(self, _: Json) -> Json:
        return {"offers": list(puzzles.offers())}

    def puzzle(self, question: Json) -> Json:
        turns = whole_number("turns", question.get("turns"), 1)
        start = self._opponents.draw(puzzles.positions(read_game(question), turns))
        return describe(Record(start, ()), self._opponents) | {"puzzle": {"turns": turns, "seat": start.mover}}

    def slip(self, question: Json) -> Json:
        return {"index": puzzles.slip(read_record(question), whole_number("turns", question.get("turns"), 1))}

    def save(self, question: Json) -> Json:
        return {"text": str(read_record(question))}

    def load(self, content: bytes, name: str, number: int) -> Json:
        """`upload` and `pick` in one."""
        file = RecordFile(content, name)
        return describe(file.record(number, name), self._opponents) | {"count": len(file)}

    def upload(self, content: bytes, name: str) -> Json:
        self._files.append(file := RecordFile(content, name))
        return {"id": file.id, "count": len(file), "last": file.flaw_of_last()}

    def pick(self, question: Json) -> Json:
        number = whole_number("a game's number", question.get("number"), 1)
        file, name = self._uploaded(question)
        return describe(file.record(number, name), self._opponents)

    def games(self, question: Json) -> Json:
        page = whole_number("page", question.get("page") or 0, 0, MAX_BYTES)
        return self._uploaded(question)[0].listing(field(question, "loser", str, ""), page)

    def _uploaded(self, question: Json) -> tuple[RecordFile, str]:
        """With its name, which is only for messages."""
        wanted, name = field(question, "file", str), field(question, "name", str)[:200]
        for file in list(self._files):
            if file.id == wanted:
                return file, name
        raise Gone(f"the server no longer has {quote(name)}; load it again")
