"""The tablebase of Turning Points."""

import collections
import functools
import gzip
import itertools
import json

import numpy as np
import pytest

import quarterturn as qt
from quarterturn.games.turning_points.tablebase import points_plan as plan
from quarterturn.solving import exam
from quarterturn.solving.solve import prepare
from quarterturn.solving.tablebase import store
from tests.processes import ROOT
from tests.reference import turning_points as reference
from tests.samples import lines, walk
from tests.solving.test_tablebase_files import command

TEAMS = {"players": 4, "teams": 2}


@pytest.fixture
def build(tables, monkeypatch):
    """Builds a table that stores so many arrows, and searches the rest."""

    def table_of(stored=plan.MAX_STORED, **options):
        monkeypatch.setattr(plan, "MAX_STORED", stored)
        monkeypatch.setattr("quarterturn.solving.tablebase.building.CHECKED", 10_000)
        store.plan_for.cache_clear()
        return qt.tablebase("turning_points", build=True, **options)

    yield table_of
    store.plan_for.cache_clear()


@functools.cache
def plain_value(position):
    if position.is_over:
        return (position.mover in position.winners) - (1 - position.mover in position.winners)
    return max(-plain_value(position.play(move)) for move in position.moves())


def every_position(**options):
    empty = reference.position(**options)
    for ways in itertools.product([None, *reference.SQUARE], repeat=len(empty.cells)):
        arrows = frozenset((cell, way) for cell, way in zip(empty.cells, ways, strict=True) if way)
        yield reference.Position(False, empty.cells, empty.seats, "win", arrows)


@pytest.mark.parametrize(
    ("board", "seats", "stored"),
    [
        ("2x1", None, 9),
        ("2x2", ("W", "N"), 9),
        ("#../...", ("E", "W"), 2),
        pytest.param("3x2", None, 9, marks=pytest.mark.slow),
        pytest.param("#../.../..#", ("N", "E"), 9, marks=pytest.mark.slow),  # a chain passes through an outer arrow
        pytest.param("..#./....", ("S", "W"), 3, marks=pytest.mark.slow),
    ],
)
def test_every_position_agrees_with_a_plain_solver(board, seats, stored, build):
    table, positions = build(stored, board=board, seats=seats), list(every_position(board=board, seats=seats))
    expected = [plain_value(position) for position in positions]
    assert table.lookup(list(map(str, positions)))[0].tolist() == expected
    counts = collections.Counter(zip((len(position.arrows) for position in positions), expected, strict=True))
    assert table.census == [[counts[arrows, value] for value in (1, 0, -1)] for arrows in range(len(table.census))]
    assert table.positions == len(positions) == sum(map(sum, table.census))
    plain_value.cache_clear()


