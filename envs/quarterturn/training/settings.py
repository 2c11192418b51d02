"""What every run can be told. Each algorithm adds its own settings, and `plan` decides what a run gets."""

import dataclasses
import math
import numbers
import os
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar

from quarterturn.agents.base import MAX_OPENING, Agent
from quarterturn.core.errors import OptionError, quote
from quarterturn.core.game import Game, build
from quarterturn.core.states import Starts

GROUPS = COMMON, FIGURES, NETWORK, MACHINE, LEARNING = "The run", "Figures", "Network", "Machine", "Learning"
SHORT, LONG = 9, 20  # actions in a whole game

_KINDS = {bool: (bool, "True or False"), int: (numbers.Integral, "a whole number"), float: (numbers.Real, "a number")}


def setting(default: Any, description: str, least: float = 0, most: float = 10**6, group: str = LEARNING) -> Any:
    return field(default=default, metadata={"help": description, "range": (least, most), "group": group})


_SHARED: dict[str, tuple[str, float, float]] = {
    "opening": ("Each game opens with up to this many random actions", 0, MAX_OPENING),
    "max_cycles": ("Truncate self-play after this many rounds, opening included; 0 is the game's limit", 0, 10**9),
    "discount": ("For each action; below 1 it favours quick wins", 0, 1),
    "trace": ("Lambda of the returns", 0, 1),
    "league": ("Share of the games that are played against earlier snapshots", 0, 1),
    "playouts": ("Random continuations of each position, by which it is judged", 0, 2**22),
    "window": ("How many of the latest rollouts are learnt from", 1, 10**5),
    "reuse": ("How often a sample is learnt from, on average", 1, 1000),
}


def shared(name: str, default: float) -> Any:
    """A setting that means the same in each algorithm that has it."""
    return setting(default, *_SHARED[name])


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


@dataclass(frozen=True)
class Settings:
    """The defaults here take no account of the game. `suited` gives those that do."""

    algorithm: ClassVar[str]
    summary: ClassVar[str]  # what it does, for the first lines of a run

    game: str | Game = "turning_points"
    options: dict[str, Any] = field(default_factory=dict)
    out: str | os.PathLike[str] = setting("runs/latest", "Folder for the run's files", group=COMMON)
    resume: bool = setting(False, "Carry on from the checkpoint in --out, if there is one", group=COMMON)
    weights: str | os.PathLike[str] = setting("", "Start from this .npz file or baseline", group=COMMON)
    minutes: float = setting(10.0, "How long to train, without compiling and evaluation", 0.001, math.inf, COMMON)
    steps: int = setting(0, "If above 0, train for this many actions instead, which is repeatable", 0, math.inf, COMMON)
    seed: int = setting(0, "Seed for all that is random", 0, 2**63 - 1, COMMON)
    device: str = setting("cpu", "Where PyTorch computes, such as cpu or cuda", group=MACHINE)
    threads: int = setting(1, "PyTorch threads in each process", 1, 1024, MACHINE)
    bfloat16: bool = setting(False, "Learn in 16 bits: faster where the processor can, slower elsewhere", group=MACHINE)
    dense: bool = setting(False, "Fully connected layers, not convolutions", group=NETWORK)
    channels: int = setting(32, "Width of the network", 1, 1024, NETWORK)
    blocks: int = setting(2, "Residual blocks in the network", 0, 64, NETWORK)
    games: int = setting(256, "Games that each process plays at once", 1, 10**7)
    horizon: int = setting(16, "Actions in each game between updates: one rollout", least=1)
    _: KW_ONLY
    minibatch: int = setting(256, "Samples in a gradient step", 1, 10**9)
    learning_rate: float = setting(2e-3, "At the start; it falls to zero", most=10**9)
    block_rate: float = setting(1.0, "How many times faster the built-in network's blocks learn than its other layers")
    block_decay: float = setting(0.0, "Weight decay in those blocks", most=1)
    shaped: bool = setting(False, "Learn from the game's shaped rewards, if it declares any")
    small_boards: float = setting(0.0, "Share of the run that is spent first on the game's smaller boards", most=0.95)
    starts: Starts = setting(None, "Begin training games at positions from this file, one on each line", group=COMMON)
    half: bool = setting(False, "Write .npz files in 16 bits, at half the size", group=NETWORK)
    network: Callable[[Game], Any] | None = setting(None, "module:Class, your own torch.nn.Module", group=NETWORK)
    evaluations: int = setting(10, "How many in a run; each also writes the checkpoint", least=1, group=FIGURES)
    evaluation_games: int = setting(200, "The most games or positions for each figure", 1, 100_000, FIGURES)
    snapshots: int = setting(0, "How many to keep, for the league and the closing tournament", 0, 50, FIGURES)
    measure: Callable[[Agent], Mapping[str, float]] | None = setting(
        None, "module:function, from the network as an agent to a dict of your own figures", group=FIGURES
    )
    progress: bool = setting(True, "Print the plan, the figures and a progress bar", group=FIGURES)

    def __post_init__(self) -> None:
        for name, entry in flags_of(type(self)).items():
            object.__setattr__(self, name, checked(entry, getattr(self, name)))

    @classmethod
    def suited(cls, game: Game) -> dict[str, Any]:
        """What to use for this game in place of the plain defaults."""
        raise NotImplementedError

    def check(self, game: Game) -> None:
        """Raise unless the algorithm can learn this game with these settings."""

    def idle(self) -> dict[str, str]:
        """The algorithm's own settings that the others leave without effect, each with the cause."""
        return {}

    def heads(self) -> tuple[str, ...]:
        """What the built-in network predicts only in order to learn: "ending", "gain", both or neither."""
        return ()

    def rollouts_held(self) -> int:
        """How many are in memory at once."""
        return 1


def flags_of(kind: type[Settings]) -> dict[str, dataclasses.Field[Any]]:
    """All settings but the game and its options."""
    return {entry.name: entry for entry in dataclasses.fields(kind) if entry.metadata}


def checked(entry: dataclasses.Field[Any], value: Any) -> Any:
    """A number or a truth value as a plain Python one, which a checkpoint can hold. Others stay as they are."""
    plain: type = type(entry.default)
    if plain not in _KINDS:
        return value
    kind, described = _KINDS[plain]
    least, most = entry.metadata["range"]
    if kind is numbers.Integral and isinstance(value, float) and value.is_integer():  # such as steps=1e6
        value = int(value)
    if not isinstance(value, kind):
        raise OptionError(f"{flag_of(entry.name)} must be {described}, not {quote(value)}")
    if not least <= value <= most:
        allowed = f"{least} or more" if most == math.inf else f"from {least} to {most:,}"
        raise OptionError(f"{flag_of(entry.name)} must be {allowed}, not {quote(value)}")
    return plain(value)


def length_of(game: Game) -> int:
    """The most actions in a whole game, or 0 if that is not known."""
    definition = game.definition
    return (definition.max_actions(2**31) or 0) if definition.always_ends else 0


def with_shaped_rewards(game: Game) -> Game:
    definition = game.definition
    return build(type(definition), {**game.options, **definition.shaped_rewards})


def smaller_games(game: Game) -> list[Game]:
    definition = game.definition
    return [build(type(definition), options) for options in definition.smaller_boards()]
