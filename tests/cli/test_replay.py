import io
import json
import re
import sys
from xml.etree import ElementTree

import pytest

import quarterturn as qt
from quarterturn.cli import main
from quarterturn.records import export
from tests import toy
from tests.samples import DATA

SAMPLE = DATA / "records_v0.txt"


@pytest.fixture
def replay(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(flags="", file=SAMPLE):
        with pytest.raises(SystemExit) as stopped:
            main(["replay", str(file), *flags.split()])
        return stopped.value.code, *capsys.readouterr()

    return run


def test_the_terminal_shows_every_position(replay):
    status, output, _ = replay("--number 1")
    assert status == 0
    assert all(state.diagram() in output for state in next(qt.read_records(SAMPLE)).states())
    assert "4. player_1 plays b2W" in output
    assert output.endswith("result: 1 -1\n\n")


def test_final_shows_how_each_record_ends(replay):
    output = replay("--final")[1]
    assert output.count(" plays ") == output.count("record ") == 6
    for ending in ("0 0 (truncated)", "-1 0.333333 (player_2 forfeits)", "result: unfinished"):
        assert ending in output


def test_json_lists_every_record(replay):
    entries = json.loads(replay("--json")[1])
    assert [entry["end"] for entry in entries] == ["over", "over", "unfinished", "truncated", "forfeit 2", "unfinished"]
    assert (entries[0]["position"], entries[0]["result"]) == ("a1E b1S a2W b2W", [1, -1])
    (early,) = json.loads(replay("--json --number 1 --move 1")[1])
    assert (early["moves"], early["position"], early["result"]) == (["b1E"], "b1E", None)


def test_an_svg_shows_the_chosen_move(replay, tmp_path):
    assert replay("--number 4 --move 2 --out game.SVG")[0] == 0
    assert "last move b4S-E" in ElementTree.parse(tmp_path / "game.SVG").getroot().itertext()


@pytest.mark.extra("PIL")
@pytest.mark.parametrize("kind", ["PNG", "GIF"])
def test_a_png_is_one_frame_and_a_gif_is_many(replay, tmp_path, kind):
    from PIL import Image

    assert replay(f"--number 5 --out game.{kind.lower()}")[0] == 0
    with Image.open(tmp_path / f"game.{kind.lower()}") as picture:
        assert (picture.format, picture.n_frames > 5) == (kind, kind == "GIF")


def test_a_picture_that_is_interrupted_leaves_the_old_file(replay, tmp_path, monkeypatch):
    def interrupt(file, *_):
        file.write(b"GIF")
        raise KeyboardInterrupt

    monkeypatch.setattr(export, "write_gif", interrupt)
    (tmp_path / "game.gif").write_text("GIF89a old")
    assert replay("--number 1 --out game.gif")[0] == 130
    assert [path.read_text() for path in tmp_path.iterdir()] == ["GIF89a old"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--number 7", "has no record 7: it holds 6"),
        ("--number 0", "--number must be"),
        ("--move -1", "--move must be"),
        ("--out game.svg", "choose it with --number"),
        ("--out game.jpg", "ends in .gif, .png or .svg"),
        ("--out game.svg --json", "cannot be used together"),
        ("--number 1 --out nowhere/game.svg", "No such file or directory"),
    ],
)
def test_bad_flags_get_one_line(replay, tmp_path, flags, cause):
    status, output, errors = replay(flags)
    assert (status, output, errors.count("\n"), list(tmp_path.iterdir())) == (2, "", 1, [])
    assert cause in errors


def test_a_bad_record_after_good_ones_fails_the_command(replay, tmp_path):
    (tmp_path / "games.txt").write_text(SAMPLE.read_text() + "  \x1b[2J\n")
    status, _, errors = replay("--final", "games.txt")
    assert status == 2
    assert "games.txt, line 57, move 4 ('\\x1b[2J')" in errors


def test_a_damaged_record_hides_no_other_and_fails_the_command(replay, tmp_path):
    (tmp_path / "games.txt").write_text(SAMPLE.read_text().partition("b1E a1N")[2].replace("forfeit 2", "forfeit 9"))
    status, output, errors = replay("--final", "games.txt")
    assert (status, re.findall(r"record (\d)", output)) == (2, ["2", "3", "4", "6"])
    assert re.search(r"games\.txt, line 2: .*outside any record.*the first of 2 bad records", errors)
    status, output, _ = replay("--json", "games.txt")
    assert (status, len(json.loads(output))) == (2, 4)
    assert replay("--number 6", "games.txt") == replay("--number 6")


@pytest.mark.parametrize("out", ["game.svg", "other.svg"])
def test_a_picture_replaces_neither_its_input_nor_other_records(replay, tmp_path, out):
    for name in ("game.svg", "other.svg"):
        (tmp_path / name).write_text(SAMPLE.read_text())
    assert replay(f"--number 1 --out {out}", "game.svg")[0] == 2
    assert (tmp_path / out).read_text() == SAMPLE.read_text()


def test_a_game_without_a_picture_replays_as_text_only(replay, tmp_path):
    (tmp_path / "games.txt").write_text("game: pebbles\nmoves: take3")
    with toy.registered():
        assert "9 1\nplayer_1 to move" in replay("", "games.txt")[1]
        assert "pebbles has no picture" in replay("--out game.svg", "games.txt")[2]


@pytest.mark.parametrize(("encoding", "dot", "name"), [("cp1252", "·", "José"), ("ascii", ".", r"Jos\xe9")])
def test_an_output_encoding_without_arrows_gets_signs_as_wide(encoding, dot, name, tmp_path, monkeypatch):
    def printed(encoding):
        monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding, write_through=True))
        with pytest.raises(SystemExit, match="0"):
            main(["replay", str(tmp_path / "games.txt")])
        return sys.stdout.buffer.getvalue().decode(encoding)

    boards = "board: 3x3\nmoves: a1N a3E c3S c1W", "board: hexagon:3\nplayers: 6"
    (tmp_path / "games.txt").write_text("".join(f"game: turning_points\n{each}\n" for each in boards))
    with (tmp_path / "games.txt").open("a", encoding="utf-8") as file:
        file.write("agents: José b c d e f")
    whole = printed("utf-8")
    assert set("↑→↓←↗↘↙↖·é") <= set(whole)
    assert printed(encoding) == whole.translate(str.maketrans("↑→↓←↗↘↙↖·", f"^>v<9317{dot}")).replace("José", name)
