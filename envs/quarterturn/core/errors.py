"""The errors that bad input raises, and the checks that many arguments share."""

import difflib
import operator
import reprlib
from collections.abc import Collection
from typing import Any

import numpy as np

_BRIEF = reprlib.Repr()  # it reads only the start of a long list
_BRIEF.maxlevel, _BRIEF.maxother, _BRIEF.maxtuple, _BRIEF.maxlist = 3, 64, 12, 12


class QuarterturnError(ValueError):
    """Input that quarterturn cannot accept. Whatever it was given to is left as it was.

    It is a `ValueError`, and every other error of the package is a kind of it.

    Args:
        *args: the message.
        plain: the cause for a person, who has no use for action ids, masks and keywords. It is kept as an attribute.
    """

    def __init__(self, *args: object, plain: str | None = None) -> None:
        super().__init__(*args)
        self.plain = plain or str(self)


class OptionError(QuarterturnError):
    """An unknown name, or a setting outside its range. An unknown keyword is also a `TypeError`."""


class UnknownKeyword(OptionError, TypeError):
    """Also Python's own error for that, in its words, as frameworks probe for keywords by catching it."""


class NotationError(QuarterturnError):
    """Text that is no move, position or record of the game."""


class IllegalMove(QuarterturnError):
    """An action that cannot be played in this position."""


class NoEpisode(QuarterturnError, AttributeError):
    """An environment needs a reset. As an AttributeError, it lets `hasattr` answer for what only an episode has."""


def no_episode(cause: str = "no episode has begun") -> NoEpisode:
    """The error for a call that came before a reset."""
    return NoEpisode(f"{cause}: call reset() first")


def quote(value: object) -> str:
    """A user's `value`, fit for a message: short, on one line, and with control characters escaped."""
    if isinstance(value, int) and value.bit_length() > 128:
        return "a huge number"
    try:
        text = repr(value[:80]) if isinstance(value, str) else " ".join(_BRIEF.repr(value).split())
    except ValueError:  # Python refuses to write out a huge number inside it
        return f"a huge {type(value).__name__}"
    return text if len(text) <= 64 else f"{text[:61]}..."


def printable(text: str) -> str:
    """One line in which no character can steer the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def unknown(kind: str, name: object, known: Collection[str]) -> OptionError:
    """The error for a name that is not among the known ones, with the nearest suggested."""
    nearest = difflib.get_close_matches(name[:80].lower(), known, n=1) if isinstance(name, str) else []
    hint = f" (did you mean {nearest[0]!r}?)" if nearest else ""
    choices = f"choose from {', '.join(known)}" if known else "there are none"
    return OptionError(f"unknown {kind} {quote(name)}{hint}; {choices}")


def check_keywords(game: str, given: Collection[str], known: Collection[str]) -> None:
    """Raise unless all the given names are known."""
    for name in given:
        if name not in known:
            cause = unknown(f"{game} option", name, known).plain
            raise UnknownKeyword(f"{cause} (got an unexpected keyword argument {quote(name)})", plain=cause)


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    """The `value`, if it is among the `choices`. Otherwise it raises an `OptionError` about the setting `name`."""
    if not isinstance(value, str) or value not in choices:
        raise unknown(name, value, choices)
    return str(value)


def true_or_false(name: str, value: object) -> bool:
    """A setting, checked."""
    if not isinstance(value, bool | np.bool_):
        raise OptionError(f"{name} must be True or False, not {quote(value)}")
    return bool(value)


def as_integer(value: Any) -> int | None:
    """The value of an int, a NumPy integer or a 0-d array of one. None for all else, booleans included."""
    if isinstance(value, bool):
        return None
    try:
        return operator.index(value)
    except TypeError:
        return None


def whole_number(name: str, value: object, low: int, high: int | None = None) -> int:
    """The `value` as an int, if it lies from `low` to `high`. Otherwise it raises an `OptionError` about `name`."""
    number = as_integer(value)
    if number is None or number < low or (high is not None and number > high):
        span = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
        raise OptionError(f"{name} must be a whole number {span}, not {quote(value)}")
    return number


def positive_number(name: str, value: object, high: float) -> float:
    """A setting, checked."""
    if not isinstance(value, int | float | np.integer | np.floating) or not 0 < value <= high:
        raise OptionError(f"{name} must be a number above 0 and up to {high:,}, not {quote(value)}")
    return float(value)
