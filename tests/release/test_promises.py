"""Programs written against a release keep working, and what they saved still opens."""

import json
import pickle
import shutil

import numpy as np
import pytest

import quarterturn as qt
from quarterturn import training
from tests.release import pins
from tests.release.pins import FIRST, RELEASES, SECOND

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
needs_training = pytest.mark.extra("torch", "tensorboard", "matplotlib")


def pinned(release, name):
    return json.loads((release / f"{name}.json").read_text())


def unpickled(release, name):
    return pickle.loads((release / f"{name}.pickle").read_bytes())


def entries(name):
    """Those of that file in every release, once each, as the parameters `key` and `released`."""
    found = {}
    for release in RELEASES:
        for key, value in pinned(release, name).items():
            marks = [pytest.mark.extra(pins.EXTRAS[key])] if key in pins.EXTRAS else []
            found.setdefault(f"{key}{value}", pytest.param(key, value, marks=marks, id=f"{release.name}-{key}"))
    return pytest.mark.parametrize(("key", "released"), found.values())


@each_release
@pytest.mark.parametrize("label", pins.GAMES)
def test_released_pickles_open(release, label):
    opened = unpickled(release, "values")[label]
    assert [str(value) for value in opened] == pinned(release, "texts")[label]
    assert opened == pins.values(label)


@each_release
def test_released_pickles_of_large_boards_open(release):
    for state, text in unpickled(release, "large_boards"):
        assert (state, str(state)) == (state.game.parse(text), text)


def test_released_pickles_of_many_states_open():
    assert unpickled(SECOND, "states") == {label: pins.many_states(label) for label in pins.GAMES}


def test_a_released_record_keeps_its_agents():
    expected = pins.record_with_agents()
    for record in (unpickled(SECOND, "record"), *qt.read_records(SECOND / "record.txt")):
        assert (record, record.agents, record.opening) == (expected, expected.agents, expected.opening)


@pytest.mark.parametrize("label", pins.GAMES)
@entries("episodes")
def test_seeded_episodes_are_the_released_ones(key, released, label):
    assert pins.digest(pins.EPISODES[key](pins.game_of(label))) == released[label]


@entries("names")
def test_released_names_take_the_released_arguments(key, released):
    now = pins.surface(key)
    for name, parameters in released.items():
        assert name in now
        if parameters is not None:
            if (key, name) == ("training", "train"):  # with no algorithm named, a run now chooses one
                parameters = [[*each[:2], "None"] if each[0] == "algorithm" else each for each in parameters]
            assert all(each in now[name] for each in parameters), name
            by_position = [each for each in parameters if each[1].startswith("POSITIONAL")]
            assert now[name][: len(by_position)] == by_position, name
            added = [each for each in now[name] if each not in parameters and not each[1].startswith("VAR")]
            assert all(default is not None for _, _, default in added), name


def test_results_keep_their_members():
    now = pins.result_members()
    for name, released in pinned(SECOND, "results").items():
        assert set(released) <= set(now[name]), name


@entries("flags")
def test_commands_keep_their_flags(key, released):
    assert set(released) <= set(pins.flags(key))


def test_a_released_tablebase_gives_the_released_answers(monkeypatch):
    monkeypatch.setenv("QUARTERTURN_TABLES", str(SECOND))
    assert pins.table_answers() == pinned(SECOND, "answers")["table"]


@pytest.mark.parametrize(
    "name", ["run/weights.npz", pytest.param("weights.onnx", marks=pytest.mark.extra("onnx", "onnxruntime"))]
)
def test_released_networks_give_the_released_answers(name):
    np.testing.assert_allclose(pins.network_answers(SECOND / name), pinned(SECOND, "answers")[name], atol=1e-5)


@pytest.mark.slow
@needs_training
def test_a_released_checkpoint_resumes(tmp_path):
    import selfplay_ppo

    shutil.copy(FIRST / "checkpoint_v0.pt", tmp_path / "checkpoint.pt")
    settings = selfplay_ppo.Settings(
        **pins.CHECKPOINT_SETTINGS, steps=128, evaluations=1, out=str(tmp_path), resume=True
    )
    assert [row["steps"] for row in selfplay_ppo.train(settings).history] == [0, 64, 128]


@pytest.mark.slow
@needs_training
def test_a_released_run_with_a_league_resumes(tmp_path):
    folder = shutil.copytree(SECOND / "run", tmp_path / "run")
    run = training.train("turning_points", out=folder, steps=256, resume=True, **pins.LEAGUE_SETTINGS)
    assert [row["steps"] for row in run.history] == [0, 128, 256]
    assert len(run.league.members) == len(run.snapshots) == 3
    assert [path.read_bytes() for path in run.snapshots[:2]] == [
        path.read_bytes() for path in sorted(SECOND.glob("run/snapshots/*"))
    ]
