"""What the page must know of a game that does not change with its position."""

import contextlib
from os.path import commonprefix

from quarterturn.agents.names import short_names
from quarterturn.core import registry
from quarterturn.core.defining.options import options_as_text
from quarterturn.core.errors import QuarterturnError
from quarterturn.core.game import Game
from quarterturn.core.record import Record
from quarterturn.solving.alphabeta import is_two_sided
from quarterturn.viewer.figures import badges, sketch
from quarterturn.viewer.opponents import HUMAN, SOLVER, Opponents
from quarterturn.viewer.questions import Json

_MENU_WIDTH = 16  # characters


def describe(record: Record, opponents: Opponents) -> Json:
    game, states = record.game, record.states()
    agents = [HUMAN, *opponents.names(game)]
    names = list(dict.fromkeys([*agents, *(record.agents or ())]))
    chosen = _chosen_options(game)
    return {
        "run": opponents.run,
        "record": {
            "game": game.name,
            "options": {"version": str(game.version), **options_as_text(game.options)},
            "position": str(record.start),
            "moves": record.moves,
            "end": record.end,
            "agents": record.agents,
            "opening": record.opening,
        },
        "text": str(record),
        "chosen": chosen,
        "board": _board_name(game, chosen),
        "isRandom": game.definition.random_start,
        "movers": [state.mover for state in states[:-1]],
        "players": game.players,
        "teams": game.teams,
        "badges": badges(game),
        "agents": agents,
        "networks": list(opponents.networks(game)),
        "networkOf": {name: opponents.network_of(name, game) for name in names},
        "own": list(opponents.own),
        "cautions": {name: f"{note}." for name, player in opponents.players(game).items() for note in player.notes},
        "labels": dict(zip(names, _labels(names), strict=True)),
        "solvable": is_two_sided(game),
        "defender": SOLVER,
        "hasGuide": game.definition.guide() is not None,
    }


def draft(game: Game, opponents: Opponents) -> Json:
    """A new game, the dialog's buttons, and what it calls the options. A button sets only the options of its `row`."""
    start, guide, boards = game.start(), game.definition.guide(), _boards(game)
    rows = _rows([set(options) for options in boards.values()])
    return describe(Record(start, ()), opponents) | {
        "sketch": sketch(start),
        "boards": [
            {"name": name, "options": boards[name], "row": sorted(row)} for name, row in zip(boards, rows, strict=True)
        ],
        "optionLabels": dict(guide.labels) if guide else {},
    }


def _boards(game: Game) -> dict[str, dict[str, str]]:
    guide = game.definition.guide()
    return {name: options_as_text(options) for name, options in guide.boards.items()} if guide else {}


def _rows(named: list[set[str]]) -> list[set[str]]:
    """Buttons that name an option in common share a row. One that names none clears the row of the button beside it."""
    rows = [next(filter(None, [*reversed(named[: index + 1]), *named]), set()) for index in range(len(named))]
    for linking in named:
        joined = linking.union(*(row for row in rows if row & linking))
        rows = [joined if row & linking else row for row in rows]
    return rows


def _board_name(game: Game, chosen: dict[str, str]) -> str:
    """For a list of games: the options that were chosen, or else what the buttons call the usual game."""
    options = options_as_text(game.options).items()
    usual = (name for name, each in _boards(game).items() if each.items() <= options)
    return ", ".join(f"{name} {text}" for name, text in chosen.items()) or next(usual, "")


def _labels(names: list[str]) -> list[str]:
    """A menu shows only the start of a long name, so what the long ones all begin with is left out."""
    labels = short_names(names)
    long = [label for label in labels if len(label) > _MENU_WIDTH]
    shared = commonprefix(long) if len(long) > 1 else ""  # noqa: RUF071  (of characters, not of folders)
    cut = len(shared) - _MENU_WIDTH // 3
    return [f"\N{HORIZONTAL ELLIPSIS}{label[cut:]}" if label in long and cut > 1 else label for label in labels]


def _chosen_options(game: Game) -> dict[str, str]:
    """As few options as give this game. In the form, the others then follow whatever a person changes."""
    chosen = options_as_text(game.options)
    for name in reversed(list(chosen)):
        fewer = {other: text for other, text in chosen.items() if other != name}
        with contextlib.suppress(QuarterturnError):
            if registry.game_from_text(game.name, {"version": str(game.version), **fewer}) == game:
                chosen = fewer
    return chosen
