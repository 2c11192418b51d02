"""The settings that both trainers have, and a command line made from them."""

import argparse
import dataclasses
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import quarterturn as qt

MAX_PLAYOUTS = 2**16  # of all games together, as they are played at once


def setting(default: Any, description: str, least: float = 0, most: float = math.inf) -> Any:
    return field(default=default, metadata={"help": description, "range": (least, most)})


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


@dataclass(frozen=True)
class RunSettings:
    game: str = setting("turning_points", "the game; give its options as flags, such as --board 4x4 --reward margin")
    options: dict[str, Any] = field(default_factory=dict)
    out: str = setting("runs/latest", "folder for the checkpoint, the weights, the logs and the curve")
    resume: bool = setting(False, "carry on from the checkpoint in --out")
    weights: str = setting("", "start from this weight file, which must have the same shape")
    minutes: float = setting(10.0, "how long to train, evaluation included", least=0.001)
    steps: int = setting(0, "if above 0, train for at least this many actions instead, which is repeatable")
    seed: int = setting(0, "seed for all that is random")
    device: str = setting("cpu", "where PyTorch computes, such as cpu or cuda")
    threads: int = setting(1, "PyTorch threads in each process", least=1)
    bfloat16: bool = setting(False, "16-bit convolutions: faster where the processor has them, slower elsewhere")
    dense: bool = setting(False, "fully connected layers, not convolutions: better on the smallest boards")
    channels: int = setting(32, "width of the network", least=1, most=1024)
    blocks: int = setting(2, "residual blocks in the network", most=64)
    games: int = setting(256, "games that each process plays at once", least=1)
    horizon: int = setting(16, "actions in each game between updates", least=1)
    opening: int = setting(0, "each game opens with up to this many random actions")
    max_cycles: int = setting(0, "truncate self-play after this many rounds, opening included; 0 is the game's default")
    minibatch: int = setting(256, "samples in a gradient step", least=1)
    learning_rate: float = setting(2e-3, "at the start; it falls to zero")
    discount: float = setting(1.0, "for each action; below 1 it favours quick wins", most=1)
    trace: float = setting(0.8, "lambda of the returns", most=1)
    playouts: int = setting(0, "if above 0, an action's return is the mean of this many random continuations")
    evaluations: int = setting(10, "how many in a run; each also writes the checkpoint", least=1)
    evaluation_games: int = setting(200, "games against each opponent, and positions to grade", least=1)

    def __post_init__(self) -> None:
        for entry in dataclasses.fields(self):
            value = getattr(self, entry.name)
            least, most = entry.metadata.get("range", (0, 0))
            if isinstance(value, int | float) and not least <= value <= most:
                allowed = f"{least} or more" if most == math.inf else f"from {least} to {most}"
                raise qt.OptionError(f"{flag_of(entry.name)} must be {allowed}, not {value}")
        if (total := self.games * self.playouts) > MAX_PLAYOUTS:
            raise qt.OptionError(f"--games times --playouts must be at most {MAX_PLAYOUTS:,}, not {total:,}")


Settings = TypeVar("Settings", bound=RunSettings)


def run_from_command_line(kind: type[Settings], train: Callable[[Settings], object], description: str | None) -> None:
    parser = argparse.ArgumentParser(
        description=description, allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for entry in dataclasses.fields(kind):
        if entry.metadata:
            how: dict[str, Any] = {"action": "store_true"} if entry.default is False else {"type": type(entry.default)}
            help_text = f"{entry.metadata['help']} (default: {entry.default})"
            parser.add_argument(flag_of(entry.name), default=entry.default, help=help_text, **how)
    known, rest = parser.parse_known_args()
    words = [part for word in rest for part in (word.split("=", 1) if word.startswith("--") else [word])]
    if len(words) % 2 or not all(flag.startswith("--") for flag in words[::2]):
        parser.error(f"a game's options are flags with values, such as --board 4x4, not {rest}")
    options: dict[str, Any] = {
        flag[2:]: int(text) if text.isdecimal() else text for flag, text in zip(words[::2], words[1::2], strict=True)
    }
    try:
        qt.game(known.game, **options)
    except qt.OptionError as error:
        parser.exit(2, f"{parser.prog}: {error}. --help lists the trainer's own flags.\n")
    try:
        train(kind(**vars(known), options=options))
    except (qt.QuarterturnError, OSError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")
    except KeyboardInterrupt:
        print("Stopped. The same command with --resume carries on.", file=sys.stderr)
        sys.exit(130)
