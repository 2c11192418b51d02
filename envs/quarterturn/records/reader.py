"""Reads records, as the writer gives them and as people type them."""

import contextlib
import difflib
import functools
import inspect
import io
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from quarterturn.core import registry
from quarterturn.core.errors import NotationError, OptionError, QuarterturnError, quote, unknown, whole_number
from quarterturn.core.game import Game, State, for_people
from quarterturn.core.notation import words
from quarterturn.core.record import Record, result_of, write_result
from quarterturn.records.lines import numbered_lines

TOLERANCE = 0.001  # of a result
MAX_TITLE_LINES = 20

_OWN_HEADERS = ("game", "version", "position", "moves", "end", "result")  # all others are a game's options
_HEADER = re.compile(r"\s*([^\W\d]\w{0,63})(?:\s*([:=])|\s|$)\s*(.*)")
_MOVE_NUMBER = re.compile(r"^[0-9]+(?:\.+|[):])")
_SPACED_DASH = re.compile(r"(?<=\w) ?[\u2010-\u2015] ?(?=\w)")  # a word processor's, within a move
_NUMBER = re.compile(r"([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?)(?:/([1-9][0-9]*))?")


@dataclass
class _Header:
    lines: list[tuple[int, str]]  # its value, with each line's number

    @property
    def line(self) -> int:
        return self.lines[0][0]

    @property
    def text(self) -> str:
        return "\n".join(text for _, text in self.lines).strip(" \t\n,")


def read_records(path: str | os.PathLike[str]) -> Iterator[Record]:
    """The records of a file, one at a time. A bad one raises an error that names its line and the cause."""
    if not isinstance(path, str | os.PathLike):
        raise QuarterturnError(f"read_records takes the path of a file, not {quote(path)}")
    return _read_file(os.fspath(path))


def _read_file(path: str) -> Iterator[Record]:
    with open(path, "rb") as file:
        yield from records_in(file, path)


def records_in(file: io.BufferedReader, name: str) -> Iterator[Record]:
    """The records of an open file, which errors call `name`."""
    reader = _Reader(name)
    return map(reader.record, reader.split(numbered_lines(file, name)))


