import copy
import pickle
import random
import warnings

import numpy as np
import pettingzoo
import pytest
from pettingzoo import test as conformance

import quarterturn as qt
import random_agents
from quarterturn.adapters import rendered as rendering
from tests import toy
from tests.samples import every_game

VARIANTS = [
    *(qt.game("turning_points", players=players, board="3x4") for players in (2, 3, 4)),
    *(qt.game("turning_points", players=players, board="hexagon:3") for players in range(2, 7)),
    qt.game("turning_points", players=5, board="hex:#.../.#../...#", reward="margin"),
    qt.game("turning_points"),
    qt.game("house_of_doors"),
    qt.game("house_of_doors", size=5, push="straight"),
    toy.game(players=3, spare=4),
]
NEWEST = tuple(map(int, pettingzoo.__version__.split(".")[:2])) >= (1, 28)
needs_registry = pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="PettingZoo 1.27 added the registry")


def started(game, seed=0, **settings):
    env = qt.env(game, **settings)
    env.reset(seed=seed)
    return env


def play(env, limit=2**63, seed=0):
    """All that each agent is told, step by step."""
    choice, told = random.Random(seed).choice, []
    for agent in env.agent_iter(limit):
        seen, reward, terminated, truncated, _ = env.last()
        told.append((agent, reward, terminated, truncated, *(array.tobytes() for array in seen.values())))
        env.step(None if terminated or truncated else choice(np.flatnonzero(seen["action_mask"])))
    return told


@pytest.mark.parametrize("game", VARIANTS, ids=str)
@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_pettingzoo_conformance(game, dtype):
    with warnings.catch_warnings():
        warnings.simplefilter("error" if NEWEST else "ignore")
        conformance.api_test(qt.env(game, dtype=dtype), num_cycles=60)
        conformance.seed_test(lambda: qt.env(game, dtype=dtype), num_cycles=60)


@pytest.mark.parametrize("game", VARIANTS, ids=str)
@pytest.mark.parametrize(
    "pictures", [False, pytest.param(True, marks=[pytest.mark.slow, pytest.mark.extra("PIL", "pygame")])]
)
def test_pettingzoo_render_conformance(game, pictures, monkeypatch):
    def make(render_mode):
        env = qt.env(game, render_mode=render_mode if pictures else "ansi")
        if not pictures:
            env.metadata["render_modes"] = ["ansi"]
        return env

    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr(rendering, "RENDER_FPS", 1000)
    with warnings.catch_warnings():
        warnings.simplefilter("error" if NEWEST else "ignore")
        conformance.render_test(make)


@every_game
def test_rewards_add_up(game):
    for seed in range(8):
        env = started(game, seed)
        play(env, 3, seed)
        first = game.start(seed) if env.position.is_over else env.position
        env.reset(options={"position": first})
        told = play(env, seed=seed)
        collected = [sum(step[1] for step in told if step[0] == agent) for agent in env.possible_agents]
        assert collected == pytest.approx(np.subtract(env.position.returns, first.returns))
        assert sorted(step[0] for step in told if step[2] or step[3]) == env.possible_agents


@every_game
def test_each_seat_has_its_own_view_and_only_the_mover_a_mask(game):
    env = started(game, max_cycles=None)
    for seed in range(30):
        state = env.position
        assert np.array_equal(env.state(), state.observation(0))
        assert env.state_space.contains(env.state())
        for seat, agent in enumerate(env.possible_agents):
            seen = env.observe(agent)
            assert np.array_equal(seen["observation"], state.observation(seat))
            assert np.array_equal(seen["action_mask"], state.action_mask() * (seat == state.mover))
        if state.is_over:
            break
        assert env.agent_selection == f"player_{state.mover}"
        play(env, 1, seed)


@every_game
def test_every_id_is_played_or_refused_as_the_mask_says(game):
    env = started(game)
    play(env, 3)
    state, mask = env.position, env.last()[0]["action_mask"]
    for action in range(game.num_actions):
        env.reset(options={"position": state})
        if mask[action]:
            env.step(action)
        else:
            with pytest.raises(qt.IllegalMove):
                env.step(action)
        assert env.position == (state.play(action) if mask[action] else state)


@every_game
@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_identically_and_independently(game, clone):
    env = started(game, max_cycles=4)
    play(env, 3)  # mid-turn, in House of Doors
    twin = clone(env)
    assert play(env) == play(twin)
    assert env.record() == twin.record()
    env.reset()
    twin.reset()
    assert play(env) == play(twin)


@every_game
@pytest.mark.parametrize("steps", [3, 999])
def test_a_used_environment_and_a_new_one_agree_after_reset(game, steps):
    used = started(game, seed=5, max_cycles=4)
    play(used, steps)
    used.reset(seed=0)
    assert play(used) == play(started(game, max_cycles=4))


def test_random_starts_differ_between_resets():
    env = started("house_of_doors", start="random")
    first = env.position
    env.reset()
    assert env.position != first


@every_game
def test_observations_are_new_arrays(game):
    env = started(game)
    kept = env.last()[0]
    before = copy.deepcopy(kept)
    for array in env.last()[0].values():
        array[...] = 7
    np.testing.assert_equal(env.last()[0], before)
    play(env)
    np.testing.assert_equal(kept, before)


