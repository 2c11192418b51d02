import json

import numpy as np
import pytest

import quarterturn as qt
from quarterturn.cli import main
from quarterturn.evaluation.grading import questions
from tests.tablebases import SMALL

ENDGAMES = qt.game("turning_points", board="5x5")
DOORS = qt.game("house_of_doors")


@pytest.mark.parametrize("game", [ENDGAMES, DOORS], ids=lambda game: game.name)
def test_perfect_gets_all_right_and_random_play_its_share(game):
    perfect, random = (qt.grade(game, name, positions=200) for name in ("perfect", "random"))
    assert (perfect.accuracy, perfect.blunders, perfect.positions) == (1, (), 200)
    assert random.interval[0] < random.random_accuracy < random.interval[1] < 0.6


def test_blunders_really_give_the_result_away_and_the_worst_come_first():
    def result_of(state, move):
        return -qt.solve(state.play(move)).value

    losses = []
    for blunder in qt.grade(ENDGAMES, "random", positions=200).blunders:
        state = ENDGAMES.parse(blunder.position)
        moves, value = map(state.move, state.legal_actions()), qt.solve(state).value
        assert set(blunder.right) == {move for move in moves if result_of(state, move) == value}
        losses.append(value - result_of(state, blunder.played))
    assert losses == [2] * 10


def test_in_the_house_only_the_shortest_wins_are_right():
    blunders = qt.grade(DOORS, "random", positions=200).blunders
    assert blunders
    for blunder in blunders:
        state = DOORS.parse(blunder.position)
        assert blunder.right == tuple(map(state.move, qt.solve(state, turns=2).actions))


def test_positions_depend_on_the_seed_alone():
    def shown(seed):
        questions._kept.cache_clear()
        seen = []
        qt.grade(ENDGAMES, lambda boards, masks: seen.append(boards.tobytes()) or masks.argmax(1), 20, seed)
        return seen

    assert shown(1) == shown(1) != shown(2)


def test_a_game_that_cannot_be_graded_says_why(monkeypatch):
    monkeypatch.setattr(questions, "_PATIENCE", 50)
    with pytest.raises(qt.OptionError, match="no position"):
        qt.grade("house_of_doors", "random", start="random", doors=0)


def test_a_tablebase_changes_no_grade(table, monkeypatch):
    with_table = qt.grade(SMALL, "random", positions=30)
    monkeypatch.setenv("QUARTERTURN_TABLES", "nowhere")
    questions._kept.cache_clear()
    assert qt.grade(SMALL, "random", positions=30) == with_table


def test_a_policy_may_reuse_its_array_and_progress_is_reported():
    answers, steps = np.zeros(2000, np.int64), []

    def reusing(observations, masks):
        return masks.argmax(axis=1, out=answers[: len(masks)])

    grade = qt.grade("turning_points", reusing, positions=1025, board="2x2", progress=steps.append)
    assert grade == qt.grade("turning_points", lambda _, masks: masks.argmax(axis=1), positions=1025, board="2x2")
    assert sum(steps) == 1025 > max(steps)


def test_an_interrupted_grade_leaves_no_short_list_of_positions_behind():
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        qt.grade("turning_points", "random", positions=300, board="2x2", progress=interrupt)
    assert qt.grade("turning_points", "random", positions=300, board="2x2").positions == 300


def test_more_players_are_graded_from_every_seat():
    game = qt.game("turning_points", players=3, board="4x3")
    random, searching = (qt.grade(game, name, positions=60) for name in ("random", "greedy"))
    assert random.interval[0] < random.random_accuracy < random.interval[1] < searching.accuracy
    assert {question.state.mover for question in questions.questions(game, 60, 0)} == {0, 1, 2}


def test_the_command_keeps_the_grades_that_it_has_finished(capsys):
    with pytest.raises(SystemExit) as stopped:
        main(["grade", "house_of_doors", "random", "perfect", "--exam", "--json"])
    output, error = capsys.readouterr()
    assert (stopped.value.code, "quarterturn tablebase house_of_doors" in error) == (2, True)
    assert [len(grade["by_turns"]) for grade in json.loads(output).values()] == [14]
