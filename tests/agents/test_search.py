import numpy as np
import pytest

import quarterturn as qt
from quarterturn.agents import search
from tests import toy
from tests.samples import every_game, lines, walk

SMALL = qt.game("turning_points", board="3x3")


def constant(*values):
    return lambda observations, masks: (np.ones(masks.shape), np.tile(values, (len(masks), 1)))


@every_game
def test_results_are_legal_and_seeded_and_change_no_game(game):
    batch, ignorant = qt.batch(game, 8, seed=0), constant(*[0] * game.players)
    batch.reset()
    step = batch.step(batch.random_actions())
    states = [batch.position(row) for row in range(8)]
    found = qt.search(batch, ignorant, simulations=24, seed=1)
    assert [batch.position(row) for row in range(8)] == states
    assert step.action_mask[np.arange(8), found.actions].all()
    assert not found.policy[step.action_mask == 0].any()
    assert np.allclose(found.policy.sum(axis=1), 1, atol=1e-5)
    assert found.values.shape == (8, game.players)
    for mine, again in zip(found, qt.search(states, ignorant, simulations=24, seed=1), strict=True):
        assert np.array_equal(mine, again)


def test_leaves_are_evaluated_together_and_large_searches_in_parts(monkeypatch):
    sizes = []

    def counting(observations, masks):
        sizes.append(len(masks))
        return constant(0, 0)(observations, masks)

    whole = qt.search([SMALL.start()] * 10, counting, simulations=7, seed=0)
    assert sizes == [10] * 8
    monkeypatch.setattr(search, "_FOREST_BYTES", 10_000)
    assert np.array_equal(qt.search([SMALL.start()] * 10, counting, simulations=7, seed=0).policy, whole.policy)
    assert max(sizes[8:]) < 10


def test_a_win_two_actions_away_is_found_and_credited_to_the_mover():
    game = qt.game("house_of_doors")
    states = [game.parse(line["position"]) for line in lines("puzzles.jsonl") if line["wins_in"] == 1]
    found = qt.search(states, constant(0, 0), simulations=400, seed=0, explore=False)
    for state, action, policy, values in zip(states, *found, strict=True):
        winning = list(qt.solve(state).actions)
        assert action in winning
        assert policy[winning].sum() > 0.9
        assert values[0] > 0.3
        assert values[1] == pytest.approx(-values[0])


def test_value_columns_count_from_the_mover():
    state = toy.game(players=3, heap=30).parse("30 1")

    def favours_seat_2(observations, masks):  # takes one pebble; the heap tells who is to move
        movers = (1 + 30 - observations[:, 0, 0, :31].argmax(axis=1)) % 3
        return np.tile([1.0, 0, 0], (len(masks), 1)), np.eye(3)[(2 - movers) % 3]

    assert qt.search([state], favours_seat_2, simulations=1, seed=0).values[0] == pytest.approx([0, 1, 0])


def test_values_are_the_rewards_still_to_come():
    game = qt.game("turning_points", board="3x1", reward="margin")
    state = game.parse("a1S b1S")
    found = qt.search([state], constant(0, 0), simulations=16, seed=0, explore=False)
    assert state.move(found.actions[0]) == "c1S"
    gains = {action: np.subtract(state.play(action).returns, state.returns) for action in state.legal_actions()}
    assert found.values[0] == pytest.approx(sum(found.policy[0, action] * gains[action] for action in gains), abs=1e-6)


def test_exploring_samples_the_priors_and_playing_does_not():
    def biased(observations, masks):
        priors = np.zeros(masks.shape)
        priors[:, :2] = 0.75, 0.25
        return priors, np.zeros((len(masks), 2))

    states = [SMALL.start()] * 1000
    assert np.mean(qt.search(states, biased, simulations=2, seed=0).actions == 0) == pytest.approx(0.75, abs=0.05)
    assert not qt.search(states, biased, simulations=2, seed=0, explore=False).actions.any()
    assert qt.agent(biased, simulations=0).act(SMALL.start()) == 0


def test_search_makes_an_ignorant_evaluator_play_well():
    bare, searching = (qt.agent(constant(0, 0), seed=0, simulations=count) for count in (0, 200))
    before, after = (qt.grade("turning_points", agent, positions=200, board="5x5") for agent in (bare, searching))
    assert before.interval[1] < after.interval[0]


@pytest.mark.parametrize(
    ("evaluator", "message"),
    [
        (lambda observations, masks: None, "two arrays"),
        (lambda observations, masks: (masks, np.zeros(len(masks))), r"values must have shape \(1, 2\)"),
        (lambda observations, masks: (masks[:, 1:], np.zeros((1, 2))), "priors must have shape"),
        (lambda observations, masks: (-masks, np.zeros((1, 2))), "not logits"),
        (constant(np.nan, 0), "not all finite"),
    ],
)
def test_a_bad_evaluator_is_refused(evaluator, message):
    with pytest.raises(qt.QuarterturnError, match=message):
        qt.search([SMALL.start()], evaluator)
    with pytest.raises(qt.QuarterturnError, match=f"agent '<lambda>'.*{message}"):
        qt.agent(evaluator, simulations=4).act(SMALL.start())


@pytest.mark.parametrize(
    ("positions", "message"),
    [
        ([], "a Batch or a list"),
        ([SMALL.start(), qt.game("turning_points").start()], "belongs to"),
        ([list(walk(SMALL.start()))[-1]], "already over"),
        (qt.batch(SMALL, 2), "reset"),
    ],
)
def test_bad_positions_are_refused(positions, message):
    with pytest.raises(qt.QuarterturnError, match=message):
        qt.search(positions, constant(0, 0))
