"""A game's options: how they are declared, and how they are typed."""

import inspect
import re
from collections.abc import Iterator, Mapping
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


def options_of_constructor(definition: Any) -> Iterator[Option]:
    """For a definition that declares none: its constructor's keywords, with `option_help` and `free_options`."""
    for name, keyword in inspect.signature(definition).parameters.items():
        if keyword.kind not in (keyword.VAR_KEYWORD, keyword.VAR_POSITIONAL):
            kind: type = int if re.fullmatch(r"int \| None|.*Optional\[int]", str(keyword.annotation)) else str
            kind = type(keyword.default) if isinstance(keyword.default, int | float) else kind
            line = definition.option_help.get(name, "")
            yield Option(name, kind, keyword.default, line, name not in definition.free_options)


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
