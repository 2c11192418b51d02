"""The kernels against the plain rules: moves, outcomes, and what each seat sees."""

import random

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import quarterturn as qt
from quarterturn.core.batch_kernels import BLOCK
from tests import reference
from tests.games.strategies import house_of_doors_cases, turning_points_cases
from tests.reference import views

both_games = pytest.mark.parametrize("cases", [turning_points_cases, house_of_doors_cases])


def compare(game, plain, seed, actions):
    state, choice = game.parse(str(plain)), random.Random(seed).choice
    for _ in range(actions):
        assert (state.mover, state.is_over, state.winners) == (plain.mover, plain.is_over, plain.winners)
        assert state.returns == pytest.approx(plain.returns)
        assert state.scores == getattr(plain, "scores", None)
        assert reference.twin(state) == plain
        assert state == game.parse(str(plain))
        for seat in range(game.players):
            assert np.array_equal(state.observation(seat), views.observation(plain, seat))
        ids = views.action_ids(plain)
        assert {state.move(action): action for action in state.legal_actions()} == ids
        if plain.is_over:
            return
        move = choice(plain.moves())
        assert state.action(move) == ids[move]
        state, plain = state.play(move), plain.play(move)


@both_games
@given(data=st.data(), seed=st.integers(0, 999))
def test_play_from_any_position(cases, data, seed):
    name, options, text = data.draw(cases())
    game, plain = qt.game(name, **options), reference.position(name, text, **options)
    assert game.parse(text) == game.parse(str(plain))
    compare(game, plain, seed, actions=25)


@both_games
@given(data=st.data(), seed=st.integers(0, 999))
def test_a_batch_plays_by_the_same_rules(cases, data, seed):
    name, options, _ = data.draw(cases())
    batch = qt.batch(name, 2, seed=seed, **options)
    batch.reset()
    for _ in range(12):
        plain, actions = reference.twin(state := batch.position(1)), batch.random_actions()
        step, after = batch.step(actions), plain.play(state.move(actions[1]))
        assert reference.twin(batch.position(1, final=True)) == after
        assert step.rewards[1] == pytest.approx(np.subtract(after.returns, plain.returns), abs=1e-6)
        assert step.terminated[1] == after.is_over
        shown = reference.twin(batch.position(1))
        assert np.array_equal(step.observation[1], views.observation(shown, shown.mover))
        assert np.flatnonzero(step.action_mask[1]).tolist() == sorted(views.action_ids(shown).values())


@both_games
@settings(max_examples=20)
@given(data=st.data(), seed=st.integers(0, 999))
def test_games_played_side_by_side_go_as_each_would_alone(cases, data, seed):
    name, options, text = data.draw(cases())
    game, size, draws = qt.game(name, **options), BLOCK + 9, np.random.default_rng(seed)
    assume(not game.parse(text).is_over)
    batch = qt.batch(game, size, seed=seed, starts=[text, game.start(seed)])
    batch.reset()
    for _ in range(4):
        before, actions, where = batch.states(), batch.random_actions(), draws.random(size) < 0.8
        batch.step(actions, where)
        alone = qt.States(map(qt.State.play, before, actions))
        assert before.play(actions) == alone
        assert (batch.states(final=True)[where], batch.states()[~where]) == (alone[where], before[~where])


@pytest.mark.parametrize("seats", ["S,N", "E,W", "S,W"])
@pytest.mark.parametrize("board", ["4x2", "3x3", "5x3", "9x9", "#..../..#../...##", "####/.#../....", "..#/..#/..#"])
def test_two_players_on_square_tiles(board, seats):
    game = qt.game("turning_points", board=board, seats=seats)
    compare(game, reference.twin(game.start()), seed=0, actions=16)


@pytest.mark.parametrize(
    ("players", "board"),
    [(2, "26x25"), (4, "26x26"), (6, "rhombus:26"), (5, "hexagon:13"), (4, "26x1"), (6, "hex:" + "." * 26)],
)
def test_the_largest_boards(players, board):
    game = qt.game("turning_points", players=players, board=board)
    batch = qt.batch(game, 1, seed=0)
    batch.reset()
    for _ in range(len(reference.twin(game.start()).cells) - 4):
        batch.step(batch.random_actions())
    compare(game, reference.twin(batch.position(0)), seed=0, actions=5)
