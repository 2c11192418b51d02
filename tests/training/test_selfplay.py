import itertools
from types import SimpleNamespace

import numpy as np
import pytest

import quarterturn as qt
from quarterturn.agents.table import CALLER
from quarterturn.training.algorithms.playouts import play_out
from quarterturn.training.algorithms.selfplay import SelfPlay, own_turn_returns, sampled
from quarterturn.training.learning.league import League
from quarterturn.training.settings import Settings
from tests.samples import GAMES, walk


def no_opinion(observations, masks):
    return masks, np.zeros((len(masks), 2), np.float32)


def selfplay(game, evaluate=no_opinion, opponents=(), *, games, horizon, opening=0, **rules):
    """The games, and a `decide` that plays at random and notes each step's positions."""
    settings, random, seen = Settings(game, games=games, horizon=horizon), np.random.default_rng(0), []
    league = League(game, 1.0, random)
    for opponent in opponents:
        league.add(qt.agent(opponent, 0))
    parts = {"settings": settings, "evaluate": evaluate, "league": league, "random": random, "starts": None}
    games = SelfPlay(SimpleNamespace(**parts, new_seed=lambda: 0), game, opening, **rules)

    def decide():
        seen.append(games.states)
        masks = games.views[1]
        return sampled(masks, random), masks, np.zeros((settings.games, game.players), np.float32)

    return games, decide, seen, league


def test_returns_follow_each_seats_own_turns():
    """Seat 0 moves twice, seat 1 once and the game ends; in the next game seat 0 moves, then seat 1."""
    movers = np.array([0, 0, 1, 0, 1])
    values = np.array([[0.1, 9], [0.2, 9], [9, 0.3], [0.4, 9], [9, 0.5]])  # a 9 is never the mover's
    rewards = np.array([[0, 0], [0.25, -0.25], [0.5, -0.5], [0, 0], [-1, 1]])
    discounts = np.array([0.9, 0.9, 0, 0.9, 0.9])
    game = (array[:, None] for array in (movers, values, rewards, discounts))
    returns = own_turn_returns(*game, afterwards=np.array([[0.8, -0.8]]), trace=0.5)[:, 0]

    second = 0.25 + 0.9 * 0.5  # the other seat's move in between adds no estimate
    first = 0.9 * (0.5 * second + 0.5 * 0.2)  # its own next move does, with no change of sign
    last = 1 - 0.9 * 0.8
    assert returns[np.arange(5), movers] == pytest.approx([first, second, -0.5, -0.9 * last, last])


def test_rollouts_bootstrap_from_where_a_game_was_truncated():
    game = qt.game("house_of_doors", start="random", doors=0)  # without doors nobody is ever trapped
    evaluated = []

    def evaluate(observations, masks):
        evaluated.append(observations[0])
        return masks, np.array([[0.5, -0.5]])

    games, decide, _, _ = selfplay(game, evaluate, games=1, horizon=5, max_cycles=1, discount=0.5)
    while games.advance(decide()[0])[1][0]:  # to the start of a game
        pass
    state, evaluated[:] = games.states[0], []
    _, actions, returns = games.rollout(decide, trace=1)
    for action in actions[:4]:
        state = state.play(action)
    assert np.array_equal(evaluated[0], state.observation(0))
    assert returns[:4, 0].tolist() == [1 / 32, 1 / 16, -1 / 8, -1 / 4]


def random_play_from(state, seat, discount):
    """The exact mean of the discounted rewards to come, and of a seat's last view."""
    if state.is_over:
        return np.zeros(state.game.players), state.observation(seat)
    outcomes = [after_action(state, action, seat, discount) for action in state.legal_actions()]
    return tuple(np.mean(part, axis=0) for part in zip(*outcomes, strict=True))


def after_action(state, action, seat, discount):
    after = state.play(action)
    rest, view = random_play_from(after, seat, discount)
    return np.subtract(after.returns, state.returns) + discount * rest, view


