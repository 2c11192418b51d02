"""How a game's returns can be read off its last observation, if each cell adds to them by what it shows.

Nothing declares this. It is found from random games, and so is where each seat sees each entry of an observation.
"""

import functools
from dataclasses import dataclass

import numpy as np

from quarterturn.core.game import Game
from quarterturn.core.states import States
from quarterturn.evaluation.matches.schedule import match
from quarterturn.jit.arrays import Array, Integers

_GAMES = 256


@dataclass(frozen=True, eq=False)
class Endings:
    """An ending is the `planes` of a last observation, flat. A common ending is one as seat 0 sees it."""

    planes: Integers  # those that differ from cell to cell
    point: float  # the most that one cell adds to a return
    worth: Array  # seats x entries of a common ending, in points
    to_common: Integers  # seats x entries: where a seat sees each entry of a common ending
    to_seat: Integers  # the reverse

    def common(self, views: Array, seats: Integers) -> Array:
        """From observations, or forecasts of them, that these seats have."""
        endings = views.take(self.planes, axis=-1).reshape(len(views), -1).astype(np.float32, copy=False)
        return _rearranged(endings, self.to_common, seats)

    def seen_by(self, endings: Array, seats: Integers) -> Array:
        return _rearranged(endings, self.to_seat, seats)


def _rearranged(endings: Array, sources: Integers, seats: Integers) -> Array:
    result = np.empty_like(endings)
    for seat, source in enumerate(sources):
        result[seats == seat] = endings[seats == seat].take(source, axis=1)
    return result


@functools.lru_cache(maxsize=16)
def endings_of(game: Game) -> Endings | None:
    if not game.engine.length:
        return None
    played = match(game, ["random"] * len(game.teams), _GAMES, opening=0, rotate=False).games
    finished = States(each.record.states()[-1] for each in played)
    views = np.stack([finished.observations(seat) for seat in range(game.players)])
    planes = np.flatnonzero((views != views[:, :, :1, :1]).any(axis=(0, 1, 2, 3)))
    counts = views[0][..., planes].sum(axis=(1, 2))
    shares = np.linalg.lstsq(counts, finished.returns, rcond=None)[0]
    if not shares.any() or not np.allclose(counts @ shares, finished.returns, atol=1e-6):
        return None
    # Two entries are the same one if they agree in every game, so sorting by their values in all games pairs them.
    entries = views[..., planes].reshape(game.players, _GAMES, -1)
    orders = np.array([np.lexsort(each) for each in entries])
    to_common = orders[:, np.argsort(orders[0])]
    if any((each[:, source] != entries[0]).any() for each, source in zip(entries, to_common, strict=True)):
        return None
    point = float(np.abs(shares).max())
    worth = np.tile(shares.T / point, entries.shape[2] // len(planes)).astype(np.float32)
    return Endings(planes, point, worth, to_common, np.argsort(to_common, axis=1))
