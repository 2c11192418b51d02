"""How often a policy is exactly right, on positions where the answer is known and the choice matters."""

import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from quarterturn.agents import AgentLike, agent
from quarterturn.core import registry
from quarterturn.core.errors import OptionError, quote, true_or_false, whole_number
from quarterturn.core.game import Game, row_of
from quarterturn.core.states import rows_of
from quarterturn.evaluation.grading import exam as exams
from quarterturn.evaluation.grading.picture import draw_grades
from quarterturn.evaluation.grading.questions import Question, questions
from quarterturn.evaluation.progress import Progress, reporting
from quarterturn.evaluation.statistics import interval

POSITIONS, MAX_POSITIONS = 1000, 100_000
BLUNDERS = 10
_AT_ONCE = 256  # positions, for one call of the policy


@dataclass(frozen=True)
class Blunder:
    position: str
    played: str
    right: tuple[str, ...]


@dataclass(frozen=True)
class Grade:
    accuracy: float
    interval: tuple[float, float]  # 95%
    random_accuracy: float  # what uniformly random play can expect on the same positions
    positions: int
    blunders: tuple[Blunder, ...] = field(repr=False)  # the worst first
    by_turns: Mapping[str, "Grade"] = field(default_factory=dict, repr=False, hash=False)  # the bands of an exam

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Draw the accuracy in each band, beside that of random play."""
        plot_grades(path, {"policy": self})

    def __str__(self) -> str:
        low, high = self.interval
        whole = (
            f"{self.accuracy:.3f} right ({low:.3f} to {high:.3f}) on {self.positions:,} positions; "
            f"random play gets {self.random_accuracy:.3f}"
        )
        width = max(map(len, self.by_turns), default=0)
        return "\n".join([whole, *(f"  {band:{width}}  {part}" for band, part in self.by_turns.items())])


def plot_grades(path: str | os.PathLike[str], grades: Mapping[str, Grade], title: str = "") -> None:
    bands = {name: {**whole.by_turns, "all": whole} for name, whole in grades.items()}
    chances = {band: part.random_accuracy for band, part in next(iter(bands.values())).items()}
    scores = {name: [(part.accuracy, *part.interval) for part in parts.values()] for name, parts in bands.items()}
    draw_grades(path, title, chances, scores)


def grade(
    game: str | Game,
    policy: AgentLike,
    positions: int = POSITIONS,
    seed: int = 0,
    *,
    exam: bool = False,
    dtype: DTypeLike = "int8",
    progress: Progress | None = None,
    **options: Any,
) -> Grade:
    """Grade a policy, or any agent, on positions that depend on the game and the seed alone, or on the game's exam."""
    game = registry.game_for(grade, game, options)
    player = agent(policy, whole_number("seed", seed, 0), dtype=dtype)
    player.check(game)
    count = whole_number("positions", positions, 1, MAX_POSITIONS)
    if true_or_false("exam", exam) and count != POSITIONS:
        raise OptionError(f"the exam has its own positions, so it cannot go with positions={quote(positions)}")
    bands: tuple[str, ...] = ()
    unasked = questions(game, count, seed)
    if exam:
        paper = exams.exam(game)
        player.check_positions(game, rows_of(paper.states[[0, -1]]))  # one is the deepest: a refusal comes at once
        bands, unasked = paper.bands, _exam_questions(paper)

    answers: list[tuple[Question, int]] = []
    with reporting(progress, "positions", len(bands) or count) as advance:
        while asked := list(itertools.islice(unasked, _AT_ONCE)):
            states = np.stack([row_of(question.state) for question in asked])
            player.check_positions(game, states)
            answers += zip(asked, player.choose(game, states).tolist(), strict=True)
            advance(len(asked))
    by_turns = {band: _marked([*itertools.compress(answers, map(band.__eq__, bands))]) for band in dict.fromkeys(bands)}
    return replace(_marked(answers), by_turns=by_turns)


def _exam_questions(exam: exams.Exam) -> Iterator[Question]:
    for state, mask, right in zip(exam.states, exam.states.action_masks(), exam.right, strict=True):
        legal = np.flatnonzero(mask)
        yield Question(state, dict(zip(legal.tolist(), (1 - right[legal]).tolist(), strict=True)))


def _marked(answers: Sequence[tuple[Question, int]]) -> Grade:
    chances = [[*question.losses.values()].count(0) / len(question.losses) for question, _ in answers]
    wrong = [row for row, (question, action) in enumerate(answers) if question.losses[action]]
    # The worst lose the most, where it was easiest not to.
    wrong.sort(key=lambda row: (answers[row][0].losses[answers[row][1]], chances[row]), reverse=True)
    worst = {(answers[row][0].state, answers[row][1]): answers[row] for row in wrong}
    blunders = tuple(itertools.starmap(_blunder, itertools.islice(worst.values(), BLUNDERS)))
    accuracy = 1 - len(wrong) / len(answers)
    return Grade(accuracy, interval(accuracy, len(answers)), float(np.mean(chances)), len(answers), blunders)


def _blunder(question: Question, action: int) -> Blunder:
    state = question.state
    right = tuple(state.move(other) for other, loss in question.losses.items() if loss == 0)
    return Blunder(str(state), state.move(action), right)
