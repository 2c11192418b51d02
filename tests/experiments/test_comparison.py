"""Runs among the references: who counts, and what the numbers mean."""

import csv
import json

import numpy as np
import pytest

import quarterturn as qt
from quarterturn import training
from quarterturn.cli import main
from quarterturn.evaluation.spreadsheet import csv_text
from quarterturn.experiments import comparison, over_seeds
from tests.benchmarks.references import METHODS


def write_run(folder, task, seed, ladder, steps=300_000, **settings):
    folder.mkdir(parents=True)
    game = str(qt.task(task).game) if task in qt.task_names() else "other"
    (folder / "settings.json").write_text(
        json.dumps({"algorithm": "mine", "seed": seed, "task": task, "game": game} | settings)
    )
    rows = [{"steps": 0, "seconds": 0, "ladder": 0.1}, {"steps": steps, "seconds": 9, "ladder": ladder}]
    (folder / "history.csv").write_text(csv_text(rows), newline="")


@pytest.fixture
def runs(tmp_path, monkeypatch):
    """The reference has 0.4, 0.5 and 0.6 on each task. The user's method has 0.15 more on all but `doors`."""
    monkeypatch.setattr(comparison, "REFERENCES", tmp_path / "references")
    for task in qt.task_names():
        for seed, ladder in enumerate((0.4, 0.5, 0.6)):
            write_run(tmp_path / f"references/old/{task}-{seed}", task, seed, ladder)
            write_run(tmp_path / f"runs/{task}-{seed}", task, seed, ladder + 0.15 * (task != "doors"), rate=len(task))
    return tmp_path / "runs"


def numbers(result):
    return {(row["method"], row["task"], row["against"] or row["figure"]): row for row in result.rows()}


def test_a_method_gets_a_mean_for_each_task_an_aggregate_and_its_chance(runs, capsys):
    found = numbers(result := training.compare(runs / "*"))
    duel = found["mine", "duel", "ladder"]
    assert [duel[key] for key in ("value", "low", "high", "seeds")] == pytest.approx(
        [0.65, 0.4016, 0.8984, 3], abs=1e-4
    )
    assert found["old (reference)", "all", "iqm"]["value"] == pytest.approx(0.5)
    assert found["mine", "all", "old (reference)"]["value"] == pytest.approx((5 * 8 / 9 + 1 / 2) / 6)
    assert found["old (reference)", "all", "mine"]["value"] == pytest.approx((5 * 1 / 9 + 1 / 2) / 6)
    assert capsys.readouterr().out == f"{result}\n"
    assert "| mine     | old (reference) | 0.82 (" in str(result)


@pytest.mark.parametrize(
    ("task", "keywords", "cause"),
    [
        ("duel", {"steps": 284_999}, "unfinished, at 284,999"),
        ("duel", {"steps": 315_001}, "over its budget, at 315,001"),
        ("duel", {"game": "turning_points_v1()"}, "other rules"),
        ("", {}, "on no task"),
        ("go", {}, "'go' is unknown"),
        (["duel"], {}, "is unknown"),
        ("duel", {"ladder": float("nan")}, "no ladder"),
        ("duel", {"seed": 1}, "repeats the seed of"),
    ],
)
def test_a_run_that_cannot_be_compared_is_named_and_changes_nothing(task, keywords, cause, runs):
    before = training.compare(runs / "*").rows()
    write_run(runs / "odd", task, **{"seed": 9, "ladder": 1.0, "rate": 4} | keywords)
    result = training.compare(runs / "*")
    assert ([*result.left_out], result.rows()) == ([str(runs / "odd")], before)
    assert cause in str(result).splitlines()[-1]


def test_planners_stand_apart_and_other_settings_are_another_method(runs):
    write_run(runs / "search", "duel", 0, 0.9, algorithm="search", plans=True)
    write_run(runs / "tuned", "trio", 0, 0.9, rate=0.5)
    result = training.compare(runs / "*")
    found, text = numbers(result), str(result)
    assert [key for key in found if "search" in key] == [("search", "duel", "ladder")]
    assert text.index("| mine") < text.index("ladder of planners") < text.index("| search")
    assert (found["mine rate=4", "trio", "ladder"]["seeds"], found["mine rate=0.5", "trio", "ladder"]["low"]) == (
        3,
        None,
    )
    assert ("mine", "all", "iqm") not in found


