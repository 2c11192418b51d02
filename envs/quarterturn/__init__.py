"""Board-game environments for reinforcement learning."""

import importlib
from typing import TYPE_CHECKING

from quarterturn import games as _games  # noqa: F401  (registers the built-in games)
from quarterturn import house_of_doors_v0, turning_points_v0
from quarterturn.adapters import registration as _registration  # noqa: F401  (lists them with frameworks)
from quarterturn.adapters.aec import env
from quarterturn.adapters.parallel import parallel_env
from quarterturn.core.batch import Batch, Step, batch
from quarterturn.core.errors import IllegalMove, NotationError, OptionError, QuarterturnError
from quarterturn.core.game import Game, State
from quarterturn.core.record import Record
from quarterturn.core.registry import game, game_names, register
from quarterturn.core.states import States

if TYPE_CHECKING:
    from quarterturn.agents import agent
    from quarterturn.agents.base import Agent
    from quarterturn.agents.search import search
    from quarterturn.checking.checks import check
    from quarterturn.evaluation.exploitability import exploitability
    from quarterturn.evaluation.grading.exam import exam
    from quarterturn.evaluation.grading.grade import grade
    from quarterturn.evaluation.matches.schedule import match
    from quarterturn.evaluation.tournaments.schedule import tournament
    from quarterturn.networks.weights import load_weights, save_weights
    from quarterturn.records.dataset import dataset
    from quarterturn.records.reader import read_records
    from quarterturn.solving.solve import solve
    from quarterturn.solving.tablebase.file import TablebaseError
    from quarterturn.solving.tablebase.tablebase import Tablebase, tablebase

# Imported on first use, so that a process which only steps environments starts sooner.
_LAZY = {
    "agent": "agents",
    "Agent": "agents.base",
    "search": "agents.search",
    "load_weights": "networks.weights",
    "save_weights": "networks.weights",
    "exploitability": "evaluation.exploitability",
    "check": "checking.checks",
    "exam": "evaluation.grading.exam",
    "grade": "evaluation.grading.grade",
    "match": "evaluation.matches.schedule",
    "tournament": "evaluation.tournaments.schedule",
    "dataset": "records.dataset",
    "read_records": "records.reader",
    "solve": "solving.solve",
    "TablebaseError": "solving.tablebase.file",
    "Tablebase": "solving.tablebase.tablebase",
    "tablebase": "solving.tablebase.tablebase",
}

__all__ = [
    "Agent",
    "Batch",
    "Game",
    "IllegalMove",
    "NotationError",
    "OptionError",
    "QuarterturnError",
    "Record",
    "State",
    "States",
    "Step",
    "Tablebase",
    "TablebaseError",
    "agent",
    "batch",
    "check",
    "dataset",
    "env",
    "exam",
    "exploitability",
    "game",
    "game_names",
    "grade",
    "house_of_doors_v0",
    "load_weights",
    "match",
    "parallel_env",
    "read_records",
    "register",
    "save_weights",
    "search",
    "solve",
    "tablebase",
    "tournament",
    "turning_points_v0",
]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals().setdefault(name, getattr(importlib.import_module(f"{__name__}.{_LAZY[name]}"), name))


def __dir__() -> list[str]:
    return __all__