@pytest.mark.parametrize(("options", "discount"), [({"reward": "margin"}, 0.5), ({"players": 3}, 1)], ids=str)
def test_playouts_give_the_means_of_random_play_after_an_action_of_the_policy(options, discount):
    game = qt.game("turning_points", board="2x2", **options)
    states = qt.States([state for seed in range(3) for state in walk(game.start(), seed) if not state.is_over])
    odds = states.action_masks() * np.arange(16) ** 3
    policies = odds / odds.sum(axis=1, keepdims=True)
    values, endings, advantages = play_out(states, policies, 40_000, discount, np.random.default_rng(0))
    for row, state in enumerate(states):
        legal = list(state.legal_actions())
        outcomes = [after_action(state, action, state.mover, discount) for action in legal]
        policy, (rewards, views) = policies[row, legal], map(np.array, zip(*outcomes, strict=True))
        assert values[row] == pytest.approx(np.roll(policy @ rewards, -state.mover), abs=0.015)
        assert endings[row] == pytest.approx(np.tensordot(policy, views, 1), abs=0.015)
        own = rewards[:, state.mover]
        assert advantages[row, legal] == pytest.approx(policy * (own - policy @ own), abs=0.006)
        assert not np.delete(advantages[row], legal).any()
    assert np.abs(advantages).max() > 0.05


@pytest.mark.slow
def test_playouts_of_a_game_that_never_ends_are_truncated():
    states = qt.States([qt.game("house_of_doors", start="random", doors=0).start(0)])
    rewards, endings, _ = play_out(states, states.action_masks(), 3, 1.0, np.random.default_rng(0))
    assert not rewards.any()
    assert endings[..., 0].sum() == pytest.approx(1)  # the mover's token


@pytest.mark.parametrize("label", ["four-margin", "teams-holes", pytest.param("doors-random", marks=pytest.mark.slow)])
def test_against_an_opponent_the_learner_keeps_its_team_and_collects_all_of_its_games_rewards(label):
    game, ended = GAMES[label], []
    games, decide, seen, league = selfplay(game, opponents=["random"], games=1, horizon=600, max_cycles=999)
    games._evaluate = lambda _, masks: (masks, np.zeros((len(masks), game.players)))
    begin = games._begin

    def watched(where, opening):
        if where[0]:
            ended.append((len(seen), games._table.positions().returns[0]))
        begin(where, opening)

    games._begin = watched
    (*_, returns), seats = games.rollout(decide, trace=1), set()
    for (first, _), (last, final) in itertools.pairwise(ended):
        if first < last:
            movers, seat = {states.movers[0] for states in seen[first:last]}, seen[first].movers[0]
            assert any(movers <= set(team) for team in game.teams)
            seats.add(frozenset(movers))
            assert returns[first] == pytest.approx(np.roll(final - seen[first].returns[0], -seat), abs=1e-6)
    assert seats >= set(map(frozenset, game.teams))
    assert league.standings[0] != 0.5


def test_openings_are_of_every_length_and_give_no_samples():
    games, decide, seen, _ = selfplay(qt.game("turning_points", board="3x3"), games=1, horizon=500, opening=4)
    games.rollout(decide, trace=1)
    arrows = [9 - states.action_masks().sum() // 4 for states in seen]
    assert {now for before, now in itertools.pairwise(arrows) if before == 8} == {0, 1, 2, 3, 4}
    assert all(now == before + 1 for before, now in itertools.pairwise(arrows) if before < 8)


def test_an_opening_longer_than_the_game_stops_before_its_last_move():
    games, decide, seen, _ = selfplay(qt.game("turning_points", board="2x2"), games=1, horizon=60, opening=1000)
    games.rollout(decide, trace=1)
    assert {4 - states.action_masks().sum() // 4 for states in seen} == {0, 1, 2, 3}


def test_a_league_plays_its_share_of_games_and_favours_those_that_the_learner_loses_to():
    game = qt.game("turning_points", players=3)
    league, rows = League(game, 0.25, np.random.default_rng(0)), np.arange(4000)
    assert (league.draw(rows) == CALLER).all()
    league.add(qt.agent("random")), league.add(qt.agent("greedy"))
    for _ in range(3):
        seating = league.draw(rows)
        league.note(seating, np.choose(seating - CALLER, [0.2, 0, 0.4]))  # it beats the first, and loses to the second
    seating = league.draw(rows)
    assert league.standings == pytest.approx([0, 1], abs=0.05)
    assert np.mean(seating.max(axis=1) == 1) == pytest.approx(0.25, abs=0.03)
    assert np.mean(seating != CALLER, axis=0) == pytest.approx([0.25 * 2 / 3] * 3, abs=0.03)


def test_sampled_actions_follow_the_policy():
    actions = sampled(np.tile([0.7, 0, 0.2, 0.1], (10_000, 1)), np.random.default_rng(0))
    assert np.bincount(actions) / 10_000 == pytest.approx([0.7, 0, 0.2, 0.1], abs=0.015)
    assert 1 not in actions
