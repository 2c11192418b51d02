"""All that another package needs to define a game. The built-in games use nothing else.

A position is an array of bytes. Its byte `MOVER` is the seat that is to move. Its byte `PHASE` is `NEW_TURN`,
`MID_TURN` while the same turn goes on, or `OVER`.

For annotations, `Bytes` is a position, `Flags` an int8 array of zeros and ones, `Integers` an int64 array and `Array`
any. `Stream` is a random stream, and `Tables` is a game's `tables`. A `Point` is `(x, y)`, and a `Shape` is a
`Polygon`, a `Line`, a `Disc` or a `Text`.
"""

from quarterturn.core.chance import roll
from quarterturn.core.defining import grid, tablebase_plan
from quarterturn.core.defining.definition import Definition
from quarterturn.core.defining.guide import Figure, Guide, Lesson
from quarterturn.core.defining.jax_rules import JaxRules
from quarterturn.core.defining.notation import words
from quarterturn.core.defining.options import Option
from quarterturn.core.defining.task_plan import TaskPlan
from quarterturn.core.errors import IllegalMove, NotationError, OptionError, one_of, quote, whole_number
from quarterturn.core.game import State
from quarterturn.core.hooks import MID_TURN, MOVER, NEW_TURN, OVER, PHASE, copy_state, win_payoff
from quarterturn.drawing import palette, shapes
from quarterturn.drawing.painter import Painter, Target
from quarterturn.drawing.palette import seat_colour
from quarterturn.drawing.shapes import Disc, Line, Point, Polygon, Shape, Text
from quarterturn.jit import bits
from quarterturn.jit.arrays import Array, Bytes, Flags, Integers, Stream, Tables
from quarterturn.jit.compiler import kernel
from quarterturn.jit.tables import TableBlock

__all__ = [  # noqa: RUF022  (by subject)
    "Definition", "JaxRules", "Option", "State", "TaskPlan", "grid", "tablebase_plan", "words",
    "IllegalMove", "NotationError", "OptionError", "one_of", "quote", "whole_number",
    "kernel", "MOVER", "PHASE", "NEW_TURN", "MID_TURN", "OVER",
    "TableBlock", "bits", "copy_state", "roll", "win_payoff",
    "Array", "Bytes", "Flags", "Integers", "Stream", "Tables",
    "Painter", "Target", "Disc", "Line", "Point", "Polygon", "Shape", "Text", "palette", "seat_colour", "shapes",
    "Guide", "Lesson", "Figure",
]  # fmt: skip