def test_truncation_comes_after_whole_turns_and_is_no_ending():
    env = started("house_of_doors", max_cycles=1)
    told = play(env)
    assert [step[0][-1] for step in told[:4]] == list("0011")
    assert [step[1:4] for step in told] == [(0, False, False)] * 4 + [(0, False, True)] * 2
    assert not env.position.is_over


@pytest.mark.parametrize(("settings", "truncated"), [({}, True), ({"max_cycles": None}, False)])
def test_house_of_doors_stops_after_100_rounds_by_default(settings, truncated):
    env = started("house_of_doors", **settings)
    for move in ["a1N", "a2S", "d4S", "d3N"] * 100:
        env.step(move)
    assert set(env.truncations.values()) == {truncated}


def test_a_win_on_the_last_allowed_turn_is_a_win():
    env = started("turning_points", board="2x1", max_cycles=1)
    env.step("a1S")
    env.step("b1S")
    assert sorted(step[:4] for step in play(env)) == [("player_0", 1, True, False), ("player_1", -1, True, False)]


def test_an_illegal_action_can_forfeit_with_one_warning():
    env = started("turning_points", players=3, illegal="lose")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(2):
            env.reset()
            env.step("a1E")
            env.step("a1E")
            assert sorted(step[:3] for step in play(env)) == [
                ("player_0", 0.5, True),
                ("player_1", -1, True),
                ("player_2", 0.5, True),
            ]
    assert len(caught) == 1
    assert "a1 is occupied" in str(caught[0].message)


@pytest.mark.parametrize(
    "misuse",
    [
        *(
            lambda env, a=a: env.step(a)
            for a in (-1, 192, 2**70, np.int64(-1), 0.5, 0.0, None, True, [0], "z9N", "d4S")
        ),
        lambda env: env.observe("player_2"),
        lambda env: env.reset(seed=-1),
        lambda env: env.reset(seed=1, options={"position": "a1 a1"}),
        lambda env: env.reset(options={"position": "a1 d4 a1N a1E a1S a1W"}),
        lambda env: env.reset(options="a1 d4"),
    ],
)
def test_bad_input_leaves_the_game_as_it_was(misuse):
    env = started("house_of_doors")
    play(env, 1)
    twin = copy.copy(env)
    with pytest.raises(qt.QuarterturnError):
        misuse(env)
    assert play(env) == play(twin)


@pytest.mark.parametrize(
    "call", [lambda e: e.step(0), lambda e: e.last(), lambda e: e.observe("player_0"), lambda e: e.state(), play]
)
def test_nothing_works_before_reset(call):
    with pytest.raises(qt.QuarterturnError, match=r"reset\(\)"):
        call(qt.env("turning_points"))


def test_after_the_end_only_none_is_an_action():
    env = started("turning_points", board="2x1")
    play(env, 2)
    with pytest.raises(qt.IllegalMove, match="None"):
        env.step(0)
    play(env)
    with pytest.raises(qt.QuarterturnError, match=r"reset\(\)"):
        env.step(None)


@pytest.mark.parametrize("setting", [{"render_mode": "text"}, {"dtype": int}, {"max_cycles": 0}, {"illegal": "skip"}])
def test_bad_settings(setting):
    with pytest.raises(qt.OptionError, match=next(iter(setting))):
        qt.env("turning_points", **setting)


def test_a_start_from_a_position_ignores_unknown_keys():
    env = qt.env("house_of_doors", render_mode="ansi")
    env.reset(options={"position": "b2 d4 turn=1 second", "theirs": 1})
    assert (env.agent_selection, str(env.unwrapped.position)) == ("player_1", "b2 d4 turn=1 second")
    assert env.render().endswith("player_1 to move")


def test_versioned_modules():
    assert qt.turning_points_v0.env(players=3).possible_agents[-1] == "player_2"
    assert qt.house_of_doors_v0.raw_env().metadata["name"] == "house_of_doors_v0"


@needs_registry
@pytest.mark.parametrize(("settings", "truncated"), [({}, True), ({"max_cycles": -1}, False)])
def test_pettingzoo_makes_games_by_name(settings, truncated):
    env = pettingzoo.make("aec", "quarterturn/house_of_doors-v0", push="straight", **settings)
    env.reset()
    for move in ["a1N", "a2S", "d4S", "d3N"] * 100:
        env.step(move)
    assert set(env.truncations.values()) == {truncated}


@needs_registry
def test_a_game_registered_later_is_listed_too():
    with toy.registered():
        assert pettingzoo.make("aec", "quarterturn/pebbles-v0", players=3).game == toy.game(players=3)


@pytest.mark.parametrize("name", ["turning_points", "house_of_doors"])
def test_the_example_plays_a_seeded_game_to_its_end(name, capsys):
    returns = random_agents.play(name, seed=1)
    shown = capsys.readouterr().out
    assert f"won by {max(returns, key=returns.get)}" in shown
    random_agents.play(name, seed=1)
    assert capsys.readouterr().out == shown
