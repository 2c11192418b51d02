"""What holds for the Gymnasium environment, its vector and the SB3 VecEnv alike."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_equal

import quarterturn as qt
from tests import toy
from tests.adapters.learners import Single, Vector, any_legal, every_learner, play, scrambled
from tests.samples import GAMES, every_game

SMALL = qt.game("turning_points", board="3x3")


def view(state, seat):
    mask = state.action_mask() * (state.mover == seat)
    return {"observation": state.observation(seat), "action_mask": mask}


def row_of(seen, row):
    return {key: value[row] for key, value in seen.items()}


def through_read_only_memory(env):
    buffers = []
    pickled = pickle.dumps(env, protocol=5, buffer_callback=buffers.append)
    return pickle.loads(pickled, buffers=[bytes(buffer) for buffer in buffers])


def answered(state, seat, action, turns, limit):
    """The position at the learner's next turn or the end, and the turns by then, from `State` alone."""
    while True:
        before, state = state, state.play(action)
        turns += state.mover != before.mover
        if state.is_over or turns == limit or state.mover == seat:
            return state, turns
        action = scrambled(state.observation()[None], state.action_mask()[None])[0]


@every_learner
@every_game
@pytest.mark.parametrize("max_cycles", [2, 15])
def test_transitions_are_those_of_the_rules_from_every_seat(kind, game, max_cycles):
    learner, random = kind(game, opponent=scrambled, max_cycles=max_cycles), np.random.default_rng(0)
    seen, episodes, seats = learner.reset(seed=1), {}, set()
    for _ in range(400 // len(learner.places())):
        places, actions = learner.places(), any_legal(learner.masks(), random)
        assert_equal(learner.masks(), seen["action_mask"])
        before, (seen, rewards, terminated, truncated, finals) = seen, learner.step(actions)
        for row, (state, seat) in enumerate(places):
            assert (state.mover, state.is_over) == (seat, False)
            assert_equal(row_of(before, row), view(state, seat))
            turns, paid = episodes.pop(row, (seat, 0.0))
            state, turns = answered(state, seat, actions[row], turns, game.players * max_cycles)
            assert paid + rewards[row] == pytest.approx(state.returns[seat], abs=1e-6)
            assert terminated[row] == state.is_over
            assert truncated[row] == (turns == game.players * max_cycles and not state.is_over)
            if terminated[row] or truncated[row]:
                assert_equal(finals[row], view(state, seat))
                seats.add(seat)
            else:
                assert (finals[row], learner.places()[row]) == (None, (state, seat))
                episodes[row] = turns, paid + rewards[row]
    assert seats == set(range(game.players))


@every_game
@pytest.mark.filterwarnings("ignore:the learner forfeits")
def test_a_vector_of_one_repeats_the_single_environment_from_the_same_seed(game):
    pair = Single(game, max_cycles=4), Vector(game, 1, max_cycles=4)
    assert_equal(*(learner.reset(seed=5) for learner in pair))
    assert_equal(*(play(learner, 60) for learner in pair))
    unmasked = np.random.default_rng(0).integers(game.num_actions, size=(20, 1))
    assert_equal(*([learner.step(actions) for actions in unmasked] for learner in pair))


@every_learner
@every_game
def test_every_masked_id_is_refused_and_every_other_is_played(kind, game):
    learner = kind(game, 1, illegal="raise", seat=1)
    learner.reset(seed=2)
    play(learner, 1)
    places = learner.places()
    for action, is_legal in enumerate(learner.masks()[0]):
        if is_legal:
            twin = copy.deepcopy(learner)
            assert twin.step(np.array([action]))[4][0] is not None or twin.places() != places
        else:
            with pytest.raises(qt.IllegalMove):
                learner.step(np.array([action]))
    assert learner.places() == places


@every_learner
def test_an_illegal_action_loses_that_game_alone_and_warns_once(kind):
    learner = kind(SMALL, seat=1)
    seen = learner.reset(seed=0)
    actions = learner.masks().argmax(axis=1)
    actions[0] = learner.masks()[0].argmin()
    with pytest.warns(UserWarning, match="forfeits: .* is occupied") as caught:
        outcomes = [learner.step(actions), learner.step(learner.masks().argmin(axis=1))]
    _, rewards, terminated, truncated, finals = outcomes[0]
    assert len(caught) == 1
    assert (rewards[0], terminated[0]) == (-1, True)
    assert not np.any([*rewards[1:], *terminated[1:], *truncated])
    assert_equal(finals[0], {"observation": seen["observation"][0], "action_mask": np.zeros(SMALL.num_actions)})
    assert outcomes[1][2].all()


@every_learner
@pytest.mark.parametrize("action", [-1, 36, 2**40, 1.0, None])
def test_what_is_no_action_id_is_an_error_and_changes_nothing(kind, action):
    learner, twin = kind(SMALL), kind(SMALL)
    assert_equal(learner.reset(seed=0), twin.reset(seed=0))
    with pytest.raises(qt.QuarterturnError, match="whole number"):
        learner.step(np.array([action] * len(learner.places())))
    assert_equal(play(learner, 9), play(twin, 9))


@every_learner
@every_game
@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, through_read_only_memory])
def test_a_copy_taken_mid_game_plays_on_identically_and_independently(kind, game, clone):
    learner = kind(game, max_cycles=5)
    learner.reset(seed=3)
    play(learner, 1)
    twin = copy.copy(learner)
    twin.env = clone(learner.env)
    assert_equal(play(twin, 25), play(learner, 25))


