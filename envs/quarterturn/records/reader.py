"""Reads records, as the writer gives them and as people type them."""

import contextlib
import functools
import json
import os
import re
from collections.abc import Iterator

from quarterturn.core import registry
from quarterturn.core.defining.notation import words
from quarterturn.core.errors import NotationError, OptionError, QuarterturnError, quote, whole_number
from quarterturn.core.game import Game, State
from quarterturn.core.record import Record, result_of, write_result
from quarterturn.records.headers import ADVICE, NOTES, PLAY, Headers, read_headers
from quarterturn.records.lines import prefixed
from quarterturn.records.section import Section, split

TOLERANCE = 0.001  # of a result

_PARTING = ",;\uff0c\uff1b"  # of names; the last two are their wide forms
_MOVE_NUMBER = re.compile(r"^[0-9]+(?:\.+|[):])")
_SPACED_DASH = re.compile(r"(?<=\w) ?[\u2010-\u2015] ?(?=\w)")  # a word processor's, within a move
_NUMBER = re.compile(r"([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?)(?:/([1-9][0-9]*))?")


def read_records(path: str | os.PathLike[str]) -> Iterator[Record]:
    """Read the games of a file, one at a time, so that a file of any size takes little memory.

    Args:
        path: a text file of records, such as `str(record)`, `arena --record` and the browser write.

    Returns:
        An iterator of `Record`. Each has been replayed and checked against its stated result.

    Raises:
        NotationError: on reaching a bad record, with its line and the cause. The iterator can go on to the next one.
        OSError: at the first record, if the file cannot be opened.
    """
    if not isinstance(path, str | os.PathLike):
        raise QuarterturnError(f"read_records takes the path of a file, not {quote(path)}")
    return map(functools.partial(read_section, name=os.fspath(path)), sections_of(path))


def sections_of(path: str | os.PathLike[str]) -> Iterator[Section]:
    """Those of a file, which is open only while they are read."""
    with open(path, "rb") as file:
        yield from split(file)


def read_section(section: Section, name: str) -> Record:
    """The record in a section of the file that errors call `name`."""
    with prefixed(f"{name}, "):
        return _record(read_headers(section.line, section.text))


def _record(headers: Headers) -> Record:
    game = _game_of(headers)
    if position := headers.get("position"):
        with prefixed(position.place):
            start = game.parse(position.text)
    elif game.definition.random_start:
        raise NotationError(f"{headers['game'].place}the start is random, so the record needs a position header")
    else:
        start = game.start()
    actions, last = _play(start, headers["moves"].lines if "moves" in headers else [])
    truncated, forfeit = False, None
    if end := headers.get("end"):
        with prefixed(end.place):
            truncated, forfeit = read_end(end.text, last)
    if result := headers.get("result"):
        with prefixed(result.place):
            _check_result(result.text, result_of(last, truncated, forfeit), len(actions))
    agents, opening = None, 0
    if (header := headers.get("agents")) and "agents" not in game.options:
        with prefixed(header.place):
            agents = _read_agents(header.text, game.players)
    if (header := headers.get("opening")) and "opening" not in game.options:
        with prefixed(header.place):
            number = int(header.text) if re.fullmatch("[0-9]{1,9}", header.text) else header.text
            opening = whole_number("the moves of the opening", number, 0, len(actions))
    return Record(start, actions, truncated, forfeit, agents, opening)


def _game_of(headers: Headers) -> Game:
    name = re.sub(r"[\s-]+", "_", headers["game"].text.lower())
    taken = [option.name for each in registry.definitions() if each.name == name for option in each.known_options]
    options = {key: headers[key] for key in headers if key in ("version", *taken) or key not in PLAY + NOTES}
    with prefixed(headers["game"].place):
        return _game(name, tuple((key, header.text) for key, header in options.items()))


@functools.lru_cache(maxsize=32)
def _game(name: str, options: tuple[tuple[str, str], ...]) -> Game:
    try:
        return registry.game_from_text(name, dict(options))
    except OptionError:  # only now in lower case, since another package's options may need their capitals
        return registry.game_from_text(name, {key: text.lower() for key, text in options})


def _play(state: State, lines: list[tuple[int, str]]) -> tuple[tuple[int, ...], State]:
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
                advice = f"; if these are no moves, {ADVICE}" if number > lines[0][0] and line.startswith(word) else ""
                place = f"line {number}, move {len(actions) + 1} ({quote(move)})"
                raise NotationError(f"{place}: {error.plain}{advice}") from None
            actions.append(action)
    return tuple(actions), state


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


def _read_agents(text: str, seats: int) -> tuple[str, ...]:
    """Names, bare or quoted, that commas, semicolons or lines part. With none of those marks, spaces may do."""
    text = text.translate({0x201C: '"', 0x201D: '"', 0xFF02: '"'})
    with contextlib.suppress(ValueError):
        for parting in (rf"{_PARTING}\n", rf"{_PARTING}\s"):
            tokens = re.findall(rf'"(?:[^"\\]|\\.)*"|[^\s{_PARTING}][^{parting}]*', text)
            if len(tokens) == seats:
                return tuple(_unquoted(token) if token[0] == '"' else token.strip() for token in tokens)
            if re.search(f"[{_PARTING}]", text):
                break
    advice = "part them with commas, and put a name that holds one in double quotes"
    raise NotationError(f"the agents are {seats} names, one for each seat, not {quote(text)}; {advice}")


def _unquoted(token: str) -> str:
    """A backslash that begins none of the writer's escapes stands for itself, as in a Windows path."""
    escaped = re.sub(r'\\(u[0-9a-fA-F]{4}|["\\])?', lambda found: found[0] if found[1] else r"\\", token)
    return str(json.loads(escaped, strict=False))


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
