"""Agents' names, as tables and menus show them."""

import re
from collections.abc import Iterable, Sequence

_WEIGHT_FILE = re.compile(r"(?i)\.(npz|onnx)\b")


def short_names(names: Sequence[str]) -> list[str]:
    """The names, with each weight file's path cut to as little of its end as tells it from the others."""
    paths = [re.split(r"[/\\]", name) if _WEIGHT_FILE.search(name) else [name] for name in names]
    for kept in range(1, max(map(len, paths), default=0) + 1):
        ends = [path[-kept:] for path in paths]
        for parts in ([end if len(end) < 3 else [end[0], "...", end[-1]] for end in ends], ends):
            short = ["/".join(part) for part in parts]
            if len(set(short)) == len(set(names)):
                return short
    return list(names)


def distinct_names(names: Iterable[str]) -> list[str]:
    """The names, with a number after each repeat."""
    found: dict[str, None] = {}
    for name in names:
        unused, copy = name, 1
        while unused in found:
            copy += 1
            unused = f"{name} ({copy})"
        found[unused] = None
    return list(found)
