"""The one place where a run's algorithm and settings are decided.

Each source overrides the one before: the algorithm's plain defaults, those that suit the game, the checkpoint's, and
what the user gave. What was chosen gives way where it would clash with what was given.
"""

import hashlib
import math
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from quarterturn.core.errors import OptionError, one_of, printable, quote
from quarterturn.core.game import Game
from quarterturn.core.states import States, start_rows_of, states_of
from quarterturn.networks.residual import Architecture
from quarterturn.training.algorithms import ALGORITHMS, FLAGS, owners_of
from quarterturn.training.algorithms.endings import endings_of
from quarterturn.training.settings import (
    LONG,
    SHORT,
    Settings,
    checked,
    flag_of,
    flags_of,
    length_of,
    smaller_games,
    with_shaped_rewards,
)

MAX_PLAYOUTS = 2**22  # from one position of each game, all together

_LOCAL = ("out", "resume", "device", "threads", "measure", "progress")  # of one command, and not of the run
_FIXED = ("algorithm", "network", "shaped", "channels", "blocks", "dense", "playouts")
_BY_NAME = ("network", "against", "starts")  # a checkpoint cannot hold these, so they must be given again
_SWITCHES = ("league", "playouts", "shaped", "small_boards")  # to turn off what is absent deserves no warning
_BUILT_IN_ONLY = ("channels", "blocks", "dense", "block_rate", "block_decay", "half")
# The opponent stands still, and only the game itself, played from its start, shows what can be gained.
_BEST_RESPONSE = {"anchor": 0.0, "shaped": False, "opening": 0, "max_cycles": 0, "snapshots": 0}


class Request:
    """What the user asked for. Each value has been checked by itself."""

    def __init__(self, game: Game, algorithm: str | None, given: Mapping[str, Any], is_plain: bool) -> None:
        self.game, self.is_plain = game, is_plain
        self.algorithm = None if algorithm is None else one_of("algorithm", algorithm, tuple(ALGORITHMS))
        self.given = {name: checked(FLAGS[name], value) for name, value in given.items() if value is not None}
        if "starts" in self.given:
            self.given["starts"] = states_of(game, start_rows_of(game, self.given["starts"]))
        if not callable(self.given.get("measure", len)):
            raise OptionError(f"measure must be a function of an agent, not {quote(self.given['measure'])}")
        if "network" in self.given and self["weights"]:
            raise OptionError("--weights is for the built-in network; your own can load its parameters when it is made")

    def __getitem__(self, name: str) -> Any:
        return self.given.get(name, FLAGS[name].default)


class Stage(NamedTuple):
    game: Game  # with the rewards that are learnt from
    until: float  # share of the run


@dataclass(frozen=True)
class Plan:
    settings: Settings
    stages: list[Stage]
    lines: list[str]  # what the run will do
    warnings: list[str]


def plan(
    request: Request, saved: Mapping[str, Any], stage: int, architecture: Architecture | None, has_bfloat16: bool
) -> Plan:
    """`saved` and `stage` are the checkpoint's, if there is one, and `architecture` is that of the starting weights."""
    game, kind = request.game, ALGORITHMS[_algorithm(request, saved)].settings
    flags = flags_of(kind)
    given = {name: value for name, value in request.given.items() if name in flags}
    if "weights" in saved:  # the run has begun, and its settings say from what
        given.pop("weights", None)
    if "minutes" in given:
        given.setdefault("steps", 0)  # or a resumed run would keep its limit on the steps
    chosen = {} if request.is_plain else _suited(kind, request, has_bfloat16)
    kept = {name: value for name, value in saved.items() if name not in _BY_NAME}
    fixed = _fixed_by(architecture, request)
    values = _giving_way(chosen | kept, request.given) | given | fixed
    settings = kind(game, **{name: value for name, value in values.items() if name in flags})

    changes = _changes(as_saved(settings, game), saved, request["out"])
    _check(settings, request)
    stages = _stages(settings, game)
    settings.check(stages[-1].game)
    ours = [name for name in chosen if name in flags and name not in {*given, *saved, *fixed}]
    lines = [*_description(settings, stages[stage:], ours), *changes]
    return Plan(settings, stages, lines, _warnings(settings, request))


