"""The memory and the cores that this process may use, which in a container or under a scheduler are not the host's."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

OWN_GROUPS, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")  # Linux's control groups, of either version
_LIMITS = "memory.max", "memory.high", "memory.limit_in_bytes"  # past the second, Linux all but stops a process


def free_memory() -> int:
    """In bytes. Cached files count as free, since they give way."""
    import psutil  # slow to import, and needed only here

    process, free = psutil.Process(), [psutil.virtual_memory().available]
    for group in _groups():
        used = sum(_numbers(group / "memory.stat", r"^(?:anon|total_rss) (\d+)"))
        free += [limit - used for name in _LIMITS for limit in _numbers(group / name)]
    if hasattr(process, "rlimit") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        free.append(limit - process.memory_info().vms)
    return max(0, min(free))


def usable_cores() -> int:
    """By the process's affinity and its container's quota."""
    import loky  # slow to import, and needed only here

    return int(loky.cpu_count())


def _groups() -> Iterator[Path]:
    """The folder of each group that the process is in, and of those above it, whose limits hold too."""
    for controllers, group in re.findall(r"(?m)^\d+:(.*?):/(.*)$", _text(OWN_GROUPS)):
        yield from (GROUPS / controllers / each for each in (Path(group), *Path(group).parents))


def _numbers(path: Path, pattern: str = r"(?<!\S)\d+") -> list[int]:
    """No limit is written as `max` or -1, and so gives no number."""
    return [int(number) for number in re.findall(pattern, _text(path), re.MULTILINE)]


def _text(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text()
    return ""
