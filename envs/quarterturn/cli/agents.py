"""Agents named on the command line, where `module:function` may also name a user's own, and a folder many."""

import contextlib
import importlib
import operator
import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer
from numpy.typing import DTypeLike

from quarterturn.agents.agent import Agent, recipe_of
from quarterturn.agents.making import FORMS, agent
from quarterturn.agents.names import Name, is_weight_file
from quarterturn.agents.own import is_actor
from quarterturn.core import registry
from quarterturn.core.defining.options import options_as_text
from quarterturn.core.errors import OptionError, quote, unknown
from quarterturn.core.game import Game
from quarterturn.core.rows import board_dtype

AGENT_HELP = f"{', '.join(FORMS)} or your own module:name; a network takes :SIMULATIONS and @TEMPERATURE"
Dtype = Annotated[str, typer.Option(help="Of the observations that a function gets: int8 or float32.")]

_BUILT_IN = {form.partition(":")[0] for form in FORMS}
_IMPORTED = re.compile(r"(\w[\w.]*):([^\W\d][\w.]*)")


def command_line_agent(text: str, seed: int | None, dtype: DTypeLike = "int8") -> Agent:
    """This imports code, so it is only for what the user typed as an argument."""
    dtype = board_dtype(dtype)
    if _is_built_in(text):
        return agent(text, seed)
    place = _IMPORTED.match(text)
    settings = Name.read(text[place.end() :]) if place else None
    if not place or not settings or settings.kind:
        raise unknown("agent", text, (*FORMS, "module:function"))
    found = imported(place[0], "agent")
    if not (callable(found) or is_actor(found)):
        raise OptionError(
            f"agent {quote(text)} is not a function of (observations, masks) or an object with act, but {quote(found)}"
        )
    player = agent(found, seed, simulations=settings.number, temperature=settings.temperature, dtype=dtype)
    player.name = text
    return player


def rules_for(name: str | None, options: dict[str, str], players: Iterable[Agent]) -> Game:
    """What the flags leave open is as in the game that the first weight file was trained on."""
    trained = next(filter(None, (recipe_of(each).trained_on for each in players)), None)
    if name is None:
        name = trained.name if trained else registry.game_names()[0]
    if trained and trained.name == name:
        with contextlib.suppress(OptionError):  # the flags contradict the file, which will then refuse their game
            usual = registry.game(name, version=trained.version).options
            variants = {option: value for option, value in trained.options.items() if option not in usual}
            needs = options_as_text({"version": trained.version, **trained.engine.fixed_options, **variants})
            return registry.game_from_text(name, needs | options)
    return registry.game_from_text(name, options)


def imported(text: str, what: str) -> object:
    """The value that `module:name` stands for. Errors call it `what`."""
    if not (place := _IMPORTED.fullmatch(text)):
        raise OptionError(f"{what} must have the form module:name, unlike {quote(text)}")
    if os.getcwd() not in sys.path:  # `python -m` looks there, and the installed command should too
        sys.path.append(os.getcwd())
    try:
        return operator.attrgetter(place[2])(importlib.import_module(place[1].removesuffix(".py")))
    except (ImportError, AttributeError, SyntaxError) as error:
        raise OptionError(f"{what} {quote(text)} could not be loaded: {error}") from None


def with_snapshots(texts: Iterable[str]) -> Iterator[str]:
    """Each folder gives way to its weight files, or to those of its `snapshots`, with the settings that follow it."""
    for text in texts:
        name = Name(text, text, None, None) if os.path.isdir(text) else Name.read(text)
        if _is_built_in(text) or isinstance(name.number, str) or not os.path.isdir(name.kind):
            yield text
            continue
        folder = snapshots if (snapshots := Path(name.kind, "snapshots")).is_dir() else Path(name.kind)
        files = [path for path in folder.iterdir() if is_weight_file(path.name) and not path.name.startswith(".")]
        if not files:
            raise OptionError(f"the folder {str(folder)!r} holds no weight file")
        for path in sorted(files, key=_in_numeric_order):
            yield f"{path}{text.removeprefix(name.kind)}"


def _is_built_in(text: str) -> bool:
    _, kind, number, _ = Name.read(text)
    may_be_module = isinstance(number, str) and not os.path.exists(kind)  # as in policies.onnx:best
    return kind in _BUILT_IN or (is_weight_file(kind) and not may_be_module)


def _in_numeric_order(path: Path) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split("([0-9]+)", path.name))]