@pytest.mark.parametrize("board", ["3x3", pytest.param("4x3", marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("file", "first_wins", "options"),
    [("points_census.jsonl", "seat_0_wins", {}), ("teams_census.jsonl", "team_0_wins", TEAMS)],
)
def test_the_census_is_that_of_a_separate_program(board, file, first_wins, options, build):
    (expected,) = [line for line in lines(file) if line["board"] == board]
    census = build(board=board, **options).census
    assert [sum(results) for results in census] == expected["positions"]
    assert [results[2 * (arrows % 2)] for arrows, results in enumerate(census)] == expected[first_wins]
    assert [drawn for _, drawn, _ in census] == expected["draws"]


@pytest.mark.parametrize("seats", [None, "S,N,E,W"])
def test_a_table_of_teams_agrees_with_the_search_and_serves_every_seat(seats, build):
    table = build(3, board="3x2", seats=seats, **TEAMS)
    states = [state for seed in range(8) for state in walk(table.game.start(), seed, 6)]
    solver = prepare(states[0], None, None, 1)
    values = [solver.solve(state).value for state in states]
    assert (table.lookup(states)[0].tolist(), set(values)) == (values, {-1, 0, 1})
    for mover in range(4):
        won = table.sample(20, seed=0, mover=mover)
        assert set(won.movers) == {mover}
        assert set(table.lookup(won.play(qt.agent("perfect", 0).act(won)))[0]) == {-1}


def test_actions_and_turns_follow_from_the_positions_that_they_lead_to(build):
    table = build(5, board="3x3")
    states = [state for seed in range(4) for state in walk(table.game.start(), seed, 9)]
    (values, turns), action_values = table.lookup(states), table.lookup_actions(states)[0]
    for state, value, own_turns, by_action in zip(states, values, turns, action_values, strict=True):
        after = [state.play(action) for action in state.legal_actions()]
        assert by_action[by_action > -2].tolist() == (-table.lookup(after)[0]).tolist()
        winner = state.mover if value > 0 else 1 - state.mover
        arrows = len(str(state).strip("-").split())
        assert own_turns == (sum(move % 2 == winner for move in range(arrows, 9)) if value else -1)
    assert set(values) == {-1, 0, 1}


def test_samples_are_uniform_over_stored_and_searched_positions(build):
    table = build(1, board="2x2")
    for value, mover in ((1, 0), (0, 1), (None, 1)):
        wanted = [
            table.game.parse(str(position))
            for position in every_position(board="2x2")
            if not position.is_over and position.mover == mover and value in (None, plain_value(position))
        ]
        counts = collections.Counter(table.sample(100 * len(wanted), seed=0, value=value, mover=mover))
        assert counts.keys() == set(wanted)
        assert np.var(list(counts.values())) == pytest.approx(100, rel=0.45)  # Poisson's
    assert {len(str(state).split()) for state in table.sample(50, turns=1, seed=0)} == {2}
    with pytest.raises(qt.OptionError, match="no position has value=1, turns=3, stage=None and mover=0"):
        table.sample(1, turns=3)


@pytest.mark.parametrize(("wanted", "arrows"), [({"stage": 1}, {1}), ({"stage": (1, None), "mover": 1}, {1, 3})])
def test_a_sample_can_be_of_one_stage(wanted, arrows, build):
    table = build(1, board="2x2")
    expected = {str(position) for position in every_position(board="2x2") if len(position.arrows) in arrows}
    drawn = table.sample(20 * len(expected), seed=0, value=None, **wanted)
    assert set(drawn) == set(map(table.game.parse, expected))
    with pytest.raises(qt.OptionError, match=r"no unfinished position has value=1, turns=None, stage=1 and mover=0$"):
        table.sample(1, stage=1, mover=0)
    with pytest.raises(qt.OptionError, match="no unfinished position has"):
        table.sample(1, stage=4, value=None)


def test_a_sample_leaves_out_the_exam_unless_asked(build, tmp_path, monkeypatch):
    table, path = build(board="2x2"), tmp_path / "exam.jsonl.gz"
    start = table.game.start()
    *held_out, free = map(start.play, start.legal_actions())
    questions = [
        {"band": "", "position": str(each), "value": 0, "turns": -1, "right": ""} for each in (start, *held_out)
    ]
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, questions)).encode()))
    monkeypatch.setattr(table.game.definition, "exam_path", lambda: path)
    monkeypatch.setattr(exam, "find", exam.find.__wrapped__)  # so that this exam is not remembered
    for count in (1, 50):
        assert list(table.sample(count, seed=0, value=None, stage=1)) == [free] * count
    assert set(table.sample(500, seed=0, value=None, stage=1, include_exam=True)) == {*held_out, free}
    with pytest.raises(qt.OptionError, match="only positions of the exam have value=None, turns=None, stage=0"):
        table.sample(1, value=None, stage=0)


