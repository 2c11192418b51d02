import copy
import gc
import json
import pickle
import random

import numpy as np
import pytest

import quarterturn as qt
from tests import toy
from tests.adapters.episodes import MAX_CYCLES, check_episodes, every_trained_game
from tests.processes import python
from tests.samples import GAMES, every_game

pytestmark = pytest.mark.extra("pyspiel")


@pytest.fixture
def openspiel():
    from quarterturn.adapters import openspiel

    openspiel.register()
    return openspiel


@pytest.fixture
def pyspiel(openspiel):
    import pyspiel

    return pyspiel


def advance(state, actions, seed=0):
    """Play through the chance nodes, and then at most so many actions."""
    choice = random.Random(seed).choice
    while not state.is_terminal() and (state.is_chance_node() or (actions := actions - 1) >= 0):
        state.apply_action(choice(state.legal_actions()))
    return state


@every_game
def test_openspiels_own_simulations_pass(openspiel, pyspiel, game):
    loaded = openspiel.load(game, max_cycles=10)
    pyspiel.random_sim_test(loaded, num_sims=5, serialize=True, verbose=False)
    assert pyspiel.load_game(str(loaded)).rules == game


@pytest.mark.parametrize(
    ("text", "name", "options"),
    [
        ("", "turning_points", {}),
        ("(players=3)", "turning_points", {"players": 3}),
        (
            "(board=.../.#.,seats=W E,reward=margin)",
            "turning_points",
            {"board": ".../.#.", "seats": "W,E", "reward": "margin"},
        ),
        ("", "house_of_doors", {}),
        ("(size=5,doors=0,push=straight)", "house_of_doors", {"size": 5, "doors": 0, "push": "straight"}),
        ("(start=a1 c3 b2N turn%3D1)", "house_of_doors", {"start": "a1 c3 b2N turn=1"}),
    ],
)
def test_options_arrive_as_text_or_as_a_dict_and_survive_serializing(pyspiel, text, name, options):
    for game in pyspiel.load_game(f"quarterturn_{name}{text}"), pyspiel.load_game(f"quarterturn_{name}", options):
        assert game.rules == pyspiel.load_game(str(game)).rules == qt.game(name, **options)
    pyspiel.random_sim_test(game, num_sims=1, serialize=True, verbose=False)


def test_bad_options_are_named(openspiel, pyspiel):
    with pytest.raises(qt.OptionError, match="players must be"):
        pyspiel.load_game("quarterturn_turning_points(players=-1)")
    with pytest.raises(qt.OptionError, match="max_cycles must be"):
        pyspiel.load_game("quarterturn_house_of_doors(max_cycles=0)")
    with pytest.raises(qt.OptionError, match="did you mean 'push'"):
        openspiel.load("house_of_doors", posh="sweep")


def test_another_packages_game_is_listed_too(openspiel, pyspiel):
    class Latecomer(toy.Pebbles):
        name = "latecomer"

    with toy.registered(Latecomer):
        openspiel.register()
        assert pyspiel.load_game("quarterturn_latecomer(players=4)").num_players() == 4


def test_a_game_declares_what_it_is(openspiel, pyspiel):
    names = "turning_points", "house_of_doors", "house_of_doors(max_cycles=-1)"
    assert [pyspiel.load_game(f"quarterturn_{name}").max_game_length() for name in names] == [64, 400, 1_000_000]
    kinds = pyspiel.GameType
    plain, margin, drawn = (
        openspiel.load(GAMES[name]).get_type() for name in ("squares", "four-margin", "doors-random")
    )
    assert (plain.reward_model, plain.chance_mode) == (kinds.RewardModel.TERMINAL, kinds.ChanceMode.DETERMINISTIC)
    assert (margin.reward_model, drawn.chance_mode) == (kinds.RewardModel.REWARDS, kinds.ChanceMode.EXPLICIT_STOCHASTIC)


