import itertools
from collections import Counter

import numpy as np
import pytest

import quarterturn as qt
from quarterturn.evaluation.statistics import interval
from tests.benchmarks.population import coverage_of
from tests.samples import every_game


def first_legal(observations, masks):
    return masks.argmax(axis=1)


def last_legal(observations, masks):
    return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


@every_game
def test_records_replay_to_the_reported_results(game):
    result = qt.match(game, [first_legal, *["random"] * (len(game.teams) - 1)], games=12, opening=1)
    points = np.zeros(len(game.teams))
    for played in result.games:
        states = played.record.states()
        assert (states[-1].returns, states[-1].winners) == (played.returns, played.winners)
        assert played.record.truncated != states[-1].is_over
        for state, action in zip(states[1:], played.record.actions[1:], strict=False):
            assert played.seating[state.mover] != 0 or action == state.legal_actions()[0]
        winners = list({played.seating[seat] for seat in played.winners or range(game.players)})
        points[winners] += 1 / len(winners)
    assert result.scores == pytest.approx(points / len(result.games))


def test_every_order_is_played_equally_often_and_twins_score_alike():
    result = qt.match("turning_points", ["greedy", "greedy", "random"], games=1000, players=3, board="hexagon:3")
    assert Counter(game.seating for game in result.games) == dict.fromkeys(itertools.permutations(range(3)), 167)
    assert result.intervals[0][0] < result.intervals[1][1]
    assert result.intervals[1][0] < result.intervals[0][1]
    assert result.intervals[2][1] < result.intervals[0][0]


@pytest.mark.parametrize("players", [5, 6])
def test_too_many_orders_give_a_balanced_sample(players):
    games = qt.match("turning_points", ["random"] * players, games=30, players=players, board="hexagon:2").games
    seats = Counter(place for game in games for place in enumerate(game.seating))
    neighbours = Counter(pair for game in games for pair in itertools.pairwise(game.seating))
    assert (len(games), len(seats), len(neighbours)) == (30, players**2, players * (players - 1))
    assert len(set(seats.values())) == len(set(neighbours.values())) == 1


def test_an_opening_is_played_in_both_orders_and_counts_once():
    same, varied = (qt.match("turning_points", [first_legal, last_legal], 40, opening=n, board="4x4") for n in (0, 3))
    assert "only 2 of 40 games differ" in str(same)
    assert "differ" not in str(varied)
    assert set(Counter(game.record.actions[:3] for game in varied.games).values()) == {2}
    assert (same.samples, varied.samples) == (2, 20)
    assert same.intervals[0] == pytest.approx(interval(same.scores[0], 2))


class Weighs:
    act, probabilities = staticmethod(qt.agent("random").act), staticmethod(qt.agent("random").probabilities)


@pytest.mark.parametrize(
    ("agents", "settings", "opening"),
    [
        (["baseline_v1", "baseline"], {}, 4),
        (["baseline:2", first_legal], {}, 4),
        ([{0: "random", 1: first_legal}, last_legal], {}, 0),
        ([first_legal, last_legal], {"board": "2x2"}, 2),
        ([first_legal, last_legal], {"max_cycles": 1}, 1),
        ([first_legal, last_legal], {"starts": ["a1N"]}, 0),
        (["baseline@1", first_legal], {}, 0),
        ([first_legal, "greedy"], {}, 0),
        ([first_legal, Weighs()], {}, 0),
    ],
)
def test_games_that_would_repeat_take_the_standard_opening(agents, settings, opening):
    result = qt.match("turning_points", agents, 8, **{"board": "4x4", **settings})
    assert result.opening == result.games[0].record.opening == opening
    assert (f"opening {opening}" in str(result)) == bool(opening)


@pytest.mark.parametrize(("starts", "samples"), [(["a1N"], 2), (["a1N"] * 2, 1), (["a1N", "b2N"], 2)])
def test_a_start_that_is_drawn_again_gives_deterministic_agents_no_new_sample(starts, samples):
    result = qt.match("turning_points", [first_legal, last_legal], starts=starts, board="4x4")
    assert (result.samples, result.intervals[0][1] - result.intervals[0][0] > 0.5) == (samples, True)


def test_a_random_start_needs_no_opening():
    assert qt.match("house_of_doors", [first_legal] * 2, 2, start="random", max_cycles=5).opening == 0


def test_copies_of_one_policy_make_no_new_games():
    result = qt.match("turning_points", [last_legal, *[first_legal] * 5], opening=0, players=6, board="hexagon:3")
    assert (result.distinct, result.samples, "only 6 of 402 games differ" in str(result)) == (6, 6, True)
    assert result.intervals[0] == pytest.approx(interval(result.scores[0], 6))


@pytest.mark.filterwarnings("ignore:weights that were trained")
def test_every_result_says_when_a_network_is_from_another_board():
    game, note = qt.game("turning_points", board="2x2"), "baseline was trained on another board, board='4x4'"
    for result in (
        qt.match(game, ["baseline", "random"], 2),
        qt.tournament(game, ["random", "baseline", {0: "baseline", 1: "random"}], 2),
        qt.grade(game, "baseline", 5),
        qt.exploitability(game, "baseline"),
    ):
        assert (result.notes, note in str(result)) == ((note,), True)
    assert qt.match("turning_points", ["baseline", "random"], 2, board="4x4").notes == ()


