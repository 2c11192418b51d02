import json
import shutil

import pytest

import quarterturn as qt
from quarterturn import training
from quarterturn.cli import main
from quarterturn.evaluation.spreadsheet import csv_text
from quarterturn.experiments import curves
from quarterturn.experiments.curves import aligned, draw_curves, groups_of, points
from quarterturn.experiments.history import read_histories


def write_run(folder, values, algorithm="ppo", **settings):
    folder.mkdir()
    (folder / "settings.json").write_text(json.dumps({"algorithm": algorithm, "seed": 0, "clip": 0.2} | settings))
    rows = [{"steps": steps, "seconds": steps / 10, "greedy": value} for steps, value in values]
    rows[-1]["baseline"] = 0.25
    (folder / "history.csv").write_text(csv_text(rows), newline="")
    return folder


@pytest.fixture
def runs(tmp_path):
    write_run(tmp_path / "a", [(0, 0.0), (100, 1.0)])
    write_run(tmp_path / "b", [(0, 0.2), (50, 0.3), (200, 0.6)], seed=1)
    write_run(tmp_path / "c[1]", [(0, 0.0)], clip=0.1)
    write_run(tmp_path / "d", [(0, 0.0)], "alphazero")
    (tmp_path / "notes.txt").touch()
    return tmp_path


def test_runs_are_read_by_name_or_pattern_with_only_the_figures_that_they_have(runs):
    rows = training.read_runs([runs / "a", f"{runs}/[ab]"])
    assert [(row["seed"], row["steps"], row["figure"], row["value"]) for row in rows[:4]] == [
        (0, 0, "greedy", 0.0),
        (0, 100, "greedy", 1.0),
        (0, 100, "baseline", 0.25),
        (1, 0, "greedy", 0.2),
    ]
    assert len(training.read_runs(f"{runs}/*")) == 11
    assert len(training.read_runs(runs / "c[1]")) == 2


def test_runs_that_differ_only_in_their_seed_are_compared_at_the_same_steps(runs):
    groups = groups_of(read_histories(f"{runs}/*"))
    assert [*groups] == ["ppo clip=0.2", "ppo clip=0.1", "alphazero"]
    steps, values = aligned([points(run, "greedy") for run in groups["ppo clip=0.2"]])
    assert (steps.tolist(), values.round(6).tolist()) == ([0, 50, 100], [[0, 0.5, 1], [0.2, 0.3, 0.4]])


@pytest.mark.parametrize(
    ("first", "second", "sizes"),
    [
        ({"norm": False}, {}, [1, 1]),
        ({"entropy": 0}, {}, [1, 1]),
        ({"rate": 1}, {"rate": "1"}, [1, 1]),
        ({"rate": 1}, {"rate": 1.0}, [2]),
        ({"against": None}, {}, [2]),
    ],
)
def test_runs_are_pooled_only_if_their_settings_are_equal_and_none_is_lost(first, second, sizes, tmp_path):
    folders = write_run(tmp_path / "a", [(0, 0)], **first), write_run(tmp_path / "b", [(0, 0)], seed=1, **second)
    assert [*map(len, groups_of(read_histories(folders)).values())] == sizes


def test_a_task_has_other_panels_than_its_game(tmp_path, monkeypatch):
    monkeypatch.setattr(curves, "draw_sections", lambda sections, _: [section.title for section in sections])
    folders = [write_run(tmp_path / f"run{task}", [(0, 0)], game="4x4", task=task) for task in ("duel", "")]
    assert draw_curves(read_histories(folders), "png") == ["duel", "4x4"]


def test_a_history_that_an_editor_saved_reads_the_same(runs):
    before, path = training.read_runs(runs / "b"), runs / "b/history.csv"
    path.write_text(path.read_text().replace(",", ", ") + "\n,,\n", "utf-8-sig")
    assert training.read_runs(runs / "b") == before


def test_names_are_read_as_they_are_spelt(runs):
    (runs / "a/history.csv").write_bytes(csv_text([{"steps": 0, "seconds": 0, "loss²": 4, "loss2": 3}]).encode())
    assert {row["figure"]: row["value"] for row in training.read_runs(runs / "a")} == {"loss²": 4, "loss2": 3}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("history.csv", "steps;seconds\n0;0", "line 1: expected the names"),
        ("history.csv", "steps,seconds,a\n0,0,0,5", "line 2: expected 3 cells"),
        ("history.csv", "steps,seconds,note\n0,0,good", "line 2: the column 'note' takes plain numbers, not 'good'"),
        ("history.csv", "steps,seconds,a,a\n0,0,0,5", "line 1: expected the names"),
        ("history.csv", "steps,seconds,é\n0,0,0", "not UTF-8"),
        ("history.csv", "", "has no figures"),
        ("settings.json", "[]", "needs an algorithm"),
        ("settings.json", '{"algorithm": null, "seed": 0}', "needs an algorithm"),
        ("settings.json", '{"algorithm": "a", "seed": 0, "plans": "false"}', "plans true or false"),
        ("settings.json", '{"algorithm": "a",}', "damaged: .* line 1"),
    ],
)
def test_a_damaged_file_is_named(name, text, message, runs):
    (runs / "a" / name).write_text(text, "cp1252")
    with pytest.raises(qt.NotationError, match=f"{name}.*{message}"):
        training.read_runs(runs / "a")


def test_what_is_no_run_is_named(runs):
    with pytest.raises(qt.OptionError, match="no folder matches"):
        training.read_runs(f"{runs}/z*")
    with pytest.raises(qt.OptionError, match="found no run"), pytest.warns(UserWarning, match="left out"):
        training.read_runs(runs)


@pytest.mark.extra("matplotlib")
def test_the_command_draws_each_figure_and_group(runs):
    with pytest.raises(SystemExit, match="0"):
        main(["curves", f"{runs}/*", "--out", str(runs / "curves.svg")])
    picture = (runs / "curves.svg").read_text()
    assert all(text in picture for text in ("score against baseline", "ppo clip=0.2, 2 runs", "alphazero"))
    with pytest.raises(SystemExit, match="2"):
        main(["curves", f"{runs}/*", "--out", str(shutil.copy(runs / "a/history.csv", runs / "mine.svg"))])
    assert (runs / "mine.svg").read_bytes() == (runs / "a/history.csv").read_bytes()


@pytest.mark.extra("matplotlib")
def test_every_point_of_every_run_is_drawn_and_each_game_has_its_own_panels(tmp_path, monkeypatch):
    from matplotlib.figure import Figure

    write_run(tmp_path / "short", [(0, 0.0), (100, 1.0)], game="one")
    write_run(tmp_path / "long", [(0, 0.2), (200, 0.6)], game="one", seed=1)
    write_run(tmp_path / "other", [(0, 0.9)], game="two")
    histories, pictures = read_histories(f"{tmp_path}/*"), []
    del histories[0].rows[-1]["baseline"]  # of the long run
    monkeypatch.setattr(Figure, "savefig", lambda picture, *_, **__: pictures.append(picture))
    draw_curves(histories, "png")
    drawn = {
        (part.get_suptitle(), axes.get_title()): {tuple(point) for line in axes.lines for point in line.get_xydata()}
        for part in pictures[0].subfigs
        for axes in part.axes
    }
    assert drawn == {
        ("one", "score against greedy"): {(0, 0), (100, 1), (0, 0.2), (200, 0.6), (0, 0.1), (100, 0.7)},
        ("one", "score against baseline"): {(100, 0.25)},
        ("two", "score against greedy"): {(0, 0.9)},
        ("two", "score against baseline"): {(0, 0.25)},
    }
