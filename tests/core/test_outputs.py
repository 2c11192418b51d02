import io
import os
import re
import sys

import numpy as np
import pytest

import quarterturn as qt
from quarterturn.cli import main
from quarterturn.cli.outputs import check_outputs
from quarterturn.outputs import BENCHMARK_ROWS, GAME_ROWS, PICTURE, RECORDS, WEIGHTS, write_output

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs links or named pipes")
RECORD = b"game: turning_points\nversion: 0\nboard: 2x1\nmoves: a1N\n"
ROWS = b'"match","game","agent_0","agent_1","return_0","return_1","score_0","score_1","actions","truncated"'
FIGURES = b'"method","plans","task","figure","against","value","low","high","seeds"'


def archive(**arrays):
    np.savez(content := io.BytesIO(), **arrays)
    return content.getvalue()


FILES = {
    "record": (RECORDS, RECORD),
    "edited record": (RECORDS, b"\xef\xbb\xbf# first\r\n\r\n" + RECORD.replace(b"\n", b"\r\n")),
    "records": (RECORDS, (b"# a\n" + RECORD + b"  b1N\nresult: 1 -1\n\n") * 2000),
    "rows": (GAME_ROWS, ROWS + b"\r\n0,0\r\n"),
    "rows with forfeits, saved again": (GAME_ROWS, ROWS.replace(b'"', b"") + b",forfeit\n"),
    "benchmark": (BENCHMARK_ROWS, FIGURES + b"\r\n"),
    "weights": (WEIGHTS, archive(stem=np.zeros(3), quarterturn=np.array("{}"))),
    "png": (PICTURE, b"\x89PNG\r\n\x1a\n"),
    "gif": (PICTURE, b"GIF89a"),
    "svg": (PICTURE, b'<?xml version="1.0"?>\n<!DOCTYPE svg>\n<svg/>'),
    "module": (None, b"# mine\ngame: str\n\ndef policy(observations, masks): ...\n"),
    "settings": (None, b"game: turning_points\nrate: 0.1\n"),
    "notes": (None, b"Games to study\n\n" + RECORD),
    "diary": (None, RECORD * 2000 + b"\nWhat I learnt: open in a corner.\n"),
    "rows with a column of mine": (None, ROWS + b',"remark"\r\n'),
    "benchmark with a column of mine": (None, FIGURES + b",remark\n"),
    "history": (None, b"steps,loss\n"),
    "arrays": (None, archive(observations=np.zeros(3))),
    "paper": (None, b"%PDF-1.5\n%\xd0\xd4\xc5\xd8\n"),
}


@pytest.mark.parametrize("name", FILES)
def test_an_output_replaces_only_a_file_of_its_own_kind(tmp_path, name):
    own, content = FILES[name]
    for kind in (RECORDS, GAME_ROWS, BENCHMARK_ROWS, WEIGHTS, PICTURE):
        (path := tmp_path / "old").write_bytes(content)
        if kind is own:
            with write_output(path, kind) as file:
                file.write(b"new")
        else:
            with pytest.raises(qt.OptionError, match="old holds something other than"), write_output(path, kind):
                pass
        assert path.read_bytes() == (b"new" if kind is own else content)


@pytest.mark.extra("matplotlib")
@pytest.mark.parametrize("suffix", ["png", "svg", "pdf"])
def test_a_plot_is_a_picture(suffix):
    from matplotlib.figure import Figure

    Figure(figsize=(1, 1)).savefig(content := io.BytesIO(), format=suffix)
    assert PICTURE.recognises(io.BytesIO(content.getvalue()))


@posix_only
def test_a_new_or_empty_file_a_pipe_and_a_device_pass_untouched(tmp_path):
    (tmp_path / "empty").touch()
    os.mkfifo(tmp_path / "pipe")
    check_outputs([(tmp_path / name, RECORDS) for name in ("new", "empty", "pipe", os.devnull)])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["empty", "pipe"]


@posix_only
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_output_is_no_input_and_no_other_output(tmp_path, link):
    (tmp_path / "games").write_bytes(RECORD)
    link(tmp_path / "games", tmp_path / "alias")
    with pytest.raises(qt.OptionError, match="alias is also read or written"):
        check_outputs([(tmp_path / "alias", RECORDS)], [None, "greedy", tmp_path / "games"])
    with pytest.raises(qt.OptionError, match="new is also read or written"):
        check_outputs([(tmp_path / "new", RECORDS), (None, PICTURE), (tmp_path / "new", GAME_ROWS)])


def test_a_file_that_cannot_be_written_is_refused_before_the_work(tmp_path):
    with pytest.raises(qt.OptionError, match="is a folder"):
        check_outputs([(tmp_path, RECORDS)])
    with pytest.raises(FileNotFoundError, match="games"):
        check_outputs([(tmp_path / "missing" / "games", RECORDS)])


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        ("arena turning_points --record a.npz b.npz random", "a.npz"),
        ("arena turning_points mine:policy random --csv mine.py", "mine.py"),
        ("exploit turning_points random --board 2x2 --starts games.txt --record games.txt", "games.txt"),
        ("grade turning_points random --plot paper.pdf", "paper.pdf"),
        ("replay game.svg --out game.svg", "game.svg"),
        ("curves nowhere --out paper.pdf", "paper.pdf"),
    ],
)
def test_every_command_checks_its_outputs_first(command, kept, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    content = FILES[{"a.npz": "weights", "mine.py": "module", "paper.pdf": "paper"}.get(kept, "record")][1]
    (tmp_path / kept).write_bytes(content)
    with pytest.raises(SystemExit, match="2"):
        main(command.split())
    assert re.match(rf"quarterturn: {kept} (holds something other|is also read)", capsys.readouterr().err)
    assert (tmp_path / kept).read_bytes() == content
