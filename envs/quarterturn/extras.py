"""Optional packages, which are imported on use."""

import importlib
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Import an optional package, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        command = f'pip install ".[{extra}]"'
        message = f"{error.name or module} is not installed; in the quarterturn checkout, run: {command}"
        raise ModuleNotFoundError(message, name=error.name) from None