def test_solve_searches_for_a_margin_only_where_that_is_quick(build, monkeypatch):
    game = build(board="3x3").game
    state, searched = game.parse("a1N b2E"), prepare(game.parse("a1N b2E"), None, None, 16).solve(game.parse("a1N b2E"))
    assert (qt.solve(state).margin, qt.solve(state).actions) == (searched.margin, searched.actions)
    monkeypatch.setattr("quarterturn.solving.solve._LINES_FOR_A_MARGIN", 0)
    for start in (state, *qt.tablebase(game).sample(3, value=0, seed=0)):
        stored, values = qt.solve(start), qt.tablebase(game).lookup_actions([start])[0][0]
        assert (stored.value, stored.margin, stored.turns, stored.nodes) == (values.max(), None, None, 0)
        assert stored.actions == tuple(np.flatnonzero(values == values.max()))
        assert functools.reduce(qt.State.play, stored.line, start).returns[start.mover] == stored.value


def test_perfect_keeps_the_result_and_leaves_the_most_ways_to_go_wrong(build):
    table, perfect, narrowed = build(4, board="3x3"), qt.agent("perfect"), set()

    def rank(after):
        (value,), replies = table.lookup([after])[0], table.lookup_actions([after])[0]
        return -value, np.count_nonzero((replies > -2) & (replies < value))

    for state in (state for seed in range(6) for state in walk(table.game.start(), seed, 8)):
        ranks = {action: rank(state.play(action)) for action in state.legal_actions()}
        best = max(ranks.values())
        assert np.flatnonzero(perfect.probabilities(state)).tolist() == [each for each in ranks if ranks[each] == best]
        narrowed |= {value for value, traps in ranks.values() if value == best[0] and traps < best[1]}
    assert narrowed == {0, -1}


def test_without_a_table_perfect_names_the_command():
    with pytest.raises(qt.QuarterturnError, match=r"with: quarterturn tablebase turning_points --board 4x4$"):
        qt.match("turning_points", ["perfect", "random"], board="4x4")


def test_one_table_serves_both_rewards_and_no_other_board_or_seats(build):
    table = build(board="#./..")
    assert qt.tablebase("turning_points", board="#./..", reward="margin").census == table.census
    for other in ({"board": ".#/.."}, {"board": "#./..", "seats": "N,S"}):
        with pytest.raises(qt.TablebaseError, match="there is no tablebase at"):
            qt.tablebase("turning_points", **other)


@pytest.mark.parametrize("options", [{"board": "6x3"}, {"board": "hexagon:2"}, {"board": "3x3", "players": 4}])
def test_other_games_are_refused(options, tables):
    with pytest.raises(
        qt.OptionError, match="one can be built for 2 players or 2 equal teams on up to 16 square tiles"
    ):
        qt.tablebase("turning_points", build=True, **options)


def test_a_table_that_breaks_the_rules_is_not_saved(build, tables, monkeypatch):
    def spoilt(self, spread, honestly=plan.PointsPlan.build):
        entries = honestly(self, spread)
        entries.unchecked[entries.index[0b0110]] ^= 1
        return entries

    monkeypatch.setattr(plan.PointsPlan, "build", spoilt)
    with pytest.raises(qt.TablebaseError, match="disagrees with the rules"):
        build(board="2x2")
    assert list(tables.iterdir()) == []


def test_the_command_gives_the_totals_and_the_census(tables, capsys):
    status, output, _ = command(capsys, "tablebase", "turning_points", "--board", "2x2", "--json")
    report, expected = json.loads(output), collections.Counter(map(plain_value, every_position(board="2x2")))
    assert (status, report["won"], report["drawn"], report["lost"]) == (0, expected[1], expected[0], expected[-1])
    assert report["census"][0] == [0, 1, 0]


def test_the_manual_shows_the_first_moves_that_hold_the_draw():
    start = lines("points_solved.jsonl")[0]
    assert (start["position"], start["value"]) == ("-", 0)
    for name in ("turning-points.md", "images/first-moves.svg"):
        assert start["draws"] in (ROOT / "docs" / name).read_text(encoding="utf-8")
