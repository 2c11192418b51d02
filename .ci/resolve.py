"""Checks that the package and its extras install without a compiler, on every Python and platform that we support.

It resolves them as an installer there would, and wants a wheel of each version chosen. Asking for wheels alone would
prove too little: pip takes the newest version even if only an older one has a wheel. It needs uv on the PATH.
"""

import itertools
import os
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PYPROJECT = Path(__file__).parents[1] / "pyproject.toml"
PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
INTEL_MAC = "x86_64-apple-darwin"
PLATFORMS = (
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
    "x86_64-pc-windows-msvc",
    "aarch64-apple-darwin",
    INTEL_MAC,
)
OLDEST_MACOS = "14.0"
NEEDS_NO_COMPILER = {"antlr4-python3-runtime", "benchmarl"}  # pure Python, but published only as source


def unavailable(platform: str, python: str) -> set[str]:
    """The extras that need a package which has no wheel there."""
    extras = set()
    if platform == INTEL_MAC:
        extras |= {"train", "sb3", "tianshou", "torchrl", "benchmarl", "jax", "flax", "openspiel", "rllib", "trl"}
    if python in ("3.14", "3.15"):
        extras |= {"benchmarl"}
    if python == "3.15":
        extras |= {"onnx", "tianshou", "torchrl", "openspiel", "rllib"}
    return extras


def selections(platform: str, python: str) -> set[frozenset[str]]:
    """The largest sets of extras that must install together."""
    project = tomllib.loads(PYPROJECT.read_text())
    extras = frozenset(project["project"]["optional-dependencies"]) - unavailable(platform, python)
    conflicts = [{each["extra"] for each in conflict} for conflict in project["tool"]["uv"]["conflicts"]]
    return {extras - (set().union(*conflicts) - set(kept)) for kept in itertools.product(*conflicts)}


def fault(platform: str, python: str, extras: frozenset[str]) -> str | None:
    command = ["uv", "pip", "compile", "--quiet", "--format=pylock.toml", f"--python={sys.executable}", PYPROJECT]
    command += [f"--python-platform={platform}", f"--python-version={python}", *(f"--extra={each}" for each in extras)]
    result = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    )
    if result.returncode:
        return f"{platform}, Python {python}: {result.stderr}"
    sources = [
        f"{package['name']} {package['version']}"
        for package in tomllib.loads(result.stdout)["packages"]
        if not package.get("wheels") and package["name"] not in NEEDS_NO_COMPILER
    ]
    return f"{platform}, Python {python}: no wheel of {', '.join(sources)}" if sources else None


def main() -> None:
    # Numba's last wheels for Intel Macs are for Python 3.13.
    targets = set(itertools.product(PLATFORMS, PYTHONS)) - {(INTEL_MAC, "3.14"), (INTEL_MAC, "3.15")}
    cases = [(*target, extras) for target in sorted(targets) for extras in selections(*target)]
    with ThreadPoolExecutor(4) as pool:
        faults = [each for each in pool.map(lambda case: fault(*case), cases) if each]
    if faults:
        sys.exit("\n".join(faults))
    print(f"All resolve to wheels, on {len(targets)} pairs of a platform and a Python")


if __name__ == "__main__":
    main()
