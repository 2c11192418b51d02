"""Masked PPO in self-play, with the same defaults for every game. `quarterturn train` suits them to the game.

python examples/selfplay_ppo.py --board 4x4 --out runs/ppo
"""

from quarterturn.cli.commands.train import run_as_script
from quarterturn.training import train_with as train
from quarterturn.training.settings import PPOSettings as Settings

__all__ = ["Settings", "train"]

if __name__ == "__main__":
    run_as_script(Settings, __doc__)