@every_learner
@every_game
@pytest.mark.parametrize("opponent", ["random", "greedy", "mcts:8", qt.agent("random", seed=9)], ids=str)
def test_a_used_environment_and_a_new_one_agree_after_a_seed(kind, game, opponent):
    if game.name == "pebbles":  # its searches would have to be compiled
        opponent = "random"
    used, new = (kind(game, opponent=opponent, max_cycles=5) for _ in range(2))
    used.reset(seed=0)
    play(used, 7)
    assert_equal(used.reset(seed=4), new.reset(seed=4))
    assert_equal(play(used, 15), play(new, 15))
    assert_equal(used.reset(), new.reset())


@every_learner
def test_seeds_games_and_unseeded_environments_differ_even_with_one_agent(kind):
    shared, positions = qt.agent("random", seed=0), []
    new = kind(qt.game("turning_points"), opponent=shared, seat=0)
    for seed in (None, None, 0, 1):
        learner = copy.deepcopy(new) if seed is None else new
        learner.reset(seed)
        for _ in range(6):
            learner.step(learner.masks().argmax(axis=1))
        positions += [state for state, _ in learner.places()]
    assert len(set(positions)) == len(positions)
    assert_equal(*(agent.act([SMALL.start()] * 9) for agent in (shared, qt.agent("random", seed=0))))


@every_learner
@every_game
def test_what_was_returned_never_changes_and_may_be_overwritten(kind, game):
    learner, twin = kind(game, max_cycles=3), kind(game, max_cycles=3)
    assert_equal(learner.reset(seed=0), twin.reset(seed=0))
    kept, expected = [], []
    for seed in range(12):
        kept += play(learner, 1, seed)
        [(seen, *others, _)] = spoiled = play(twin, 1, seed)
        expected += copy.deepcopy(spoiled)
        for array in (*seen.values(), *others, twin.masks()):
            array[:] = 1
    assert_equal(kept, expected)


@every_learner
@pytest.mark.parametrize(("seat", "reward"), [(0, -1), (1, 1)])
def test_a_win_on_the_last_allowed_turn_is_a_win(kind, seat, reward):
    def take_one(observations, masks):
        return np.zeros(len(masks), int)

    for heap, expected in (2, (reward, True, False)), (3, (0, False, True)):
        learner = kind(toy.game(heap=heap), 1, opponent=take_one, seat=seat, max_cycles=1)
        learner.reset()
        assert tuple(value.item() for value in learner.step(np.array([0]))[1:4]) == expected


@every_learner
def test_a_game_that_ends_before_the_learners_turn_is_drawn_again(kind):
    learner = kind(toy.game(heap=3, players=3), seat=2)  # only two takes of one leave it a pebble
    learner.reset(seed=0)
    for _ in range(20):
        assert {str(state) for state, _ in learner.places()} == {"1 2"}
        assert (play(learner, 1)[0][1] == 1).all()


