"""What users saved with any release opens, whole."""

import pickle
import shutil

import numpy as np
import pytest

import quarterturn as qt
from quarterturn import training
from tests.release import pins
from tests.release.pins import FIRST, LAST, RELEASES, SECOND, pinned

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
each_later_release = pytest.mark.parametrize("release", RELEASES[1:], ids=lambda folder: folder.name)
needs_training = pytest.mark.extra("torch", "tensorboard", "matplotlib")


def unpickled(release, name):
    return pickle.loads((release / f"{name}.pickle").read_bytes())


@each_release
def test_pickles_of_games_states_and_records_open(release):
    opened = unpickled(release, "values")
    assert {label: [str(value) for value in values] for label, values in opened.items()} == pinned(release, "texts")
    assert opened == {label: pins.values(label) for label in opened}


@each_release
def test_pickles_of_large_boards_open(release):
    for state, text in unpickled(release, "large_boards"):
        assert (state, str(state)) == (state.game.parse(text), text)


@each_later_release
def test_pickles_of_many_states_open(release):
    opened = unpickled(release, "states")
    assert opened == {label: pins.many_states(label) for label in opened}


@each_release
def test_records_open(release, tmp_path):
    texts = pinned(release, "texts")
    (tmp_path / "games.txt").write_text("\n".join(record for *_, record in texts.values()))
    assert list(qt.read_records(tmp_path / "games.txt")) == [pins.values(label)[-1] for label in texts]


@each_later_release
def test_a_record_keeps_its_agents(release):
    expected = pins.record_with_agents()
    for record in (unpickled(release, "record"), *qt.read_records(release / "record.txt")):
        assert (record, record.agents, record.opening) == (expected, expected.agents, expected.opening)


@pytest.mark.parametrize(("release", "name"), [(SECOND, "table"), (LAST, "table"), (LAST, "points table")])
def test_a_tablebase_gives_the_released_answers(release, name, monkeypatch):
    monkeypatch.setenv("QUARTERTURN_TABLES", str(release))
    assert pins.table_answers(pins.TABLE_GAMES[name]) == pinned(LAST, "answers")[name]


@each_later_release
@pytest.mark.parametrize(
    "name", ["run/weights.npz", pytest.param("weights.onnx", marks=pytest.mark.extra("onnx", "onnxruntime"))]
)
def test_a_network_gives_the_released_answers(release, name):
    np.testing.assert_allclose(pins.network_answers(release / name), pinned(release, "answers")[name], atol=1e-5)


def test_the_history_and_settings_of_a_run_give_the_released_rows():
    released = [row | {"run": str(LAST / "run")} for row in pinned(LAST, "answers")["rows"]]
    assert [{name: row[name] for name in released[0]} for row in training.read_runs(LAST / "run")] == released


@pytest.mark.slow
@needs_training
@pytest.mark.parametrize(
    ("checkpoint", "algorithm", "board", "steps"),
    [
        (FIRST / "checkpoint_v0.pt", "ppo", "3x2", 64),
        (LAST / "checkpoints/alphazero.pt", "alphazero", "3x2", 128),
        (LAST / "checkpoints/lookahead.pt", "lookahead", "6x6", 128),
        (LAST / "checkpoints/playouts.pt", "playouts", "3x2", 128),
        (LAST / "checkpoints/tablebase.pt", "tablebase", "3x2", 128),
    ],
    ids=lambda value: getattr(value, "stem", ""),
)
def test_a_checkpoint_resumes(checkpoint, algorithm, board, steps, tmp_path, monkeypatch):
    monkeypatch.setenv("QUARTERTURN_TABLES", str(LAST))
    shutil.copy(checkpoint, tmp_path / "checkpoint.pt")
    unsaved = {"games": 8, "horizon": 4, "evaluations": 1} if checkpoint.parent == FIRST else {}
    run = training.train("turning_points", board=board, out=tmp_path, resume=True, steps=2 * steps, **unsaved)
    assert [row["steps"] for row in run.history] == [0, steps, 2 * steps]
    assert (run.settings.algorithm, run.settings.channels, run.settings.games) == (algorithm, 4, 8)


@pytest.mark.slow
@needs_training
@each_later_release
def test_a_run_with_a_league_resumes(release, tmp_path):
    folder = shutil.copytree(release / "run", tmp_path / "run")
    run = training.train("turning_points", board="3x2", out=folder, steps=256, resume=True)
    assert [row["steps"] for row in run.history] == [0, 128, 256]
    assert len(run.league.members) == len(run.snapshots) == 3
    assert [path.read_bytes() for path in run.snapshots[:2]] == [
        path.read_bytes() for path in sorted(release.glob("run/snapshots/*"))
    ]
    if release == LAST:
        assert [row.get("my figure") for row in run.history] == [0.25, 0.25, None]
