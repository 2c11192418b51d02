"""Lists every game with the frameworks that make environments by name."""

import functools

import pettingzoo

from quarterturn.adapters import aec
from quarterturn.core import registry
from quarterturn.core.definition import Definition


def _list_with_pettingzoo(definition: type[Definition]) -> None:
    # `make` drops a max_cycles of None or -1, so the entry point's own default has to be "never".
    make = functools.partial(aec.env, definition.name, version=definition.version, max_cycles=None)
    name = f"quarterturn/{definition.name}-v{definition.version}"
    pettingzoo.register("aec", name, make, max_cycles=definition.max_cycles)


if hasattr(pettingzoo, "register"):  # from PettingZoo 1.27
    registry.watch(_list_with_pettingzoo)
