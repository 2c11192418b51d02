"""What a run can be told. These defaults take no account of the game; `defaults` replaces some with ones that do."""

import dataclasses
import math
import numbers
import os
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, TypeVar

from quarterturn.agents import AgentLike
from quarterturn.core.errors import OptionError, quote
from quarterturn.core.game import Game

MAX_PLAYOUTS = 2**22  # from one position of each game, all together
BUILT_IN_ONLY = {"channels", "blocks", "dense", "block_rate", "block_decay", "half"}
_KINDS = {bool: (bool, "True or False"), int: (numbers.Integral, "a whole number"), float: (numbers.Real, "a number")}


def setting(default: Any, description: str, least: float = 0, most: float = math.inf) -> Any:
    return field(default=default, metadata={"help": description, "range": (least, most)})


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


@dataclass(frozen=True)
class Settings:
    algorithm: ClassVar[str]

    game: str | Game = "turning_points"
    options: dict[str, Any] = field(default_factory=dict)
    out: str | os.PathLike[str] = setting("runs/latest", "Folder for the weights, the checkpoint and the logs")
    resume: bool = setting(False, "Carry on from the checkpoint in --out, if there is one")
    weights: str | os.PathLike[str] = setting("", "Start from this .npz file or baseline, and take its architecture")
    minutes: float = setting(10.0, "How long to train, without compiling and evaluation", least=0.001)
    steps: int = setting(0, "If above 0, train for at least this many actions instead, which is repeatable")
    seed: int = setting(0, "Seed for all that is random", most=2**63 - 1)
    device: str = setting("cpu", "Where PyTorch computes, such as cpu or cuda")
    threads: int = setting(1, "PyTorch threads in each process", least=1, most=1024)
    bfloat16: bool = setting(False, "Compute in 16 bits: faster where the processor can, and slower elsewhere")
    dense: bool = setting(False, "Fully connected layers, not convolutions")
    channels: int = setting(32, "Width of the network", least=1, most=1024)
    blocks: int = setting(2, "Residual blocks in the network", most=64)
    games: int = setting(256, "Games that each process plays at once", least=1)
    horizon: int = setting(16, "Actions in each game between updates", least=1)
    opening: int = setting(0, "Each game opens with up to this many random actions")
    max_cycles: int = setting(0, "Truncate self-play after this many rounds, opening included; 0 is the game's limit")
    minibatch: int = setting(256, "Samples in a gradient step", least=1)
    learning_rate: float = setting(2e-3, "At the start; it falls to zero")
    discount: float = setting(1.0, "For each action; below 1 it favours quick wins", most=1)
    trace: float = setting(0.8, "Lambda of the returns", most=1)
    playouts: int = setting(0, "If above 0, judge each position and its actions by this many random continuations")
    evaluations: int = setting(10, "How many in a run; each also writes the checkpoint", least=1)
    evaluation_games: int = setting(200, "The most games or positions for each figure", least=1, most=100_000)
    _: KW_ONLY
    shaped: bool = setting(False, "Learn from the game's shaped rewards, if it declares any")
    snapshots: int = setting(0, "How many to keep in a run, for the league and the closing tournament", most=50)
    league: float = setting(0.0, "Share of the games that are played against earlier snapshots", most=1)
    against: AgentLike | None = setting(None, "Learn a best response to this agent, which takes every other seat")
    block_rate: float = setting(1.0, "How many times faster the built-in network's blocks learn than its other layers")
    block_decay: float = setting(0.0, "Weight decay in those blocks", most=1)
    half: bool = setting(False, "Write .npz files in 16 bits, at half the size")
    network: Callable[[Game], Any] | None = setting(None, "module:Class, a torch.nn.Module that is made from the game")

    def __post_init__(self) -> None:
        for entry in dataclasses.fields(self):
            if type(entry.default) in _KINDS:
                object.__setattr__(self, entry.name, _checked(entry, getattr(self, entry.name)))
        if (total := self.games * self.playouts) > MAX_PLAYOUTS:
            raise OptionError(f"--games times --playouts must be at most {MAX_PLAYOUTS:,}, not {total:,}")
        if self.league and self.snapshots < 2:
            raise OptionError("--league needs two or more --snapshots to play against")
        if self.league and self.playouts:
            raise OptionError("--playouts stand in for all opponents, so there can be no --league")
        if self.against is not None and (self.algorithm != "ppo" or self.league or self.playouts):
            raise OptionError(
                "--against needs ppo, with no --league or --playouts, as all else imagines other opponents"
            )
        if self.network is not None and self.weights:
            raise OptionError("--weights is for the built-in network; your own can load its parameters when it is made")


@dataclass(frozen=True)
class PPOSettings(Settings):
    algorithm = "ppo"

    epochs: int = setting(1, "Passes over each rollout", least=1)
    clip: float = setting(0.2, "How far an action's probability ratio may move from 1")
    entropy: float = setting(0.05, "Weight of the entropy bonus at the start; it falls to zero")
    anchor: float = setting(0.05, "Weight of the pull towards earlier versions")
    anchor_rate: float = setting(0.02, "How far their average moves towards the network after a rollout", most=1)


@dataclass(frozen=True)
class AlphaZeroSettings(Settings):
    algorithm = "alphazero"

    simulations: int = setting(16, "For each move", least=1)
    value_scale: float = setting(0.1, "How much the search trusts values over priors", least=0.001)
    window: int = setting(16, "How many of the latest rollouts are learnt from", least=1)
    reuse: int = setting(3, "How often a sample is learnt from, on average", least=1)
    temperature: float = setting(1.0, "Of the search's priors: above 1, unlikely actions stay in view", least=1)


@dataclass(frozen=True)
class TablebaseSettings(Settings):
    algorithm = "tablebase"

    positions: int = setting(1_000_000, "How many are drawn from the tablebase to start from", least=1, most=10**7)
    window: int = setting(8, "How many of the latest rollouts are learnt from", least=1)
    reuse: int = setting(1, "How often a sample is learnt from, on average", least=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.league or self.playouts:
            raise OptionError("a tablebase has the exact answers, so it takes no --league or --playouts")


AnySettings = TypeVar("AnySettings", bound=Settings)
ALGORITHMS: dict[str, type[Settings]] = {
    kind.algorithm: kind for kind in (PPOSettings, AlphaZeroSettings, TablebaseSettings)
}


def flags_of(kind: type[Settings]) -> dict[str, dataclasses.Field[Any]]:
    """All settings but the game and its options."""
    return {entry.name: entry for entry in dataclasses.fields(kind) if entry.metadata}


def _checked(entry: dataclasses.Field[Any], value: Any) -> Any:
    """As a plain Python value, which a checkpoint can hold."""
    plain: type = type(entry.default)
    kind, described = _KINDS[plain]
    least, most = entry.metadata["range"]
    if kind is numbers.Integral and isinstance(value, float) and value.is_integer():  # such as steps=1e6
        value = int(value)
    if not isinstance(value, kind):
        raise OptionError(f"{flag_of(entry.name)} must be {described}, not {quote(value)}")
    if not least <= value <= most:
        allowed = f"{least} or more" if most == math.inf else f"from {least} to {most}"
        raise OptionError(f"{flag_of(entry.name)} must be {allowed}, not {quote(value)}")
    return plain(value)
