import codecs
import io
import itertools
import re
import sys
import tracemalloc
import weakref

import pytest
from hypothesis import given
from hypothesis import strategies as st

import quarterturn as qt
from quarterturn.records.lines import MAX_LINE, numbered_lines
from tests import toy
from tests.processes import python
from tests.samples import DATA, GAMES

CLEAN = """\
game: house_of_doors
version: 0
push: straight
moves: a1N b2W-N d4S
  c2E-N
end: truncated
result: 0 0
"""
SMALL = "game: turning_points\nboard: 2x2\nmoves: b1E a1N\n  a2S b2W\nresult: 1 -1\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "games.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(qt.read_records(path))

    return read


def test_the_first_format_still_reads_and_is_what_the_writer_gives():
    path = DATA / "records_v0.txt"
    records = list(qt.read_records(path))
    assert [len(record.moves) for record in records] == [4, 7, 40, 16, 2, 3]
    assert [record.result for record in records] == [
        (1, -1),
        pytest.approx((5 / 14, -1 / 14, -4 / 14)),
        None,
        (0, 0),
        (1 / 3, 1 / 3, -1, 1 / 3),
        None,
    ]
    assert records[1].game.options["board"] == "hex:#../.#./..."
    assert str(records[2].start) == "a1 a2 a1N a1S a2W a3E b1E b1N"
    assert "\n".join(map(str, records)) == path.read_text().partition("\n")[2]


