"""The tasks of the benchmark: a game, a budget and a way to score, all fixed for good."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Mapping

import numpy as np
from numpy.typing import DTypeLike

from quarterturn.agents import making
from quarterturn.agents.making import AgentLike
from quarterturn.core import registry
from quarterturn.core.defining.definition import Definition
from quarterturn.core.defining.task_plan import TaskPlan
from quarterturn.core.errors import OptionError, one_of, whole_number
from quarterturn.core.game import Game, State, build
from quarterturn.core.states import States
from quarterturn.evaluation.matches.match import Match
from quarterturn.evaluation.matches.schedule import MAX_GAMES, match, standard_opening
from quarterturn.evaluation.matches.sides import TeamLike
from quarterturn.experiments.figure import Figure, exam_figure, score_in

SLACK = 0.05  # of a budget, by which a run may miss it either way, as batches seldom fit it exactly
_DRAWN_BOARDS = 1000


class Task:
    """What to train on, for how long, and how the result is scored. Get one from `quarterturn.task`.

    Attributes:
        name: one of `task_names()`.
        game: the `Game`.
        steps: the actions that training may play, in all seats together and on whichever board.
        starts: the boards that training may see, as a `States`; or None for the game's own start.
        opponents: the names of the ladder's agents, the weakest first.
        games: how many are played against each of them.
    """

    def __init__(self, _definition: type[Definition], _plan: TaskPlan) -> None:
        self.name, self.steps, self.opponents, self.games = _plan.name, _plan.steps, _plan.opponents, _plan.games
        self.game = build(_definition, _plan.options)
        boards = [*dict.fromkeys(map(self.game.start, range(_DRAWN_BOARDS)))] if _plan.boards else []
        self.starts = States(boards[: _plan.boards]) if boards else None
        seen = {view for board in boards[: _plan.boards] for view in _views(board)}
        self._unseen = [board for board in boards if not seen & _views(board)] or None
        self._variants = {
            figure: [build(_definition, {**_plan.options, **changed}) for changed in changes]
            for figure, changes in _plan.variants.items()
        }

    def score(
        self, agent: AgentLike, seed: int = 0, games: int | None = None, *, dtype: DTypeLike = "int8"
    ) -> dict[str, Figure]:
        """Play the ladder, with the standard opening. It needs no tablebase and no PyTorch.

        Args:
            agent: anything that `quarterturn.agent` takes.
            seed: fixes the boards, the openings and the opponents' choices.
            games: against each opponent, if not the task's own number. Each other score has about as many in all.
            dtype: of the observations that a function gets, `"int8"` or `"float32"`.

        Returns:
            Each `Figure` by name. `ladder` is the mean score against all opponents, and each of them has a figure too.
            `exam` is there if the game has one. In a game of teams, `strangers` is the ladder with the opponent for a
            partner. A task may declare more, such as `alone`.

        Raises:
            QuarterturnError: if a setting is wrong, or the agent cannot play the game or gives an illegal action.

        Example:
            >>> ladder = qt.task("duel").score("greedy", games=20)["ladder"]
            >>> ladder.count, ladder.opponent
            (100, 'random greedy mcts:100 mcts:1000 baseline_v1')
        """
        ours, seed = making.agent(agent, dtype=dtype), whole_number("seed", seed, 0, 2**63 - 1)
        games = whole_number("games", self.games if games is None else games, 1, MAX_GAMES)
        seeds = np.random.default_rng(seed)  # matches that shared their openings would depend on each other

        def play(game: Game, team: TeamLike, opponent: str, parts: int = 1) -> Match:
            agents, own_seed = [team, *[opponent] * (len(game.teams) - 1)], int(seeds.integers(2**63))
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "weights that were trained on")  # a task may mean a baseline to be so
                return match(game, agents, -(-games // parts), own_seed, standard_opening(game), starts=self._unseen)

        ladder = {name: play(self.game, ours, name) for name in self.opponents}
        figures = {"ladder": score_in([*ladder.values()])} | exam_figure(self.game, ours, seed)
        for figure, variants in self._variants.items():
            figures[figure] = score_in([play(each, ours, name, len(variants)) for name in ladder for each in variants])
        if (size := len(self.game.teams[0])) > 1:
            mixed = [
                play(self.game, [ours if place == at else name for place in range(size)], name, size)
                for name in ladder
                for at in range(size)
            ]
            figures["strangers"] = score_in(mixed)
        return figures | {name: score_in([played]) for name, played in ladder.items()}

    def __repr__(self) -> str:
        return f"<task {self.name}: {self.steps:,} actions of {self.game}>"


def task(name: str | Task) -> Task:
    """A task of the benchmark. It never changes, so scores on it can be compared between papers.

    Args:
        name: one of `task_names()`. A `Task` is returned as it is.

    Returns:
        The `Task`.

    Raises:
        OptionError: if no task has that name.

    Example:
        >>> trio = qt.task("trio")
        >>> trio.game.players, trio.steps
        (3, 300000)
    """
    return name if isinstance(name, Task) else _made(one_of("task", name, task_names()))


def task_names() -> tuple[str, ...]:
    """The names of all tasks, those of games from other packages included."""
    return tuple(_declared())


def _views(board: State) -> set[bytes]:
    """Each seat's, without the planes that are the same everywhere. A board that is turned round is no new one."""
    views = map(board.observation, range(board.game.players))
    return {view[..., np.ptp(view, axis=(0, 1)) > 0].tobytes() for view in views}


@functools.cache
def _made(name: str) -> Task:
    return Task(*_declared()[name])


def _declared() -> Mapping[str, tuple[type[Definition], TaskPlan]]:
    """A game that extends another inherits none of its tasks."""
    found = {}
    for definition in registry.definitions():
        for plan in vars(definition).get("tasks", ()):
            if plan.name in found:
                raise OptionError(f"two games declare the task {plan.name!r}; rename that of {definition.name}")
            found[plan.name] = definition, plan
    return found
