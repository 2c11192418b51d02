import copy
import functools
import io
import pickle
import sys

import gymnasium
import numpy as np
import pytest
from pettingzoo.test import render_test

import quarterturn as qt
from quarterturn.adapters import rendered as rendering
from quarterturn.drawing import window
from quarterturn.drawing.raster import rgb_array
from quarterturn.records.pictures import draw
from tests import toy
from tests.processes import python
from tests.samples import GAMES


@pytest.fixture
def screen(monkeypatch):
    """SDL's stand-in for a screen, with no pauses."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr(rendering, "RENDER_FPS", 1000)
    monkeypatch.setattr(window, "FRAME_RATE", 10**6)


def on_screen(env):
    import pygame

    return pygame.surfarray.array3d(env._window._window.get_surface()).swapaxes(0, 1)


def frame(before, move):
    return rgb_array(draw(before.play(move), (before, before.action(move))))


@pytest.mark.extra("PIL", "pygame")
@pytest.mark.parametrize("name", ["hexagon", "doors", "toy"])
def test_pettingzoos_render_test_passes_in_every_mode(screen, name):
    env = functools.partial(qt.env, GAMES[name])
    assert set(env().metadata["render_modes"]) >= {"ansi", "human"}
    assert ("rgb_array" in env().metadata["render_modes"]) == (name != "toy")
    render_test(env)


@pytest.mark.slow
@pytest.mark.extra("PIL", "moviepy")
@pytest.mark.parametrize(
    ("name", "options"), [("TurningPoints", {"board": "3x3"}), ("HouseOfDoors", {"max_cycles": 2})]
)
def test_gymnasium_records_a_video(tmp_path, name, options):
    from moviepy import VideoFileClip

    env = gymnasium.make(f"quarterturn/{name}-v0", render_mode="rgb_array", opponent="random", **options)
    with gymnasium.wrappers.RecordVideo(env, str(tmp_path / "videos")) as recorder:
        observation, _ = recorder.reset(seed=0)
        frames, ends = [env.render()], []
        while not any(ends):
            observation, _, *ends, _ = recorder.step(observation["action_mask"].argmax())
            frames.append(env.render())
    (path,) = (tmp_path / "videos").glob("*.mp4")
    with VideoFileClip(str(path)) as video:
        for filmed, drawn in zip(video.iter_frames(), frames, strict=True):
            assert np.abs(filmed.astype(int) - drawn).mean() < 3


@pytest.mark.extra("PIL")
def test_a_frame_shows_the_last_move_however_seldom_one_is_asked_for():
    env = qt.env("turning_points", board="3x3", render_mode="rgb_array")
    for episode in (["a1N", "b1W c1W", "c3S"], ["b2N a2E c2W a3S a1N"]):
        env.reset()
        assert np.array_equal(env.render(), rgb_array(draw(env.position)))
        for moves in episode:
            for move in moves.split():
                before = env.position
                env.step(move)
            assert np.array_equal(env.render(), frame(before, move))
            assert np.array_equal(pickle.loads(pickle.dumps(env)).render(), frame(before, move))
    assert env.render().dtype == np.uint8


@pytest.mark.extra("PIL", "pygame")
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_window_follows_the_game_and_a_copy_has_its_own(screen, clone):
    env = qt.env("house_of_doors", render_mode="human")
    env.reset()
    start, other = env.position, clone(env)
    env.step("a1N")
    other.step("a1E")
    assert np.array_equal(on_screen(env), frame(start, "a1N"))
    env.close()
    env.close()
    assert np.array_equal(on_screen(other), frame(start, "a1E"))
    other.close()


@pytest.mark.extra("PIL", "pygame")
def test_the_game_goes_on_unseen_once_its_window_is_closed(screen):
    import pygame

    env = qt.env("house_of_doors", render_mode="human")
    env.reset()
    start = env.position
    pygame.event.post(pygame.event.Event(pygame.WINDOWCLOSE, window=env._window._window))
    env.step("a1N")
    assert env.position == start.play("a1N")
    assert np.array_equal(on_screen(env), rgb_array(draw(start)))
    env.close()


@pytest.mark.slow
@pytest.mark.extra("PIL", "pygame")
@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_human_mode_warns_and_prints():
    script = """
        import warnings, quarterturn as qt
        with warnings.catch_warnings(record=True) as caught:
            env = qt.env("house_of_doors", render_mode="human")
            env.reset()
            env.step("a1N")
        print([str(warning.message) for warning in caught])
    """
    output = python(script, DISPLAY=None, WAYLAND_DISPLAY=None, SDL_VIDEODRIVER=None, XDG_RUNTIME_DIR=None)
    assert output.count("player_0 to move") == 2
    assert output.count("prints the board instead") == 1


def test_a_game_without_a_picture_prints_for_humans_and_has_no_frames(capsys):
    env = qt.env(toy.game(), render_mode="human")
    env.reset()
    env.step("take3")
    env.render()
    assert capsys.readouterr().out == "12 0\nplayer_0 to move\n\n9 1\nplayer_1 to move\n\n"
    env = qt.env(toy.game(), render_mode="rgb_array")
    env.reset()
    with pytest.raises(qt.QuarterturnError, match="pebbles has no picture"):
        env.render()


def test_a_printed_board_suits_an_output_without_arrows(monkeypatch):
    monkeypatch.setattr(toy.Pebbles, "diagram", lambda self, state: "↑ · ↙ ♞")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    qt.env(toy.game(), render_mode="human").reset()
    assert sys.stdout.buffer.getvalue().decode("cp1252").startswith("^ · 1 \\u265e")


def test_a_missing_extra_is_named_and_rgb_array_needs_it_only_to_render(monkeypatch):
    for module in ("PIL", "PIL.Image", "pygame"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ModuleNotFoundError, match=r'pip install "\.\[window\]"'):
        qt.env("house_of_doors", render_mode="human")
    env = qt.env("house_of_doors", render_mode="rgb_array")
    env.reset()
    with pytest.raises(ModuleNotFoundError, match=r'pip install "\.\[pictures\]"'):
        env.render()


@pytest.mark.slow
def test_the_package_its_commands_and_svg_load_no_extra():
    script = """
        import sys, quarterturn as qt, quarterturn.cli.commands.play, quarterturn.cli.commands.replay
        qt.game("turning_points").start().svg()
        print(sorted({"PIL", "pygame", "starlette", "uvicorn"} & set(sys.modules)))
    """
    assert python(script) == "[]"
