"""What an alpha-beta search needs before it begins: its memory, and an idea of its size."""

from typing import NamedTuple

import numpy as np

from quarterturn.core.errors import OptionError
from quarterturn.core.game import Game, State, row_of
from quarterturn.solving import alphabeta_kernels as kernels

MAX_DEPTH = 120  # whole turns
QUICK_LINES = 6  # log10 of the lines of play up to which a search ends before anybody could interrupt it
_MAX_LINES = 16  # and past which it would not end in minutes
_PLIES_PER_TURN = 4


class Survey(NamedTuple):
    lines: float  # log10 of about how many lines of play there are
    length: int  # the turns that the longest one seen lasts


def new_work(game: Game, depth: int, table_bytes: int, uses_heuristic: bool) -> kernels.Work:
    plies = _PLIES_PER_TURN * depth + 16
    buckets = max(1, table_bytes // (kernels.BUCKET * kernels.ENTRY.itemsize))
    status = np.zeros(5, np.int64)
    status[kernels.KEEPS_SCORE] = game.definition.objective == "margin"
    status[kernels.USES_HEURISTIC] = uses_heuristic
    try:
        table = np.zeros(buckets * kernels.BUCKET, kernels.ENTRY)
    except MemoryError:
        raise OptionError(f"there is no memory for a table of {table_bytes >> 20:,} megabytes; ask for fewer") from None
    return kernels.Work(
        stack=np.empty((plies, game.definition.state_size), np.uint8),
        ranked=np.empty((plies, game.num_actions), np.int64),
        history=np.zeros((game.players, game.num_actions), np.int64),
        table=table,
        status=status,
    )


def survey(state: State, depth: int = MAX_DEPTH) -> Survey:
    root = row_of(state)
    return Survey(*state.game.engine.run(kernels.survey, root, np.empty_like(root), np.zeros(1, np.uint64), depth))


def too_large(lines: float) -> str | None:
    if lines <= _MAX_LINES:
        return None
    return f"there are about 1e{lines:.0f} lines of play to search, and the limit is 1e{_MAX_LINES}"


def is_two_sided(game: Game) -> bool:
    return len(game.teams) == 2


def not_two_sided(game: Game) -> str | None:
    return None if is_two_sided(game) else f"for two players or two teams, not {len(game.teams)}"
