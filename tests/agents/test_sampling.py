"""Agents on many positions at once: their samples, their probabilities, and what they refuse."""

import copy
import pickle
import signal
import threading
import time

import numpy as np
import pytest

import quarterturn as qt
from quarterturn.agents.making import bind
from quarterturn.networks.baseline import baseline
from tests import reference
from tests.samples import every_game, walk

SMALL = qt.game("turning_points", board="2x2")
BOARD = qt.game("turning_points", board="4x4")
DOORS = qt.game("house_of_doors")


def rising(observations, masks):
    """An evaluator whose priors grow with the action's id, illegal ones included."""
    return np.tile(np.arange(masks.shape[1], dtype=float), (len(masks), 1)), np.zeros((len(masks), 2))


def first_legal(observations, masks):
    return masks.argmax(axis=1)


def unfinished(game, **settings):
    return qt.States([state for state in walk(game.start(0), **settings) if not state.is_over])


@every_game
def test_a_batch_gets_an_action_and_a_distribution_for_each_position(game):
    states = unfinished(game, limit=20)
    masks, random, policy = states.action_masks(), qt.agent("random"), qt.agent(first_legal)
    assert masks[np.arange(len(states)), random.act(states)].all()
    assert np.allclose(random.probabilities(states), masks / masks.sum(axis=1, keepdims=True))
    assert policy.act(list(states)).tolist() == [policy.act(state) for state in states]
    assert np.array_equal(policy.probabilities(states), np.eye(game.num_actions)[masks.argmax(axis=1)])
    assert policy.probabilities(states[0]).shape == (game.num_actions,)
    assert (policy.act(states[:0]).shape, policy.probabilities(states[:0]).shape) == ((0,), (0, game.num_actions))


@pytest.mark.parametrize("temperature", [0.5, 1, 10])
def test_a_temperature_is_a_power_of_the_priors(temperature):
    state = SMALL.parse("a1N")
    weights = (np.arange(16) * state.action_mask()) ** (1 / temperature)
    assert state.action_mask()[0]  # so a prior of 0 must stay 0
    assert qt.agent(rising, temperature=temperature).probabilities(state) == pytest.approx(weights / weights.sum())


def test_no_temperature_shares_the_best_equally():
    def two_best(observations, masks):
        return np.tile([0.1, 0.3, 0.3, 0.2999] + [0] * 12, (len(masks), 1)), np.zeros((len(masks), 2))

    for temperature in (0, 1e-300):
        assert qt.agent(two_best, temperature=temperature).probabilities(SMALL.start())[:4].tolist() == [0, 0.5, 0.5, 0]


@pytest.mark.parametrize(
    "spec", ["random", "greedy", "alphabeta:2", "baseline@4", "baseline:4@3", {0: "random", 1: "greedy"}], ids=str
)
def test_sampled_frequencies_match_the_probabilities(spec):
    agent, state, samples = qt.agent(spec, seed=0), BOARD.parse("a1N b2E c3S d4W a4E"), 1500
    chances = agent.probabilities(state)
    counts = np.bincount(agent.act([state] * samples), minlength=len(chances))
    assert np.count_nonzero(chances > 0.02) > 1
    assert not counts[chances == 0].any()
    assert np.all(np.abs(counts - samples * chances) <= 4 * np.sqrt(samples * chances) + 1)


def test_alphabeta_shares_among_exactly_the_best_moves():
    def worth(position, seat, depth):
        if depth == 0:
            return position.scores[seat] - position.scores[1 - seat]
        return (max if position.mover == seat else min)(
            worth(position.play(m), seat, depth - 1) for m in position.moves()
        )

    states = unfinished(qt.game("turning_points", board="3x2"), seed=2)[:4]
    for state, chances in zip(states, qt.agent("alphabeta:2").probabilities(states), strict=True):
        values = {
            move: worth(reference.twin(state).play(move), state.mover, 1) for move in reference.twin(state).moves()
        }
        assert {*map(state.move, chances.nonzero()[0])} == {m for m in values if values[m] == max(values.values())}


@pytest.mark.parametrize("game", [BOARD, DOORS], ids=str)
def test_greedy_makes_the_very_choices_of_a_search_one_turn_deep(game):
    states = unfinished(game, limit=40)
    greedy, search = qt.agent("greedy", seed=0), qt.agent("alphabeta:1", seed=0)
    assert np.array_equal(greedy.act(states), search.act(states))
    assert np.array_equal(greedy.probabilities(states), search.probabilities(states))


def test_names_and_keywords_make_the_same_agent_and_it_pickles():
    named, keyed = qt.agent("baseline:4@0.5", 1), qt.agent("baseline", 1, simulations=4, temperature=0.5)
    states = unfinished(BOARD)
    assert keyed.name == named.name
    assert np.array_equal(named.act(states), pickle.loads(pickle.dumps(keyed)).act(states))


