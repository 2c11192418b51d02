"""One file for each algorithm: a subclass of `Settings`, with its own settings and `learn`.

These files import no PyTorch, so that the command can list their settings without it.
"""

from quarterturn.training.algorithms.alphazero import AlphaZero
from quarterturn.training.algorithms.lookahead import Lookahead
from quarterturn.training.algorithms.playouts import Playouts
from quarterturn.training.algorithms.ppo import PPO
from quarterturn.training.algorithms.tablebase import FromTablebase
from quarterturn.training.settings import Settings, flags_of

ALGORITHMS: dict[str, type[Settings]] = {
    kind.algorithm: kind for kind in (PPO, AlphaZero, Lookahead, Playouts, FromTablebase)
}
FLAGS = {name: entry for kind in ALGORITHMS.values() for name, entry in flags_of(kind).items()}


def owners_of(flag: str) -> list[str]:
    return [name for name, kind in ALGORITHMS.items() if flag in flags_of(kind)]
