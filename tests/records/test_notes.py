"""Who played, and how long the opening was."""

import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

import quarterturn as qt
from quarterturn.records.reader import read_section
from quarterturn.records.section import split
from tests import toy
from tests.samples import DATA

START = qt.game("turning_points", board="2x2").start()
SMALL = "game: turning_points\nboard: 2x2\nmoves: b1E a1N\n"


def read(text):
    return [read_section(section, "typed") for section in split(io.BytesIO(text.encode()))]


def test_the_second_format_still_reads_and_is_what_the_writer_gives():
    path = DATA / "records_v1.txt"
    records = list(qt.read_records(path))
    assert [(record.agents, record.opening) for record in records] == [
        (("greedy", "runs/a/weights.npz:16@0.5"), 2),
        (('=1+1, "two"\ngame: lines # \xe9', "", "C:\\my runs\\a.npz"), 0),
    ]
    assert "\n".join(map(str, records)) == path.read_text().partition("\n")[2]


def test_the_first_format_has_no_notes_and_may_have_titles_that_look_like_them():
    assert {(record.agents, record.opening) for record in qt.read_records(DATA / "records_v0.txt")} == {(None, 0)}
    (record,) = read(f"Opening: quiet\nAgents: the two of us\n{SMALL}")
    assert (record.agents, record.opening, len(record.actions)) == (None, 0, 2)


@given(st.tuples(*[st.text() | st.text('an ,;"#:\\\n\u201c\ufb01\ud800')] * 2))
def test_any_names_come_back_as_they_were(names):
    text = str(qt.Record(START, (1,), agents=names))
    assert text.isascii()
    assert [record.agents for record in read(text)] == [names]


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        ("Agents:  greedy   mcts:10", ("greedy", "mcts:10")),
        ("agents: Ada L. ,Alan T.,", ("Ada L.", "Alan T.")),
        ("agents: \u201cL., Ada\u201d greedy", ("L., Ada", "greedy")),
        ("agents: a; b", ("a", "b")),
        (r'agents: "runs\new.npz", "C:\users\best.npz"', (r"runs\new.npz", r"C:\users\best.npz")),
        ("agents:\n  Ada L.\n  mcts:10", ("Ada L.", "mcts:10")),
    ],
)
def test_typed_names(typed, names):
    assert read(SMALL + typed)[0].agents == names


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("agents: greedy", "2 names"),
        ("agents: Ada L. greedy", "2 names"),
        ("agents: a, b, c", "2 names"),
        ('agents: "a, b', "in double quotes"),
        ("opening: 3", "from 0 to 2"),
        ("opening: b1E", "whole number"),
    ],
)
def test_bad_notes_name_their_line(typed, message):
    with pytest.raises(qt.NotationError, match=f"line 4: .*{message}"):
        read(SMALL + typed)


@pytest.mark.parametrize("notes", [{"agents": "ab"}, {"agents": ("a",)}, {"agents": ("a", 1)}, {"opening": -1}])
def test_a_record_with_bad_notes_cannot_be_made(notes):
    with pytest.raises(qt.OptionError, match="a record's"):
        qt.Record(START, (), **notes)


def test_notes_do_not_change_which_game_it_was():
    assert len({qt.Record(START, (1,)), qt.Record(START, (1,), agents=["a", "b"], opening=1)}) == 1


def test_a_games_own_option_keeps_its_name():
    class Opened(toy.Pebbles):
        name = "opened"

        def __init__(self, opening=12):
            super().__init__(heap=opening)
            self.options = {"opening": opening}

    with toy.registered(Opened):
        record = qt.Record(qt.game("opened", opening=7).start(), (0,), opening=1)
        assert read(str(record)) == [record]
