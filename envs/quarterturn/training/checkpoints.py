"""Checkpoints that a kill at any moment leaves whole."""

from pathlib import Path
from typing import Any

import torch

import quarterturn as qt
from quarterturn.files import atomic_write


def save(path: Path, content: dict[str, Any]) -> None:
    with atomic_write(path) as file:
        torch.save(content, file)


def load(path: Path, resume: bool, identity: dict[str, Any]) -> dict[str, Any] | None:
    """The checkpoint to carry on from, if any. `identity` is all that must not change within a run."""
    if not path.exists():
        if resume:
            raise qt.OptionError(f"there is no checkpoint {path} to resume from")
        return None
    if not resume:
        raise qt.OptionError(f"{path.parent} already holds a run; add --resume, or choose another --out")
    try:
        content: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
        saved = {name: content["identity"][name] for name in identity}
    except Exception as error:  # damage can surface as almost any error
        raise qt.OptionError(f"the checkpoint {path} is damaged ({type(error).__name__})") from None
    for name, value in identity.items():
        if saved[name] != value:
            raise qt.OptionError(f"the checkpoint {path} has {name} {saved[name]}, not {value}")
    return content
