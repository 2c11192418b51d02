"""Masked PPO in self-play, with the same defaults for every game. `quarterturn train` suits them to the game.

python examples/selfplay_ppo.py --board 4x4 --out runs/ppo
"""

import sys

from quarterturn.cli import main
from quarterturn.training import train_with as train
from quarterturn.training.settings import PPOSettings as Settings

__all__ = ["Settings", "train"]

if __name__ == "__main__":
    main(["train", "turning_points", "--algorithm", Settings.algorithm, "--plain", *sys.argv[1:]])
