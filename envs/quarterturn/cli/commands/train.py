"""`quarterturn train`: self-play training."""

import dataclasses
import inspect
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

from quarterturn import training
from quarterturn.cli.agents import command_line_agent, imported
from quarterturn.cli.flags import GameName, with_game_options
from quarterturn.core import registry
from quarterturn.training.settings import ALGORITHMS, flags_of


def _flag(setting: dataclasses.Field[Any]) -> inspect.Parameter:
    """Its value is None unless it is given."""
    kind = str if setting.default is None else type(setting.default)
    owners = [name for name, settings in ALGORITHMS.items() if setting.name in flags_of(settings)]
    line = ("" if len(owners) == len(ALGORITHMS) else f"For {' and '.join(owners)}. ") + setting.metadata["help"]
    defaults = dict.fromkeys(str(getattr(ALGORITHMS[name], setting.name)) for name in owners)
    line += f". [plain: {' and '.join(defaults)}]" if str(setting.default) not in ("None", "False", "") else "."
    annotation = Annotated[kind | None, typer.Option(help=line, show_default=False)]  # type: ignore[valid-type]
    return inspect.Parameter(setting.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Put a flag for each setting of each algorithm in place of the command's last parameter."""
    *own, _ = inspect.signature(command).parameters.values()
    settings = {name: setting for kind in ALGORITHMS.values() for name, setting in flags_of(kind).items()}
    vars(command)["__signature__"] = inspect.Signature([*own, *map(_flag, settings.values())])
    return command


@with_game_options
@_with_settings
def command(
    game: GameName,
    options: dict[str, str],
    algorithm: Annotated[str, typer.Option(help=f"One of {', '.join(ALGORITHMS)}.")] = "ppo",
    plain: Annotated[bool, typer.Option("--plain", help="Do not suit the defaults to the game.")] = False,
    other_game: Annotated[str | None, typer.Option("--game", help="Replaces GAME, for the example scripts.")] = None,
    **settings: Any,
) -> None:
    """Train a network by self-play, with settings that suit the game. Ctrl-C saves the run and stops it."""
    given = {name: value for name, value in settings.items() if value is not None}
    if "network" in given:
        given["network"] = imported(given["network"], "--network")
    if "against" in given:
        given["against"] = command_line_agent(given["against"], given.get("seed", 0))
    try:
        training.train(registry.game_from_text(other_game or game, options), algorithm, plain=plain, **given)
    except KeyboardInterrupt:
        print("Stopped. The same command with --resume carries on.", file=sys.stderr)
        raise
