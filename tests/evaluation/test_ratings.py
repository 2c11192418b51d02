import itertools
from collections import Counter

import numpy as np
import pytest

from quarterturn.evaluation.matches import seatings
from quarterturn.evaluation.statistics import quantile
from quarterturn.evaluation.tournaments import ratings


def chances(truth, table):
    odds = 10 ** (truth[list(table)] / 400)
    return odds / odds.sum()


def simulate(truth, players, rounds, random, kind="plain"):
    """Tables and their wins. With `echo` a round's games all end alike, and with `draws` each is half a draw."""
    tables = np.array(seatings.tables(len(truth), players, random))
    size = len(seatings.one_round(players))
    draws = {"plain": size, "echo": 1, "draws": 2 * size}[kind]
    return (
        tables,
        [random.multinomial(draws, chances(truth, table), rounds) * size / draws for table in tables],
        np.ones(len(tables)),
    )


@pytest.mark.parametrize(("players", "agents"), [(2, 4), (3, 4), (3, 2), (6, 3)])
@pytest.mark.parametrize("kind", ["plain", "echo", "draws"])
def test_intervals_cover_known_ratings_95_times_in_100(players, agents, kind):
    truth, random, trials = np.array([0, 150, -100, 300.0])[:agents], np.random.default_rng(0), 400
    found = np.array([ratings.elo(*simulate(truth, players, 100, random, kind)) for _ in range(trials)])
    assert 0.925 < np.mean(np.abs(found[:, 0, 1:] - truth[1:]) <= found[:, 1, 1:]) < 0.975


@pytest.mark.parametrize("players", [2, 3, 5])
def test_exact_frequencies_give_the_ratings_back(players):
    truth = np.array([0, 200, -400, 900.0])
    tables = np.array(seatings.tables(4, players, None))
    assert ratings.elo(tables, [1e9 * chances(truth, table)[None] for table in tables], np.ones(len(tables)))[
        0
    ] == pytest.approx(truth, abs=0.01)


def test_a_clean_sweep_stays_finite_and_in_doubt():
    (_, rating), (_, radius) = ratings.elo(np.array([[0, 1]]), [np.tile([2.0, 0], (50, 1))], np.ones(1))
    assert rating == pytest.approx(-400 * np.log10(201))
    assert 200 < radius < -rating


def test_each_cycle_is_listed_once():
    order = np.arange(5)
    beats = np.isin((order - order[:, None]) % 5, (1, 2))
    assert sorted(ratings.cycles(beats)) == [(0, 1, 3), (0, 2, 3), (0, 2, 4), (1, 2, 4), (1, 3, 4)]
    assert [*ratings.cycles(beats.T[:4, :4])] == [(0, 3, 1), (0, 3, 2)]


@pytest.mark.extra("scipy")
def test_the_mixture_weighs_each_agent_by_the_opposite_edge():
    edges = np.array([[0, 0.1, -0.2, 0.1], [-0.1, 0, 0.3, 0.1], [0.2, -0.3, 0, 0.1], [-0.1, -0.1, -0.1, 0]])
    assert ratings.nash(0.5 + edges) == pytest.approx([3 / 6, 2 / 6, 1 / 6, 0])


@pytest.mark.extra("scipy")
def test_the_mixture_is_unbeaten_and_twins_share_alike():
    random = np.random.default_rng(0)
    for agents in (1, 2, 5, 20, 60):
        for spread in (2, 400):
            edges = np.triu(random.integers(-spread, spread + 1, (agents, agents)) / 800, 1)
            twins = np.arange(2 * agents) // 2
            edges = (edges - edges.T)[np.ix_(twins, twins)]
            mixture = ratings.nash(0.5 + edges)
            assert (mixture.sum(), mixture.min() >= 0, (edges @ mixture).max() < 1e-7) == (pytest.approx(1), True, True)
            assert mixture[::2] == pytest.approx(mixture[1::2], abs=1e-4)


@pytest.mark.extra("scipy")
def test_the_quantile_is_students():
    from scipy.stats import t

    freedom = np.array([3, 4, 10, 1000])
    assert quantile(freedom) == pytest.approx(t.ppf(0.975, freedom), rel=0.01)


@pytest.mark.parametrize("players", range(2, 7))
def test_every_round_is_fair_and_a_cycle_has_every_order(players):
    seated, size = seatings.seatings(players, 720, np.random.default_rng(0)), len(seatings.one_round(players))
    assert len(set(Counter(map(tuple, seated)).values())) == 1
    assert set(map(tuple, seated)) == set(itertools.permutations(range(players)))
    for orders in seated.reshape(-1, size, players).tolist():
        seats = Counter(place for order in orders for place in enumerate(order))
        neighbours = Counter(pair for order in orders for pair in itertools.pairwise(order))
        assert (len(seats), len(neighbours)) == (players**2, players * (players - 1))
        assert len({*seats.values(), *neighbours.values()}) == 1


@pytest.mark.parametrize("players", range(2, 7))
def test_more_games_never_mean_fewer_rounds(players):
    played = [seatings.rounded(players, games) for games in range(1, 1500)]
    assert played == sorted(played)
    assert all(count >= games for games, count in enumerate(played, 1))


@pytest.mark.parametrize(
    ("agents", "players", "most"),
    [(30, 2, 435), (2, 3, 2), (2, 6, 1), (4, 6, 6), (9, 4, 126), (12, 3, 200), (20, 6, 200), (60, 3, 780)],
)
def test_tables_are_balanced_and_every_pair_meets(agents, players, most):
    tables = seatings.tables(agents, players, np.random.default_rng(0))
    seats = Counter(agent for table in tables for agent in table)
    pairs = Counter(pair for table in tables for pair in itertools.combinations(sorted(set(table)), 2))
    assert len(set(tables)) == len(tables) <= most
    assert {*map(len, tables)} == {players}
    assert (len(seats), len(set(seats.values()))) == (agents, 1)
    assert len(pairs) == agents * (agents - 1) // 2
    assert max(pairs.values()) <= 2 * min(pairs.values())