@every_game
def test_every_seat_sees_its_own_view_and_moves_keep_their_names(openspiel, game):
    state = advance(openspiel.load(game, show_seat=False).new_initial_state(), 0)
    for seed in range(20):
        if state.is_terminal():
            break
        before = state.position
        assert (state.current_player(), state.legal_actions()) == (before.mover, before.legal_actions())
        for seat in range(game.players):
            assert state.observation_tensor(seat) == before.observation(seat).ravel().tolist()
        action = advance(state, 1, seed).history()[-1]
        assert state.position == before.play(state.action_to_string(before.mover, action))


@every_game
def test_every_masked_id_is_refused_and_every_other_is_played(openspiel, game):
    state = advance(openspiel.load(game).new_initial_state(), 3)
    position, history = state.position, state.history()
    for action, is_legal in enumerate([*state.legal_actions_mask(), 0]):
        if is_legal:
            assert state.child(action).position == position.play(action)
        else:
            with pytest.raises(qt.IllegalMove):
                state.apply_action(action)
    assert (state.position, state.history()) == (position, history)


@every_game
@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda state: pickle.loads(pickle.dumps(state))])
def test_a_copy_taken_mid_turn_plays_on_identically_and_independently(openspiel, game, clone):
    state = advance(clone(openspiel.load(game, max_cycles=4)).new_initial_state(), 1)
    text, twin = str(state), clone(state)
    gc.collect()  # only the states keep their games alive
    advance(twin, 99)
    assert str(state) == text != str(twin)
    advance(state, 99)
    assert (str(state), state.history(), state.returns()) == (str(twin), twin.history(), twin.returns())
    assert twin.get_game().rules == game


@every_game
def test_the_tensor_has_its_declared_layout_and_can_show_the_seat(openspiel, pyspiel, game):
    loaded = pickle.loads(pickle.dumps(pyspiel.load_game(str(openspiel.load(game, show_seat=True)))))
    state = advance(loaded.new_initial_state(), 1)
    assert loaded.observation_tensor_layout() == pyspiel.TensorLayout.HWC
    for seat in range(game.players):
        seen = np.reshape(state.observation_tensor(seat), loaded.observation_tensor_shape())
        np.testing.assert_equal(seen[..., : -game.players], state.position.observation(seat))
        assert (seen[..., -game.players :] == np.eye(game.players)[seat]).all()


def test_by_default_positions_that_player_0_wins_and_loses_differ(openspiel, pyspiel):
    def differ(game):
        first, second = (game.new_initial_state(text) for text in ("a1 d4 b2N", "d4 a1 b2N turn=1"))
        return first.observation_tensor() != second.observation_tensor()

    assert differ(openspiel.load("house_of_doors"))
    assert differ(pyspiel.load_game("quarterturn_house_of_doors"))
    assert not differ(pyspiel.load_game(str(openspiel.load("house_of_doors", show_seat=False))))


@every_game
def test_by_default_every_tensor_has_a_plane_that_marks_its_viewer_and_none_is_added_twice(openspiel, game):
    loaded = openspiel.load(game)
    shape, seats = loaded.observation_tensor_shape(), range(game.players)
    states = [advance(loaded.new_initial_state(), count, count) for count in range(4)]
    seen = np.reshape(
        [[each.observation_tensor(seat) for each in states] for seat in seats], (len(seats), -1, shape[2])
    )
    for seat in seats:
        marks = (seen == (np.array(seats) == seat)[:, None, None]).all(axis=(0, 1))
        assert marks.sum() == 1


def test_games_from_different_starts_have_different_information_states(openspiel):
    game = openspiel.load("turning_points", board="3x3")
    states = [game.new_initial_state(start).child(0) for start in (None, "-", "b2N c3N", "b2N c3E")]
    seen = [pickle.loads(pickle.dumps(state)).clone().information_state_string(0) for state in states]
    assert seen[:2] == ["0", "0"]
    assert len(set(seen)) == 3


