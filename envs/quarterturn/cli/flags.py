"""Flags that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from quarterturn.core import registry

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
GameName = Annotated[str, typer.Argument(help="The game's name.", show_default=False)]
Seed = Annotated[int, typer.Option(help="Seed for all that is random.")]
StartsFile = Annotated[Path | None, typer.Option(help="Begin at positions from this file, one on each line.")]


def with_game_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for each option of each game. It gets those that were set as `options`, as text."""
    own = inspect.signature(command).parameters
    helps = {"version": ["Version of the rules; 0 if not given."]}
    for definition in registry.definitions():
        for option in definition.known_options:
            helps.setdefault(option.name, []).append(f"{definition.name}: {option.help or option.name}")
    flags = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[str | None, typer.Option(help=" ".join(lines), show_default=False)],
        )
        for name, lines in helps.items()
        if name not in own
    ]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        given = {flag.name: arguments.pop(flag.name) for flag in flags}
        command(options={name: text for name, text in given.items() if text is not None}, **arguments)

    parameters = [*(parameter for name, parameter in own.items() if name != "options"), *flags]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
