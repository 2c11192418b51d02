"""Checkpoints: all that a run needs to carry on, in a file that a kill at any moment leaves whole."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import torch

from quarterturn.core.errors import OptionError
from quarterturn.core.game import Game
from quarterturn.files import atomic_write
from quarterturn.training.defaults import giving_way
from quarterturn.training.settings import AnySettings, Settings, flag_of, flags_of

FORMAT = 1
_LOCAL = ("out", "resume", "weights", "device", "threads")  # settings of one command, and not of the run
_FIXED = ("algorithm", "game", "network", "shaped", "channels", "blocks", "dense", "playouts")


class Checkpoint(NamedTuple):
    settings: dict[str, Any]  # as `plain` gives them
    steps: int
    seconds: float
    history: list[dict[str, float]]
    network: dict[str, Any]
    optimizer: dict[str, Any]
    snapshots: int  # how many have been taken
    league: list[dict[str, Any]]  # the networks of its members


def plain(settings: Settings, game: Game) -> dict[str, Any]:
    """The settings of a run as numbers and text. A network or an opponent is known by its name."""
    values = {name: getattr(settings, name) for name in flags_of(type(settings)) if name not in _LOCAL}
    names = {name: _name(value) for name, value in values.items() if not isinstance(value, int | float | str | None)}
    return {"algorithm": settings.algorithm, "game": str(game)} | values | names


def save(path: Path, checkpoint: Checkpoint) -> None:
    with atomic_write(path) as file:
        torch.save({"format": FORMAT} | checkpoint._asdict(), file)


def load(path: Path, resume: bool) -> Checkpoint | None:
    """The checkpoint to carry on from, if there is one."""
    if not path.exists():
        if len(list(path.parent.glob("snapshots/*"))) > resume:  # a kill can fall between the first and its checkpoint
            raise OptionError(f"{path.parent} holds an earlier run's snapshots; remove them, or choose another --out")
        if resume:
            print(f"There is no checkpoint in {path.parent} yet, so the run starts from the beginning.")
        return None
    if not resume:
        raise OptionError(f"{path.parent} already holds a run; add --resume, or choose another --out")
    try:
        content = torch.load(path, map_location="cpu", weights_only=True)
        if (version := content.pop("format", 0)) <= FORMAT:
            return Checkpoint(**(_from_format_0(**content) if version == 0 else content))
    except Exception as error:  # damage can surface as almost any error
        raise OptionError(f"the checkpoint {path} is damaged ({type(error).__name__})") from None
    raise OptionError(f"the checkpoint {path} has format {version}, and this release reads {FORMAT}; upgrade")


def continued(settings: AnySettings, game: Game, unset: Collection[str], saved: Mapping[str, Any]) -> AnySettings:
    """The settings of a resumed run: those that are `unset` stay as they were saved, and changes are announced."""
    now = plain(settings, game)
    given = {name: value for name, value in now.items() if name not in unset}
    earlier = giving_way(saved, given)
    kept = {name: earlier[name] for name in unset if name in saved and name not in ("network", "against")}
    now |= kept
    changed = [name for name in now if saved.get(name, now[name]) != now[name]]
    refused = [name for name in changed if name in _FIXED or None in (saved[name], now[name])]
    if refused:
        causes = "; ".join(f"{flag_of(name)} {saved[name]}, not {now[name]}" for name in refused)
        advice = "; give that flag again" if any(now[name] is None for name in refused) else ""
        raise OptionError(f"cannot resume the run in {settings.out}: it has {causes}{advice}")
    for name in changed:
        print(f"Resuming with {flag_of(name)} {now[name]}, which was {saved[name]}.")
    return replace(settings, **kept)


def _name(value: object) -> str:
    return str(value if isinstance(value, Path) else getattr(value, "__name__", getattr(value, "name", type(value))))


def _from_format_0(identity: dict[str, Any], **content: Any) -> dict[str, Any]:
    """It knew only the settings that must not change, and used an Adam that not every device has."""
    print("This older checkpoint holds only the network's shape, so other settings left out take their defaults.")
    settings = {name.removeprefix("--"): value for name, value in identity.items() if name.startswith("--")}
    settings |= {"algorithm": identity["the trainer"].lower(), "game": identity["the game"]}
    for group in content["optimizer"]["adam"]["param_groups"]:
        group["fused"] = None
    return content | {"settings": settings | {"network": None, "shaped": False}, "snapshots": 0, "league": []}
