"""All that another package needs to define a game."""

from quarterturn.core.chance import roll
from quarterturn.core.compiler import kernel
from quarterturn.core.definition import Definition
from quarterturn.core.hooks import MID_TURN, MOVER, NEW_TURN, OVER, PHASE

__all__ = ["MID_TURN", "MOVER", "NEW_TURN", "OVER", "PHASE", "Definition", "kernel", "roll"]
