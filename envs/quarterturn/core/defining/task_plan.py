"""How a game declares a task of the benchmark."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class TaskPlan:
    """A task, for a definition's `tasks`. Once it is published it never changes, so a changed one gets a new name.

    Attributes:
        name: for `quarterturn.task`. No other game may use it.
        options: the game's.
        opponents: the names of the ladder's agents, the weakest first.
        games: against each opponent, for the score at the end of a run.
        steps: the actions that training may play, in all seats together.
        boards: how many of the game's random starts training may see, or 0 for all. The score is on others.
        variants: more figures by name, each with a list of changed options. It is the ladder on all those games, with
            the agent as their first team.
    """

    name: str
    options: Mapping[str, Any]
    opponents: tuple[str, ...]
    games: int = 400
    steps: int = 300_000
    boards: int = 0
    variants: Mapping[str, Sequence[Mapping[str, Any]]] = field(default_factory=dict)
