"""What every run can be told. Each algorithm adds its own settings, and `plan` decides what a run gets.

A field that `setting` makes is a keyword of `train`, a flag of the command and an entry of settings.json.
"""

import dataclasses
import math
import numbers
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from quarterturn.agents.making import AgentLike
from quarterturn.agents.table import MAX_OPENING
from quarterturn.core.errors import OptionError, quote
from quarterturn.core.game import Game, build
from quarterturn.core.states import States
from quarterturn.experiments.figure import GAMES
from quarterturn.experiments.journal import EVALUATIONS, Measure
from quarterturn.machine import free_memory

RUN, FIGURES, NETWORK, MACHINE, LEARNING = "The run", "Figures", "The built-in network", "Machine", "Learning"
SHORT, LONG = 9, 20  # actions in a whole game

_KINDS = {bool: (bool, "True or False"), int: (numbers.Integral, "a whole number"), float: (numbers.Real, "a number")}


def setting(
    default: Any,
    description: str,
    least: float = 0,
    most: float = 10**6,
    group: str = LEARNING,
    *,
    is_saved: bool = True,  # or else it belongs to one command, and not to the run
    may_change: bool = True,  # when the run is resumed
) -> Any:
    """A default of None marks an object. Only its name is saved, so a resumed run must be given it again."""
    facts = {"help": description, "range": (least, most), "group": group, "saved": is_saved, "may change": may_change}
    return field(default=default, metadata=facts)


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


def shared(name: str, default: float, may_change: bool = True) -> Any:
    """A setting that means the same in each algorithm that has it."""
    return setting(default, *_SHARED[name], may_change=may_change)