class _Reader:
    def __init__(self, name: str) -> None:
        self._name = name
        options = (option for game in registry.definitions() for option in inspect.signature(game).parameters)
        self._headers = {header.lower(): header for header in (*_OWN_HEADERS, *options)}

    def split(self, lines: Iterable[tuple[int, str]]) -> Iterator[dict[str, _Header]]:
        """Each record's headers. Every line is a header, a part of one, a comment, a title or an error."""
        headers: dict[str, _Header] = {}
        current, titles = "", 0
        for number, line in lines:
            if not line.strip(" \t,"):
                continue
            if line.startswith("#"):
                if current and current not in _OWN_HEADERS and "." in line and not line.strip("#./ "):
                    raise self._error(number, f"{quote(line)} may be a comment or a part of {current}; indent a part")
                continue
            match = _HEADER.match(line)
            word, mark, value = (match[1].lower(), match[2], match[3]) if match else ("", None, "")
            name = self._headers.get(word)
            if name and mark == ":" and (headers or name == "game"):
                if name == "game" and headers:
                    yield headers
                    headers = {}
                if name in headers:
                    raise self._error(number, f"this record has its {name} on line {headers[name].line} already")
                current, headers[name] = name, _Header([(number, value)])
            elif not headers:
                titles += 1
                self._check_title(number, line, titles, word if mark else "", value)
            elif name and (mark is None or line[0].isalpha()):
                advice = f"a header needs a colon, as in {quote(f'{name}: {value}')}, and a comment begins with #"
                raise self._error(number, advice)
            elif mark == ":" and (current in _OWN_HEADERS or not line[0].isspace()):
                raise self._error(number, str(unknown("header", word, self._headers)))
            elif current == "moves" or line[0].isspace() or not headers[current].lines[0][1]:
                headers[current].lines.append((number, line))
            else:
                advice = f"indent it to continue {current}, or begin it with # for a comment"
                raise self._error(number, f"{quote(line)} is not a header; {advice}")
            if current in _OWN_HEADERS and current != "position" and re.search(r"\s#(\s|$)", line):
                raise self._error(number, "a comment needs a line of its own, with # as its first character")
        if headers:
            yield headers
        elif titles:
            raise NotationError(f"{self._name} has no record; each begins with a line such as {_first_line()}")

    def _check_title(self, number: int, line: str, count: int, label: str, value: str) -> None:
        """Refuse what may be a header, mistyped or misplaced, above the first record."""
        near_header = label and difflib.get_close_matches(label, self._headers, cutoff=0.75)
        if near_header or value.lower() in registry.game_names() or count > MAX_TITLE_LINES:
            advice = f"a record begins with a line such as {_first_line()}, and a comment with #"
            raise self._error(number, f"{quote(line)} is outside any record; {advice}")

    def record(self, headers: dict[str, _Header]) -> Record:
        game = self._game(headers)
        if position := headers.get("position"):
            with self._at(position.line):
                start = game.parse(position.text)
        elif game.definition.random_start:
            raise self._error(headers["game"].line, "the start is random, so the record needs a position header")
        else:
            start = game.start()
        actions, last = self._play(start, headers["moves"].lines if "moves" in headers else [])
        truncated, forfeit = False, None
        if end := headers.get("end"):
            with self._at(end.line):
                truncated, forfeit = read_end(end.text, last)
        if result := headers.get("result"):
            with self._at(result.line):
                _check_result(result.text, result_of(last, truncated, forfeit), len(actions))
        return Record(start, actions, truncated, forfeit)

    def _game(self, headers: dict[str, _Header]) -> Game:
        name = re.sub(r"[\s-]+", "_", headers["game"].text.lower())
        options = {key: header for key, header in headers.items() if key == "version" or key not in _OWN_HEADERS}
        texts = tuple((key, header.text) for key, header in options.items())
        try:
            return _game(name, texts)
        except QuarterturnError as error:
            # Blame the first header with which this very error appears.
            count = next(count for count in range(len(texts) + 1) if _fault(name, texts[:count]) == str(error))
            raise self._error([headers["game"], *options.values()][count].line, str(error)) from None

    def _play(self, state: State, lines: list[tuple[int, str]]) -> tuple[tuple[int, ...], State]:
        actions: list[int] = []
        for number, line in lines:
            for word in re.findall(r"[^\s,]+", line if line.isascii() else _SPACED_DASH.sub("-", line)):
                if not (move := _MOVE_NUMBER.sub("", word)):
                    continue
                try:
                    if state.is_over:
                        raise NotationError("the game is already over")
                    action = state.action(move)
                    state = state.play(action)
                except QuarterturnError as error:
                    place = f"{self._name}, line {number}, move {len(actions) + 1} ({quote(move)})"
                    raise NotationError(f"{place}: {for_people(error)}") from None
                actions.append(action)
        return tuple(actions), state

    @contextlib.contextmanager
    def _at(self, line: int) -> Iterator[None]:
        try:
            yield
        except QuarterturnError as error:
            raise self._error(line, str(error)) from None

    def _error(self, line: int, cause: str) -> NotationError:
        return NotationError(f"{self._name}, line {line}: {cause}")


def _first_line() -> str:
    return repr(f"game: {registry.game_names()[0]}")


@functools.lru_cache(maxsize=32)
def _game(name: str, options: tuple[tuple[str, str], ...]) -> Game:
    try:
        return registry.game_from_text(name, dict(options))
    except OptionError:  # only now in lower case, since another package's options may need their capitals
        return registry.game_from_text(name, {key: text.lower() for key, text in options})


def _fault(name: str, options: tuple[tuple[str, str], ...]) -> str | None:
    try:
        _game(name, options)
    except QuarterturnError as error:
        return str(error)
    return None


def read_end(text: str, last: State) -> tuple[bool, int | None]:
    """A record's `truncated` and `forfeit`, from its `end`."""
    match = re.fullmatch(r"truncated|forfeit (?:player_)?([0-9]{1,9})", " ".join(words(text, "end")))
    if not match:
        raise NotationError(f"an end is 'truncated', or 'forfeit' and a seat, not {quote(text)}")
    if last.is_over:
        raise NotationError(f"the moves finish the game, so its end cannot be {quote(text)}")
    if match[1] is None:
        return True, None
    return False, whole_number("the seat that forfeits", int(match[1]), 0, last.game.players - 1)


def _check_result(text: str, actual: tuple[float, ...] | None, moves: int) -> None:
    if actual is None:
        advice = "moves are missing, or else it needs 'end: truncated' or 'end: forfeit SEAT'"
        raise NotationError(f"the record has a result, but its game is not over after move {moves}; {advice}")
    matches = [_NUMBER.fullmatch(word) for word in words(text, "result")]
    given = [float(match[1]) / float(match[2] or 1) for match in matches if match]
    if not len(given) == len(matches) == len(actual):
        raise NotationError(f"a result is a number for each seat, here '{write_result(actual)}', not {quote(text)}")
    if not all(abs(number - value) <= TOLERANCE + 1e-12 for number, value in zip(given, actual, strict=True)):
        raise NotationError(f"the result is given as {quote(text)}, but the game's is '{write_result(actual)}'")
