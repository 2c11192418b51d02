"""Lists every game with the frameworks that make environments by name."""

import functools

import gymnasium
import pettingzoo

from quarterturn.adapters import aec, parallel
from quarterturn.core import registry
from quarterturn.core.defining.definition import Definition


def _list_with_pettingzoo(definition: type[Definition]) -> None:
    name = f"quarterturn/{definition.name}-v{definition.version}"
    for kind, env in ("aec", aec.env), ("parallel", parallel.parallel_env):
        # `make` drops a max_cycles of None or -1, so the entry point's own default has to be "never".
        make = functools.partial(env, definition.name, version=definition.version, max_cycles=None)
        pettingzoo.register(kind, name, make, max_cycles=definition.max_cycles)


def _list_with_gymnasium(definition: type[Definition]) -> None:
    gymnasium.register(
        f"quarterturn/{definition.name.title().replace('_', '')}-v{definition.version}",
        entry_point="quarterturn.adapters.gym:LearnerEnv",
        vector_entry_point="quarterturn.adapters.gym:LearnerVectorEnv",
        kwargs={"game": definition.name, "version": definition.version},
    )


registry.watch(_list_with_gymnasium)
if hasattr(pettingzoo, "register"):  # from PettingZoo 1.27
    registry.watch(_list_with_pettingzoo)
