"""Generic code reads a game's teams: forfeits, searches, matches, ratings, grading and best responses."""

import functools
import math

import numpy as np
import pytest

import quarterturn as qt
from quarterturn.authoring import kernel
from quarterturn.evaluation.statistics import interval
from tests import reference, toy
from tests.evaluation.test_matches import first_legal, last_legal
from tests.samples import walk
from tests.toy.pebbles import Kernels

PAIRS = qt.game("turning_points", players=4, teams=2, board="4x4")
THREE_PAIRS = qt.game("turning_points", players=6, teams=3, board="hexagon:2")


class Neighbours(toy.Pebbles):
    """Seats 0 and 1 against 2 and 3, so that the sides do not alternate. The last pebble loses."""

    class kernels(Kernels):
        @kernel
        def allies(tables, seat):
            return 3 << (seat & 2)

        @kernel
        def winners(tables, state):
            return 12 >> (state[0] & 2)


def endgames(game, left, count=12):
    return [[*walk(game.start(seed), seed)][-1 - left] for seed in range(count)]


@functools.cache
def plain_lead(position):
    """Team 0's, under perfect play."""
    if position.is_over:
        return position.totals[0] - position.totals[1]
    return (min if position.mover % 2 else max)(plain_lead(position.play(move)) for move in position.moves())


@pytest.mark.parametrize(("game", "rewards"), [(PAIRS, [1, -1, 1, -1]), (THREE_PAIRS, [0.5, -1, 0.5] * 2)])
@pytest.mark.filterwarnings("ignore:.*forfeits")
def test_a_forfeit_costs_the_whole_team(game, rewards):
    env = qt.env(game, illegal="lose")
    env.reset()
    env.step("a1E")
    env.step("a1E")
    assert [*env.rewards.values()] == [*env.record().result] == qt.dataset(env.record()).returns[0].tolist() == rewards


def test_the_solver_and_the_searches_play_for_the_team():
    for state in endgames(PAIRS, 3):
        plain, sign = reference.twin(state), -1 if state.mover % 2 else 1
        leads = {state.action(move): sign * plain_lead(plain.play(move)) for move in plain.moves()}
        best, solution = max(leads.values()), qt.solve(state)
        assert (solution.value, solution.margin) == (np.sign(best), best)
        assert set(solution.actions) == {action for action in leads if leads[action] == best}
        assert all(leads[qt.agent(name, 0).act(state)] == best for name in ("perfect", "alphabeta:3"))
        assert np.sign(leads[qt.agent("mcts:5000", 0).act(state)]) == np.sign(best)
        last = functools.reduce(qt.State.play, solution.line, state)
        assert qt.solve(last).margin == (-1 if last.mover % 2 else 1) * sign * best


def test_greedy_counts_its_partners_arrows():
    chances = qt.agent("greedy").probabilities(PAIRS.start())
    assert {PAIRS.start().move(action)[-1] for action in np.flatnonzero(chances)} == {"S", "N"}


def test_partners_who_move_one_after_the_other_are_solved():
    game = toy.game(Neighbours, players=4, heap=12)
    qt.check(game)

    @functools.cache
    def wins(state):
        """Whether seats 0 and 1 do."""
        after = (wins(state.play(action)) for action in state.legal_actions())
        return 0 in state.winners if state.is_over else (any if state.mover < 2 else all)(after)

    for state in (game.parse(f"{heap} {seat}") for heap in range(1, 13) for seat in range(4)):
        solution = qt.solve(state)
        assert solution.value == (1 if wins(state) == (state.mover < 2) else -1)
        assert {wins(state.play(action)) for action in solution.actions} == {wins(state)}
        assert (0 in functools.reduce(qt.State.play, solution.line, state).winners) == wins(state)


def test_check_refuses_teams_that_overlap():
    class Lopsided(toy.Pebbles):
        class kernels(Kernels):
            @kernel
            def allies(tables, seat):
                return 1 | 1 << seat

    with pytest.raises(AssertionError, match="allies must part the seats"):
        qt.check(toy.game(Lopsided, players=4))


def test_three_teams_are_not_two_sided():
    with pytest.raises(qt.OptionError, match="for two players or two teams, not 3"):
        qt.solve(THREE_PAIRS.start())


