import collections
import functools
import itertools
import pickle
import re

import numpy as np
import pytest

import quarterturn as qt
from quarterturn.solving import solve as solver
from tests import reference
from tests.processes import ROOT
from tests.reference.house_of_doors import SIDES, Position, edge
from tests.samples import lines, walk
from tests.tablebases import SMALL

RULES_PAGE = ROOT / "docs/house-of-doors.md"


def every_position(size, push, doors):
    cells = list(itertools.product(range(size), repeat=2))
    edges = sorted({edge(cell, side) for cell in cells for side in SIDES})
    for chosen, tokens in itertools.product(itertools.combinations(edges, doors), itertools.permutations(cells, 2)):
        yield Position(size, push, tokens, frozenset(chosen))


def solve_backwards(positions):
    """In how many turns each decided position ends, by the reference rules alone."""

    @functools.cache
    def after_the_turn(position):
        if not position.second:
            return {Position(position.size, position.push, position.tokens[::-1], position.doors)}
        return set().union(*(after_the_turn(position.play(move)) for move in position.moves()))

    turns = {start: set().union(*(after_the_turn(start.play(move)) for move in start.moves())) for start in positions}
    ends_in, won, lost = {}, set(), set()
    for turn in itertools.count():
        undecided = [start for start in turns if start not in ends_in]
        new = [start for start in undecided if (turns[start] & lost if turn % 2 else turns[start] <= won)]
        if not new:
            return ends_in
        ends_in |= dict.fromkeys(new, turn)
        (won if turn % 2 else lost).update(new)


def as_solved(ends_in):
    return (0, -1) if ends_in is None else (1 if ends_in % 2 else -1, (ends_in + 1) // 2)


def results(table, states):
    return list(zip(*(array.tolist() for array in table.lookup(states)), strict=True))


@pytest.mark.parametrize(
    ("size", "push", "doors"),
    [
        (3, "sweep", 0),
        (3, "sweep", 1),  # some turns have no second action
        pytest.param(3, "straight", 22, marks=pytest.mark.slow),
        pytest.param(4, "straight", 1, marks=pytest.mark.slow),
        pytest.param(3, "sweep", 2, marks=pytest.mark.slow),
    ],
)
def test_every_position_agrees_with_a_plain_solver(size, push, doors, tables):
    positions = list(every_position(size, push, doors))
    ends_in = solve_backwards(positions)
    start = next(position for position in positions if not position.is_over)
    table = qt.tablebase("house_of_doors", build=True, size=size, push=push, start=str(start))
    assert results(table, list(map(str, positions))) == [as_solved(ends_in.get(position)) for position in positions]
    assert dict(enumerate(table.census)) == collections.Counter(ends_in.values())
    assert table.positions == len(positions)


@pytest.mark.slow
@pytest.mark.parametrize("push", ["sweep", "straight"])
def test_long_wins_follow_from_the_reference_rules(push, tables):
    """A value is right if it is the best of those a turn later."""

    def ends_in(positions):
        return [
            2 * turns - (value > 0) if value else None for value, turns in results(table, list(map(str, positions)))
        ]

    def whole_turns(position):
        for after in map(position.play, position.moves()):
            yield from whole_turns(after) if after.second else [after]

    table = qt.tablebase("house_of_doors", build=True, size=3, doors=5, push=push)
    wanted = [{"turns": (2, 4)}, {"turns": (5, None)}, {"turns": (2, None), "value": -1}, {"value": 0}]
    for state in (state for each in wanted for state in table.sample(200, seed=0, **each)):
        later = ends_in(whole_turns(reference.twin(state)))
        wins = [turns + 1 for turns in later if turns is not None and turns % 2 == 0]
        assert ends_in([state]) == [min(wins) if wins else None if None in later else max(later) + 1]


def played(games, length=12):
    """Both seats, both actions of a turn, and finished games."""
    return [state for seed in range(games) for state in walk(SMALL.start(seed), seed, length)]


def test_lookups_agree_with_the_search(table):
    deeper = [
        *table.sample(5, 3, seed=0),
        *table.sample(5, 2, seed=0),
        *table.sample(40, (1, 3), seed=0, value=-1, mover=1),
    ]
    states = [*played(4), *deeper, *(state.play(state.legal_actions()[-1]) for state in deeper)]
    search, seen = solver.prepare(states[0], 3, None, 16), set()
    for state, (value, turns) in zip(states, results(table, states), strict=True):
        found, stored = search.solve(state, turns=3), qt.solve(state)
        assert (stored.value, stored.turns) == (value, turns if value else None)
        if 0 <= turns <= 3:
            assert (found.value, found.turns, found.actions) == (value, turns, stored.actions)
            seen.add((value, turns))
        else:
            assert found.value is None
    assert seen == {(-1, 0), *itertools.product((1, -1), (1, 2, 3))}


def test_each_action_is_worth_what_it_leads_to(table):
    states = played(20)
    values, turns = table.lookup_actions(states)
    assert np.array_equal(values != -2, qt.States(states).action_masks())
    for row, state in enumerate(states):
        for action, found in solver.solve_actions(state, 1).items():
            assert (values[row, action], turns[row, action]) == (found.value, found.turns if found.value else -1)


def test_a_line_is_the_fastest_win_against_the_slowest_loss(table):
    longest = len(table.census) // 2
    state = table.sample(1, longest, seed=0)[0]
    solution = qt.solve(state, turns=1)
    end = functools.reduce(lambda position, move: position.play(move), solution.line, reference.twin(state))
    assert (solution.turns, end.winners) == (longest, (0,))
    movers = [position.mover for position in itertools.accumulate(solution.line, qt.State.play, initial=state)]
    assert len(list(itertools.groupby(movers))) == 2 * longest


def test_a_draw_is_proven_and_has_no_line(table):
    state = table.sample(1, value=0, seed=0)[0]
    solution = qt.solve(state)
    assert (solution.value, solution.turns, solution.line) == (0, None, ())
    assert set(solution.actions) == {a for a in state.legal_actions() if qt.solve(state.play(a)).value == 0}


def test_a_position_with_other_doors_is_searched(table):
    state = SMALL.parse("a1 c3 b2N")
    assert qt.solve(state, turns=1).value is None
    with pytest.raises(qt.QuarterturnError, match="tablebase holds only positions with 5 doors"):
        qt.agent("perfect").act(state)
    for lookup in (table.lookup, table.lookup_actions):
        with pytest.raises(qt.TablebaseError, match="only positions with 5 doors, unlike 'a1 c3 b2N'"):
            lookup([SMALL.start(0), state])


def test_one_table_serves_every_start_but_no_other_rules(table):
    state = table.sample(1, 7, seed=0)[0]
    fixed = qt.game("house_of_doors", size=3, start=state)
    assert results(qt.tablebase(fixed), [state]) == results(table, [fixed.start()]) == [(1, 7)]
    for other in (qt.game("house_of_doors", size=3, doors=5, push="straight"), qt.game("turning_points")):
        with pytest.raises(qt.QuarterturnError, match="belongs to"):
            table.lookup(qt.States([other.start(0)]))
    with pytest.raises(qt.QuarterturnError, match="list of positions"):
        table.lookup(state)
    assert results(table, []) == results(table, qt.States([state])[:0]) == []


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ({"turns": 1}, {(1, 1)}),
        ({"turns": (3, 5), "mover": 1}, {(1, 3), (1, 4), (1, 5)}),
        ({"turns": (19, None)}, {(1, 19), (1, 20)}),
        ({"turns": (0, 1), "value": -1}, {(-1, 0), (-1, 1)}),
        ({"turns": 2, "value": None}, {(1, 2), (-1, 2)}),
        ({"value": 0}, {(0, -1)}),
    ],
)
def test_samples_have_the_result_that_was_asked_for(wanted, expected, table):
    states = table.sample(500, seed=0, **wanted)
    assert len(states) == 500
    assert set(results(table, states)) == expected
    assert set(states.movers) == {wanted.get("mover", 0)}
    assert list(states) == [SMALL.parse(str(state)) for state in states]
    assert states == table.sample(500, seed=0, **wanted) != table.sample(500, seed=1, **wanted)