def test_the_seed_fixes_an_agent_that_was_made_and_its_own_seed_counts_too():
    one, other = qt.agent("random", seed=1), qt.agent("random", seed=2)
    first, again, second = (
        qt.match("turning_points", [each, first_legal], 4, board="3x3") for each in (one, one, other)
    )
    assert first == again != second


def test_a_truncated_game_is_a_draw():
    result = qt.match("house_of_doors", ["random", "random"], games=10, max_cycles=1, start="random", doors=0)
    assert (result.scores, result.truncated) == ((0.5, 0.5), 10)
    assert {len(game.record.actions) for game in result.games} == {4}
    cut = qt.tournament("turning_points", ["greedy", "random", "random"], 6, players=3, reward="margin", max_cycles=1)
    assert (cut.scores, cut.ratings) == (pytest.approx([1 / 3] * 3), pytest.approx([0] * 3, abs=1e-6))
    assert {*cut.ahead.ravel()} == {0.5}
    assert {row["score_0"] for row in cut.rows()} == {1 / 3}


def test_the_seed_decides_and_progress_adds_up():
    ended = []
    first, again, other = (
        qt.match("house_of_doors", ["random", "greedy"], 70, seed, start="random", progress=ended.append)
        for seed in (1, 1, 2)
    )
    assert first == again != other
    assert sum(ended) == 210


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"agents": ["random"]}, "2 agents"),
        ({"agents": "random"}, "2 agents"),
        ({"games": 0}, "games must be"),
        ({"opening": 4}, "leaves nothing to play"),
        ({"seed": -1}, "seed must be"),
        ({"progress": True}, "progress must be a function"),
        ({"openings": 1}, "did you mean 'opening'"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(qt.OptionError, match=message):
        qt.match("turning_points", **{"agents": ["random", "random"], **arguments}, board="2x2")


def test_intervals_are_wilsons():
    assert interval(0.5, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert interval(1, 10) == pytest.approx((0.7225, 1), abs=1e-4)


@pytest.mark.parametrize(("players", "opening"), [(2, 0), (3, 2), pytest.param(6, 2, marks=pytest.mark.slow)])
def test_intervals_cover_the_truth_and_are_no_wider_than_they_need_be(players, opening):
    game = qt.game("turning_points", players=players, board="hexagon:2")
    covered, width = coverage_of(game, ["random"] * players, 200, games=60 * players, opening=opening)
    assert (covered > 0.91, width < 1.25) == (True, True)


def test_a_match_and_a_tournament_share_their_intervals():
    result = qt.tournament("turning_points", ["greedy", "random", first_legal], 60, opening=2, players=3, board="3x3")
    assert (result.intervals, result.seat_intervals) == (result.matches[0].intervals, result.matches[0].seat_intervals)


def test_every_order_of_six_is_played_and_every_round_has_its_own_opening():
    fewer, more = (
        qt.match("turning_points", ["random"] * 6, n, opening=2, players=6, board="hexagon:2") for n in (719, 720)
    )
    assert (fewer.samples, more.samples, len({game.seating for game in more.games})) == (120, 120, 720)
    assert {len({game.record.actions[:2] for game in more.games[at : at + 6]}) for at in range(0, 720, 6)} == {1}


def test_records_name_the_agents_and_the_opening():
    for played in qt.match("turning_points", [first_legal, "random"], games=2, opening=3, board="3x3").games:
        assert (played.record.agents[played.seating.index(0)], played.record.opening) == ("first_legal", 3)


def test_records_tell_apart_agents_that_only_share_a_name():
    agents = [lambda *view: first_legal(*view), lambda *view: last_legal(*view), "random", "random"]
    record = qt.match("turning_points", agents, games=1, players=4, board="2x2").games[0].record
    assert sorted(record.agents) == ["<lambda>", "<lambda> (2)", "random", "random"]


def test_each_round_begins_at_one_of_the_starts():
    starts = ["a1N", "b2E c3S"]
    result = qt.match("turning_points", ["random", "random"], games=40, starts=starts, board="3x3")
    begun = [str(game.record.start) for game in result.games]
    assert (set(begun), begun[::2], result.samples) == (set(starts), begun[1::2], 20)
    assert all(game.record.result == game.returns for game in result.games)
    alone = qt.match("house_of_doors", ["random", "random"], games=4, starts="a1 d4 b2N", start="random", doors=1)
    assert ({str(game.record.start) for game in alone.games}, alone.samples) == ({"a1 d4 b2N"}, 4)


def test_an_opening_that_max_cycles_cuts_off_is_refused():
    for seed in range(4):
        with pytest.raises(qt.OptionError, match="max_cycles ends the game first"):
            qt.match("house_of_doors", ["random", "random"], 2, seed, opening=60, max_cycles=15)
    assert qt.match("house_of_doors", ["random", "random"], games=2, opening=59, max_cycles=15).truncated


def test_the_advice_knows_of_the_opening():
    warnings = [qt.match("turning_points", [first_legal] * 2, 200, opening=n, board="2x2").warning for n in (0, 1)]
    assert [warning.rpartition("; ")[2] for warning in warnings] == ["add an opening", "use a longer opening"]
