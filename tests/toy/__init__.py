"""A third game, written as another package would write it. Importing it does not register it."""

import contextlib

import gymnasium
import pettingzoo

import quarterturn as qt
from quarterturn.core import registry
from quarterturn.core.game import build
from tests.toy.pebbles import Pebbles

__all__ = ["Pebbles", "game", "registered"]


def game(definition=Pebbles, **options):
    """A Game that no registry knows, which serves wherever a game's name does."""
    return build(definition, options)


@contextlib.contextmanager
def registered(definition=Pebbles):
    """Register a game for one block, so that other tests see only the built-in ones."""
    qt.register(definition)
    try:
        yield definition
    finally:
        del registry._definitions[definition.name, definition.version]
        name, version = definition.name, definition.version
        for kind in "aec", "parallel":
            getattr(pettingzoo, f"{kind}_registry", {}).pop(f"quarterturn/{name}-v{version}", None)
        gymnasium.registry.pop(f"quarterturn/{name.title().replace('_', '')}-v{version}", None)
