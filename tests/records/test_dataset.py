import numpy as np
import pytest

import quarterturn as qt
from quarterturn.records.starts import read_starts
from tests.samples import every_game

SMALL = qt.game("turning_points", board="2x2")


def played(game):
    agents = {"mine": "random", "other": "random"}
    return [each.record for each in qt.tournament(game, agents, 4, opening=2, max_cycles=6).matches[0].games]


@every_game
def test_each_action_has_its_row(game):
    records = played(game)
    expected = [
        (state.observation(), state.action_mask(), action, state.mover, np.float32(record.result), number, state)
        for number, record in enumerate(records)
        for state, action in zip(record.states(), record.actions, strict=False)
    ]
    for column, values in zip(qt.dataset(iter(records)), zip(*expected, strict=True), strict=True):
        assert column == qt.States(values) if isinstance(column, qt.States) else np.array_equal(column, values)


def test_a_file_gives_one_agents_own_choices(tmp_path):
    records, path = played(qt.game("house_of_doors")), tmp_path / "games.txt"
    path.write_text("".join(map(str, records)))
    arrays = qt.dataset(path, agent="mine", dtype="float32")
    assert arrays.observations.dtype == np.float32
    assert list(zip(arrays.games, arrays.actions, strict=True)) == [
        (number, action)
        for number, record in enumerate(records)
        for state, action in zip(record.states()[2:], record.actions[2:], strict=False)
        if record.agents[state.mover] == "mine"
    ]


@pytest.mark.parametrize(
    ("settings", "rows"),
    [({}, 3), ({"openings": False}, 1), ({"agent": "a"}, 1), ({"agent": "a", "openings": True}, 2)],
)
def test_the_opening_is_no_agents_choice(settings, rows):
    record = qt.Record(qt.game("turning_points", board="3x1").start(), (0, 4, 8), agents=("a", "b"), opening=2)
    assert len(qt.dataset(record, **settings).actions) == rows


def test_the_positions_are_those_of_the_rows_that_are_kept():
    records = played(SMALL)
    arrays = qt.dataset(records, agent="mine")
    assert list(arrays.positions) == [record.states()[2 + record.agents.index("mine")] for record in records]


def test_forfeits_have_returns_and_unfinished_games_none():
    start = SMALL.start()
    arrays = qt.dataset([qt.Record(start, ()), qt.Record(start, (0,), forfeit=1), qt.Record(start, (0,))])
    assert arrays.games.tolist() == [1, 2]
    assert np.array_equal(arrays.returns, [[1, -1], [np.nan, np.nan]], equal_nan=True)
    assert qt.dataset(qt.Record(start, ())).observations.shape == (0, *SMALL.observation_shape)


@pytest.mark.parametrize(
    ("records", "settings", "message"),
    [
        ([], {}, "at least one"),
        ([SMALL.start()], {}, "made of Records"),
        (7, {}, "made of Records"),
        ([qt.Record(SMALL.start(), ()), qt.Record(qt.game("house_of_doors").start(), ())], {}, "record 1 is house"),
        ([qt.Record(SMALL.start(), (0, 15, 0))], {}, "record 0: .*occupied"),
        ([qt.Record(SMALL.start(), (10**6,))], {}, "from 0 to 15"),
        ([qt.Record(SMALL.start(), (0,), agents=("greedy", "b"))], {"agent": "gredy"}, "did you mean 'greedy'"),
    ],
)
def test_bad_input(records, settings, message):
    with pytest.raises(qt.QuarterturnError, match=message):
        qt.dataset(records, **settings)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_of_starts_as_people_save_it(tmp_path, encoding):
    (tmp_path / "starts.txt").write_text('# mine\r\n"A1N, b2e",,\r\n,,\r\n\r\n-\r\n', encoding)
    assert list(map(str, read_starts(SMALL, tmp_path / "starts.txt"))) == ["a1N b2E", "-"]


def test_a_file_of_starts_is_utf_8_outside_its_comments(tmp_path):
    (tmp_path / "starts.txt").write_text("# caf\xe9\na1N\xa0b2E", "cp1252")
    with pytest.raises(qt.NotationError, match=r"starts\.txt, line 2: .*save the file as UTF-8"):
        read_starts(SMALL, tmp_path / "starts.txt")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n# none\n", "has no position"),
        ("-\n\nc1N", "line 3: c1 is off"),
        ("a1N a2N b1N b2N", "line 1: the game is already over"),
    ],
)
def test_a_bad_file_of_starts(tmp_path, text, message):
    (tmp_path / "starts.txt").write_text(text)
    with pytest.raises(qt.NotationError, match=message):
        read_starts(SMALL, tmp_path / "starts.txt")
