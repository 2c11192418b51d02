"""The one place where a run's algorithm and settings are decided.

Each source overrides the one before: the algorithm's plain defaults, those that suit the game, the checkpoint's, and
what the user gave.
"""

import hashlib
import os
import textwrap
from collections.abc import Mapping
from typing import Any, NamedTuple

from quarterturn.core.errors import OptionError, one_of, printable, quote
from quarterturn.core.game import Game
from quarterturn.core.states import States, starts_of
from quarterturn.experiments.figure import usual_games
from quarterturn.experiments.task import task
from quarterturn.networks.residual import ResidualNetwork
from quarterturn.training.algorithms import ALGORITHMS, FLAGS, owners_of
from quarterturn.training.algorithms.endings import endings_of
from quarterturn.training.checkpoint import Checkpoint
from quarterturn.training.settings import (
    BUILT_IN_ONLY,
    SHORT,
    Settings,
    checked,
    flag_of,
    flags_of,
    with_shaped_rewards,
)

EARLIER = "earlier_"  # before the name of a setting, for the value with which the run began


class Request:
    """What the user asked for. Each value has been checked by itself."""

    def __init__(self, game: Game, algorithm: str | None, given: Mapping[str, Any], is_plain: bool) -> None:
        self.game, self.is_plain = game, is_plain
        self.algorithm = None if algorithm is None else one_of("algorithm", algorithm, tuple(ALGORITHMS))
        self.given = {name: checked(FLAGS[name], value) for name, value in given.items() if value is not None}
        if self["task"]:
            self._take_task()
        if "starts" in self.given:
            self.given["starts"] = starts_of(game, self.given["starts"])
        if not callable(self.given.get("measure", len)):
            raise OptionError(f"measure must be a function of an agent, not {quote(self.given['measure'])}")
        if "network" in self.given and self["weights"]:
            raise OptionError("--weights is for the built-in network; your own can load its parameters when it is made")

    def __getitem__(self, name: str) -> Any:
        return self.given.get(name, FLAGS[name].default)

    def _take_task(self) -> None:
        own = task(self["task"])
        if self.game != own.game:
            raise OptionError(f"the task {own.name} is on {own.game}, not {self.game}; leave the game out")
        if refused := [flag_of(name) for name in ("minutes", "starts", "weights", "against") if name in self.given]:
            raise OptionError(f"a task is learnt from nothing, on its own boards and budget; omit {refused[0]}")
        self.given = {"steps": own.steps} | self.given | {"task": own.name}
        if own.starts:
            self.given["starts"] = own.starts


class Plan(NamedTuple):
    settings: Settings
    lines: list[str]  # what the run will do
    warnings: list[str]


def plan(request: Request, saved: Checkpoint, start: ResidualNetwork | None, has_bfloat16: bool) -> Plan:
    """`start` is the network that a new run begins with, if any."""
    kind, given = _algorithm(request, saved), request.given
    architecture = start.architecture._asdict() if start else {}
    for name, value in architecture.items():
        if given.get(name, value) != value:
            raise OptionError(f"{quote(str(request['weights']))} has {flag_of(name)} {value}; leave that flag out")
    chosen = {} if request.is_plain else _suited(kind, request, start.game if start else None)
    restored = [name for name, entry in flags_of(kind).items() if entry.default is not None]
    kept = {name: saved.settings[name] for name in restored if name in saved.settings}
    if "minutes" in given:
        kept["steps"] = 0
    if not has_bfloat16:  # without it, 16 bits are many times slower
        kept["bfloat16"] = False
    settings = kind(request.game, **chosen | kept | architecture | given)

    changes = _changes(settings, saved, given)
    settings.check()
    ours = [name for name in chosen if name not in kept | architecture | given]
    warnings = [f"{flag_of(name)} has no effect {cause}" for name, cause in settings.idle().items() if name in given]
    return Plan(settings, [*map(printable, _description(settings, saved.stage, ours) + changes)], warnings)


def as_saved(settings: Settings) -> dict[str, Any]:
    """The settings of a run as numbers and text."""
    names = [name for name, entry in flags_of(type(settings)).items() if entry.metadata["saved"]]
    return {name: _plain(getattr(settings, name)) for name in ("algorithm", "plans", "game", *names)}


