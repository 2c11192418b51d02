"""Checkpoints: all that a run needs to carry on."""

import io
from pathlib import Path
from typing import Any, NamedTuple

import torch

from quarterturn.core.errors import OptionError

FORMAT = 2


class Checkpoint(NamedTuple):
    settings: dict[str, Any]  # as `plan.as_saved` gives them
    steps: int
    seconds: float
    stage: int
    history: list[dict[str, float]]
    snapshots: list[int | None]  # the steps of each, where they are known
    network: dict[str, Any]
    optimizer: dict[str, Any]
    league: list[dict[str, Any]]  # the networks of its members

    def content(self) -> bytes:
        torch.save({"format": FORMAT} | self._asdict(), buffer := io.BytesIO())
        return buffer.getvalue()


def load(path: Path) -> Checkpoint:
    try:
        content = torch.load(path, map_location="cpu", weights_only=True)
        if (version := content.pop("format", 0)) <= FORMAT:
            for upgrade in (_from_format_0, _from_format_1)[version:]:
                content = upgrade(**content)
            return Checkpoint(**content)
    except Exception as error:  # damage can surface as almost any error
        raise OptionError(f"the checkpoint {path} is damaged ({type(error).__name__})") from None
    raise OptionError(f"the checkpoint {path} has format {version}, and this release reads {FORMAT}; upgrade")


def _from_format_0(identity: dict[str, Any], **content: Any) -> dict[str, Any]:
    """It knew only the settings that must not change, and used an Adam that not every device has."""
    settings = {name.removeprefix("--"): value for name, value in identity.items() if name.startswith("--")}
    settings |= {"algorithm": identity["the trainer"].lower(), "game": identity["the game"]}
    for group in content["optimizer"]["adam"]["param_groups"]:
        group["fused"] = None
    return content | {"settings": settings | {"network": None, "shaped": False}, "snapshots": 0, "league": []}


def _from_format_1(settings: dict[str, Any], snapshots: int, **content: Any) -> dict[str, Any]:
    """It had no stages, only counted its snapshots, and took learning from playouts for a setting of ppo."""
    if settings["algorithm"] == "ppo" and settings.get("playouts"):
        settings["algorithm"] = "playouts"
    return content | {"settings": settings | {"starts": None}, "stage": 0, "snapshots": [None] * snapshots}
