"""The rules in JAX are the kernels' rules, and compile for any device."""

import collections

import numpy as np
import pytest

import quarterturn as qt
from tests.benchmarks.jax_agreement import compare, doors_game, points_game
from tests.processes import python

pytestmark = [pytest.mark.extra("jax"), pytest.mark.slow]

POINTS = qt.game("turning_points", players=6, teams=2, board="hexagon:3", holes="0-3")
DOORS = qt.game("house_of_doors", size=3, doors=9)
both_games = pytest.mark.parametrize("game", [POINTS, DOORS], ids=lambda game: game.name)


@pytest.mark.parametrize("reward", ["win", "margin"])
def test_they_agree_on_one_against_all(reward):
    game = qt.game("turning_points", players=4, board="3x3", alone=2, reward=reward)
    assert compare(game, 64, 2000, 0, False)["finished"] > 10


def positions(jax, env, states):
    states = jax.device_get(states)
    return [env.position(jax.tree.map(lambda leaf, row=row: leaf[row], states)) for row in range(len(states.rewards))]


@pytest.mark.parametrize(("make", "boards"), [(points_game, 4), (doors_game, 2)], ids=["points", "doors"])
def test_they_agree_with_the_kernels_on_random_boards(make, boards):
    counts = sum((compare(make(n), 64, 2000, n, n % 3 == 0) for n in range(boards)), collections.Counter())
    assert min(counts[ending] for ending in ("finished", "forfeited", "truncated")) > 10


def test_a_turn_with_no_second_action_ends_and_counts(qj):
    env = qj.make("house_of_doors", max_cycles=1)
    before = env.game.parse("a2 b1 b1N turn=1")
    after = env.step(env.state(before), before.action("b1N-W"))
    assert env.position(after) == before.play("b1N-W") == env.game.parse("a2 a1 a1E")
    assert after._turns_left == 1


def test_a_draw_of_three_pays_exactly_zero_and_a_win_exactly_one(jax, qj):  # as pgx's scripts compare with ==
    env = qj.make("turning_points", players=3, board=".#.#.")
    before = qt.States(map(env.game.parse, ["a1S c1N", "a1W c1W"]))
    after = jax.vmap(env.step)(env.state(before), np.array([state.action("e1W") for state in before]))
    assert after.rewards.tolist() == [[0, 0, 0], [-0.5, 1, -0.5]]


def test_holes_are_drawn_uniformly(jax, qj):
    env = qj.make("turning_points", board="3x2", holes="1-3")
    holes = ~np.asarray(jax.vmap(env.init)(jax.random.split(jax.random.key(0), 6000)).observation).any(
        -1, where=np.arange(8) <= 4
    )
    assert np.bincount(holes.sum(axis=(1, 2))) / 6000 == pytest.approx([0, 1 / 3, 1 / 3, 1 / 3], abs=0.02)
    assert holes.mean(axis=0) == pytest.approx(1 / 3, abs=0.02)


def test_random_houses_are_drawn_as_the_kernels_draw_them(jax, qj):
    env = qj.make(DOORS)
    states = jax.vmap(env.init)(jax.random.split(jax.random.key(0), 10_000))
    theirs = qt.batch(DOORS, 10_000, seed=0).reset().observation
    assert np.mean(states.observation, axis=0) == pytest.approx(theirs.mean(axis=0), abs=0.03)
    for text in map(str, positions(jax, env, jax.tree.map(lambda leaf: np.asarray(leaf)[:300], states))):
        assert len(text.split()) == 2 + 9
        assert not any(DOORS.parse(f"{text} turn={seat}").is_over for seat in range(2))


@both_games
def test_they_lower_for_accelerators_with_no_callback_and_no_wide_types(jax, qj, game):
    env, keys = qj.make(game, like_pgx=True), jax.random.split(jax.random.PRNGKey(0), 8)
    with jax.numpy_dtype_promotion("strict"), jax.numpy_rank_promotion("raise"):
        states = jax.eval_shape(jax.vmap(env.init), keys)
        for function, arguments in (env.init, [keys]), (env.step, [states, np.zeros(8, np.int8)]):
            text = jax.export.export(jax.jit(jax.vmap(function)), platforms=["cuda", "tpu"])(*arguments).mlir_module()
            assert "custom_call" not in text  # which is what a callback becomes
            assert not any(f"8x{kind}64>" in text for kind in ("i", "ui", "f"))


@both_games
@pytest.mark.parametrize("x64", [False, True])
def test_every_state_has_the_same_types_so_a_step_compiles_once(jax, qj, game, x64):
    with jax.enable_x64(x64), jax.numpy_dtype_promotion("strict"):
        env, key = qj.make(game), jax.random.key(0)
        first = jax.eval_shape(env.init, key)
        others = jax.eval_shape(env.step, first, 0), jax.eval_shape(lambda: env.state(game.start(0)))
        assert [*others, jax.eval_shape(qj.make(game, starts=game.start(0)).init, key)] == [first] * 3
        assert not any(leaf.weak_type or leaf.dtype.itemsize > 4 for leaf in jax.tree.leaves(first))


def test_no_made_up_state_hangs_a_step():
    script = """
        import faulthandler
        faulthandler.dump_traceback_later(240, exit=True)
        import jax, numpy as np
        from quarterturn.adapters import jax as qj

        random = np.random.default_rng(0)
        for env in qj.make("turning_points", board="hexagon:3"), qj.make("house_of_doors"):
            true = env.state(env.game.start())
            step = jax.jit(jax.vmap(env.step))
            for low, high in (0, 1), (0, 4), (0, 6), (-9, 9), (-(2**31), 2**31):
                noise = lambda leaf: random.integers(low, high, (512, *leaf.shape)).astype(leaf.dtype)
                made_up = jax.tree.map(noise, true)
                made_up = made_up.replace(terminated=np.zeros(512, bool), truncated=np.zeros(512, bool))
                actions = random.integers(env.num_actions, size=512)
                after = step(made_up, actions)
                assert after.terminated.all() and not after.rewards.any()
                sealed = np.full(512, true._position[0]), made_up._position[1]
                jax.block_until_ready(step(made_up.replace(_position=sealed), actions))
        print("jax.experimental.buffer_callback" in __import__("sys").modules)
    """
    assert python(script) == "False"  # only the host's way needs that experimental module