def test_a_random_start_comes_from_the_chance_nodes_alone(openspiel):
    game = openspiel.load("house_of_doors", start="random")
    starts = [advance(game.new_initial_state(), 0, seed).position for seed in [*range(20), 0]]
    assert (len(set(starts)), starts[-1]) == (20, starts[0])
    assert game.new_initial_state(str(starts[3])).position == starts[3]


def test_a_win_on_the_last_allowed_turn_is_a_win_and_a_truncation_is_not(openspiel):
    for heap, returns in (2, [-1, 1]), (3, [0, 0]):
        state = openspiel.load(toy.game(heap=heap), max_cycles=1).new_initial_state().child(0).child(0)
        assert (state.is_terminal(), state.returns(), state.truncated) == (True, returns, heap == 3)
        with pytest.raises(qt.IllegalMove):
            state.apply_action(0)


@every_trained_game
def test_the_rl_environment_pays_each_seat_its_returns(openspiel, game):
    from open_spiel.python.rl_environment import Environment

    env, steps, choice = (
        Environment(openspiel.load(game, max_cycles=MAX_CYCLES, show_seat=False)),
        [],
        random.Random(0).choice,
    )
    for _ in range(20):
        now = env.reset()
        while not now.last():
            board, legal = (now.observations[key][now.current_player()] for key in ("info_state", "legal_actions"))
            now = env.step([action := choice(legal)])
            steps.append((board, np.isin(range(game.num_actions), legal), action, now.rewards, now.last()))
    assert np.any(check_episodes(game, steps))


def test_openspiels_searches_agree_with_the_solver(openspiel, pyspiel):
    from open_spiel.python.algorithms import mcts, minimax

    game = openspiel.load("turning_points", board="2x2")
    values = set()
    for seed in range(8):
        state = advance(game.new_initial_state(), 2, seed)
        values.add(value := qt.solve(state.position).value)
        assert minimax.alpha_beta_search(game, state, maximizing_player_id=0)[0] == value
        rng = np.random.RandomState(0)
        plain = mcts.MCTSBot(game, 2, 500, mcts.RandomRolloutEvaluator(1, rng), random_state=rng)
        native = pyspiel.MCTSBot(game, pyspiel.RandomRolloutEvaluator(1, 0), 2, 500, 10, True, 0, False)
        for action in plain.step(state), pyspiel.Bot.step(native, state):
            assert qt.solve(state.position.play(action)).value == -value
    assert len(values) > 1


@pytest.mark.slow
def test_a_pickled_state_opens_in_a_new_process_which_then_exits_cleanly(openspiel):
    state = advance(openspiel.load("house_of_doors", start="random").new_initial_state(), 3)
    assert python(f"import pickle; print(pickle.loads({pickle.dumps(state)!r}))") == str(state)


@pytest.mark.parametrize("max_cycles", [2, None])
@pytest.mark.parametrize("game", [toy.game(heap=9, spare=2), qt.game("turning_points", board="3x2")], ids=str)
def test_every_state_comes_back_from_its_json(openspiel, game, max_cycles):
    loaded = openspiel.load(game, max_cycles=max_cycles)
    state = loaded.new_initial_state()
    while True:
        assert json.loads(state.to_json()) == state.to_dict()
        again = loaded.new_initial_state(state.to_dict())
        assert (str(again), again.legal_actions(), again.returns()) == (
            str(state),
            state.legal_actions(),
            state.returns(),
        )
        if state.is_terminal():
            break
        state.apply_action(state.legal_actions()[0])
    assert state.to_dict() == {"position": str(state.position), "turns_left": max_cycles and 0, "seed": []}


@pytest.mark.parametrize("change", [{"board": 1}, {"turns_left": -1}, {"seed": [256]}, {"seed": 3}, {"position": None}])
def test_a_dict_that_is_no_state_is_refused(openspiel, change):
    loaded = openspiel.load("turning_points", board="2x2")
    with pytest.raises(qt.QuarterturnError, match=r"to_dict|turns_left"):
        loaded.new_initial_state(loaded.new_initial_state().to_dict() | change)
