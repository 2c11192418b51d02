"""What the page must know of a game that does not change with its position."""

import contextlib
from os.path import commonprefix

from quarterturn.agents.names import short_names
from quarterturn.core import registry
from quarterturn.core.defining.options import options_as_text
from quarterturn.core.errors import QuarterturnError
from quarterturn.core.game import Game
from quarterturn.core.record import Record
from quarterturn.viewer.figures import badges
from quarterturn.viewer.opponents import HUMAN, Opponents
from quarterturn.viewer.questions import Json

_MENU_WIDTH = 16  # characters


def describe(record: Record, opponents: Opponents) -> Json:
    game, states = record.game, record.states()
    agents = [HUMAN, *opponents.names(game)]
    names = list(dict.fromkeys([*agents, *(record.agents or ())]))
    return {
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
        "chosen": _chosen_options(game),
        "movers": [state.mover for state in states[:-1]],
        "players": game.players,
        "badges": badges(game),
        "agents": agents,
        "networks": opponents.networks(game),
        "labels": dict(zip(names, _labels(names), strict=True)),
        "solvable": game.players == 2,
        "hasGuide": game._engine.definition.guide() is not None,
    }


def form_of(game: Game) -> Json:
    """The common boards that the dialog offers, and what it calls the options."""
    guide, chosen = game._engine.definition.guide(), _chosen_options(game)
    boards = {name: options_as_text(options) for name, options in guide.boards.items()} if guide else {}
    return {
        "boards": [{"name": name, "options": each, "isChosen": each == chosen} for name, each in boards.items()],
        "optionLabels": dict(guide.labels) if guide else {},
    }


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