def test_a_weight_files_path_may_hold_the_marks_of_the_settings(tmp_path):
    network = baseline("baseline", BOARD)
    path = tmp_path / "run@1:2" / "a@b.npz"
    path.parent.mkdir()
    qt.save_weights(path, BOARD, network.parameters)
    state = BOARD.parse("a1N")
    priors = network(state.observation()[None], state.action_mask()[None])[0][0]
    for agent in (qt.agent(f"{path}@1"), qt.agent(path, temperature=1), qt.agent(network, temperature=1)):
        assert agent.probabilities(state) == pytest.approx(priors, abs=1e-6)


def test_each_seat_may_have_an_agent_of_its_own():
    agent, states = qt.agent({0: first_legal, 1: "random"}, seed=0), unfinished(BOARD)
    twin = copy.deepcopy(agent)
    actions, lowest = agent.act(states), states.action_masks().argmax(axis=1)
    assert np.array_equal(actions[::2], lowest[::2])
    assert not np.array_equal(actions[1::2], lowest[1::2])
    assert np.array_equal(twin.act(states), actions)
    with pytest.raises(qt.QuarterturnError, match="2 seats, but the game has 3"):
        agent.act(qt.game("turning_points", players=3).start())


def test_a_policy_may_reuse_its_array():
    out = np.zeros(1, np.int64)
    agent = qt.agent(lambda _, masks: masks.argmax(axis=1, out=out))
    first = agent.act([SMALL.start()])
    assert agent.act([SMALL.parse("b2N")]) != first


@pytest.mark.parametrize("scale", [np.float32(np.exp(86)), np.float32(1e-42), np.float64(1e305)])
def test_the_scale_of_the_priors_does_not_matter(scale):
    def scaled(factor):
        return lambda _, masks: (
            factor * np.tile(np.float32([1, 2, 4, 8]), (len(masks), 16)),
            np.zeros((len(masks), 2)),
        )

    states = unfinished(BOARD)
    plain, found = (qt.search(states, scaled(factor), 8, seed=0) for factor in (1.0, scale))
    assert np.array_equal(found.actions, plain.actions)
    assert np.allclose(found.policy, plain.policy)


@pytest.mark.parametrize(
    ("spec", "settings", "message"),
    [
        ("baseline@-1", {}, "temperature must be a number from 0"),
        ("baseline@nan", {}, "temperature must be"),
        ("baseline@", {}, "temperature must be"),
        ("baseline@1:8", {}, "unknown agent"),
        ("baseline", {"temperature": "1"}, "temperature must be"),
        ("baseline@1", {"temperature": 2}, "both in the name and as a keyword"),
        ("mcts:10@1", {}, "only a network or an evaluator"),
        (qt.agent("random"), {"temperature": 1}, "settings already"),
        ({1: "random"}, {}, "seats 0, 1"),
    ],
)
def test_bad_settings(spec, settings, message):
    with pytest.raises(qt.OptionError, match=message):
        qt.agent(spec, **settings)


@pytest.mark.parametrize("name", ["mcts:10", "baseline:4"])
def test_unknown_probabilities_are_refused(name):
    with pytest.raises(qt.QuarterturnError, match=r"probabilities are unknown.*train --against"):
        qt.agent(name).probabilities(BOARD.start())


def test_a_finished_game_in_a_batch_is_named():
    with pytest.raises(qt.QuarterturnError, match="row 4: the game is over"):
        qt.agent("random").act(list(walk(SMALL.start())))


def test_a_search_that_is_too_deep_is_refused_in_every_position():
    states = [DOORS.start().play("a1E").play("b1E"), *unfinished(DOORS, limit=60)]
    for state in states:
        with pytest.raises(qt.QuarterturnError, match="smaller depth"):
            bind("alphabeta:20", DOORS).admit(qt.States([state]))


def test_an_agent_is_refused_before_the_first_move_unless_the_opening_leaves_little():
    def never(observations, masks):
        raise AssertionError

    with pytest.raises(qt.QuarterturnError, match=r"alphabeta:15.*smaller depth"):
        qt.match(BOARD, [never, "alphabeta:15"], games=2)
    assert len(qt.match(BOARD, ["random", "alphabeta:15"], games=2, opening=13).games) == 2


@pytest.mark.parametrize(
    ("name", "game", "count"),
    [
        ("alphabeta:7", DOORS, 200),
        ("greedy", qt.game("turning_points", board="26x26"), 40_000),
        ("mcts:50", qt.game("turning_points", board="26x26"), 40_000),
    ],
)
@pytest.mark.slow
def test_ctrl_c_is_heard(name, game, count):
    agent, states = qt.agent(name), qt.States([game.start()])
    qt.agent(name.replace(":7", ":1")).act(states)  # compiles
    states, timer = states[np.zeros(count, int)], threading.Timer(0.05, signal.raise_signal, [signal.SIGINT])
    began = time.process_time()
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        agent.act(states)
    assert time.process_time() - began < 1