@dataclass(frozen=True)
class Settings:
    """An algorithm is a subclass, with `suited` and `learn`. The defaults here take no account of the game."""

    algorithm: ClassVar[str]
    summary: ClassVar[str]  # what it does, for the first lines of a run
    plans: ClassVar[bool] = True  # whether it tries actions outside its own games

    game: Game
    task: str = setting("", "Train on this task of the benchmark, in place of a game", group=RUN, may_change=False)
    out: str | os.PathLike[str] = setting("runs/latest", "Folder for the run's files", group=RUN, is_saved=False)
    resume: bool = setting(False, "Carry on from the checkpoint in --out, if there is one", group=RUN, is_saved=False)
    weights: str | os.PathLike[str] = setting("", "Start from this .npz file or baseline", group=RUN, may_change=False)
    network: Callable[[Game], Any] | None = setting(
        None, "module:Class, your own torch.nn.Module", group=RUN, may_change=False
    )
    minutes: float = setting(10.0, "How long to train, without compiling and evaluation", 0.001, math.inf, RUN)
    steps: int = setting(0, "If above 0, train for this many actions instead, which is repeatable", 0, math.inf, RUN)
    seed: int = setting(0, "Seed for all that is random", 0, 2**63 - 1, RUN, may_change=False)
    starts: States | None = setting(None, "Begin training games at the positions in this file's lines", group=RUN)

    evaluations: int = setting(EVALUATIONS, "How many in a run; each writes the checkpoint", least=1, group=FIGURES)
    evaluation_games: int = setting(GAMES, "Games or positions for each figure", 1, 100_000, FIGURES)
    snapshots: int = setting(0, "How many to keep, for the league and the closing tournament", 0, 50, FIGURES)
    measure: Measure | None = setting(
        None, "module:function, from the network as an agent to a dict of figures", group=FIGURES, is_saved=False
    )
    progress: bool = setting(True, "Print the plan, the figures and a progress bar", group=FIGURES, is_saved=False)

    dense: bool = setting(False, "Fully connected layers, not convolutions", group=NETWORK, may_change=False)
    channels: int = setting(32, "Width of the network", 1, 1024, NETWORK, may_change=False)
    blocks: int = setting(2, "Residual blocks in the network", 0, 64, NETWORK, may_change=False)
    block_rate: float = setting(1.0, "How many times faster the blocks learn than the other layers", group=NETWORK)
    block_decay: float = setting(0.0, "Weight decay in the blocks", most=1, group=NETWORK)
    half: bool = setting(False, "Write .npz files in 16 bits, at half the size", group=NETWORK)

    device: str = setting("cpu", "Where PyTorch computes, such as cpu or cuda", group=MACHINE, is_saved=False)
    threads: int = setting(1, "PyTorch threads in each process", 1, 1024, MACHINE, is_saved=False)
    bfloat16: bool = setting(False, "Learn in 16 bits: faster where the processor can, slower elsewhere", group=MACHINE)

    games: int = setting(256, "Games that each process plays at once", 1, 10**7)
    horizon: int = setting(16, "Actions in each game between updates: one rollout", least=1)
    minibatch: int = setting(256, "Samples in a gradient step", 1, 10**9)
    learning_rate: float = setting(2e-3, "At the start; it falls to zero", most=10**9)
    shaped: bool = setting(False, "Learn from the game's shaped rewards, if it declares any", may_change=False)
    small_boards: float = setting(0.0, "Share of the run that is spent first on the game's smaller boards", most=0.95)

    # Who plays besides the learner. These are settings only in the algorithms that declare them so.
    opening: int = field(default=0, init=False)
    league: float = field(default=0.0, init=False)
    against: AgentLike | None = field(default=None, init=False)

    @classmethod
    def suited(cls, game: Game, given: Mapping[str, Any], trained_on: Game | None) -> dict[str, Any]:
        """What to use in place of the plain defaults. `trained_on` is the game of the starting weights, if any."""
        raise NotImplementedError

    def learn(self, trainer: Any, game: Game) -> Iterator[dict[str, float]]:
        """Each step plays one rollout, learns from it, and yields the losses."""
        raise NotImplementedError

    def heads(self) -> tuple[str, ...]:
        """What the built-in network predicts only in order to learn: "ending", "gain", both or neither."""
        return ()

    def rollouts_held(self) -> int:
        """How many are in memory at once."""
        return 1

    def check(self) -> None:
        """Raise unless the game can be learnt with these settings."""
        if self.league and self.snapshots < 2:
            raise OptionError("--league needs two or more --snapshots to play against")
        if self.small_boards and (self.dense or self.network or self.starts or self.against is not None):
            raise OptionError("--small-boards cannot go with --dense, --network, --against or --starts: one board only")
        samples = self.games * self.horizon * self.rollouts_held()
        if (size := samples * (math.prod(self.game.observation_shape) + 5 * self.game.num_actions)) > free_memory():
            raise OptionError(
                f"{samples:,} samples would take {size / 1e9:,.1f} GB, which is more memory than is free; "
                "lower --games or --horizon, or else --window or --reuse"
            )

    def idle(self) -> dict[str, str]:
        """The settings that the game or the others leave without effect, each with the cause."""
        idle = {"minutes": "with --steps"} if self.steps else {}
        if self.task:
            idle["evaluation_games"] = "with --task, which has its own"
        if self.network:
            idle |= dict.fromkeys(BUILT_IN_ONLY, "with --network, as it is for the built-in one")
        elif not self.blocks:
            idle |= dict.fromkeys(("block_rate", "block_decay"), "without blocks")
        if self.shaped and not self.game.definition.shaped_rewards:
            idle["shaped"] = f"as {self.game.name} has no shaped rewards"
        if self.small_boards and not smaller_games(self.game):
            idle["small_boards"] = "as this game has no smaller boards"
        if 0 < (length := self.game.engine.length) <= self.opening:
            idle["opening"] = f"beyond {length - 1}, as a game has {length} actions at most"
        return idle

    def rewarded_game(self) -> Game:
        """The game with the rewards that are learnt from."""
        return with_shaped_rewards(self.game) if self.shaped else self.game

    def stages(self) -> list[tuple[Game, float]]:
        """Each game that is played, with the share of the run at which it ends."""
        smaller = smaller_games(self.rewarded_game()) if self.small_boards else []
        first = [(each, self.small_boards * number / len(smaller)) for number, each in enumerate(smaller, 1)]
        return [*first, (self.rewarded_game(), 1)]

    def share_done(self, steps: float, seconds: float) -> float:
        return min(1, steps / self.steps if self.steps else seconds / (60 * self.minutes))


def flags_of(kind: type[Settings]) -> dict[str, dataclasses.Field[Any]]:
    return {entry.name: entry for entry in dataclasses.fields(kind) if entry.metadata}


BUILT_IN_ONLY = [name for name, entry in flags_of(Settings).items() if entry.metadata["group"] == NETWORK]


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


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


def is_shaped(game: Game) -> bool:
    return game.definition.shaped_rewards.items() <= game.options.items()


def with_shaped_rewards(game: Game) -> Game:
    return build(type(game.definition), {**game.options, **game.definition.shaped_rewards})


def smaller_games(game: Game) -> list[Game]:
    return [build(type(game.definition), options) for options in game.definition.smaller_boards()]
