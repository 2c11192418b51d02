"""Self-play training, and the logs and comparisons of runs. PyTorch is imported only for a run or a `Network`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import lazy_loader

from quarterturn.core import registry
from quarterturn.core.errors import OptionError
from quarterturn.core.game import Game
from quarterturn.experiments.comparison import compare
from quarterturn.experiments.history import read_runs
from quarterturn.experiments.log import Log
from quarterturn.experiments.task import Task, task
from quarterturn.extras import require
from quarterturn.training.algorithms import FLAGS
from quarterturn.training.plan import Request
from quarterturn.training.run import Run

if TYPE_CHECKING:
    from quarterturn.training.learning.network import Network

__all__ = ["Log", "Network", "compare", "read_runs", "train"]
__getattr__ = lazy_loader.attach(__name__, submod_attrs={"learning.network": ["Network"]})[0]


def train(
    game: str | Game | Task | None = None, algorithm: str | None = None, *, plain: bool = False, **keywords: Any
) -> Run:
    """Train one network to play every seat, and write its weights, checkpoint and figures to a folder.

    Args:
        game: A game or its name, or a `Task`. It may be left out if the keyword `task` names one.
        algorithm: "ppo", "alphazero", "lookahead", "playouts" or "tablebase". If None, a resumed run keeps its own.
            A new one takes "lookahead" if that suits the game, but "ppo" for a `network` or `against` an agent.
        plain: Do not suit the settings to the game, and use "ppo" unless an algorithm is given.
        **keywords: The game's options, and the flags that `quarterturn train --help` lists, such as `minutes`, `out`
            and `seed`. `measure` is a function from the network, as an agent, to a dict of numbers, which join the
            history at each evaluation. `starts` is a list of positions at which training games begin. `network` is a
            class or function that makes a `torch.nn.Module` from the game. `progress=False` prints nothing.

    Returns:
        The finished run.

    Raises:
        OptionError: If a setting is wrong or is another algorithm's, or if `out` is in use or holds another run.
        QuarterturnError: If training diverges. The last checkpoint stays as it was.
        KeyboardInterrupt: On Ctrl-C, once the run is saved.
        SystemExit: On SIGTERM or SIGHUP, once the run is saved.

    Example:
        >>> import tempfile
        >>> from quarterturn import training
        >>> game = qt.game("turning_points", board="2x2")
        >>> with tempfile.TemporaryDirectory() as out:
        ...     run = training.train(game, steps=4096, evaluations=1, out=out, progress=False)
        >>> [row["steps"] for row in run.history]
        [0, 4096]
    """
    given = {name: keywords.pop(name) for name in FLAGS if name in keywords}
    if isinstance(game, Task):
        game, given["task"] = game.game, given.get("task") or game.name  # another task is refused, as on another game
    elif game is None:
        if not given.get("task"):
            raise OptionError("name a game to train on, or a --task")
        game = task(given["task"]).game
    request = Request(registry.game_for(train, game, keywords, also=FLAGS), algorithm, given, plain)
    for module in ("torch", "tensorboard", "matplotlib", "filelock"):
        require(module, "train")
    from quarterturn.training.loop import carry_out

    return carry_out(request)
