"""Prints requirements with each pinned to its lower bound. An argument is an extra, `dependencies` or `build`."""

import re
import sys
import tomllib
from pathlib import Path

settings = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())
lists = settings["project"]["optional-dependencies"] | {
    "dependencies": settings["project"]["dependencies"],
    "build": settings["build-system"]["requires"],
}
for name in sys.argv[1:]:
    for requirement in lists[name]:
        pinned, bounds = re.subn(r"^([^;>]+)>=([\d.]+)[^;]*", r"\1==\2", requirement)
        if not bounds:
            sys.exit(f"{requirement} has no lower bound")
        print(pinned)
