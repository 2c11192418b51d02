"""All that another package needs to define a game."""

from quarterturn.core.chance import roll
from quarterturn.core.definition import Definition
from quarterturn.core.hooks import MID_TURN, MOVER, NEW_TURN, OVER, PHASE
from quarterturn.drawing.painter import Painter, Target
from quarterturn.drawing.palette import seat_colour
from quarterturn.drawing.shapes import Disc, Line, Polygon, Shape, Text
from quarterturn.jit.compiler import kernel

__all__ = [
    "MID_TURN",
    "MOVER",
    "NEW_TURN",
    "OVER",
    "PHASE",
    "Definition",
    "Disc",
    "Line",
    "Painter",
    "Polygon",
    "Shape",
    "Target",
    "Text",
    "kernel",
    "roll",
    "seat_colour",
]
