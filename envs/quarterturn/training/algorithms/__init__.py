"""One file for each algorithm, with its settings, its samples and `learn`.

`learn(trainer, settings, game)` is a generator. Each of its steps plays one rollout, learns from it, and yields the
losses. These files import no PyTorch, so that the command can list their settings without it.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from quarterturn.core.game import Game
from quarterturn.training.algorithms import alphazero, lookahead, playouts, ppo, tablebase
from quarterturn.training.settings import Settings, flags_of


class Algorithm(NamedTuple):
    settings: type[Settings]
    learn: Callable[[Any, Any, Game], Iterator[dict[str, float]]]


ALGORITHMS = {
    each.settings.algorithm: each
    for each in (
        Algorithm(ppo.PPOSettings, ppo.learn),
        Algorithm(alphazero.AlphaZeroSettings, alphazero.learn),
        Algorithm(lookahead.LookaheadSettings, lookahead.learn),
        Algorithm(playouts.PlayoutsSettings, playouts.learn),
        Algorithm(tablebase.TablebaseSettings, tablebase.learn),
    )
}
FLAGS = {name: entry for each in ALGORITHMS.values() for name, entry in flags_of(each.settings).items()}


def owners_of(flag: str) -> list[str]:
    return [name for name, each in ALGORITHMS.items() if flag in flags_of(each.settings)]