def test_an_ablation_on_one_task_leaves_the_method_its_row(runs):
    for task in qt.task_names():
        write_run(runs / f"whole-{task}", task, 0, 0.5, algorithm="new", rate=0.5, opening=len(task))
    write_run(runs / "ablation", "duel", 0, 0.9, algorithm="new", rate=0.1, opening=4)
    found = numbers(training.compare(runs / "*"))
    assert (found["new rate=0.5", "all", "iqm"]["value"], found["new rate=0.1", "duel", "ladder"]["value"]) == (
        0.5,
        0.9,
    )


def test_the_interquartile_mean_weighs_tasks_alike():
    scores = [np.array([0.0, 0.1, 0.2, 0.3]), np.array([0.4, 0.6, 0.9, 1.0])]
    assert over_seeds.interquartile_mean(scores).value == pytest.approx((0.2 + 0.3 + 0.4 + 0.6) / 4)
    assert over_seeds.interquartile_mean([scores[0].repeat(5), scores[1]]).value == pytest.approx(0.375)


def test_a_few_runs_that_all_win_are_no_certainty():
    chances = [over_seeds.chance_to_beat([np.full(seeds, 0.6)], [np.full(seeds, 0.5)]) for seeds in (3, 5)]
    assert [(chance.value, chance.interval[1]) for chance in chances] == [(1, 1), (1, 1)]
    assert 0 < chances[0].interval[0] < 0.5 < chances[1].interval[0] < 0.6  # equal methods do it 1 time in 10, or 126


def test_the_intervals_over_five_seeds_cover_the_truth(monkeypatch):
    monkeypatch.setattr(over_seeds, "_RESAMPLES", 300)
    random, levels, covered = np.random.default_rng(0), np.linspace(0.4, 0.6, 6)[:, None], []
    for _ in range(300):
        ours, theirs = random.normal(levels, 0.04, (2, 6, 5))
        figures = (
            over_seeds.mean(ours[0] + 0.1),
            over_seeds.interquartile_mean(ours),
            over_seeds.chance_to_beat(ours, theirs),
        )
        covered.append([low < 0.5 < high for low, high in (figure.interval for figure in figures)])
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.035)


@pytest.mark.extra("matplotlib")
def test_the_command_draws_and_writes_and_a_name_stays_text(runs, capsys):
    write_run(runs / "odd", "duel", 0, 0.9, algorithm="=$x^$\x1b[2J")
    picture, table = runs.parent / "b.svg", runs.parent / "b.csv"
    for _ in range(2):  # it replaces its own files
        with pytest.raises(SystemExit, match="0"):
            main(["benchmark", f"{runs}/*", "--out", str(picture), "--csv", str(table)])
    assert "\x1b" not in capsys.readouterr().out
    assert all(text in picture.read_text() for text in ("old (reference)", "duel-8x8", "=$x^$"))
    with table.open(newline="") as file:
        rows = [*csv.DictReader(file)]
    assert [float(row["value"]) for row in rows] == [row["value"] for row in training.compare(runs / "*").rows()]
    assert "'=$x^$\\x1b[2J" in {row["method"] for row in rows}
    with pytest.raises(SystemExit, match="2"):
        main(["benchmark", "--csv", str(runs / "duel-0/history.csv")])


def test_every_shipped_reference_counts_and_the_best_is_far_ahead_of_random():
    result = training.compare()
    ladders = [row for row in result.rows() if row["figure"] == "ladder"]
    assert (result.left_out, {row["seeds"] for row in ladders}) == ({}, {5})
    declared = {(f"{method} (reference)", task) for method, (_, tasks) in METHODS.items() for task in tasks}
    assert {(row["method"], row["task"]) for row in ladders} == declared
    for task in qt.task_names():
        assert max(row["low"] for row in ladders if row["task"] == task) > 0.25  # `random` has under 0.2