@every_learner
def test_a_reset_gives_up_where_the_learner_never_gets_a_turn(kind):
    learner = kind(toy.game(), seat=1)
    with pytest.raises(qt.QuarterturnError, match="before the learner's first turn 100 times"):
        learner.reset(position="1 0")
    with pytest.raises(qt.QuarterturnError, match="the last reset failed: call reset"):
        learner.step(np.zeros(4, int))
    assert learner.reset(seed=0, position="5 1")["observation"][0, 0, 0, 5]


@every_learner
def test_a_given_position_serves_one_episode_and_earns_nothing_for_the_past(kind):
    game = qt.game("turning_points", board="2x2", reward="margin")
    learner, start = kind(game, seat=1), game.parse("a1N b1N a2N")
    learner.reset(seed=0, position="a1N b1N a2N")
    with pytest.raises(qt.NotationError):
        learner.reset(seed=1, position="z9N")
    rewards = learner.step(np.full(len(learner.places()), start.action("b2N")))[1]
    assert (start.returns[1], set(rewards.tolist())) == (0.75, {0.25})
    assert {len(str(state).split()) for state, _ in learner.places()} == {1}


@every_learner
@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_a_policy_is_called_on_batches_and_can_be_replaced_mid_game(kind, dtype):
    calls = []

    def first(observations, masks):
        calls.append((len(observations), observations.dtype, masks.dtype))
        return masks.argmax(axis=1)

    learner = kind(SMALL, seat=0, dtype=dtype)
    assert learner.reset(seed=0)["observation"].dtype == dtype
    play(learner, 1)
    learner.env.set_opponent(first)
    with pytest.raises(qt.OptionError, match="unknown agent"):
        learner.env.set_opponent("nobody")
    play(learner, 2)
    assert calls == [(len(learner.places()), dtype, np.int8)] * 2


@every_learner
def test_after_an_opponent_fails_the_learner_is_not_given_its_turn(kind):
    learner = kind(SMALL, seat=0, opponent=lambda observations, masks: masks.argmin(axis=1))
    learner.reset(seed=0)
    actions = learner.masks().argmax(axis=1)
    with pytest.raises(qt.IllegalMove, match="agent '<lambda>'"):
        learner.step(actions)
    with pytest.raises(qt.QuarterturnError, match="the last step failed halfway: call reset"):
        learner.step(actions)
    learner.env.set_opponent("random")
    learner.reset()
    assert len(play(learner, 9)) == 9


@every_learner
def test_flat_observations_are_the_same_boards_as_floats(kind):
    flat, plain = (kind(GAMES["doors"], flat=flat, max_cycles=2) for flat in (True, False))
    flat.reset(seed=0), plain.reset(seed=0)
    for (seen, *_, finals), (expected, *_, ends) in zip(play(flat, 8), play(plain, 8), strict=True):
        assert seen.dtype == np.float32
        assert_equal(seen, expected["observation"].reshape(len(seen), -1))
        assert_equal(finals, [end and end["observation"].ravel() for end in ends])


@every_learner
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"seat": 2}, "seat must be 'random' or a whole number from 0 to 1, not 2"),
        ({"seat": True}, "seat must be"),
        ({"seat": "first"}, "seat must be"),
        ({"opponent": "gredy"}, "did you mean 'greedy'"),
        ({"opponent": None}, "an agent is"),
        ({"illegal": "skip"}, "unknown illegal"),
        ({"dtype": "uint8"}, "dtype must be"),
        ({"flat": "no"}, "flat must be"),
        ({"max_cycles": 0}, "max_cycles must be"),
        ({"render_mode": "png"}, "unknown render_mode"),
        ({"bord": "4x4"}, "did you mean 'board'"),
    ],
)
def test_bad_settings_are_named(kind, settings, message):
    with pytest.raises(qt.OptionError, match=message):
        kind("turning_points", **settings)


@every_learner
def test_use_before_a_reset_and_bad_seeds_are_refused(kind):
    learner = kind(SMALL)
    for use in (learner.masks, learner.places, lambda: learner.step(np.zeros(4, int))):
        with pytest.raises(qt.QuarterturnError, match="no episode has begun: call reset"):
            use()
    for seed in (-1, 0.5, [1, 2, 3, 4]):
        with pytest.raises(qt.OptionError, match="seed must be"):
            learner.reset(seed)
