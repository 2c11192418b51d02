"""The games that can be asked for by name."""

import functools
import importlib.metadata
import inspect
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from quarterturn.core import hooks
from quarterturn.core.defining.definition import Definition
from quarterturn.core.defining.options import options_from_text
from quarterturn.core.errors import OptionError, check_keywords, quote, unknown, whole_number
from quarterturn.core.game import Game, build
from quarterturn.jit.compiler import Kernel

_definitions: dict[tuple[str, int], type[Definition]] = {}
_watchers: list[Callable[[type[Definition]], None]] = []


def register(definition: type[Definition]) -> type[Definition]:
    """Make a game known to every adapter, agent and command. It also works as a class decorator.

    Args:
        definition: a subclass of `authoring.Definition`.

    Returns:
        The same class.

    Raises:
        OptionError: if it lacks a required part, or its name and version are taken.
    """
    if not (isinstance(definition, type) and issubclass(definition, Definition)):
        raise OptionError(f"register takes a subclass of Definition, not {quote(definition)}")
    name = getattr(definition, "name", None)
    if not isinstance(name, str) or not re.fullmatch(r"[a-z][a-z0-9_]{0,63}", name):
        raise OptionError(f"a game's name is lower-case letters, digits and underscores, not {quote(name)}")
    kernels = getattr(definition, "kernels", None)
    missing = [hook for hook in hooks.REQUIRED if not isinstance(getattr(kernels, hook, None), Kernel)]
    if missing:
        raise OptionError(f"{name}.kernels lacks these @kernel functions: {', '.join(missing)}")
    if definition.__abstractmethods__:
        raise OptionError(f"{name} lacks these methods: {', '.join(sorted(definition.__abstractmethods__))}")
    key = name, whole_number("version", definition.version, 0)
    if key not in _definitions:
        _definitions[key] = definition
        for watcher in _watchers:
            watcher(definition)
    elif _definitions[key] is not definition:
        raise OptionError(f"{name} version {key[1]} is already registered; use another name or version")
    return definition


def watch(watcher: Callable[[type[Definition]], None]) -> None:
    """Call `watcher` with every game registered so far, and with each later one."""
    _watchers.append(watcher)
    for definition in list(_definitions.values()):
        watcher(definition)


@functools.cache
def _load_entry_points() -> None:
    """Not done on import: other packages' games import quarterturn themselves."""
    for entry_point in importlib.metadata.entry_points(group="quarterturn.games"):
        try:
            register(entry_point.load())
        except Exception as error:  # one broken package must not take the other games with it
            warnings.warn(f"the game {entry_point.value} could not be loaded: {error!r}", stacklevel=2)


def definitions() -> list[type[Definition]]:
    """Those of all games, in every version."""
    _load_entry_points()
    return list(_definitions.values())


def game_names() -> tuple[str, ...]:
    """The names of all games, those from other packages included."""
    return tuple(dict.fromkeys(definition.name for definition in definitions()))


def find(name: str, version: int = 0) -> type[Definition]:
    """The definition with this name and version."""
    version = whole_number("version", version, 0)
    if not isinstance(name, str) or ((name, version) not in _definitions and name not in game_names()):
        raise unknown("game", name, game_names())
    if (name, version) not in _definitions:
        versions = ", ".join(str(known) for other, known in _definitions if other == name)
        raise OptionError(f"{name} has no version {quote(version)}; this release has {versions}")
    return _definitions[name, version]


def game(name: str | Game, /, *, version: int | None = None, **options: Any) -> Game:
    """The rules of a game, by its name and options. Whatever takes a name and options also takes this.

    `"turning_points"` takes `players` (2 to 6), `board` (such as `"8x8"` or `"hexagon:4"`), `seats`, `reward` (`"win"`
    or `"margin"`), `teams`, `alone` and `holes`. `"house_of_doors"` takes `push` (`"sweep"` or `"straight"`), `start`,
    `size` and `doors`. Each game's page in the manual explains them.

    Args:
        name: one of `game_names()`. A `Game` is returned as it is.
        version: of the rules. With none it is 0, in every release.
        **options: the game's own.

    Returns:
        The `Game`. Equal options give the same object.

    Raises:
        OptionError: if the name, the version or an option is wrong.

    Example:
        >>> game = qt.game("turning_points", players=3, board="hexagon:3")
        >>> game.players, game.observation_shape, game.num_actions
        (3, (5, 5, 12), 150)
    """
    if not isinstance(name, Game):
        return build(find(name, 0 if version is None else version), options)
    if options or version not in (None, name.version):
        given = ", ".join(options) or "version"
        raise OptionError(f"a Game already has its options; pass its name to set {given}")
    return name


def game_for(
    caller: Callable[..., object], name: str | Game, options: Mapping[str, Any], also: Iterable[str] = ()
) -> Game:
    """`game`, for a function that passes its spare keywords on. A misspelt one may have been meant for it."""
    if options:
        version = options.get("version")
        definition = type(name.definition) if isinstance(name, Game) else find(name, version or 0)
        settings = [key for key, own in inspect.signature(caller).parameters.items() if own.default is not own.empty]
        known = [*(option.name for option in definition.known_options), *settings, *also]
        check_keywords(definition.name, [key for key in options if key != "version"], known)
    return game(name, **options)


def game_from_text(name: str, options: Mapping[str, str]) -> Game:
    """A game from options as they were typed, in a command or a record. `version` may be among them."""
    return game(name, **options_from_text(options))
