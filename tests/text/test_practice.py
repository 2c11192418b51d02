"""Problems have exact answers, and the reward marks by them."""

import json

import pytest

import quarterturn as qt
from quarterturn import text
from quarterturn.evaluation.grading.questions import Question, questions
from quarterturn.text import practice
from tests.samples import GAMES

SMALL = qt.game("turning_points", board="3x2")


def columns(rows):
    return {name: [row[name] for row in rows] for name in rows[0]}


@pytest.mark.parametrize("table", [False, True])
def test_the_right_moves_are_those_that_keep_the_result(table, tables):
    if table:
        qt.tablebase(SMALL, build=True)
    rows = text.problems(SMALL, 30, legal_moves=False, table=table)
    assert len({row["position"] for row in rows}) == 30
    for row in rows:
        state = SMALL.parse(row["position"])
        after = {state.move(action): state.play(action) for action in state.legal_actions()}
        values = {move: s.returns[state.mover] if s.is_over else -qt.solve(s).value for move, s in after.items()}
        assert row["right"] == sorted(move for move in values if values[move] == max(values.values())) != sorted(values)
        assert row["prompt"] == [
            {"role": "system", "content": text.rules(SMALL)},
            {"role": "user", "content": text.prompt(state, legal_moves=False)},
        ]


def test_the_seed_fixes_them_and_they_are_not_those_of_a_grade():
    game = qt.game("house_of_doors")
    rows = text.problems(game, 8, seed=1)
    assert rows[:4] == text.problems("house_of_doors", 4, seed=1) != text.problems(game, 4, seed=2)
    assert not {str(question.state) for question in questions(game, 8, 1)} & set(columns(rows)["position"])


def test_no_position_of_the_exam_is_a_problem(monkeypatch):
    game = qt.game("house_of_doors")
    states = [*qt.exam(game).states[:3], game.parse("c1 a1 a1N b1N")]
    offered = [Question(state, dict(zip(state.legal_actions(), [0, 1], strict=False))) for state in states]
    monkeypatch.setattr(practice, "questions", lambda *_: offered)
    assert columns(text.problems(game, 1))["position"] == [str(states[-1])]


def test_a_table_gives_deep_wins_where_the_soonest_is_right_and_draws(table):
    rows = text.problems(table.game, 150, table=True)
    assert rows[:5] == text.problems(table.game, 5, table=True) != text.problems(table.game, 5, 1, table=True)
    values, turns = table.lookup(columns(rows)["position"])
    assert (set(values), turns.max() > 4) == ({0, 1}, True)
    for row, value, left in zip(rows, values, turns, strict=True):
        state = table.game.parse(row["position"])
        if 0 < left <= 2:
            assert row["right"] == sorted(map(state.move, qt.solve(state, turns=2).actions))
        (after,), _ = table.lookup_actions([state])
        assert {after[state.action(move)] for move in row["right"]} == {value}


def test_a_missing_table_is_not_passed_over(tables):
    with pytest.raises(qt.TablebaseError, match="quarterturn tablebase"):
        text.problems(SMALL, 1, table=True)


def test_a_board_that_has_too_few_says_so():
    with pytest.raises(qt.OptionError, match=r"finds only \d+ different problems"):
        text.problems("turning_points", 100, board="2x1")


def test_rewards_for_rows_of_several_games_after_a_trip_through_json():
    games = [SMALL, GAMES["hexagon"], GAMES["teams-holes"], GAMES["doors-random"]]
    rows = json.loads(json.dumps([text.problems(game, 1)[0] for game in games]))
    states = [game.parse(row["position"]) for game, row in zip(games, rows, strict=True)]
    right = [row["right"][0] for row in rows]
    legal = [[state.move(action) for action in state.legal_actions()] for state in states]
    wrong = [min(set(moves) - set(row["right"])) for moves, row in zip(legal, rows, strict=True)]

    def rewards(completions):
        return set(text.reward(completions=completions, trainer_state=None, **columns(rows)))

    assert (rewards(right), rewards(wrong), rewards(["z9N"] * 4), rewards(["Pass."] * 4)) == ({1}, {0}, {-1}, {-1})
    assert rewards([[{"role": "assistant", "content": move}] for move in right]) == {1}
    assert rewards([[{"role": "assistant", "content": [{"type": "text", "text": move}]}] for move in right]) == {1}
    assert rewards([[{"role": "assistant", "reasoning_content": move}] for move in right]) == {-1}
    assert rewards([None] * 4) == rewards([" ".join(moves) for moves in legal]) == {-1}
    assert rewards([[{"role": "tool", "content": move}] for move in right]) == {-1}
    said = [{"role": "assistant", "content": move} for move in wrong]
    assert rewards([[own, {"role": "tool", "content": move}] for own, move in zip(said, right, strict=True)]) == {0}


@pytest.mark.parametrize(
    ("completions", "change", "cause"),
    [
        (["a1N"], {"position": []}, "column 'position'"),
        (["a1N"], {"game": "turning_points"}, "column 'game'"),
        (["a1N"], {"game": ["turning_points"]}, "as text.problems wrote it"),
        ([[1, 2]], {}, "text or a list of messages"),
    ],
)
def test_a_fault_in_the_columns_is_not_taken_for_a_bad_reply(completions, change, cause):
    with pytest.raises(qt.QuarterturnError, match=cause):
        text.reward(completions, **columns(text.problems(SMALL, 1)) | change)


@pytest.mark.parametrize("right", [str, lambda moves: moves[0], lambda _: None, lambda moves: [*moves, "z9Q"]])
def test_a_bad_list_of_right_moves_is_not_blamed_on_the_model(right):
    (row,) = text.problems(SMALL, 1)
    with pytest.raises(qt.QuarterturnError, match="the column 'right' must"):
        text.reward([f"Answer: {row['right'][0]}"], **columns([row | {"right": right(row["right"])}]))
