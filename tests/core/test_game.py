import copy
import dataclasses
import pickle

import numpy as np
import pytest

import quarterturn as qt
from tests.samples import every_game, walk

NOT_ACTIONS = [-1, 10**6, 2**70, 1.5, 1.0, np.float32(1), None, True, np.array([1, 2]), [1], b"a1N"]


@every_game
def test_games_and_states_are_values(game):
    state = list(walk(game.start(0), limit=3))[-1]
    for clone in (pickle.loads(pickle.dumps(state)), copy.deepcopy(state), game.parse(str(state))):
        assert {clone, clone.game} == {state, game}
    with pytest.raises(dataclasses.FrozenInstanceError):
        state._packed = b""
    game.options.clear()
    assert game.options


def test_a_game_is_rebuilt_from_its_name_version_and_options():
    game = qt.game("turning_points", players=3, board="hex:#../.../..#", seats="e, w, ne")
    assert qt.game(game.name, version=game.version, **game.options) == game
    assert qt.game(game) is game


def test_one_position_in_two_games_is_two_states():
    assert qt.game("house_of_doors").start() != qt.game("house_of_doors", push="straight").start()


@every_game
def test_every_id_is_played_or_refused_as_the_mask_says(game):
    for state in list(walk(game.start(0), limit=40))[::-4]:
        mask = state.action_mask()
        assert mask.dtype == np.int8
        assert mask.any() != state.is_over
        assert state.legal_actions() == np.flatnonzero(mask).tolist()
        for action in range(game.num_actions):
            if mask[action]:
                assert state.play(action) == state.play(state.move(action).upper()) != state
            else:
                with pytest.raises(qt.IllegalMove):
                    state.play(action)


@pytest.mark.parametrize("action", NOT_ACTIONS, ids=repr)
def test_what_is_no_action_is_refused(action):
    state = qt.game("turning_points").start()
    for method in (state.play, state.move):
        with pytest.raises(qt.IllegalMove, match="whole number from 0 to 255"):
            method(action)


@pytest.mark.parametrize("action", [np.int32(17), np.uint8(17), np.array(17), " E1e\n"], ids=repr)
def test_actions_come_in_many_types(action):
    assert str(qt.game("turning_points").start().play(action)) == "e1E"


@pytest.mark.parametrize("seat", [-1, 2, 0.0, "0"])
def test_an_observation_needs_a_seat(seat):
    with pytest.raises(qt.OptionError, match="seat"):
        qt.game("turning_points").start().observation(seat)


def test_text_is_read_in_any_case_and_spacing():
    game = qt.game("house_of_doors")
    state = game.parse("\tB2,D4 ,\nb3s\u00a0TURN=1, SECOND")
    assert state == game.parse("b2 d4 b2N turn=1 second")
    assert state.action("b2n\u2013w") == state.action("b2N-W")


def test_symmetries_take_one_view_or_a_batch():
    game = qt.game("house_of_doors")
    states = list(walk(game.start(), limit=5))
    views, masks = np.array([s.observation() for s in states]), np.array([s.action_mask() for s in states])
    assert np.array_equal(game.symmetries[0].observation(views), views)
    assert np.array_equal(game.symmetries[0].policy(masks), masks)
    for symmetry in game.symmetries:
        assert np.array_equal(symmetry.observation(views)[3], symmetry.observation(views[3]))
        assert np.array_equal(symmetry.policy(masks)[3], symmetry.policy(masks[3].tolist()))
    with pytest.raises(qt.QuarterturnError, match="must end in"):
        game.symmetries[1].policy(views)
