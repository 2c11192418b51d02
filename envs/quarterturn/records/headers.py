"""Takes a record's text apart into its headers."""

import re
from dataclasses import dataclass
from typing import TypeAlias

from quarterturn.core import registry
from quarterturn.core.errors import NotationError, QuarterturnError, quote, unknown
from quarterturn.records.lines import as_spelled, checked

PLAY = ("game", "version", "position", "moves", "end", "result")
NOTES = ("agents", "opening")  # all other headers are a game's options
ADVICE = "a header needs a colon, and a comment begins with #"

_NAME = re.compile(r"\s*([^\W\d]\w*)\s*:")
_COLON = re.compile(r"[:\u2a74\ufe13\ufe55\uff1a]")  # all that `plain` makes one of
_DRAWING = re.compile(r"(\w+:)?[#./,\s]*")


@dataclass
class Header:
    lines: list[tuple[int, str]]  # its value, with each line's number

    @property
    def place(self) -> str:
        return f"line {self.lines[0][0]}: "

    @property
    def text(self) -> str:
        return "\n".join(text for _, text in self.lines).strip(" \t\n,")


Headers: TypeAlias = dict[str, Header]


def known_headers() -> dict[str, str]:
    """Each header's name, by its lower case."""
    options = (option.name for game in registry.definitions() for option in game.known_options)
    return {name.lower(): name for name in (*PLAY, *NOTES, *options)}


def header_of(line: str) -> str:
    """The word before a plain line's colon, in lower case, if there is one."""
    return found[1].lower() if (found := _NAME.match(line)) else ""


def read_headers(first: int, text: str) -> Headers:
    """Those of a text that begins on line `first`."""
    headers, known = Headers(), known_headers()
    for number, typed in enumerate(text.split("\n"), first):
        try:
            _add(headers, known, number, typed)
        except QuarterturnError as error:
            raise NotationError(f"line {number}: {error.plain}") from None
    return headers


def _add(headers: Headers, known: dict[str, str], number: int, typed: str) -> None:
    """Every line is blank, a comment, a header, a part of the last header, or an error."""
    if not (line := checked(typed)).strip(" \t,"):
        return
    word, last = header_of(line), next(reversed(headers), "")
    if not last and word != "game":
        advice = f"one begins with a line such as 'game: {registry.game_names()[0]}', and a comment with #"
        raise NotationError(f"{quote(line)} is outside any record; {advice}")
    if line[0] == "#":
        if last not in PLAY + NOTES and _DRAWING.fullmatch(line) and _DRAWING.fullmatch(headers[last].text):
            advice = "indent it if it is a part, or add a word to the comment"
            raise NotationError(f"{quote(line)} may be a comment or a part of {last}; {advice}")
        return
    name = known.get(word, last)
    value = as_spelled(typed) if name == "agents" else line
    if word in known:
        if name in headers:
            advice = "if another game begins above, 'game:' must begin a line"
            raise NotationError(f"this record has its {name} on line {headers[name].lines[0][0]} already; {advice}")
        headers[name] = Header([(number, _COLON.split(value, 1)[1].lstrip())])
    elif word and (name in PLAY or not line[0].isspace()):
        raise unknown("header", word, known)
    elif name == "moves" or line[0].isspace() or not headers[name].lines[0][1]:
        headers[name].lines.append((number, value))
    else:
        raise NotationError(f"{quote(line)} is not a header; indent it to continue {name}, or else {ADVICE}")
    if name in PLAY + NOTES and name != "position" and re.search(r"\s#(\s|$)", line):
        raise NotationError("a comment needs a line of its own, with # as its first character")
