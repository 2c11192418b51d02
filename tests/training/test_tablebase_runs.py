import numpy as np
import pytest

import quarterturn as qt
from quarterturn import training
from quarterturn.agents.making import bind
from quarterturn.core.states import states_of
from quarterturn.solving import exam
from tests.training.tiny import needs_training, tiny_run

pytestmark = [needs_training, pytest.mark.slow]


def test_targets_keep_the_result_and_prefer_a_quick_win_or_a_slow_loss():
    from quarterturn.training.algorithms.tablebase import SLOWER, targets

    values = np.array([[1, 1, 0, -2], [0, -1, 0, -2], [-1, -1, -2, -2]], np.int8)
    turns = np.array([[3, 1, -1, -1], [-1, 2, -1, -1], [2, 3, -1, -1]], np.int16)
    policy, worth = targets(values, turns, discount=0.5)
    odds = np.array([[SLOWER**2, 1, 0, 0], [1, 0, 1, 0], [SLOWER, 1, 0, 0]])
    assert policy == pytest.approx(odds / odds.sum(axis=1, keepdims=True))
    assert worth.tolist() == [[0.5], [0], [-0.125]]
    assert policy.dtype == worth.dtype == np.float32


@pytest.mark.parametrize("sign", [1, -1], ids=["true values", "negated"])
def test_a_short_run_learns_to_keep_wins_unless_values_are_negated(sign, table, tmp_path, monkeypatch):
    from quarterturn.training.algorithms import tablebase

    def signed_targets(values, *rest, true=tablebase.targets):
        return true(np.where(values == -2, -2, sign * values).astype(np.int8), *rest)

    monkeypatch.setattr(tablebase, "targets", signed_targets)
    shape = {"games": 128, "channels": 16, "blocks": 1, "reuse": 2, "minibatch": 128, "learning_rate": 0.01}
    short = {"steps": 15_000, "positions": 5000, "evaluations": 1, "evaluation_games": 2, "snapshots": 0}
    run = training.train(table.game, "tablebase", out=tmp_path, **shape, **short)
    wins = table.sample(1000, turns=1, seed=99)
    keeps = table.lookup_actions(wins)[0] == 1
    by_chance = np.mean(keeps.sum(axis=1) / wins.action_masks().sum(axis=1))
    kept = keeps[np.arange(1000), qt.agent(run.evaluate, simulations=0).act(wins)].mean()
    assert (kept > by_chance + 0.1) == (sign > 0), (kept, by_chance)


def test_no_image_of_the_exam_is_learnt_from(table, tmp_path, monkeypatch):
    from quarterturn.training.learning.trainer import Trainer

    deepest = table.sample(2000, turns=(16, None), seed=0)
    images = {view.tobytes() for each in table.game.symmetries for view in each.observation(deepest.observations())}
    seen, minibatches = [], Trainer.minibatches

    def watched(trainer, samples, size):
        seen.extend(samples.observations)
        return minibatches(trainer, samples, size)

    monkeypatch.setattr(Trainer, "minibatches", watched)
    found = []
    for held_out in (None, exam.Exam(deepest, (), None, None, deepest.action_masks())):
        monkeypatch.setattr(exam, "find", lambda _, held_out=held_out: held_out)
        tiny_run(tmp_path / str(len(found)), table.game, "tablebase", positions=1000, steps=1024, threads=2)
        found.append(sum(view.tobytes() in images for view in seen))
        seen.clear()
    assert found[0] > 10
    assert found[1] == 0


def test_turning_points_is_learnt_at_every_depth_and_rarely_where_the_table_must_search(tables, tmp_path, monkeypatch):
    from quarterturn.games.turning_points.tablebase.points_plan import PointsPlan

    game, asked = qt.game("turning_points", board="3x2"), []
    table = qt.tablebase(game, build=True)
    lookup = type(table).lookup_actions
    short = {"steps": 30_000, "games": 256, "minibatch": 128, "positions": 5000, "channels": 16}
    run = tiny_run(tmp_path / "a", game, "tablebase", **short)
    grade = qt.grade(game, qt.agent(run.evaluate, simulations=0), 300)
    assert grade.accuracy > grade.random_accuracy + 0.25

    def arrows(states):
        return 6 - states.action_masks().sum(axis=1) // 4

    monkeypatch.setattr(PointsPlan, "search_time", lambda _, rows: 2000 * (arrows(states_of(game, rows)) == 3))
    monkeypatch.setattr(type(table), "lookup_actions", lambda *given: asked.extend(arrows(given[1])) or lookup(*given))
    tiny_run(tmp_path / "b", game, "tablebase", steps=4096, positions=5000)
    counts = np.bincount(asked)
    assert len(counts) == 6
    assert 0 < 3 * counts[3] < np.delete(counts, 3).min()


@pytest.mark.filterwarnings("ignore:weights that were trained on")
def test_with_focus_a_network_keeps_its_preferences_among_the_right_actions(tables, tmp_path, monkeypatch):
    from quarterturn.training.algorithms import imitation

    game, seen = qt.game("turning_points", board="3x2"), []
    qt.tablebase(game, build=True)
    monkeypatch.setattr(imitation, "augment", lambda samples, *_: seen.append(samples))
    for focus in (0, 1):
        short = {"steps": 1, "positions": 100, "bfloat16": False}
        tiny_run(tmp_path / str(focus), game, "tablebase", weights="baseline", focus=focus, **short)
    own = bind("baseline", game).evaluator(seen[0].observations, seen[0].masks)[0]
    odds = (own + 1e-9) * (seen[0].policy > 0)
    assert seen[1].policy == pytest.approx(odds / odds.sum(axis=1, keepdims=True), abs=1e-3)


def test_partners_get_the_movers_value_and_opponents_its_opposite(tables, tmp_path, monkeypatch):
    from quarterturn.training.algorithms import imitation

    game, seen = qt.game("turning_points", board="3x2", players=4, teams=2), []
    qt.tablebase(game, build=True)
    monkeypatch.setattr(imitation, "augment", lambda samples, *_: seen.append(samples.values))
    tiny_run(tmp_path, game, "tablebase", steps=1, positions=100)
    assert seen[0].any()
    assert np.array_equal(seen[0], seen[0][:, :1] * [1, -1, 1, -1])


def test_a_missing_table_says_how_to_build_it(tables, tmp_path):
    with pytest.raises(qt.QuarterturnError, match="quarterturn tablebase house_of_doors"):
        tiny_run(tmp_path / "run", "house_of_doors", "tablebase")
    assert not (tmp_path / "run").exists()