def test_a_match_takes_an_agent_for_each_team_or_for_each_of_its_seats():
    result = qt.match(PAIRS, [(first_legal, last_legal), "random"], games=20)
    assert (result.agents, sum(result.scores)) == (("first_legal + last_legal", "random"), pytest.approx(1))
    assert {played.record.agents for played in result.games} == {
        ("first_legal", "random", "last_legal", "random"),
        ("random", "first_legal", "random", "last_legal"),
    }
    for record in (played.record for played in result.games):
        for state, action in zip(record.states(), record.actions, strict=False):
            ends = {"first_legal": state.legal_actions()[0], "last_legal": state.legal_actions()[-1]}
            assert action == ends.get(record.agents[state.mover], action)


@pytest.mark.parametrize(
    ("agents", "message"),
    [(["random"] * 4, "2 agents, one for each team"), ([("random",) * 3, "random"], "a team here has 2 seats")],
)
def test_the_wrong_number_of_agents_is_refused(agents, message):
    with pytest.raises(qt.OptionError, match=message):
        qt.match(PAIRS, agents)


def test_a_teams_win_is_no_draw():
    result = qt.tournament(PAIRS, ["mcts:100", ("greedy", "random"), "random"], games=60)
    games = [played for each in result.matches[:2] for played in each.games]
    won = sum(played.returns[played.seating.index(0)] == 1 for played in games)
    assert result.outcomes[0]["wins"] == won > 90
    assert result.outcomes[0]["draws"] == sum(len(played.winners) == 4 for played in games)
    assert result.ratings[0] > result.ratings[1] > result.ratings[2]
    assert sum(qt.match(THREE_PAIRS, ["random"] * 3, 12).scores) == pytest.approx(1)


@pytest.mark.extra("scipy")
def test_two_teams_have_a_nash_mixture():
    assert qt.tournament(PAIRS, ["greedy", "random"], games=40).nash == (1, 0)


def test_without_rotation_everybody_keeps_their_place():
    result = qt.match("turning_points", ["greedy"] * 3, 50, opening=1, rotate=False, players=3, board="hexagon:2")
    assert ({played.seating for played in result.games}, len(result.games), result.samples) == ({(0, 1, 2)}, 50, 50)
    assert np.isnan(result.seat_scores).tolist() == (1 - np.eye(3)).tolist()
    assert np.allclose([result.seat_intervals[seat][seat] for seat in range(3)], result.intervals)
    assert math.isnan(result.seat_intervals[0][1][0])


@pytest.mark.parametrize(("opening", "samples"), [(0, 20), (1, 10)])
def test_a_seats_interval_counts_its_independent_games(opening, samples):
    result = qt.match("turning_points", ["random"] * 3, 60, opening=opening, players=3, board="hexagon:2")
    (low, high), widest = result.seat_intervals[1][2], interval(result.seat_scores[1][2], samples)
    assert 0.5 < (high - low) / (widest[1] - widest[0]) <= 1 + 1e-9


@pytest.mark.parametrize("game", [PAIRS, THREE_PAIRS], ids=["two", "three"])
def test_a_best_response_is_the_whole_teams(game):
    def at_best(position, team):
        if position.is_over:
            return position.returns[team]
        after = [at_best(position.play(move), team) for move in position.moves()]
        return max(after) if position.mover % len(game.teams) == team else np.mean(after)

    for start in endgames(game, len(game.teams) + 1, count=1):
        found, teams = qt.exploitability(game, "random", starts=[start]), range(len(game.teams))
        assert found.best_responses == pytest.approx([at_best(reference.twin(start), team) for team in teams] * 2)
        assert found.nash_conv == pytest.approx(sum(found.best_responses[team] - found.returns[team] for team in teams))
        assert found.lines[0].agents.count("best response") == 2


def test_grading_judges_by_the_teams_result():
    assert qt.grade(PAIRS, "perfect", 30).accuracy == 1 > qt.grade(PAIRS, "random", 30).accuracy
    forced = qt.grade(THREE_PAIRS, "mcts:3000", 20)
    assert forced.accuracy > forced.random_accuracy + 0.3
