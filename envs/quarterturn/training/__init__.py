"""Self-play training with PyTorch, which is imported when a run begins."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from quarterturn.core import registry
from quarterturn.core.game import Game
from quarterturn.extras import require
from quarterturn.training.algorithms import FLAGS
from quarterturn.training.history import read_runs
from quarterturn.training.plan import Request
from quarterturn.training.settings import Settings, flags_of

if TYPE_CHECKING:
    from quarterturn.training.run import Run

__all__ = ["read_runs", "train"]


def train(game: str | Game, algorithm: str | None = None, *, plain: bool = False, **keywords: Any) -> "Run":
    """Train one network to play every seat, and write its weights, checkpoint and figures to a folder.

    Args:
        game: A game, or its name.
        algorithm: "ppo", "alphazero", "lookahead", "playouts" or "tablebase". If None, the run chooses one that suits
            the game and the keywords, or goes on with its checkpoint's.
        plain: Do not suit the settings to the game, and use "ppo" unless an algorithm is given.
        **keywords: The game's options, and the flags that `quarterturn train --help` lists, such as `minutes`, `out`
            and `seed`. `measure` is a function from the network, as an agent, to a dict of numbers, which join the
            history at each evaluation. `starts` is a list of positions at which training games begin. `network` is a
            class or function that makes a `torch.nn.Module` from the game. `progress=False` prints nothing.

    Returns:
        The finished run.

    Raises:
        OptionError: If a setting is wrong, or if `out` is in use or holds another run.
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
    return _train(Request(registry.game_for(train, game, keywords, also=FLAGS), algorithm, given, plain))


def train_with(settings: Settings) -> "Run":
    """Train with exactly these settings.

    Args:
        settings: Those of one algorithm, with the game and its options.

    Returns:
        The finished run.
    """
    given: Mapping[str, Any] = {name: getattr(settings, name) for name in flags_of(type(settings))}
    game = registry.game_for(train_with, settings.game, settings.options)
    return _train(Request(game, settings.algorithm, given, is_plain=True))


def _train(request: Request) -> "Run":
    for module in ("torch", "tensorboard", "matplotlib", "filelock"):
        require(module, "train")
    from quarterturn.training.run import Run

    return Run(request)
