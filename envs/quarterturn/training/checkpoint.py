"""A checkpoint: all that a run needs to carry on. A new run begins with an empty one."""

import io
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from quarterturn.core.errors import OptionError

FORMAT = 2


@dataclass
class Checkpoint:
    settings: dict[str, Any] = field(default_factory=dict)  # as `plan.as_saved` gives them
    steps: int = 0
    seconds: float = 0.0
    stage: int = 0
    history: list[dict[str, Any]] = field(default_factory=list)  # the rows of history.csv
    snapshots: list[int | None] = field(default_factory=list)  # the steps of each, where they are known
    network: dict[str, Any] = field(default_factory=dict)
    optimizer: dict[str, Any] = field(default_factory=dict)
    league: list[dict[str, Any]] = field(default_factory=list)  # the networks of its members

    def content(self) -> bytes:
        import torch

        torch.save({"format": FORMAT} | vars(self), buffer := io.BytesIO())
        return buffer.getvalue()


def load(path: Path) -> Checkpoint:
    import torch

    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip():  # PyTorch writes checksums, but does not read them
                raise zipfile.BadZipFile
        content = torch.load(path, map_location="cpu", weights_only=True)
        if (version := content.pop("format", 0)) <= FORMAT:
            for upgrade in (_from_format_0, _from_format_1)[version:]:
                content = upgrade(**content)
            return Checkpoint(**content)
    except Exception as error:  # damage can surface as almost any error
        advice = "a new run can start from its weights"
        raise OptionError(f"the checkpoint {path} is damaged ({type(error).__name__}); {advice}") from None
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
