"""How often a policy is exactly right, on positions where the answer is known and the choice matters."""

from __future__ import annotations

import collections
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from quarterturn.agents.making import AgentLike, bind
from quarterturn.agents.player import costly_portion
from quarterturn.core import registry
from quarterturn.core.errors import printable, true_or_false, whole_number
from quarterturn.core.game import Game
from quarterturn.core.states import States
from quarterturn.evaluation.finished import leave_on
from quarterturn.evaluation.grading.questions import Question, questions
from quarterturn.evaluation.plots import draw_grades
from quarterturn.evaluation.progress import Progress, reporting
from quarterturn.evaluation.statistics import interval
from quarterturn.jit.arrays import Integers
from quarterturn.solving import exam as exams

POSITIONS, MAX_POSITIONS = 1000, 100_000
BLUNDERS = 10
_AT_ONCE = 256  # positions, for one call of the policy
_ILLEGAL = 3  # the loss of an illegal action, which is worse than any move


@dataclass(frozen=True)
class Blunder:
    """A wrong move.

    Attributes:
        position: its position's text.
        played: the move, or `"no legal move"`.
        right: the moves that were right.
    """

    position: str
    played: str
    right: tuple[str, ...]


@dataclass(frozen=True)
class Grade:
    """The result of `grade`.

    Attributes:
        accuracy: the share of the positions in which the move was right.
        interval: its 95% interval, as `(low, high)`.
        random_accuracy: what uniformly random play can expect on the same positions.
        positions: how many there were.
        blunders: the ten worst, each a `Blunder`, with the worst first.
        by_turns: in an exam, a `Grade` for each band.
        forfeits: how many of the wrong answers were no legal move at all.
        notes: a sentence if the agent's network was trained on another board.
    """

    accuracy: float
    interval: tuple[float, float]
    random_accuracy: float
    positions: int
    blunders: tuple[Blunder, ...] = field(repr=False)
    by_turns: Mapping[str, Grade] = field(default_factory=dict, repr=False, hash=False)
    forfeits: int = 0
    notes: tuple[str, ...] = ()

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Draw the accuracy in each band to `path`, a .png, .svg or .pdf. It needs the extra `analysis`."""
        plot_grades(path, {"policy": self})

    def __str__(self) -> str:
        low, high = self.interval
        whole = (
            f"{self.accuracy:.3f} right ({low:.3f} to {high:.3f}) on {self.positions:,} positions; "
            f"random play gets {self.random_accuracy:.3f}"
        ) + f"; no legal move in {self.forfeits:,}" * bool(self.forfeits)
        width = max(map(len, self.by_turns), default=0)
        bands = (f"  {band:{width}}  {part}" for band, part in self.by_turns.items())
        return "\n".join([whole, *bands, *map(printable, self.notes)])


def plot_grades(path: str | os.PathLike[str], grades: Mapping[str, Grade], title: str = "") -> None:
    """Several agents' grades in one picture."""
    bands = {name: {**whole.by_turns, "all": whole} for name, whole in grades.items()}
    chances = {band: part.random_accuracy for band, part in next(iter(bands.values())).items()}
    scores = {name: [(part.accuracy, *part.interval) for part in parts.values()] for name, parts in bands.items()}
    draw_grades(path, title, chances, scores)


