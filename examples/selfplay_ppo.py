"""Masked PPO in self-play, with the same defaults for every game. `quarterturn train` suits them to the game.

python examples/selfplay_ppo.py --board 4x4 --out runs/ppo
"""

import sys
from dataclasses import dataclass

from quarterturn.cli import main
from quarterturn.training import train_with as train
from quarterturn.training.algorithms.ppo import PPOSettings
from quarterturn.training.settings import shared

__all__ = ["Settings", "train"]


@dataclass(frozen=True, kw_only=True)
class Settings(PPOSettings):
    """With `playouts` above 0, the run learns from those, and not from its games' results."""

    playouts: int = shared("playouts", 0)


if __name__ == "__main__":
    main(["train", "turning_points", "--algorithm", Settings.algorithm, "--plain", *sys.argv[1:]])