@pytest.mark.parametrize("scanned", [0, 10**9], ids=["guessing", "scanning"])
def test_samples_are_uniform_though_some_sets_of_doors_are_symmetric(scanned, tables, monkeypatch):
    monkeypatch.setattr("quarterturn.core.defining.tablebase_plan._SCANNED_FOR_A_GUESS", scanned)
    table = qt.tablebase("house_of_doors", build=True, size=3, doors=1)
    unfinished = table.positions - table.census[0]
    counts = collections.Counter(table.sample(100 * unfinished, value=None, seed=0))
    assert len(counts) == unfinished
    assert np.var(list(counts.values())) == pytest.approx(100, rel=0.15)  # Poisson's


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ({"count": 0}, "count must be"),
        ({"count": 10**9}, "count must be"),
        ({"turns": 21}, "longest win takes 20 turns"),
        ({"turns": (5, 3)}, "second of turns must be"),
        ({"turns": (1, 2, 3)}, "turns.* must be"),
        ({"turns": 3, "value": 0}, "a draw has no"),
        ({"value": 2}, "value must be"),
        ({"mover": 2}, "mover must be"),
        ({"stage": 3}, "have no stage"),
        ({"include_exam": "no"}, "include_exam must be"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_a_sample_that_cannot_be_drawn_says_why(wanted, message, table):
    with pytest.raises(qt.OptionError, match=message):
        table.sample(**{"count": 1} | wanted)


def test_finished_games_are_sampled_only_when_asked_for(table):
    assert not any(table.sample(500, value=value, seed=0).is_over.any() for value in (-1, None))
    assert table.sample(10, turns=0, value=-1, seed=0).is_over.all()


def test_a_table_is_pickled_as_its_game(table):
    assert len(pickle.dumps(table)) < 1000
    assert pickle.loads(pickle.dumps(table)).census == table.census


def test_the_longest_win_in_the_manual_is_a_game_of_that_length():
    (record,) = qt.read_records(ROOT / "docs/longest-win.txt")
    longest = len(lines("doors_census.jsonl")[0]["ends_in"]) - 1
    assert (len(record.actions), record.result) == (2 * longest, (1, -1))
    assert record.start.diagram().startswith(re.findall("(?s)```text\n(.*?)\n```", RULES_PAGE.read_text("utf-8"))[0])