def grade(
    game: str | Game,
    policy: AgentLike,
    positions: int | None = None,
    seed: int = 0,
    *,
    exam: bool = False,
    dtype: DTypeLike = "int8",
    progress: Progress | None = None,
    **options: Any,
) -> Grade:
    """Compare an agent's moves with the exact answers, in positions where some moves are right and some are wrong.

    An illegal action is a wrong move. If the agent raises, or on Ctrl-C, the error's attribute `finished` is the grade
    of the answers so far, if any.

    Args:
        game: a `Game`, or a game's name.
        policy: anything that `agent` takes.
        positions: how many; by default 1,000. They come from random games, and depend on the game and the seed alone.
            With `exam`, the default is the whole exam, and a number is rounded up to take equally many from each band.
        seed: for the positions, and for the agent's random choices.
        exam: whether to use the game's `exam`, which reaches from the opening to the end.
        dtype: of the observations that a function gets, `"int8"` or `"float32"`.
        progress: a function that is told how many more positions are done. By default a terminal shows a bar, and False
            hides it.
        **options: the game's.

    Returns:
        A `Grade`, with the accuracy, its interval and the worst blunders.

    Raises:
        QuarterturnError: if no exam ships for the game, a setting is wrong, or the agent cannot play it.

    Example:
        >>> found = qt.grade("turning_points", "greedy", exam=True, positions=140, board="4x4")
        >>> found.positions, len(found.by_turns)
        (140, 14)
    """
    game = registry.game_for(grade, game, options)
    player = bind(policy, game, seed := whole_number("seed", seed, 0), dtype=dtype, may_forfeit=True)
    count = whole_number("positions", POSITIONS if positions is None else positions, 1, MAX_POSITIONS)
    bands: list[str] = []
    unasked = questions(game, count, seed)
    if true_or_false("exam", exam):
        paper = exams.exam(game)
        player.check(paper.states[[0, -1]])  # one is the deepest: a refusal comes at once
        rows = np.arange(len(paper)) if positions is None else _part_of(paper, count, seed)
        bands, unasked, count = [paper.bands[row] for row in rows], _exam_questions(paper, rows), len(rows)

    answers: list[tuple[Question, int]] = []
    at_once = min(_AT_ONCE, costly_portion(count)) if player.is_costly else _AT_ONCE
    try:
        with reporting(progress, "positions", count) as advance:
            while asked := list(itertools.islice(unasked, at_once)):
                player.check(states := States(question.state for question in asked))
                answers += zip(asked, player.choose(states).tolist(), strict=True)
                advance(len(asked))
    except BaseException as error:
        if answers:
            finished = _marked_by_band(answers, bands, player.notes)
            leave_on(error, finished, f"the grade of the first {len(answers):,} positions")
        raise
    return _marked_by_band(answers, bands, player.notes)


def _part_of(exam: exams.Exam, count: int, seed: int) -> Integers:
    """One row from each band in turn, so that a grade that stops early is balanced too."""
    sizes, random = collections.Counter(exam.bands), np.random.default_rng(seed)
    each = -(-whole_number("positions of the exam", count, 1, len(sizes) * min(sizes.values())) // len(sizes))
    drawn = [random.permutation(np.flatnonzero(np.array(exam.bands) == band))[:each] for band in sizes]
    return np.transpose(drawn).ravel()


def _exam_questions(exam: exams.Exam, rows: Integers) -> Iterator[Question]:
    states = exam.states[rows]
    for state, mask, right in zip(states, states.action_masks(), exam.right[rows], strict=True):
        legal = np.flatnonzero(mask)
        yield Question(state, dict(zip(legal.tolist(), (1 - right[legal]).tolist(), strict=True)))


def _marked_by_band(answers: Sequence[tuple[Question, int]], bands: Sequence[str], notes: tuple[str, ...]) -> Grade:
    reached = dict.fromkeys(bands[: len(answers)])
    by_turns = {band: _marked([*itertools.compress(answers, map(band.__eq__, bands))]) for band in reached}
    return replace(_marked(answers), by_turns=by_turns, notes=notes)


def _marked(answers: Sequence[tuple[Question, int]]) -> Grade:
    chances = [[*question.losses.values()].count(0) / len(question.losses) for question, _ in answers]
    losses = [question.losses.get(action, _ILLEGAL) for question, action in answers]
    # The worst lose the most, where it was easiest not to.
    wrong = sorted(np.flatnonzero(losses).tolist(), key=lambda row: (losses[row], chances[row]), reverse=True)
    worst = {(answers[row][0].state, answers[row][1]): answers[row] for row in wrong}
    blunders = tuple(itertools.starmap(_blunder, itertools.islice(worst.values(), BLUNDERS)))
    accuracy, chance = 1 - len(wrong) / len(answers), float(np.mean(chances))
    return Grade(accuracy, interval(accuracy, len(answers)), chance, len(answers), blunders, {}, losses.count(_ILLEGAL))


def _blunder(question: Question, action: int) -> Blunder:
    state = question.state
    right = tuple(state.move(other) for other, loss in question.losses.items() if loss == 0)
    return Blunder(str(state), state.move(action) if action in question.losses else "no legal move", right)
