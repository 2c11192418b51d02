"""One seat against all the others, which is a game of two unequal teams."""

import functools
import pickle

import numpy as np
import pytest

import quarterturn as qt
from quarterturn.training.closing import gain_of
from tests import reference
from tests.evaluation.test_matches import first_legal, last_legal
from tests.evaluation.test_teams import endgames
from tests.samples import walk

GAME = qt.game("turning_points", players=3, board="hexagon:2", alone=1)


@pytest.mark.parametrize("reward", ["win", "margin"])
@pytest.mark.parametrize(("players", "alone"), [(3, 0), (4, 3), (6, 2)])
def test_it_is_the_plain_game_with_other_returns(players, alone, reward):
    plain = qt.game("turning_points", players=players, board="hexagon:2", reward=reward)
    game, results = qt.game(plain.name, **plain.options, alone=alone), set()
    assert game.teams == ((alone,), tuple(seat for seat in range(players) if seat != alone))
    for state in (state for seed in range(30) for state in walk(game.start(), seed)):
        same, twin = plain.parse(str(state)), reference.twin(state)
        assert (state.scores, state.legal_actions()) == (same.scores, same.legal_actions())
        assert np.array_equal(state.observation(), same.observation())
        assert (state.winners, state.returns) == (twin.winners, pytest.approx(twin.returns))
        assert reward == "win" or state.returns[alone] == same.returns[alone]
        results.add(state.winners)
    assert results == {(), *game.teams, tuple(range(players))}


def test_it_passes_the_checks_and_is_saved_with_its_lone_seat(tmp_path):
    game = qt.game("turning_points", players=3, board="3x2", alone=0)
    qt.check(game)
    (tmp_path / "game.txt").write_text(str(qt.match(game, ["random"] * 2, 1).games[0].record))
    assert next(qt.read_records(tmp_path / "game.txt")).game == pickle.loads(pickle.dumps(game)) == game


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"players": 3, "alone": 3}, "the seat that is alone must be a whole number from 0 to 2"),
        ({"alone": 0}, "three or more players"),
        ({"players": 4, "teams": 2, "alone": 0}, "cannot go with teams"),
    ],
)
def test_what_has_no_lone_seat_is_refused(options, message):
    with pytest.raises(qt.OptionError, match=message):
        qt.game("turning_points", **options)


@functools.cache
def lone_lead(position):
    if position.is_over:
        return position.scores[1] - max(position.scores[::2])
    return (max if position.mover == 1 else min)(lone_lead(position.play(move)) for move in position.moves())


def test_the_solver_and_the_searches_play_for_their_side():
    for state in (state for left in (2, 3, 4) for state in endgames(GAME, left, 3)):
        plain, sign = reference.twin(state), 1 if state.mover == 1 else -1
        leads = {state.action(move): sign * lone_lead(plain.play(move)) for move in plain.moves()}
        best, solution = max(leads.values()), qt.solve(state)
        assert (solution.value, solution.margin) == (np.sign(best), best)
        assert all(leads[qt.agent(name, 0).act(state)] == best for name in ("perfect", "alphabeta:4"))
        assert np.sign(leads[qt.agent("mcts:20000", 0).act(state)]) == np.sign(best)
        last = functools.reduce(qt.State.play, solution.line, state)
        assert qt.solve(last).margin == (1 if last.mover == 1 else -1) * sign * best


def test_the_others_respond_as_one_and_their_gain_counts_whole():
    start = endgames(GAME, 3, 4)[3]
    found, best = (
        qt.exploitability(GAME, first_legal, starts=[start]),
        qt.exploitability(GAME, "perfect", starts=[start]),
    )
    gains = np.subtract(found.best_responses, found.returns)
    assert found.nash_conv == pytest.approx(gains[1] + 2 * gains[0])
    assert (gains[0] == gains[2], best.nash_conv) == (True, pytest.approx(0))


def test_unequal_teams_keep_their_places_unless_they_are_told_to_rotate():
    result = qt.match(GAME, ["random", (first_legal, last_legal)], 30)
    assert {played.record.agents for played in result.games} == {("first_legal", "random", "last_legal")}
    assert sum(result.scores) == pytest.approx(1)
    assert result.scores[0] == pytest.approx(np.mean([(1 + played.returns[1]) / 2 for played in result.games]))
    for both in (qt.match(GAME, ["random"] * 2, 4, rotate=True), qt.tournament(GAME, ["random"] * 2, 4).matches[0]):
        assert {played.seating for played in both.games} == {(1, 0, 1), (0, 1, 0)}
    with pytest.raises(qt.OptionError, match="a team here has 1 seat,"):
        qt.match(GAME, [(first_legal, last_legal), "random"])


@pytest.mark.parametrize(("offender", "returns"), [(0, (0.5, -1, 0.5)), (1, (-0.5, 1, -0.5))])
def test_a_forfeit_costs_the_whole_side(offender, returns):
    agents = ["random", "random"]
    agents[offender] = lambda _, masks: np.full(len(masks), -1)
    result = qt.match(GAME, agents, 2, illegal="lose")
    assert (result.games[0].returns, result.scores[offender], result.scores[1 - offender]) == (returns, 0, 1)


@pytest.mark.filterwarnings("error")
def test_the_plain_games_networks_play_with_no_warning():
    assert qt.match("turning_points", ["baseline", "random"], 2, players=3, alone=2).notes == ()


def test_an_agent_gains_nothing_as_a_response_to_itself():
    gain = gain_of(GAME, "random", "random", 4000)
    assert gain.interval[0] < 0 < gain.interval[1] < 0.1


def test_a_few_games_that_are_all_won_leave_a_gain_in_doubt():
    gain = gain_of(qt.game("turning_points", board="4x4"), "baseline_v1", "random", 8)
    assert gain.mean == 1
    assert gain.interval[0] < 2 * 8 / (8 + 1.96**2) - 1  # Wilson's bound for eight wins in eight, as a return
