"""`quarterturn train`: self-play training."""

import dataclasses
import inspect
import itertools
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from quarterturn import training
from quarterturn.cli.agents import command_line_agent, imported, rules_for
from quarterturn.cli.flags import with_game_options
from quarterturn.core.errors import OptionError
from quarterturn.experiments.task import task
from quarterturn.records.starts import read_starts
from quarterturn.training.algorithms import ALGORITHMS, FLAGS, owners_of
from quarterturn.training.settings import FIGURES, LEARNING, MACHINE, NETWORK, RUN

_GAME, _SOME = "The game", "Only for some algorithms"
_ORDER = [RUN, _GAME, FIGURES, NETWORK, MACHINE, LEARNING, _SOME]


class Command(TyperCommand):
    """Its help lists the flags in groups."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        def group_of(parameter: Any) -> str:
            return getattr(parameter, "rich_help_panel", None) or (RUN if parameter.name == "help" else _GAME)

        parameters = sorted(self.get_params(ctx), key=lambda parameter: _ORDER.index(group_of(parameter)))
        for group, members in itertools.groupby(parameters, group_of):
            with formatter.section(group):
                formatter.write_dl([*filter(None, (each.get_help_record(ctx) for each in members))])


def _flag(setting: dataclasses.Field[Any]) -> inspect.Parameter:
    """Its value is None unless it is given."""
    kind = str if setting.default is None else type(setting.default)
    owners, line, group = owners_of(setting.name), setting.metadata["help"] + ".", setting.metadata["group"]
    if len(owners) < len(ALGORITHMS):
        line, group = f"{line} For {', '.join(owners)}.", group if group == RUN else _SOME
    if str(setting.default) not in ("None", "True", "False", ""):
        defaults = dict.fromkeys(str(getattr(ALGORITHMS[name], setting.name)) for name in owners)
        line += f" [plain: {' or '.join(defaults)}]"
    option = typer.Option(help=line, show_default=False, rich_help_panel=group)
    annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
    return inspect.Parameter(setting.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Put a flag for each setting of each algorithm in place of the command's last parameter."""
    *own, _ = inspect.signature(command).parameters.values()
    vars(command)["__signature__"] = inspect.Signature([*own, *map(_flag, FLAGS.values())])
    return command


_ALGORITHM = typer.Option(help=f"One of {', '.join(ALGORITHMS)}; or else the game decides.", rich_help_panel=RUN)
_PLAIN = typer.Option("--plain", help="Do not suit the defaults to the game.", rich_help_panel=RUN)


@with_game_options
@_with_settings
def command(
    options: dict[str, str],
    game: Annotated[str | None, typer.Argument(help="The game's name, unless there is a --task.")] = None,
    algorithm: Annotated[str | None, _ALGORITHM] = None,
    plain: Annotated[bool, _PLAIN] = False,
    **settings: Any,
) -> None:
    """Train a network, with settings that suit the game. Ctrl-C or SIGTERM saves the run and stops it.

    [plain: X] is a setting's value under --plain. Without that flag, a run prints the values that it chose instead.
    """
    given = {name: value for name, value in settings.items() if value is not None}
    for name in given.keys() & {"network", "measure"}:
        given[name] = imported(given[name], f"--{name}")
    if "against" in given:
        given["against"] = command_line_agent(given["against"], given.get("seed", 0))
    if game is None and (options or "task" not in given):
        raise OptionError("name a game, or else give a --task and none of a game's options")
    opponents = [given["against"]] if "against" in given else []
    rules = rules_for(game, options, opponents) if game else task(given["task"]).game
    try:
        training.train(rules, algorithm, plain=plain, **given | {"starts": read_starts(rules, given.get("starts"))})
    except (KeyboardInterrupt, SystemExit):
        print("Stopped. The same command with --resume carries on.", file=sys.stderr)
        raise