def to_save(settings: Settings, before: Mapping[str, Any], is_complete: bool) -> dict[str, Any]:
    """A complete run keeps what it learnt by. Any other notes what changed, lest it pass for a seed of a plain run."""
    now = as_saved(settings)
    if is_complete:
        return now | dict(before)
    changed = {f"{EARLIER}{name}": before[name] for name in now if before.get(name, now[name]) != now[name]}
    return now | changed | {name: value for name, value in before.items() if name.startswith(EARLIER)}


def _plain(value: object) -> object:
    if isinstance(value, int | float | str | None):
        return value
    if isinstance(value, Game | os.PathLike):
        return str(value)
    if isinstance(value, States):
        digest = hashlib.sha256("\n".join(map(str, value)).encode()).hexdigest()
        return f"({len(value):,} positions, {digest[:8]})"
    return str(getattr(value, "__name__", getattr(value, "name", type(value))))


def _algorithm(request: Request, saved: Checkpoint) -> type[Settings]:
    name = request.algorithm or saved.settings.get("algorithm") or _usual_algorithm(request)
    for flag in request.given:
        if name not in (owners := owners_of(flag)):
            raise OptionError(f"{flag_of(flag)} is for --algorithm {' or '.join(owners)}, and this run is {name}")
    return ALGORITHMS[name]


def _usual_algorithm(request: Request) -> str:
    """The game decides, except that `lookahead` can neither train a user's own network nor learn a best response."""
    if request.is_plain or request.given.keys() & {"network", "against"} or request.game.engine.length <= SHORT:
        return "ppo"
    return "lookahead" if endings_of(with_shaped_rewards(request.game)) else "ppo"


def _suited(kind: type[Settings], request: Request, trained_on: Game | None) -> dict[str, Any]:
    chosen = {"snapshots": 10, "evaluation_games": usual_games(request.game)}
    chosen |= kind.suited(request.game, request.given, trained_on)
    left_plain = ["opening"] if "starts" in request.given else []
    left_plain += [*BUILT_IN_ONLY, "bfloat16"] if "network" in request.given else []
    return {name: value for name, value in chosen.items() if name not in left_plain}


def _changes(settings: Settings, saved: Checkpoint, given: Mapping[str, Any]) -> list[str]:
    """A line for each setting that differs from the checkpoint's. Raises if one may not."""
    before, now, refusal = saved.settings, as_saved(settings), f"cannot resume the run in {settings.out}: it"
    changed = [name for name in now if before.get(name, now[name]) != now[name] and name != "plans"]
    if "game" in changed:
        raise OptionError(f"{refusal} is on {before['game']}, not {now['game']}; give the game's options again")
    free = [name for name, entry in flags_of(type(settings)).items() if entry.metadata["may change"]]
    if refused := [name for name in changed if name not in free or None in (before[name], now[name])]:
        causes = "; ".join(f"{flag_of(name)} {quote(before[name])}, not {quote(now[name])}" for name in refused)
        advice = "; give that flag again" if any(now[name] is None for name in refused) else ""
        raise OptionError(f"{refusal} has {causes}{advice}")
    if settings.share_done(saved.steps, saved.seconds) < 1:
        return [f"Resuming with {flag_of(name)} {now[name]}, which was {before[name]}." for name in changed]
    if flags := [flag_of(name) for name in changed if name in given]:
        raise OptionError(f"{refusal} is complete, so {', '.join(flags)} can change only with more minutes or steps")
    return ["This run is already complete; more --minutes or --steps would extend it."]


def _description(settings: Settings, stage: int, chosen: list[str]) -> list[str]:
    extent = f"{settings.steps:,} actions" if settings.steps else f"{settings.minutes:g} minutes"
    lines = [
        f"Training on {settings.game} for {extent}.",
        f"The algorithm is {settings.algorithm}: {settings.summary}.",
    ]
    if first := [_difference(game, settings.rewarded_game()) for game, _ in settings.stages()[stage:-1]]:
        lines.append(f"The first {settings.small_boards:.0%} of the run is on smaller boards: {', '.join(first)}.")
    values = {name: value for name in chosen if (value := getattr(settings, name)) != getattr(type(settings), name)}
    if flags := [flag_of(name) if value is True else f"{flag_of(name)}={value}" for name, value in values.items()]:
        text = f"Chosen for this game: {' '.join(flags)}"
        lines += textwrap.wrap(text, 120, subsequent_indent="  ", break_on_hyphens=False)
    return lines


def _difference(game: Game, other: Game) -> str:
    return " ".join(str(value) for name, value in game.options.items() if value != other.options.get(name))
