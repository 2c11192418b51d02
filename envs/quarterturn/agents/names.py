"""Agents' names: how they are read, and how tables and menus show them."""

import contextlib
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

from quarterturn.core.errors import OptionError, quote
from quarterturn.networks.weights import SUFFIXES

_SUFFIX = "|".join(map(re.escape, SUFFIXES))
_NAME = re.compile(rf"(?is)(.*(?:{_SUFFIX})|.*?)(?::([^/\\:@]*))?(?:@([^/\\:@]*))?")


class Name(NamedTuple):
    """KIND:NUMBER@TEMPERATURE. A part is None if it is left out, and stays text if it is no number."""

    text: str
    kind: str
    number: Any
    temperature: Any

    @classmethod
    def read(cls, text: str) -> Self:
        kind, number, temperature = _NAME.fullmatch(text).groups()  # type: ignore[union-attr]  # any text matches
        if number and re.fullmatch(r"-?[0-9]{1,18}", number):
            number = int(number)
        with contextlib.suppress(TypeError, ValueError):
            temperature = float(temperature)
        return cls(text, kind, number, temperature)

    def with_settings(self, number: object, temperature: object) -> "Name":
        if number is None and temperature is None:
            return self
        if None not in (number, self.number) or None not in (temperature, self.temperature):
            raise OptionError(f"agent {quote(self.text)}: a setting is given both in the name and as a keyword")
        number = self.number if number is None else number
        temperature = self.temperature if temperature is None else temperature
        text = self.kind + f":{number}" * (number is not None) + f"@{temperature}" * (temperature is not None)
        return Name(text, self.kind, number, temperature)


def is_weight_file(kind: str) -> bool:
    return kind.lower().endswith(SUFFIXES)


def short_names(names: Sequence[str]) -> list[str]:
    """The names, with each weight file's path cut to as little of its end as tells it from the others."""
    files = {name: match[0] for name in names if (match := re.match(rf"(?is).*({_SUFFIX})\b", name))}
    paths = {file: re.split(r"[/\\]", file) for file in files.values()}
    for kept in range(1, max(map(len, paths.values()), default=0) + 1):
        ends = [path[-kept:] for path in paths.values()]
        for parts in ([end if len(end) < 3 else [end[0], "...", end[-1]] for end in ends], ends):
            short = dict(zip(paths, map("/".join, parts), strict=True))
            if len(set(short.values())) == len(paths):
                return [short[files[name]] + name[len(files[name]) :] if name in files else name for name in names]
    return list(names)


def distinct_names(names: Iterable[str]) -> list[str]:
    """The names, with a number after each repeat."""
    found: dict[str, None] = {}
    for name in names:
        unused, copy = name, 1
        while unused in found:
            copy += 1
            unused = f"{name} ({copy})"
        found[unused] = None
    return list(found)
