"""Matches between agents, fair in seats and in openings."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from quarterturn.agents import AgentLike, agent
from quarterturn.agents.base import Agent
from quarterturn.analysis.statistics import interval
from quarterturn.core import registry
from quarterturn.core.batch import batch
from quarterturn.core.chance import check_seed
from quarterturn.core.episodes import MaxCycles
from quarterturn.core.errors import OptionError, quote, whole_number
from quarterturn.core.game import Game, State
from quarterturn.core.record import Record
from quarterturn.jit.arrays import Integers

MAX_GAMES = 1_000_000
MAX_OPENING = 1000
_OPENING_TRIES = 100


@dataclass(frozen=True)
class PlayedGame:
    seating: tuple[int, ...]  # for each seat, which agent took it
    returns: tuple[float, ...]  # for each seat
    winners: tuple[int, ...]  # seats; none if the game was truncated
    record: Record


@dataclass(frozen=True)
class Match:
    """Each tuple has one entry for each agent, in the order in which they were given."""

    agents: tuple[str, ...]
    scores: tuple[float, ...]  # the mean share of the win
    intervals: tuple[tuple[float, float], ...]  # 95%
    seat_scores: tuple[tuple[float, ...], ...]  # the agent's mean score in each seat
    samples: int  # independent results behind the intervals
    truncated: int
    games: tuple[PlayedGame, ...] = field(repr=False)

    @property
    def distinct(self) -> int:
        """How many of the games differ. Deterministic agents play the same ones again and again."""
        return len({(game.seating, game.record) for game in self.games})

    @property
    def warning(self) -> str | None:
        if 2 * self.distinct > len(self.games):
            return None
        return (
            f"only {self.distinct:,} of {len(self.games):,} games differ, so the intervals say little; add an opening"
        )

    def __str__(self) -> str:
        rows = zip(self.agents, self.scores, self.intervals, strict=True)
        lines = [f"{name}: {score:.3f} ({low:.3f} to {high:.3f})" for name, score, (low, high) in rows]
        lines.append(f"{len(self.games):,} games, {self.truncated:,} truncated; 95% intervals")
        return "\n".join(filter(None, [*lines, self.warning]))


def plan(players: int, games: int) -> tuple[Integers, int]:
    """The seating orders of one round, and how many rounds make at least this many games.

    Where all orders would be too many it is a Williams design: each agent has each seat, and sits just
    after each other agent, equally often.
    """
    games = whole_number("games", games, 1, MAX_GAMES)
    if math.factorial(players) <= games:
        orders = np.array(list(itertools.permutations(range(players))))
    else:
        zigzag = np.array([(seat + 1) // 2 * (1 if seat % 2 else -1) for seat in range(players)])
        orders = (zigzag + np.arange(players)[:, None]) % players
        orders = np.concatenate([orders, orders[:, ::-1]]) if players % 2 else orders
    return orders, -(-games // len(orders))


def match(
    game: str | Game,
    agents: Sequence[AgentLike],
    games: int = 400,
    seed: int | None = 0,
    opening: int = 0,
    *,
    max_cycles: MaxCycles = "default",
    dtype: DTypeLike = "int8",
    progress: Callable[[int], object] | None = None,
    **options: Any,
) -> Match:
    """Play one agent for each seat in every seating order, rounding `games` up to keep the orders even.

    Each round opens with the same `opening` random actions. `progress` is told how many more games have ended.
    """
    game = registry.game_for(match, game, options)
    if isinstance(agents, str) or not isinstance(agents, Sequence) or len(agents) != game.players:
        raise OptionError(f"a match needs a list of {game.players} agents, one for each seat, not {quote(agents)}")
    if progress is not None and not callable(progress):
        raise OptionError(f"progress must be a function of how many more games have ended, not {quote(progress)}")
    random = np.random.default_rng(check_seed(seed))
    players = [agent(spec, int(random.integers(2**63)), dtype=dtype) for spec in agents]
    for player in players:
        player.check(game)
    orders, rounds = plan(game.players, games)
    opening = whole_number("opening", opening, 0, MAX_OPENING)
    seatings = np.concatenate([random.permutation(game.players)[orders] for _ in range(rounds)])
    is_shared = opening > 0 or game._engine.definition.random_start
    openings = [_draw_opening(game, opening, random) for _ in range(rounds if is_shared else 1)]

    played: list[PlayedGame] = []
    part = min(1024, max(64, len(seatings) // 8))  # large enough for a network, small enough for a progress bar
    for first in range(0, len(seatings), part):
        rows = range(first, min(first + part, len(seatings)))
        begun = [openings[row // len(orders) % len(openings)] for row in rows]
        played += _play(game, players, seatings[rows], begun, max_cycles, progress or (lambda _: None))
    return _summarise(players, played, samples=rounds if is_shared else len(played))


def _draw_opening(game: Game, length: int, random: np.random.Generator) -> Record:
    for _ in range(_OPENING_TRIES):
        state = start = game.start(int(random.integers(2**63)))
        actions: list[int] = []
        while len(actions) < length and not state.is_over:
            actions.append(int(random.choice(state.legal_actions())))
            state = state.play(actions[-1])
        if not state.is_over:
            return Record(start, tuple(actions))
    raise OptionError(f"an opening of {length} random actions leaves nothing to play in {game}; use a shorter one")


def _play(
    game: Game,
    players: list[Agent],
    seatings: Integers,
    openings: list[Record],
    max_cycles: MaxCycles,
    progress: Callable[[int], object],
) -> list[PlayedGame]:
    count = len(seatings)
    games = batch(game, count, seed=0, max_cycles=max_cycles)
    step = games.reset([opening.start for opening in openings])
    forced: Integers = np.array([opening.actions for opening in openings], np.int64).T
    live = np.ones(count, np.bool_)
    history: list[Integers] = []
    endings: dict[int, tuple[State, int]] = {}
    while live.any():
        if len(history) < len(forced):
            actions = forced[len(history)]
        else:
            actions = np.zeros(count, np.int64)
            due = seatings[np.arange(count), step.mover]
            for index, player in enumerate(players):
                if (rows := live & (due == index)).any():
                    actions[rows] = player.choose(game, games.rows()[rows])
        history.append(actions)
        step = games.step(actions, where=live, out=step)
        ended = np.flatnonzero(step.terminated | step.truncated).tolist()
        endings.update({row: (games.position(row, final=True), len(history)) for row in ended})
        live[ended] = False
        progress(len(ended))
    played = []
    for row, (seating, moves) in enumerate(zip(seatings.tolist(), np.transpose(history).tolist(), strict=True)):
        last, length = endings[row]
        record = Record(openings[row].start, tuple(moves[:length]), truncated=not last.is_over)
        played.append(PlayedGame(tuple(seating), last.returns, last.winners, record))
    return played


def _summarise(players: list[Agent], played: list[PlayedGame], samples: int) -> Match:
    points = np.zeros((len(players), len(players)))  # agent x seat
    for game in played:
        for seat in game.winners:
            points[game.seating[seat], seat] += 1 / len(game.winners)
    seat_scores = points * len(players) / len(played)
    scores = seat_scores.mean(axis=1).tolist()
    return Match(
        agents=tuple(player.name for player in players),
        scores=tuple(scores),
        intervals=tuple(interval(score, samples) for score in scores),
        seat_scores=tuple(map(tuple, seat_scores.tolist())),
        samples=samples,
        truncated=sum(game.record.truncated for game in played),
        games=tuple(played),
    )
