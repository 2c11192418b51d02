import copy
import dataclasses
import functools
import pickle

import numpy as np
import pytest

import quarterturn as qt
from quarterturn.authoring import Option
from tests import toy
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


def test_no_state_comes_from_bytes():
    state = qt.game("turning_points").start()
    with pytest.raises(qt.QuarterturnError, match="never from bytes"):
        qt.State(state.game, b"\0\0")
    with pytest.raises(qt.QuarterturnError, match="never from bytes"):
        dataclasses.replace(state, game=qt.game("house_of_doors"))


@pytest.mark.parametrize("name", qt.game_names())
def test_tables_are_read_only(name):
    tables = qt.game(name).engine.tables
    with pytest.raises(ValueError, match="read-only"):
        tables.players = 9
    with pytest.raises(ValueError, match="read-only"):
        tables.neighbour[0] = 99


def test_equal_games_are_one_object_and_states_pickle_as_text():
    state = qt.game("turning_points", board="5x4").parse("b2N")
    assert b"b2N" in pickle.dumps(state)
    assert pickle.loads(pickle.dumps(state)).game is state.game is qt.game("turning_points", board="5 X 4", players=2)


@pytest.mark.parametrize("make", [qt.game, qt.env, functools.partial(qt.game, version=0)])
def test_an_unknown_option_is_also_pythons_own_error(make):
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'") as caught:
        make("turning_points", frameskip=1)
    assert isinstance(caught.value, qt.OptionError)
    assert "keyword" not in pickle.loads(pickle.dumps(caught.value)).plain


def test_a_definition_that_declares_no_options_gets_them_from_its_constructor():
    class Undeclared(toy.Pebbles):
        def __init__(self, heap=5, spare: int | None = None, name=None):
            super().__init__(heap=heap)

    expected = ("heap", int, 5, "", True), ("spare", int, None, "", True), ("name", str, None, "", True)
    assert Undeclared.known_options == expected
    definition = toy.game(Undeclared).definition
    assert (definition.tables.heap, definition.always_ends, definition.objective) == (5, True, "speed")


def test_options_that_were_typed_arrive_as_their_declared_types():
    class Tunable(toy.Pebbles):
        known_options = Option("misere", bool, True), Option("bonus", float, 0.5)

        def __init__(self, **options):
            super().__init__()
            self.options = options

    assert toy.game(Tunable, misere="False", bonus="-2.5e-1").options == {"misere": False, "bonus": -0.25}
    qt.check(toy.game(Tunable), games=1)
