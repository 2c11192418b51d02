"""What `train` returns."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import nn

    from quarterturn.agents.player import Evaluator
    from quarterturn.core.game import Game
    from quarterturn.evaluation.tournaments.tournament import Tournament
    from quarterturn.training.closing import Gain
    from quarterturn.training.learning.league import League
    from quarterturn.training.settings import Settings


@dataclass(eq=False, repr=False)
class Run:
    """A finished training run.

    Under `torchrun` each process has its own games and the same weights. Only the first evaluates, and has files.

    Attributes:
        game: The game, with the rewards that the user chose.
        settings: Every setting that it used, as attributes, and `algorithm`.
        folder: Where its files are.
        steps: The actions that the network played, in all processes. On a task, its opponents' count too.
        seconds: The time that it trained, without evaluation, and without the first rollout, which compiles.
        progress: The share of the run that is done, from 0 to 1.
        history: A dict for each evaluation: `steps`, `seconds` and the figures' values. `read_runs` has their details.
        network: The user's own module, or the built-in network.
        evaluate: The network as an evaluator, from `(observations, masks)` to `(priors, values)`.
        snapshots: The paths of their weight files, the earliest first. `load_weights(path).steps` dates each.
        league: Its `members` are the agents that the network played against, besides itself.
        tournament: That of the snapshots, if there are two or more.
        gain: That of a best response, if it was trained `against` an agent.
    """

    game: Game
    settings: Settings
    folder: Path
    steps: int
    seconds: float
    progress: float
    history: list[dict[str, float]]
    network: nn.Module
    evaluate: Evaluator
    snapshots: list[Path]
    league: League
    tournament: Tournament | None = None
    gain: Gain | None = None
