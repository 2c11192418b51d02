"""The agents of a match or a tournament, each bound to the game for every seat that it may take."""

import os
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from quarterturn.agents.agent import Agent
from quarterturn.agents.making import AgentLike, agent, bind
from quarterturn.agents.names import distinct_names
from quarterturn.agents.player import Player
from quarterturn.core.errors import OptionError, quote
from quarterturn.core.game import Game

TeamLike: TypeAlias = AgentLike | Sequence[AgentLike]


class Entry(NamedTuple):
    """What a user gave for one side: an agent for the whole team, or one for each of its seats."""

    name: str
    members: list[tuple[object, Agent]]  # each with what tells it from another of its name

    @property
    def is_team(self) -> bool:
        return len(self.members) > 1


class Side(NamedTuple):
    name: str
    players: tuple[Player, ...]  # for each seat
    labels: tuple[str, ...]  # what records call them


def entry_of(spec: TeamLike, teams: Iterable[tuple[int, ...]], dtype: DTypeLike) -> Entry:
    """It must fit each of these `teams`."""
    given: Sequence[Any] = [spec]
    if isinstance(spec, Sequence) and not isinstance(spec, str):
        given = spec
        for seats in set(map(len, teams)) - {len(spec)}:
            size = f"{seats} seat{'s' * (seats > 1)}"
            raise OptionError(f"a team here has {size}, so it takes one agent or that many, not {quote(spec)}")
    keys = [each if isinstance(each, str | os.PathLike) else id(each) for each in given]
    made = {key: agent(each, dtype=dtype) for key, each in dict(zip(keys, given, strict=True)).items()}
    return Entry(" + ".join(made[key].name for key in keys), [(key, made[key]) for key in keys])


def sides_of(game: Game, entries: Sequence[Entry], random: np.random.Generator, may_forfeit: bool) -> list[Side]:
    """In records, two agents that merely share a name, as lambdas do, are told apart by a number."""
    keys = [[(key, each.name if entry.is_team else entry.name) for key, each in entry.members] for entry in entries]
    named = dict.fromkeys(key for own in keys for key in own)
    labels, sides = dict(zip(named, distinct_names(name for _, name in named), strict=True)), []
    for entry, own in zip(entries, keys, strict=True):
        players = [
            bind(each, game, int(random.integers(2**63)), name=name, may_forfeit=may_forfeit)
            for (_, each), (_, name) in zip(entry.members, own, strict=True)
        ]
        places = [team.index(seat) % len(players) for seat, team in enumerate(game.engine.allies)]
        sides.append(Side(entry.name, tuple(players[at] for at in places), tuple(labels[own[at]] for at in places)))
    return sides
