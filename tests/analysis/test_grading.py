import pytest

import quarterturn as qt
from quarterturn.analysis import grading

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
        grading._exam.cache_clear()
        seen = []
        qt.grade(ENDGAMES, lambda boards, masks: seen.append(boards.tobytes()) or masks.argmax(1), 20, seed)
        return seen

    assert shown(1) == shown(1) != shown(2)


def test_a_game_that_cannot_be_graded_says_why(monkeypatch):
    with pytest.raises(qt.OptionError, match="two players"):
        qt.grade("turning_points", "random", players=3)
    monkeypatch.setattr(grading, "_PATIENCE", 50)
    with pytest.raises(qt.OptionError, match="no position"):
        qt.grade("house_of_doors", "random", start="random", doors=0)
