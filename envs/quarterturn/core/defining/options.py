"""A game's options: how they are declared, and how they are typed."""

import inspect
import re
from collections.abc import Mapping
from typing import Any, NamedTuple


class Option(NamedTuple):
    """One of a game's options.

    Attributes:
        name: its keyword, which is also its flag.
        type: `int`, `float`, `bool` or `str`.
        default: None if the game works it out from the others.
        help: a line for commands and the browser.
        affects_weights: False if it changes neither the moves nor the bytes of a position.
    """

    name: str
    type: type
    default: Any
    help: str = ""
    affects_weights: bool = True


class ConstructorOptions:
    """The `known_options` of a definition that declares none: its constructor's keywords."""

    def __get__(self, _: object, definition: type) -> tuple[Option, ...]:
        keywords = inspect.signature(definition).parameters.values()
        named = (each for each in keywords if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL))
        return tuple(Option(each.name, _type_of(each), each.default) for each in named)


def _type_of(keyword: inspect.Parameter) -> type:
    if isinstance(keyword.default, int | float):
        return type(keyword.default)
    return int if re.fullmatch(r"int \| None|.*Optional\[int]", str(keyword.annotation)) else str


def typed(option: Option, value: Any) -> Any:
    """A float or a truth value, if it is declared as one and came as text. The constructor refuses what is neither."""
    if isinstance(value, str) and option.type is bool:
        return {"true": True, "false": False}.get(value.lower(), value)
    is_number = isinstance(value, str) and re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?", value)
    return float(value) if is_number and option.type is float else value


def options_from_text(options: Mapping[str, str]) -> dict[str, Any]:
    """Those that are all digits become ints."""
    return {name: int(text) if re.fullmatch(r"-?[0-9]{1,18}", text) else text for name, text in options.items()}


def options_as_text(options: Mapping[str, Any]) -> dict[str, str]:
    """Those that have a value, as `options_from_text` reads them."""
    return {
        name: " ".join(map(str, value)) if isinstance(value, tuple) else str(value)
        for name, value in options.items()
        if value is not None
    }