def as_saved(settings: Settings, game: Game) -> dict[str, Any]:
    """The settings of a run as numbers and text."""
    values = {name: _plain(getattr(settings, name)) for name in flags_of(type(settings)) if name not in _LOCAL}
    return {"algorithm": settings.algorithm, "game": str(game)} | values


def _plain(value: object) -> object:
    if isinstance(value, int | float | str | None):
        return value
    if isinstance(value, States):
        digest = hashlib.sha256("\n".join(map(str, value)).encode()).hexdigest()
        return f"({len(value):,} positions, {digest[:8]})"
    return str(value if isinstance(value, Path) else getattr(value, "__name__", getattr(value, "name", type(value))))


def _algorithm(request: Request, saved: Mapping[str, Any]) -> str:
    given, length = request.given, length_of(request.game)
    named = request.algorithm or saved.get("algorithm")
    if named in (None, "ppo"):
        # Learning from playouts once went by the name of ppo.
        if given.get("playouts", saved.get("algorithm") == "playouts"):
            return "playouts"
        if named or request.is_plain or "playouts" in given or given.get("league") or "against" in given:
            return "ppo"
    if named:
        return str(named)
    liked = ["playouts", "ppo"] if length > LONG else ["ppo"]
    if length > SHORT and "network" not in given and given.get("shaped", True):
        liked = ["lookahead"] * bool(endings_of(with_shaped_rewards(request.game))) + liked
    return max(liked, key=lambda name: sum(name in owners_of(flag) for flag in given))


def _suited(kind: type[Settings], request: Request, has_bfloat16: bool) -> dict[str, Any]:
    chosen = {"snapshots": 10} | kind.suited(request.game)
    if not has_bfloat16:
        chosen.pop("bfloat16", None)
    if not smaller_games(request.game) or any(map(request.__getitem__, ("weights", "dense", "network"))):
        chosen.pop("small_boards", None)
    if request["weights"] and kind.algorithm == "lookahead":  # it has yet to forecast, and large steps would undo it
        chosen["learning_rate"] = 2e-3
    if "starts" in request.given:
        chosen |= {"opening": 0, "small_boards": 0.0}
    if "network" in request.given:
        chosen = {name: value for name, value in chosen.items() if name not in (*_BUILT_IN_ONLY, "bfloat16")}
    return chosen | _BEST_RESPONSE if "against" in request.given else chosen


