import numpy as np
import pytest
from numpy.testing import assert_equal

import quarterturn as qt
from tests.adapters.episodes import MAX_CYCLES, check_episodes, every_trained_game
from tests.processes import python
from tests.samples import GAMES

pytestmark = [pytest.mark.extra("jax"), pytest.mark.slow]


@pytest.fixture
def jax():
    import jax

    return jax


def make(*arguments, **settings):
    from quarterturn.adapters.jax import make

    return make(*arguments, **settings)


def leaves(jax, state):
    return [np.asarray(leaf) for leaf in jax.tree.leaves(state)]


@pytest.mark.extra("pgx")
@every_trained_game
def test_pgxs_own_tools_play_it_under_jit_vmap_and_scan(jax, game):
    from pgx.experimental import act_randomly, auto_reset

    env = make(game, max_cycles=MAX_CYCLES)

    def step(state, key):
        actions = act_randomly(key, state.legal_action_mask)
        after = jax.vmap(auto_reset(env.step, env.init))(state, actions, jax.random.split(key, 6))
        return after, (
            state.observation,
            state.legal_action_mask,
            actions,
            after.rewards,
            after.terminated | after.truncated,
        )

    first = jax.vmap(env.init)(jax.random.split(jax.random.key(0), 6))
    columns = jax.jit(lambda keys: jax.lax.scan(step, first, keys)[1])(jax.random.split(jax.random.key(1), 120))
    games = (zip(*(np.asarray(column)[:, row] for column in columns), strict=True) for row in range(6))
    assert np.any([total for steps in games for total in check_episodes(game, steps)])


def test_the_host_is_called_once_for_any_number_of_axes(jax, monkeypatch):
    env, calls = make(GAMES["squares"]), []
    rows = env._step_rows
    monkeypatch.setattr(env, "_step_rows", lambda *given: calls.append(len(given[0])) or rows(*given))
    first, actions = env.init(jax.random.PRNGKey(0)), np.arange(6).reshape(2, 3)
    after = jax.jit(jax.vmap(jax.vmap(env.step, (None, 0)), (None, 0)))(first, actions)
    assert env.position(jax.tree.map(lambda leaf: leaf[1, 2], after)) == env.game.start().play(5)
    assert calls == [6]
    assert jax.vmap(env.step, (None, 0))(first, np.arange(0)).rewards.shape == (0, 2)


@pytest.mark.parametrize("action", [-1, 48, 2**31 - 1])
def test_an_id_out_of_range_forfeits(jax, action):
    env = make(GAMES["squares"])
    after = env.step(env.init(jax.random.key(0)), action)
    assert (after.rewards.tolist(), after.terminated, after.legal_action_mask.all()) == ([-1, 1], True, True)


@pytest.mark.parametrize("ending", ["finished", "forfeited", "truncated", "cut by the user"])
def test_an_ended_game_stays_as_it_is_with_zero_rewards(jax, ending):
    env = make("turning_points", board="2x2", reward="margin", max_cycles=1 if ending == "truncated" else None)
    state = env.init(jax.random.key(0))
    while not (state.terminated or state.truncated):
        state = env.step(state, -1 if ending == "forfeited" else state.legal_action_mask.argmax())
        state = state.replace(truncated=np.True_) if ending == "cut by the user" else state
    for action in -1, state.legal_action_mask.argmax():
        assert_equal(leaves(jax, env.step(state, action)), leaves(jax, state.replace(rewards=0 * state.rewards)))


def test_bytes_that_the_package_did_not_write_count_as_an_ended_game(jax):
    env, other = make("house_of_doors"), make("house_of_doors", push="straight")
    true, random = env.init(jax.random.key(0)), np.random.default_rng(0)
    size = len(true._position)
    flipped = np.asarray(true._position) ^ np.eye(size, dtype=np.uint8)
    noise = random.integers(256, size=(200, size), dtype=np.uint8)
    rows = np.vstack([true._position, 0 * flipped[0], other.init(jax.random.key(0))._position, flipped, noise])

    def use(row):
        state = true.replace(_position=row)
        return env.step(state, true.legal_action_mask.argmax()), env.observe(state, 1)

    after, boards = jax.vmap(use)(rows)
    assert after.terminated.tolist() == [False] + [True] * (len(rows) - 1)
    assert not any(part.any() for part in (after.rewards, after.observation[1:], boards[1:]))
    assert jax.vmap(env.step)(after.replace(terminated=after.truncated), np.zeros(len(rows), int)).terminated[1:].all()
    with pytest.raises(qt.QuarterturnError, match="holds no position"):
        env.position(jax.tree.map(np.zeros_like, true))


def test_a_wrong_shape_is_named_while_tracing(jax):
    env = make(GAMES["squares"])
    one, many = env.init(jax.random.key(0)), jax.vmap(env.init)(jax.random.split(jax.random.key(0)))
    foreign = make("house_of_doors").init(jax.random.key(0))
    for state, action in (many, 0), (one, np.arange(2)), (one, 0.0), (foreign, 0), (None, 0):
        with pytest.raises(qt.QuarterturnError, match=r"for many, use jax\.vmap"):
            jax.jit(env.step)(state, action)
    assert not env.observe(one, 2).any()


def test_the_callback_for_accelerators_gives_the_same(jax, monkeypatch):
    def play():
        env = make(GAMES["doors-random"])
        states = jax.vmap(env.init)(jax.random.split(jax.random.key(0), 3))
        return leaves(jax, jax.vmap(env.step)(states, states.legal_action_mask.argmax(axis=1)))

    expected = play()
    monkeypatch.setattr(jax.lax, "platform_dependent", lambda *given, cpu, default: default(*given))
    assert_equal(play(), expected)


def test_many_large_steps_in_flight_on_one_core_do_not_wait_for_ever():
    script = """
        import faulthandler, os
        faulthandler.dump_traceback_later(120, exit=True)
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        import jax
        from quarterturn.adapters import jax as qj

        env = qj.make("turning_points")
        states, step = jax.vmap(env.init)(jax.random.split(jax.random.key(0), 4096)), jax.jit(jax.vmap(env.step))
        for _ in range(64):
            states = step(states, states.legal_action_mask.argmax(axis=1))
        print(states.terminated.sum())
    """
    assert python(script) == "4096"
