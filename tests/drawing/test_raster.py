import numpy as np
import pytest

import quarterturn as qt
from quarterturn.drawing.raster import Film, image, rgb_array
from quarterturn.drawing.shapes import Disc, Line, Picture, Polygon, Text, box
from quarterturn.records import export
from quarterturn.records.export import save_picture
from quarterturn.records.pictures import animate, draw
from tests.processes import ROOT, run

pytestmark = pytest.mark.extra("PIL")


@pytest.mark.parametrize(
    ("shape", "area"),
    [
        (Disc((50, 50), 30, "#000000"), np.pi * 900),
        (Line(((30, 30), (60, 70)), "#000000", 20), 1000 + np.pi * 100),
        (Polygon(((20, 20), (80, 20), (50, 80)), "#000000"), 1800),
        (box(10, 20, 90, 80, "#000000", 10), 4800 - 400 + np.pi * 100),
    ],
)
def test_a_shape_covers_its_area_with_soft_edges(shape, area):
    darkness = 1 - rgb_array(Picture(100, 100, (shape,), ""))[..., 0] / 255
    assert darkness.sum() == pytest.approx(area, rel=0.03)
    assert ((darkness > 0.2) & (darkness < 0.8)).sum() > 20


def test_text_is_centred_on_its_point():
    rows, columns = np.nonzero(rgb_array(Picture(100, 100, (Text((40, 60), "H", 30, "#000000"),), ""))[..., 0] < 128)
    assert (columns.mean(), rows.mean()) == pytest.approx((40, 60), abs=1.5)


def test_a_gif_shows_every_frame_in_its_own_colours(tmp_path):
    from PIL import Image, ImageSequence

    start = qt.game("house_of_doors").parse("b2 d4 b2N")
    action = start.action("b2N-W")
    save_picture(qt.Record(start, (action,)), tmp_path / "game.gif", rate=10)
    pictures = [draw(start), *animate(start, action, rate=10)]
    with Image.open(tmp_path / "game.gif") as gif:
        assert gif.info["loop"] == 0
        for frame, picture in zip(ImageSequence.Iterator(gif), pictures, strict=True):
            error = np.abs(np.array(frame.convert("RGB"), int) - rgb_array(picture)).max(axis=2)
            assert (error == 0).mean() > 0.97
            assert (error > 40).mean() < 0.001


@pytest.mark.slow
def test_the_script_makes_the_pictures_of_the_docs(tmp_path):
    run("docs/make_pictures.py", tmp_path)
    kept = ROOT / "docs" / "images"
    made = list(tmp_path.iterdir())
    assert len(made) == 10
    for path in made:
        assert (kept / path.name).is_file()
        assert path.stat().st_size < 500_000
        if path.suffix == ".svg":
            assert path.read_text() == (kept / path.name).read_text(), "run docs/make_pictures.py"


@pytest.mark.parametrize(("options", "scale"), [({"players": 3, "board": "hexagon:2"}, 1), ({"board": "3x2"}, 0.7)])
def test_a_film_shows_what_whole_pictures_would(options, scale):
    state, film = qt.game("turning_points", **options).start(), Film(scale)
    while not state.is_over:
        for picture in animate(state, action := state.legal_actions()[1], rate=6):
            assert film.image(picture).tobytes() == image(picture, scale).tobytes()
        state = state.play(action)


def test_a_long_game_gets_fewer_frames_and_reports_each_move(tmp_path, monkeypatch):
    monkeypatch.setattr(export, "write_gif", lambda file, frames, scale: counts.append(sum(1 for _ in frames)))
    monkeypatch.setattr(export, "_MAX_FRAMES", 50)
    counts, moves = [], []
    record = qt.match("turning_points", ["random", "random"], 2, board="5x5").games[0].record
    save_picture(record, tmp_path / "game.gif", progress=moves.append)
    assert sum(moves) == 25 < counts[0] <= 25 + 50
