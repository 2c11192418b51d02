"""Reads records, as the writer gives them and as people type them."""

import contextlib
import difflib
import functools
import io
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from quarterturn.core import registry
from quarterturn.core.errors import NotationError, OptionError, QuarterturnError, quote, unknown, whole_number
from quarterturn.core.game import Game, State
from quarterturn.core.notation import words
from quarterturn.core.record import Record, result_of, write_result
from quarterturn.records.lines import numbered_lines

TOLERANCE = 0.001  # of a result
MAX_TITLE_LINES = 20

_OWN_HEADERS = ("game", "version", "position", "moves", "end", "result")  # all others are a game's options
_COMMENT = "begin it with # for a comment"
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
        options = (option.name for game in registry.definitions() for option in game.known_options)
        self._headers = {header.lower(): header for header in (*_OWN_HEADERS, *options)}

    def split(self, lines: Iterable[tuple[int, str]]) -> Iterator[dict[str, _Header]]:
        """Each record's headers. Every line is a header, a part of one, a comment, a title or an error."""
        headers: dict[str, _Header] = {}
        current, titles = "", 0
        doubt: NotationError | None = None  # about titles after a record, which only another record may follow
        for number, line in lines:
            if not line.strip(" \t,"):
                continue
            if line.startswith("#"):
                if current and current not in _OWN_HEADERS and _may_be_drawn(line, headers[current].text):
                    raise self._error(number, f"{quote(line)} may be a comment or a part of {current}; indent a part")
                continue
            match = _HEADER.match(line)
            word, mark, value = (match[1].lower(), match[2], match[3]) if match else ("", None, "")
            name = self._headers.get(word)
            if name and mark == ":" and (headers or name == "game"):
                if name == "game" and headers:
                    yield headers
                    headers, doubt, titles = {}, None, 0
                if doubt or name in headers:
                    raise doubt or self._error(
                        number, f"this record has its {name} on line {headers[name].line} already"
                    )
                current, headers[name] = name, _Header([(number, value)])
            elif not headers:
                if not self._is_title(titles := titles + 1, word if mark else "", value):
                    advice = f"a record begins with a line such as {_first_line()}, and a comment with #"
                    raise self._error(number, f"{quote(line)} is outside any record; {advice}")
            else:
                fault = self._misfit(number, line, headers[current].lines[0][1], current)
                may_end = current in ("moves", "end", "result") and name in (None, "game") and not line[0].isspace()
                if (
                    may_end
                    and self._is_title(titles + 1, word if mark else "", value)
                    and self._has_no_move(line, headers)
                ):
                    titles, doubt = (
                        titles + 1,
                        doubt or fault or self._error(number, f"{quote(line)} has no move; {_COMMENT}"),
                    )
                    continue
                if cause := doubt or fault:
                    raise cause
                headers[current].lines.append((number, line))
            if current in _OWN_HEADERS and current != "position" and re.search(r"\s#(\s|$)", line):
                raise self._error(number, "a comment needs a line of its own, with # as its first character")
        if doubt:
            raise doubt
        if headers:
            yield headers
        elif titles:
            raise NotationError(f"{self._name} has no record; each begins with a line such as {_first_line()}")

    def _misfit(self, number: int, line: str, value_so_far: str, current: str) -> NotationError | None:
        """Why a line that begins no header cannot continue the current one."""
        match = _HEADER.match(line)
        word, mark, value = (match[1].lower(), match[2], match[3]) if match else ("", None, "")
        if (name := self._headers.get(word)) and (mark is None or line[0].isalpha()):
            return self._error(
                number, f"a header needs a colon, as in {quote(f'{name}: {value}')}, and a comment begins with #"
            )
        if mark == ":" and (current in _OWN_HEADERS or not line[0].isspace()):
            return self._error(number, str(unknown("header", word, self._headers)))
        if current == "moves" or line[0].isspace() or not value_so_far:
            return None
        return self._error(number, f"{quote(line)} is not a header; indent it to continue {current}, or {_COMMENT}")

    def _has_no_move(self, line: str, headers: dict[str, _Header]) -> bool:
        """Not even a mistyped one, as a word with both letters and digits may be."""
        if not re.search(r"[^\d\s,.:)]", line) or re.search(r"[^\W\d]\d|\d[^\W\d]", line):
            return False
        start = self._game(headers).start(0)
        for word in re.findall(r"[^\s,]+", line):
            with contextlib.suppress(QuarterturnError):
                start.action(_MOVE_NUMBER.sub("", word))
                return False
        return True

    def _is_title(self, count: int, label: str, value: str) -> bool:
        """Unless it may be a header, mistyped or misplaced."""
        near_header = label and difflib.get_close_matches(label, self._headers, cutoff=0.75)
        return not near_header and value.lower() not in registry.game_names() and count <= MAX_TITLE_LINES

    def record(self, headers: dict[str, _Header]) -> Record:
        game = self._game(headers)
        if position := headers.get("position"):
            with self._at(position.line):
                start = game.parse(position.text)
        elif game._engine.definition.random_start:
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
            count = next(count for count in range(len(texts) + 1) if _fault(name, texts[:count]) == error.plain)
            raise self._error([headers["game"], *options.values()][count].line, error.plain) from None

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
                    raise NotationError(f"{place}: {error.plain}") from None
                actions.append(action)
        return tuple(actions), state

    @contextlib.contextmanager
    def _at(self, line: int) -> Iterator[None]:
        try:
            yield
        except QuarterturnError as error:
            raise self._error(line, error.plain) from None

    def _error(self, line: int, cause: str) -> NotationError:
        return NotationError(f"{self._name}, line {line}: {cause}")


def _may_be_drawn(line: str, value_so_far: str) -> bool:
    """Whether a line that begins with # could be a row of a drawing."""
    return not line.strip("#./, \t") and ("." in line or bool(re.fullmatch(r"(\w+ ?:)?[#./,\s]*", value_so_far)))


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
        return error.plain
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
