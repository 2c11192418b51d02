"""A file of positions to begin games from."""

import os

from quarterturn.core.errors import NotationError
from quarterturn.core.game import Game, playable
from quarterturn.core.states import States
from quarterturn.records.lines import checked, numbered_lines, prefixed


def read_starts(game: Game, path: str | os.PathLike[str] | None) -> States | None:
    """One position on each line that is neither blank nor a comment."""
    if path is None:
        return None
    name, states = os.fspath(path), []
    with open(path, "rb") as file:
        for number, line in numbered_lines(file):
            with prefixed(f"{name}, line {number}: "):
                text = checked(line.lstrip(' "')).strip(' \t,;"')  # as a spreadsheet saves a column
                if text and not text.startswith("#"):
                    states.append(playable(game, text))
    if not states:
        raise NotationError(f"{name} has no position; write one on each line")
    return States(states)
