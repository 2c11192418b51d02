"""A file of positions to begin games from."""

import os

from quarterturn.core.errors import NotationError, QuarterturnError
from quarterturn.core.game import Game, playable
from quarterturn.core.states import States
from quarterturn.records.headers import error_at
from quarterturn.records.lines import numbered_lines, plain


def read_starts(game: Game, path: str | os.PathLike[str] | None) -> States | None:
    """One position on each line that is neither blank nor a comment."""
    if path is None:
        return None
    name, states = os.fspath(path), []
    with open(path, "rb") as file:
        for number, line in numbered_lines(file, name):
            text = plain(line).strip(' \t,;"')  # as a spreadsheet saves a column
            if text and not text.startswith("#"):
                try:
                    states.append(playable(game, text))
                except QuarterturnError as error:
                    raise error_at(name, number, error.plain) from None
    if not states:
        raise NotationError(f"{name} has no position; write one on each line")
    return States(states)
