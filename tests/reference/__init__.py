"""Slow, plain rules that share no code with the package.

A position is immutable and hashable. It has `mover`, `is_over`, `winners`, `returns`, `moves()` and `play(move)`,
with moves as text, and `str` gives text that the package reads. Turning Points adds `scores`; House of Doors adds
`second`, which is true in the middle of a turn.
"""

from tests.reference import house_of_doors, turning_points

_GAMES = {"turning_points": turning_points, "house_of_doors": house_of_doors}


def position(name, text=None, **options):
    """The position that the text describes, or the start."""
    return _GAMES[name].position(text, **options)


def twin(state):
    """The same position as one of the package's States."""
    return position(state.game.name, str(state), **state.game.options)
