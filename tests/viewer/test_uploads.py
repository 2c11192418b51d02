import re

import pytest

import quarterturn as qt
from quarterturn.viewer.uploads import RecordFile
from tests.samples import DATA

TEXT = (DATA / "records_v0.txt").read_text()
RECORDS = list(qt.read_records(DATA / "records_v0.txt"))


def records(content):
    file = RecordFile(content, "f.txt")
    return [file.record(number + 1, "f.txt") for number in range(len(file))]


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").upper().encode(),
        re.sub("(result.*)", r"\1\nNext game", TEXT).encode(),
        TEXT.replace("game:", "\ufeffgame:").encode(),
    ],
    ids=["utf-16", "windows", "titles", "joined"],
)
def test_each_game_is_read_as_the_reader_reads_it(content):
    assert records(content) == RECORDS


def test_zeros_that_a_crash_left_at_the_end_spoil_only_the_last_game():
    file = RecordFile(TEXT.encode() + b"\0" * 100, "f.txt")
    assert file.record(5, "f.txt") == RECORDS[4]
    with pytest.raises(qt.NotationError, match="line 57: this is binary data"):
        file.record(6, "f.txt")


SMALL = f"{RECORDS[0]}\n"
DAMAGE = {
    "zeros in its moves": SMALL.replace("a1N", "\0\0\0"),
    "zeros for its first line": "\0" * 20 + SMALL[20:],
    "zeros for all of it": "\0" * len(SMALL),
    "zeros up to the next": SMALL[: SMALL.index("a1N")] + "\0" * 100_000,
    "a line too long": SMALL.replace("a1N", "a" * 2_500_000),
    **{line: SMALL.replace("game: turning_points", line) for line in ("gaem: turning_points", "game turning_points")},
    **{line: SMALL.replace("game: turning_points", line) for line in ("game; turning_points", "game: turning", "")},
}


@pytest.mark.parametrize("damaged", DAMAGE.values(), ids=DAMAGE)
def test_damage_in_one_game_is_blamed_on_that_game_alone(damaged):
    file = RecordFile((SMALL * 5 + damaged + SMALL * 4).encode(), "f.txt")
    assert [row.get("isDamaged", False) for row in file.listing("", 0)["rows"]] == [n == 6 for n in range(1, 11)]
    assert file.record(5, "f.txt") == file.record(7, "f.txt") == RECORDS[0]


def test_a_games_losers_are_found_with_or_without_a_stated_result():
    def played(first, second, rest):
        return f"game: turning_points\nboard: 2x1\nreward: margin\nagents: {first}, {second}\nmoves: {rest}\n"

    games = [played("a", "b", "a1N b1N\nresult: -1 1"), played("b", "a", "a1N b1N"), played("b", "a", "a1S b1S")]
    games += [played("a", "b", "a1N\nend: truncated"), played("a", "b", "a1N\nend: forfeit 1"), games[0]]
    games += [played("a", "c", "a1S b1N"), played("a", "c", "a1N")]
    file = RecordFile("".join(games).encode(), "f.txt")
    assert file.listing("", 0)["losses"] == [["a", 3], ["b", 2], ["c", 0]]
    assert [[row["number"] for row in file.listing(name, 0)["rows"]] for name in "abc"] == [[1, 3, 6], [2, 5], []]


def test_a_damaged_game_is_named_by_its_line_and_hides_no_other():
    file = RecordFile(TEXT.replace("board: hex:", "baord: hex:").encode(), "f.txt")
    with pytest.raises(qt.NotationError, match=r"f\.txt, line 14: unknown header 'baord'"):
        file.record(2, "f.txt")
    assert [file.record(number, "f.txt") for number in (1, 3)] == [RECORDS[0], RECORDS[2]]


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "no record"), (b"hello", "outside any record"), (b"\0" * 9, "binary")]
)
def test_a_file_without_a_game_is_refused_with_the_cause(content, cause):
    with pytest.raises(qt.QuarterturnError, match=cause):
        RecordFile(content, "f.txt")
