"""The exam that ships for a game."""

from typing import Any

from quarterturn.core import registry
from quarterturn.core.errors import OptionError
from quarterturn.core.game import Game
from quarterturn.solving.exam import Exam, find


def exam(game: str | Game, **options: Any) -> Exam:
    """The exam that ships for a game, which `grade` can use. It needs no tablebase.

    Args:
        game: a `Game`, or a game's name.
        **options: the game's. There is an exam for 4x4 Turning Points, and one for each push in House of Doors.

    Returns:
        The `Exam`.

    Raises:
        OptionError: if none ships for these options.

    Example:
        >>> qt.exam("turning_points", board="4x4")
        <exam of 5,600 positions in 14 bands>
    """
    game = registry.game_for(exam, game, options)
    found = find(game)
    if found is None:
        raise OptionError(f"no exam ships for {game}; grade it without one")
    return found
