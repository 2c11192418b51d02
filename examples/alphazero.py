"""AlphaZero with Gumbel search, with the same defaults for every game. `quarterturn train` suits them to the game.

python examples/alphazero.py --board 3x3 --opening 6 --out runs/alphazero
"""

import sys

from quarterturn.cli import main
from quarterturn.training import train_with as train
from quarterturn.training.algorithms.alphazero import AlphaZeroSettings as Settings
from quarterturn.training.algorithms.imitation import augment

__all__ = ["Settings", "augment", "train"]

if __name__ == "__main__":
    main(["train", "turning_points", "--algorithm", Settings.algorithm, "--plain", *sys.argv[1:]])