@st.composite
def records(draw):
    game = draw(st.sampled_from(list(GAMES.values())))
    states, actions = [game.start(draw(st.integers(0, 99)))], []
    for choice in draw(st.lists(st.integers(0, 999), max_size=40)):
        if legal := states[-1].legal_actions():
            actions.append(legal[choice % len(legal)])
            states.append(states[-1].play(actions[-1]))
    first = draw(st.sampled_from([0, len(actions) // 2]))
    endings = [{}, {"truncated": True}, {"forfeit": states[-1].mover}]
    ending = {} if states[-1].is_over else draw(st.sampled_from(endings))
    return qt.Record(states[first], tuple(actions[first:]), **ending)


@given(written=st.lists(records(), max_size=4), gap=st.sampled_from(["", "\n"]))
def test_what_is_written_reads_back(read, written, gap):
    with toy.registered():
        assert read(gap.join(map(str, written))) == written


@pytest.mark.parametrize("ending", ["truncated", "forfeit"])
@pytest.mark.filterwarnings("ignore:.*forfeits")
def test_an_environments_record_has_its_ending(read, ending):
    env = qt.env("turning_points", board="3x3", reward="margin", max_cycles=1, illegal="lose")
    env.reset()
    env.step("a1S")
    env.step("c3E" if ending == "truncated" else "a1N")
    (record,) = read(str(env.unwrapped.record()))
    assert record == env.unwrapped.record()
    assert record.result == ((1 / 9, -1 / 9) if ending == "truncated" else (1, -1))


AS_PEOPLE_SAVE = {
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16-be": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "a title in windows-1252": ("Caf\xe9 night\n" + CLEAN).encode("cp1252"),
    "comments in windows-1251": CLEAN.replace("\n", "\n# \u0418\u0432\u0430\u043d\n").encode("cp1251"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line break": CLEAN.rstrip(),
    "dos end mark": CLEAN + "\x1a",
    "upper": CLEAN.upper(),
    "lower": CLEAN.lower(),
    "the game's title": CLEAN.replace("house_of_doors", "House of Doors"),
    "tabs": CLEAN.replace(" ", "\t"),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "spaced colons": CLEAN.replace(": ", " :"),
    "commas": CLEAN.replace("N ", "N, ").replace("0 0", "0,0").replace("\n", ",\n"),
    "move numbers": CLEAN.replace("a1N", "1. a1N").replace("d4S", "1...d4S").replace("c2E", "2) c2E"),
    "blank lines": "\n" + CLEAN.replace("\n", "\n \n\n"),
    "comments": CLEAN.replace("\n", "\n# moves: a1E\n"),
    "indented": "".join(f"  {line}\n" for line in CLEAN.splitlines()),
    "not indented": CLEAN.replace("  ", ""),
    "en dash": CLEAN.replace("-", "\u2013"),
    "spaced en dash": CLEAN.replace("-", " \u2013 "),
    "titles": "Game 1\nClub night: round 3\nDate: Friday\n======\n" + CLEAN,
    "any order": "game: house_of_doors\nend: truncated\nmoves: a1N b2W-N d4S c2E-N\npush: straight\n",
}


@pytest.mark.parametrize("content", AS_PEOPLE_SAVE.values(), ids=AS_PEOPLE_SAVE)
def test_a_record_as_people_save_it_reads_like_a_clean_one(read, content):
    (record,) = read(content)
    assert record.game == qt.game("house_of_doors", push="straight")
    assert (record.moves, record.truncated) == (("a1N", "b2W-N", "d4S", "c2E-N"), True)


@pytest.mark.parametrize("title", ["Game 2", "Second round", "Game 2: the rematch\nDate: Friday\n=====", "Round 2."])
@pytest.mark.parametrize("first", [SMALL, CLEAN, CLEAN.replace("result: 0 0\n", "")])
def test_titles_between_records_read_as_those_above_the_first(read, first, title):
    assert read(f"{title}\n{first}\n{title}\n{SMALL}") == read(first + SMALL)


@pytest.mark.parametrize(
    "title", ["Game 2", "Game 2 (2x2)", "\nPPO v2 vs greedy", "\nthe end", "\n    Round 2", " # a"]
)
def test_after_a_result_a_title_may_hold_anything(read, title):
    assert read(f"{SMALL}{title}\n{SMALL}") == read(SMALL * 2)


def test_a_line_of_hashes_is_a_comment_unless_a_drawing_is_open(read):
    assert read(SMALL.replace("\n", "\n####\n")) == read(SMALL.replace("2x2", "../..\n# a")) == read(SMALL)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"], ids=ascii)
def test_text_is_decoded_exactly_across_the_pieces_in_which_it_is_read(encoding, ending):
    text = "# \xe9\u2013\U0001f0a1\n" * 20_000 + "last"
    lines = numbered_lines(io.BytesIO(text.replace("\n", ending).encode(encoding)))
    assert list(lines) == list(enumerate(text.splitlines(keepends=True), 1))


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ((SMALL + "agents: \u0418\u0432\u0430\u043d, b").encode("cp1251"), 6),
        (("#\n" * 40_000 + SMALL + "agents: Jos\xe9, b").encode("cp1252"), 40_006),
        (CLEAN.replace("-", "\u2013").encode("cp1252"), 4),
        *((SMALL.encode(encoding), 1) for encoding in ("utf-16-le", "utf-16-be", "utf-32")),
    ],
    ids=range(6),
)
def test_another_encoding_is_refused_and_not_guessed(read, content, line):
    with pytest.raises(qt.NotationError, match=f"line {line}: .*save.* as UTF-8"):
        read(content)


@pytest.mark.parametrize("layout", ["agents: {}, {}", "\ufeffagents\uff1a{}\uff0c{}\u200b", "agents:\n\xa0{}\n {}"])
@pytest.mark.parametrize(
    "name", ["net\xb2", "\xb5Zero\u2122 \xbd", "\ufb01rst\u2026", "\u0645\u06cc\u200c\u0631", '"a\uff0cb"'], ids=ascii
)
def test_a_name_stays_as_it_was_typed(read, layout, name):
    assert read(SMALL + layout.format(name, "net2"))[0].agents == (name.strip('"'), "net2")


def test_joined_files_may_each_have_a_byte_order_mark(read):
    assert len(read(SMALL.encode("utf-8-sig") * 2)) == 2


@pytest.mark.parametrize("drawing", ["#../...", "\n  #..\n  ...", "#..\n  ...", "#../\u2026"])
def test_a_drawing_may_take_several_lines(read, drawing):
    assert read(f"game: turning_points\nboard: {drawing}\n")[0].game.options["board"] == "#../..."


@pytest.mark.parametrize("position", ["b2# c5# a1N", "b2#\n  c5#\n  a1N", "\nb2#\nc5# a1N", "a1N b2#\n# holes\n\tC5#"])
def test_a_hole_in_a_position_begins_no_comment(read, position):
    (record,) = read(f"game: turning_points\nboard: 6x6\nholes: 2\nposition: {position}\nmoves: c3S\n")
    assert (record.start, record.moves) == (record.game.parse("b2# c5# a1N"), ("c3S",))


@pytest.mark.parametrize("result", ["+1, \u22121", "1.0 -1.0", "0.999 -1.001", "2/2 -1e0"])
def test_a_result_may_be_spelled_in_other_ways(read, result):
    assert read(SMALL.replace("1 -1", result))[0].result == (1, -1)


FAULTS = [
    (SMALL.replace("a2S", "a1S"), "line 4, move 3 ('a1S'): a1S is illegal: a1 is occupied"),
    (SMALL.replace("a2S", "a2X"), "line 4, move 3 ('a2X'): 'a2x' is not an arrow"),
    (SMALL.replace("b2W", "b2W a1N"), "line 4, move 5 ('a1N'): the game is already over"),
    (SMALL.replace(" b2W", ""), "line 5: the record has a result, but its game is not over after move 3"),
    (SMALL.replace("1 -1", "-1 1"), "line 5: the result is given as '-1 1', but the game's is '1 -1'"),
    (SMALL.replace("1 -1", "0.998 -1"), "line 5: the result is given as"),
    (SMALL.replace("1 -1", "nan nan"), "line 5: a result is a number for each seat"),
    (SMALL.replace("1 -1", "1"), "line 5: a result is a number for each seat"),
    (SMALL.replace("1 -1", "1 -1 # good"), "line 5: a comment needs a line of its own"),
    (SMALL.replace("board", "baord"), "line 2: unknown header 'baord' (did you mean 'board'?)"),
    (SMALL.replace("result", "  reslt"), "line 5: unknown header 'reslt' (did you mean 'result'?)"),
    (SMALL.replace("board:", "board"), "line 2: 'board 2x2' is not a header; indent it to continue game, or else a"),
    (SMALL.replace("result:", "result ="), "line 5, move 5 ('result'): the game is already over; if these are no"),
    (SMALL.replace("2x2", "2y2\nreward: win"), "line 1: '2y2' is not a board"),
    (SMALL.replace("2x2", "2x2\npush: sweep"), "line 1: unknown turning_points option 'push'"),
    (SMALL.replace("2x2", "2x2\nversion: 7"), "line 1: turning_points has no version 7"),
    (SMALL.replace("2x2", "2x2\nposition: c9N"), "line 3: c9 is off the board"),
    (SMALL.replace("2x2", "2x2\nBoard: 3x3"), "line 3: this record has its board on line 2 already"),
    (SMALL[:42] + SMALL, "line 4: this record has its board on line 2 already; if another game begins above"),
    (SMALL.replace("2x2", "\n..\n#.\n.."), "line 4: '#.' may be a comment or a part of board"),
    (SMALL.replace("turning", "turnip"), "line 1: unknown game 'turnip_points'"),
    (SMALL.replace("game", "gmae") + SMALL, "line 1: 'gmae: turning_points' is outside any record"),
    ("reward: margin\n" + SMALL, "line 1: 'reward: margin' is outside any record"),
    ("rewrad: margin\n" + SMALL, "line 1: 'rewrad: margin' is outside any record"),
    (SMALL + SMALL.replace("game", "gaem"), "line 6: 'gaem: turning_points' is outside any record"),
    (SMALL + "agnets: a, b\n" + SMALL, "line 6: 'agnets: a, b' is outside any record"),
    (SMALL + "Second round\n", "line 6: 'Second round' is outside any record"),
    (SMALL.replace("result: 1 -1", "\nSecond round") + SMALL, "line 6, move 5 ('Second')"),
    (SMALL + "result 1 -1\n" + SMALL, "line 6: 'result 1 -1' is outside any record"),
    ("game: turning_points\nmoves: a1N\na2X\n" + SMALL, "line 3, move 2 ('a2X')"),
    *(
        (f"game: turning_points\nmoves: a1N\n{line}\n{SMALL}", "line 3")
        for line in ("forfeit 1", "Truncated", "aS bW", "Agnets: a, b", "winner: 0", "Resutl -1 1")
    ),
    (CLEAN + "a2N\n" + SMALL, "line 8: 'a2N' is outside any record"),
    (SMALL.replace("2x2", "\n..\n##\n.."), "line 4: '##' may be a comment or a part of board"),
    (SMALL.replace("2x2", "\n##\n..\n.."), "line 3: '##' may be a comment or a part of board"),
    (SMALL.replace("2x2", "hex:\n  ..\n# #"), "line 4: '# #' may be a comment or a part of board"),
    (SMALL + "end: truncated", "line 6: the moves finish the game"),
    (CLEAN.replace("truncated", "resigned"), "line 6: an end is 'truncated', or 'forfeit' and a seat"),
    (CLEAN.replace("truncated", "forfeit 2"), "line 6: the seat that forfeits must be a whole number from 0 to 1"),
    (CLEAN.replace("truncated", "Forfeit 0"), "line 7: the result is given as '0 0', but the game's is '-1 1'"),
    ("game: house_of_doors\nstart: random\nmoves:", "line 1: the start is random, so the record needs a position"),
    ("Dear diary\n" * 99, "line 1: 'Dear diary' is outside any record"),
    ("\x89PNG\r\n\x1a\n\0\0\0", "line 3: this is binary data"),
    (SMALL + " " * MAX_LINE + "1", "line 6: a line may have 1,000,000 characters at most"),
]


@pytest.mark.parametrize(("content", "message"), FAULTS, ids=[message for _, message in FAULTS])
def test_a_bad_record_names_its_file_its_place_and_the_cause(read, content, message):
    with pytest.raises(qt.NotationError, match=r"games\.txt,? " + re.escape(message)):
        read(content)


@given(at=st.integers(0, len(SMALL)), cut=st.integers(0, 3), noise=st.binary(max_size=4))
def test_a_damaged_record_is_read_or_refused_in_one_printable_line(read, at, cut, noise):
    try:
        message = "".join(map(repr, read(SMALL.encode()[:at] + noise + SMALL.encode()[at + cut :])))
    except qt.NotationError as error:
        message = str(error)
    assert message.isprintable()


def test_the_records_before_and_after_a_bad_one_arrive(tmp_path):
    (path := tmp_path / "games.txt").write_text(SMALL * 2 + SMALL.replace("a1N", "b1N") + CLEAN)
    stream = qt.read_records(path)
    assert len(list(itertools.islice(stream, 2))) == 2
    with pytest.raises(qt.NotationError, match="line 13, move 2"):
        next(stream)
    assert [record.truncated for record in stream] == [True]


@pytest.mark.parametrize("line", ["gaem: turning_points", "game turning_points", "game; turning_points", "\0\0\0", ""])
def test_a_record_arrives_though_the_first_line_of_the_next_is_damaged(tmp_path, line):
    (path := tmp_path / "games.txt").write_text(SMALL + SMALL.replace("game: turning_points", line))
    stream = qt.read_records(path)
    assert next(stream).result == (1, -1)
    with pytest.raises(qt.NotationError, match=f"line {6 if line else 7}: "):
        next(stream)


@pytest.mark.skipif(sys.platform == "win32", reason="has no such device")
def test_endless_zeros_are_refused():
    with pytest.raises(qt.NotationError, match="line 1: this is binary data"):
        next(qt.read_records("/dev/zero"))


def test_only_a_path_is_taken_for_a_file():
    with pytest.raises(qt.QuarterturnError, match="the path of a file, not 0"):
        qt.read_records(0)


def test_the_reader_holds_neither_the_file_nor_earlier_records(tmp_path):
    (path := tmp_path / "games.txt").write_text((SMALL + "#" * 2000 + "\n") * 1000)
    next(qt.read_records(path))  # loads the kernels
    tracemalloc.start()
    try:
        stream = qt.read_records(path)
        first = weakref.ref(next(stream))
        assert sum(1 for _ in itertools.islice(stream, 990)) == 990
        assert first() is None
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 3
    finally:
        tracemalloc.stop()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak as Linux gives it")
def test_100_000_records_take_no_more_memory_than_10_000(tmp_path):
    paths = [tmp_path / "few.txt", tmp_path / "many.txt"]
    for path, count in zip(paths, (10_000, 100_000), strict=True):
        path.write_text(SMALL * count)
    script = f"""
        import re, quarterturn as qt
        for path in {list(map(str, paths))}:
            count = sum(1 for _ in qt.read_records(path))
            print(count, re.search(r"VmHWM:\\s*([0-9]+) kB", open("/proc/self/status").read())[1])
    """
    few, peak, many, later_peak = map(int, python(script).split())
    assert (few, many) == (10_000, 100_000)
    assert later_peak < peak + 1000
