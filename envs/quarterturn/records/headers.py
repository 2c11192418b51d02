"""Splits lines of text into records, and each record into its headers."""

import difflib
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from quarterturn.core import registry
from quarterturn.core.errors import NotationError, quote, unknown
from quarterturn.records.lines import as_spelled, check_line, plain

MAX_TITLE_LINES = 20

PLAY = ("game", "version", "position", "moves", "end", "result")
NOTES = ("agents", "opening")  # all other headers are a game's options

_OWN = *PLAY, *NOTES
_COMMENT = "begin it with # for a comment"
_EITHER = "indent it if it is a part, or add a word to the comment"
_COLON = re.compile(r"[:\u2a74\ufe13\ufe55\uff1a]")  # all that `plain` makes one of
_HEADER = re.compile(r"\s*([^\W\d]\w{0,63})(?:\s*([:=])|\s|$)\s*(.*)")


@dataclass
class Header:
    lines: list[tuple[int, str]]  # its value, with each line's number

    @property
    def line(self) -> int:
        return self.lines[0][0]

    @property
    def text(self) -> str:
        return "\n".join(text for _, text in self.lines).strip(" \t\n,")


Headers: TypeAlias = dict[str, Header]


class _Line(NamedTuple):
    """A line, taken as a header."""

    word: str = ""  # in lower case
    mark: str | None = None  # the colon, or an equals sign
    value: str = ""


def _parts(line: str) -> _Line:
    match = _HEADER.match(line)
    return _Line(match[1].lower(), match[2], match[3]) if match else _Line()


def header_of(line: str) -> str:
    """The word before its colon, in lower case, if there is one."""
    word, mark, _ = _parts(plain(line))
    return word if mark == ":" else ""


def begins_record(line: str) -> bool:
    return header_of(line) == "game"


def begins_damaged_record(line: str, above: Collection[str]) -> bool:
    """Whether a record whose `game:` is mistyped, wiped or missing begins here, after one with these headers."""
    if line[:1] in " \t#" or (above and "moves" not in above) or (header := header_of(line)) == "game":
        return False
    if "result" in above and ("\0" in line or (header in above and header not in ("end", "result"))):
        return True
    words = re.findall(r"\w+", line.lower())
    return len(words) == 2 and header not in _OWN and words[1] in registry.game_names()


def error_at(name: str, line: int, cause: str) -> NotationError:
    return NotationError(f"{name}, line {line}: {cause}")


