"""Programs written against a release keep working, and what they saved still opens."""

import json
import pickle
import shutil

import pytest

from tests.release import pins


def pinned(name):
    return json.loads((pins.DATA / f"{name}.json").read_text())


@pytest.mark.parametrize("label", pins.GAMES)
def test_released_pickles_open(label):
    opened = pickle.loads((pins.DATA / "values.pickle").read_bytes())[label]
    assert [str(value) for value in opened] == pinned("texts")[label]
    assert opened == pins.values(label)


@pytest.mark.parametrize("label", pins.GAMES)
@pytest.mark.parametrize("kind", pins.EPISODES)
def test_seeded_episodes_are_the_released_ones(kind, label):
    assert pins.digest(pins.EPISODES[kind](pins.game_of(label))) == pinned("episodes")[kind][label]


@pytest.mark.parametrize(
    "module",
    [
        "",
        *pins.MODULES,
        *(pytest.param(name, marks=pytest.mark.extra(needs)) for name, needs in pins.MODULES_WITH_EXTRAS.items()),
    ],
)
def test_released_names_take_the_released_arguments(module):
    now = pins.surface(module)
    for name, released in pinned("names")[module].items():
        assert name in now
        if released is not None:
            assert all(each in now[name] for each in released), name
            by_position = [each for each in released if each[1].startswith("POSITIONAL")]
            assert now[name][: len(by_position)] == by_position, name
            added = [each for each in now[name] if each not in released and not each[1].startswith("VAR")]
            assert all(default is not None for _, _, default in added), name


@pytest.mark.parametrize("command", pinned("flags"))
def test_commands_keep_their_flags(command):
    assert set(pinned("flags")[command]) <= set(pins.flags(command))


@pytest.mark.slow
@pytest.mark.extra("torch", "tensorboard", "matplotlib")
def test_a_released_checkpoint_resumes(tmp_path):
    import selfplay_ppo

    shutil.copy(pins.DATA / "checkpoint_v0.pt", tmp_path / "checkpoint.pt")
    settings = selfplay_ppo.Settings(
        **pins.CHECKPOINT_SETTINGS, steps=128, evaluations=1, out=str(tmp_path), resume=True
    )
    assert [row["steps"] for row in selfplay_ppo.train(settings).history] == [0, 64, 128]


def test_released_pickles_of_large_boards_open():
    for state, text in pickle.loads((pins.DATA / "large_boards.pickle").read_bytes()):
        assert state == state.game.parse(text)
