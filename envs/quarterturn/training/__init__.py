"""Self-play training with PyTorch, which is imported when a run begins."""

import importlib
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from quarterturn.core import registry
from quarterturn.core.errors import OptionError, one_of
from quarterturn.core.game import Game
from quarterturn.extras import require
from quarterturn.training.defaults import suited
from quarterturn.training.settings import ALGORITHMS, BUILT_IN_ONLY, Settings, flag_of, flags_of

if TYPE_CHECKING:
    from quarterturn.training.run import Run

__all__ = ["train"]


def train(game: str | Game, algorithm: str = "ppo", *, plain: bool = False, **keywords: Any) -> "Run[Any]":
    """Train a network, with defaults that suit the game unless `plain` is set.

    The keywords are the flags of `quarterturn train`, and the game's options.
    """
    kind = ALGORITHMS[one_of("algorithm", algorithm, tuple(ALGORITHMS))]
    flags = flags_of(kind)
    given = {name: keywords.pop(name) for name in flags if name in keywords}
    for other in ALGORITHMS.values():
        for name in keywords.keys() & flags_of(other):
            raise OptionError(f"{flag_of(name)} is a setting of {other.algorithm}, not of {algorithm}")
    if given.get("network") is not None and (unused := sorted(given.keys() & BUILT_IN_ONLY)):
        raise OptionError(f"{flag_of(unused[0])} is for the built-in network, so it cannot go with --network")
    game = registry.game_for(train, game, keywords, also=flags)
    if plain:
        return train_with(kind(game, **given))
    if "minutes" in given:
        given.setdefault("steps", 0)  # or a resumed run would keep its limit on the steps
    chosen = {name: value for name, value in suited(game, algorithm, given).items() if name in flags}
    return train_with(kind(game, **chosen | given), unset=flags.keys() - given)


def train_with(settings: Settings, unset: Collection[str] = ()) -> "Run[Any]":
    """Train with exactly these settings. Those named in `unset` give way to a checkpoint's."""
    for module in ("torch", "tensorboard", "matplotlib"):
        require(module, "train")
    from quarterturn.training.run import Run

    run = Run(settings, unset)
    importlib.import_module(f"{__name__}.{settings.algorithm}").learn(run)
    return run