def _giving_way(chosen: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    if given.get("league"):  # playouts take no notice of opponents
        changes["playouts"] = 0
    elif "playouts" in chosen and "games" in given:
        changes["playouts"] = min(chosen["playouts"], MAX_PLAYOUTS // given["games"])
    if given.get("playouts") or given.get("snapshots") in (0, 1) or "against" in given:
        changes["league"] = 0.0
    return chosen | changes


def _fixed_by(architecture: Architecture | None, request: Request) -> dict[str, Any]:
    fixed = architecture._asdict() if architecture else {}
    for name, value in fixed.items():
        if request[name] not in (value, FLAGS[name].default):
            raise OptionError(f"{quote(str(request['weights']))} has {flag_of(name)} {value}; leave that flag out")
    return fixed


def _changes(now: Mapping[str, Any], saved: Mapping[str, Any], out: object) -> list[str]:
    changed = [name for name in now if saved.get(name, now[name]) != now[name]]
    if "game" in changed:
        games = f"it is on {saved['game']}, not {now['game']}"
        raise OptionError(f"cannot resume the run in {out}: {games}; give the game's options again")
    if refused := [name for name in changed if name in _FIXED or None in (saved[name], now[name])]:
        causes = "; ".join(f"{flag_of(name)} {saved[name]}, not {now[name]}" for name in refused)
        advice = "; give that flag again" if any(now[name] is None for name in refused) else ""
        raise OptionError(f"cannot resume the run in {out}: it has {causes}{advice}")
    return [f"Resuming with {flag_of(name)} {now[name]}, which was {saved[name]}." for name in changed]


def _check(settings: Settings, request: Request) -> None:
    game, values = request.game, vars(settings)
    for name in ("against", "league", "playouts"):  # to drop one of these would be to do something else altogether
        if request.given.get(name) and name not in values:
            raise OptionError(f"{flag_of(name)} needs {' or '.join(owners_of(name))}, not {settings.algorithm}")
    league, playouts, against = values.get("league"), values.get("playouts", 0), values.get("against")
    if (total := settings.games * playouts) > MAX_PLAYOUTS:
        raise OptionError(f"--games times --playouts must be at most {MAX_PLAYOUTS:,}, not {total:,}")
    if league and (playouts or against is not None):
        raise OptionError(f"--{'playouts' if playouts else 'against'} takes the place of all opponents; omit --league")
    if league and settings.snapshots < 2:
        raise OptionError("--league needs two or more --snapshots to play against")
    if settings.small_boards and (settings.dense or any(values.get(name) is not None for name in _BY_NAME)):
        raise OptionError(
            "--small-boards cannot go with --dense, --network, --against or --starts, which fit one board"
        )
    samples = settings.games * settings.horizon * settings.rollouts_held()
    size = samples * (math.prod(game.observation_shape) + 5 * game.num_actions)
    if size > psutil.virtual_memory().total:
        raise OptionError(
            f"{samples:,} samples would take {size / 1e9:,.0f} GB, which is more memory than there is; "
            "lower --games or --horizon, or else --window, --reuse or --epochs"
        )


def _stages(settings: Settings, game: Game) -> list[Stage]:
    game = with_shaped_rewards(game) if settings.shaped else game
    smaller = smaller_games(game) if settings.small_boards else []
    first = [Stage(each, settings.small_boards * number / len(smaller)) for number, each in enumerate(smaller, 1)]
    return [*first, Stage(game, 1)]


def _warnings(settings: Settings, request: Request) -> list[str]:
    game, flags = request.game, flags_of(type(settings))
    idle = {
        name: f"with {settings.algorithm}; it is for {' and '.join(owners_of(name))}" for name in FLAGS.keys() - flags
    }
    idle |= settings.idle()
    if not settings.blocks:
        idle |= dict.fromkeys(("block_rate", "block_decay"), "without blocks")
    if settings.network is not None:
        idle |= dict.fromkeys(_BUILT_IN_ONLY, "with --network, as it is for the built-in one")
    if request["weights"] and _plain(request["weights"]) != _plain(settings.weights):
        idle["weights"] = "on a run that has a checkpoint"
    if settings.steps:
        idle["minutes"] = "with --steps"
    if not game.definition.shaped_rewards:
        idle["shaped"] = f"as {game.name} has no shaped rewards"
    if not smaller_games(game):
        idle["small_boards"] = "as this game has no smaller boards"
    if 0 < (length := length_of(game)) <= request["opening"]:
        idle.setdefault("opening", f"beyond {length - 1}, as a game has {length} actions at most")
    # A script's Settings gives every value, so a plain default there is no wish.
    wished = [name for name, value in request.given.items() if value != FLAGS[name].default or not request.is_plain]
    wished = [name for name in wished if request[name] or name not in _SWITCHES]
    return [f"{flag_of(name)} has no effect {idle[name]}" for name in wished if name in idle]


def _description(settings: Settings, stages: list[Stage], chosen: list[str]) -> list[str]:
    extent = f"{settings.steps:,} actions" if settings.steps else f"{settings.minutes:g} minutes"
    lines = [
        f"Training on {settings.game} for {extent}.",
        f"The algorithm is {settings.algorithm}: {settings.summary}.",
    ]
    if first := [_difference(stage.game, stages[-1].game) for stage in stages[:-1]]:
        lines.append(f"The first {settings.small_boards:.0%} of the run is on smaller boards: {', '.join(first)}.")
    values = {name: value for name in chosen if (value := getattr(settings, name)) != getattr(type(settings), name)}
    if flags := [flag_of(name) if value is True else f"{flag_of(name)}={value}" for name, value in values.items()]:
        text = f"Chosen for this game: {' '.join(flags)}"
        lines += textwrap.wrap(text, 120, subsequent_indent="  ", break_on_hyphens=False)
    return [*map(printable, lines)]


def _difference(game: Game, other: Game) -> str:
    return " ".join(str(value) for name, value in game.options.items() if value != other.options.get(name))