class Splitter:
    """`has_move` says whether a line has a move of the game that these headers name."""

    def __init__(self, name: str, has_move: Callable[[str, Headers], bool]) -> None:
        self._name, self._has_move = name, has_move
        options = (option.name for game in registry.definitions() for option in game.known_options)
        self._known = {header.lower(): header for header in (*_OWN, *options)}

    def split(self, lines: Iterable[tuple[int, str]]) -> Iterator[Headers]:
        """Each record's headers. Every line is a header, a part of one, a comment, a title or an error."""
        headers: Headers = {}
        current, titles, blank = "", 0, 0  # `blank` is the number of the last blank line
        doubt: NotationError | None = None  # about titles after a record, which only another record may follow
        for number, typed in lines:
            line = plain(typed)
            if is_next := bool(headers) and begins_damaged_record(line, headers):
                yield headers  # the fault is not this record's
            check_line(self._name, number, typed)
            if is_next:
                raise doubt or self._damaged_start(number, line, headers)
            if not line.strip(" \t,"):
                blank = number
                continue
            if line.startswith("#"):
                if current and current not in _OWN and _may_be_drawn(line, headers[current].text):
                    raise self._error(number, f"{quote(line)} may be a comment or a part of {current}; {_EITHER}")
                continue
            parts = _parts(line)
            name = self._known.get(parts.word)
            if name and parts.mark == ":" and (headers or name == "game"):
                if name == "game" and headers:
                    yield headers
                    headers, doubt = {}, None
                if doubt:
                    raise doubt
                if name in headers:
                    raise self._error(number, f"this record has its {name} on line {headers[name].line} already")
                value = as_spelled(_COLON.split(typed, 1)[1]).lstrip() if name == "agents" else parts.value
                current, titles, headers[name] = name, 0, Header([(number, value)])
            elif not headers:
                if not self._is_title(titles := titles + 1, parts):
                    raise self._outside(number, line)
            else:
                fault = self._misfit(number, line, headers[current], current)
                stands_out = bool(doubt) or blank == number - 1 or line.split()[0].istitle()
                if (
                    stands_out
                    and self._is_title(titles := titles + 1, parts)
                    and self._is_no_play(line, current, headers)
                ):
                    doubt = doubt or fault or self._error(number, f"{quote(line)} has no move; {_COMMENT}")
                    continue
                if cause := doubt or fault:
                    raise cause
                headers[current].lines.append((number, as_spelled(typed) if current == "agents" else line))
                titles = 0
            if current in _OWN and current != "position" and re.search(r"\s#(\s|$)", line):
                raise self._error(number, "a comment needs a line of its own, with # as its first character")
        if doubt:
            raise doubt
        if headers:
            yield headers
        elif titles:
            raise NotationError(f"{self._name} has no record; each begins with a line such as {_first_line()}")

    def _outside(self, number: int, line: str) -> NotationError:
        advice = f"a record begins with a line such as {_first_line()}, and a comment with #"
        return self._error(number, f"{quote(line)} is outside any record; {advice}")

    def _damaged_start(self, number: int, line: str, above: Headers) -> NotationError:
        misfit = header_of(line) not in above and self._misfit(number, line, above["moves"], "moves")
        return misfit or self._outside(number, line)

    def _misfit(self, number: int, line: str, header: Header, current: str) -> NotationError | None:
        """Why a line that begins no header cannot continue the current one."""
        word, mark, value = _parts(line)
        if (name := self._known.get(word)) and (mark is None or line[0].isalpha()):
            advice = f"a header needs a colon, as in {quote(f'{name}: {value}')}, and a comment begins with #"
            return self._error(number, advice)
        if mark == ":" and (current in PLAY or not line[0].isspace()):
            return self._error(number, str(unknown("header", word, self._known)))
        if current == "moves" or line[0].isspace() or not header.lines[0][1]:
            return None
        return self._error(number, f"{quote(line)} is not a header; indent it to continue {current}, or {_COMMENT}")

    def _is_no_play(self, line: str, current: str, headers: Headers) -> bool:
        """Whether the record above loses nothing without this line. A result shows that no move is missing."""
        word = _parts(line).word
        near_header = word != "game" and difflib.get_close_matches(
            word, [*self._known, "truncated", "forfeit"], cutoff=0.8
        )
        if line[0].isspace() or near_header or current not in ("moves", "end", "result"):
            return False
        return current == "result" or not self._has_move(line, headers)

    def _is_title(self, count: int, parts: _Line) -> bool:
        """Unless it may be a header, mistyped or misplaced. Older files may have a title such as "Opening: quiet"."""
        near_header = parts.mark and difflib.get_close_matches(parts.word, self._known.keys() - NOTES, cutoff=0.75)
        return not near_header and parts.value.lower() not in registry.game_names() and count <= MAX_TITLE_LINES

    def _error(self, line: int, cause: str) -> NotationError:
        return error_at(self._name, line, cause)


def _may_be_drawn(line: str, value_so_far: str) -> bool:
    """Whether a line that begins with # could be a row of a drawing."""
    drawing = re.fullmatch(r"(?:\w+:)?\n*([#.]*)[#./\n]*", re.sub(r"[, \t]", "", value_so_far))
    fits = drawing is not None and len(drawing[1]) in (0, line.split("/")[0].count("#"))  # as wide as the first row
    return not line.strip("#./, \t") and ("." in line or fits)


def _first_line() -> str:
    return repr(f"game: {registry.game_names()[0]}")
