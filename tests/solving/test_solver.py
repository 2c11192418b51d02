import functools
import signal
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

import quarterturn as qt
from tests import reference, toy
from tests.samples import lines, walk

BOARDS = ["2x2", "3x2", "5x1", "3x3", "../.#/..", "hexagon:2", "rhombus:2", "hex:#../..."]


@functools.cache
def final_lead(position):
    """Seat 0's, by plain minimax."""
    if position.is_over:
        return position.scores[0] - position.scores[1]
    return (min if position.mover else max)(final_lead(position.play(move)) for move in position.moves())


def wins_within(position, seat, turns):
    if position.is_over or turns == 0:
        return position.is_over and seat in position.winners
    replies = (position.play(move) for move in position.moves())
    if position.mover != seat:
        return all(wins_within(reply, seat, turns) for reply in replies)
    return any(wins_within(reply, seat, turns - (not reply.second)) for reply in replies)


@st.composite
def endgames(draw):
    board = draw(st.sampled_from(BOARDS))
    sides = "NE E SE SW W NW" if "hex" in board or "rhombus" in board else "N E S W"
    seats, reward = draw(st.permutations(sides.split()))[:2], draw(st.sampled_from(["win", "margin"]))
    game = qt.game("turning_points", board=board, seats=seats, reward=reward)
    return list(walk(game.start(), draw(st.integers(0, 999))))[-1 - draw(st.integers(1, 4 if "N" in seats else 3))]


@pytest.mark.parametrize("line", lines("solved.jsonl"), ids=lambda line: line["options"]["board"])
def test_solved_boards(line):
    state = qt.game(line["game"], **line["options"]).start()
    solution = qt.solve(state)
    assert solution.margin == line["margin"]
    assert set(map(state.move, solution.actions)) == set(line["best"].split())


@pytest.mark.parametrize("line", lines("puzzles.jsonl"), ids=lambda line: line["position"])
def test_puzzles(line):
    state = qt.game(line["game"], **line["options"]).parse(line["position"])
    solution = qt.solve(state, turns=2)
    assert (solution.turns if solution.value == 1 else None) == line["wins_in"]
    assert solution.value != 0
    if line["wins_in"]:
        plain, turns = reference.twin(state), line["wins_in"]
        best = {move for move in plain.moves() if wins_within(plain.play(move), state.mover, turns)}
        assert set(map(state.move, solution.actions)) == best
        assert functools.reduce(qt.State.play, solution.line, state).winners == (state.mover,)
        assert qt.solve(state.play(solution.actions[0]), turns=2).turns == turns  # a turn begun counts
        assert qt.solve(state).actions == solution.actions


@given(endgames())
def test_the_solver_agrees_with_plain_minimax(state):
    plain, sign = reference.twin(state), -1 if state.mover else 1
    solution, lead = qt.solve(state), final_lead(plain)
    assert solution.margin == sign * lead
    assert solution.value == sign * ((lead > 0) - (lead < 0))
    assert set(map(state.move, solution.actions)) == {m for m in plain.moves() if final_lead(plain.play(m)) == lead}
    end = functools.reduce(qt.State.play, solution.line, state)
    assert end.is_over
    assert end.scores[0] - end.scores[1] == lead


@pytest.mark.parametrize("push", ["sweep", "straight"])
def test_wins_and_losses_in_the_house_agree_with_plain_search(push):
    game, values = qt.game("house_of_doors", size=3, push=push, doors=8), set()
    for state in (state for seed in range(12) for state in list(walk(game.start(seed), seed))[-5:-1]):
        plain, solution = reference.twin(state), qt.solve(state, turns=1)
        expected = 1 if wins_within(plain, state.mover, 1) else -1 if wins_within(plain, 1 - state.mover, 1) else None
        assert solution.value == expected
        values.add(expected)
    assert values >= {1, None}


def test_a_loss_counts_the_winners_turns():
    line = next(line for line in lines("puzzles.jsonl") if line["wins_in"] == 2)
    state = qt.game("house_of_doors").parse(line["position"])
    solution = qt.solve(functools.reduce(qt.State.play, qt.solve(state).line[:2], state))
    assert (solution.value, solution.turns) == (-1, 1)


def test_a_table_too_small_for_the_search_changes_nothing():
    state = qt.game("turning_points", board="3x3").start()
    small, large = qt.solve(state, megabytes=1), qt.solve(state)
    assert (small.margin, small.actions) == (large.margin, large.actions)
    assert small.nodes != large.nodes


def test_a_game_with_free_turns_and_no_score():
    @functools.cache
    def wins(heap):
        return any(take == heap or wins(heap - take) == (take == 2) for take in (1, 2, 3) if take <= heap)

    for heap in range(1, 20):
        assert qt.solve(toy.game(heap=heap).start()).value == (1 if wins(heap) else -1)


@pytest.mark.parametrize("limit", [{"turns": 1}, {"seconds": 0.05}])
@pytest.mark.parametrize("name", ["turning_points", "house_of_doors"])
def test_unproven_is_not_a_draw(name, limit):
    solution = qt.solve(qt.game(name).start(), **limit)
    assert (solution.value, solution.margin, solution.turns, solution.actions, solution.line) == (
        None,
        None,
        None,
        (),
        (),
    )


def test_a_finished_game():
    state = qt.game("turning_points", board="2x2").parse("a1N b1N a2N b2S")
    assert (qt.solve(state).value, qt.solve(state).margin, qt.solve(state).actions) == (-1, -2, ())


@pytest.mark.parametrize("search", [qt.solve, qt.agent("mcts:1000000").act], ids=["solve", "mcts"])
def test_ctrl_c_stops_a_search_that_would_go_on(search):
    search(qt.game("turning_points", board="2x1").start())
    threads, timer = threading.active_count(), threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])
    state = qt.game("turning_points", board="26x26").start()
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        search(state)
    timer.join()
    assert threading.active_count() <= threads


@pytest.mark.parametrize(
    ("options", "limits", "message"),
    [
        ({"players": 3}, {}, "two players or two teams, not 3"),
        ({}, {"turns": 0}, "turns must be"),
        ({}, {"seconds": -1}, "seconds must be"),
        ({}, {"seconds": float("nan")}, "seconds must be"),
        ({}, {"megabytes": 0}, "megabytes must be"),
    ],
)
def test_bad_input(options, limits, message):
    with pytest.raises(qt.OptionError, match=message):
        qt.solve(qt.game("turning_points", **options).start(), **limits)
