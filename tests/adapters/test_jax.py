import collections
import pickle
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_equal

import quarterturn as qt
from tests.adapters.episodes import MAX_CYCLES, TRAINED, check_episodes
from tests.processes import python
from tests.samples import GAMES, walk

pytestmark = [pytest.mark.extra("jax"), pytest.mark.slow]
both_ways = pytest.mark.parametrize("host", [False, True], ids=["device", "host"])


def make(*arguments, **settings):
    from quarterturn.adapters.jax import make

    return make(*arguments, **settings)


def leaves(jax, state):
    return [np.asarray(leaf) for leaf in jax.tree.leaves(state)]


@pytest.mark.extra("pgx")
@pytest.mark.parametrize(("name", "host"), [("three-margin", False), ("doors", False), ("doors", True)])
def test_pgxs_own_tools_play_it_under_jit_vmap_and_scan(jax, name, host):
    from pgx.experimental import act_randomly, auto_reset

    game = TRAINED[name]
    env = make(game, max_cycles=MAX_CYCLES, host=host)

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


def test_only_a_game_with_rules_in_jax_is_on_the_device():
    envs = make("turning_points"), make("house_of_doors"), make("turning_points", host=True), make(GAMES["toy"])
    assert [env.on_device for env in envs] == [True, True, False, False]
    for flag in "host", "like_pgx":
        with pytest.raises(qt.OptionError, match=flag):
            make("turning_points", **{flag: "no"})


@both_ways
@pytest.mark.parametrize("name", ["teams-holes", "doors-random"])
def test_state_is_the_inverse_of_position(jax, name, host):
    env = make(game := GAMES[name], host=host)
    positions = qt.States([state for seed in range(3) for state in walk(game.start(seed), seed)])
    states = jax.device_get(env.state(positions))
    assert [env.position(jax.tree.map(lambda leaf, n=n: leaf[n], states)) for n in range(len(positions))] == [
        *positions
    ]
    assert_equal((states.observation, states.terminated), (positions.observations(), positions.is_over))
    assert positions.is_over.any()
    for wrong in GAMES["squares"].start(), qt.States([GAMES["squares"].start()]), "z9", 5:
        with pytest.raises(qt.QuarterturnError):
            env.state(wrong)


def test_like_pgx_its_evaluation_ends_and_measures_id_0_in_both_seats(jax):
    def evaluate(key):  # as pgx's AlphaZero does
        def play(carry):
            key, states, returns = carry
            key, draw = jax.random.split(key)
            states = jax.vmap(env.step)(states, jax.random.categorical(draw, jax.numpy.log(states.legal_action_mask)))
            return key, states, returns + states.rewards[:, 0]

        first = jax.vmap(env.init)(jax.random.split(key, 256))
        carry = key, first, np.zeros(256, np.float32)
        return first, *jax.lax.while_loop(lambda carry: ~carry[1].terminated.all(), play, carry)[1:]

    env = make("house_of_doors", like_pgx=True, max_cycles=20)
    first, last, returns = jax.device_get(jax.jit(evaluate)(jax.random.key(0)))
    ends = [env.position(jax.tree.map(lambda leaf, row=row: leaf[row], last)) for row in range(256)]
    assert 100 < first.current_player.sum() < 156
    assert returns.tolist() == [end.returns[seat] for end, seat in zip(ends, first.current_player, strict=True)]
    assert {*returns.tolist()} == {-1, 0, 1}
    assert {steps for steps, end in zip(last._step_count, ends, strict=True) if not end.is_over} == {80}
    assert (last.truncated.any(), last.legal_action_mask.all(), last.env_id) == (False, True, "house_of_doors")


@pytest.mark.parametrize(("players", "teams", "deals"), [(3, None, 6), (4, 2, 8)])
def test_like_pgx_ids_are_dealt_evenly_and_partners_stay_partners(jax, players, teams, deals):
    env = make("turning_points", players=players, teams=teams, board="3x3", like_pgx=True, host=teams is None)
    states, ids = jax.vmap(env.init)(jax.random.split(jax.random.key(0), 100 * deals)), np.arange(players)
    views = np.asarray(jax.vmap(jax.vmap(env.observe, (None, 0)), (0, None))(states, ids))
    seats = views[:, :, 0, 0, -players:].argmax(axis=-1)  # the last planes tell the viewer's
    counts = collections.Counter(map(tuple, seats.tolist()))
    assert (len(counts), min(counts.values()) > 65) == (deals, True)
    assert_equal(np.asarray(states.current_player), seats.argmin(axis=1))

    forfeited, count = jax.vmap(env.step, (0, None))(states, -1), teams or players
    is_partner = ids % count == np.asarray(states.current_player)[:, None] % count
    assert_equal(np.asarray(forfeited.rewards), np.where(is_partner, -1, 1 / (count - 1)))


def test_pgxs_ways_to_a_picture_work(jax, tmp_path):
    def texts(picture):
        return [text.text for text in ElementTree.fromstring(picture).iterfind(".//{*}text")]

    env = make(GAMES["squares"], host=True)
    one, many = env.state("a1N"), jax.vmap(env.init)(jax.random.split(jax.random.key(0), 20))
    assert env.position(one).svg() in one.to_svg() == one._repr_html_()
    one.save_svg(tmp_path / "one.svg", color_theme="dark", scale=2)
    saved, plain = ElementTree.parse(tmp_path / "one.svg").getroot(), ElementTree.fromstring(one.to_svg())
    assert float(saved.get("width")) == 2 * float(plain.get("width"))
    assert "player_1 forfeits" in texts(env.step(one, -1).to_svg())
    assert texts(many.to_svg()).count("player_0 to move") == 20
    assert many._repr_html_().endswith("<p>The first 16 of 20 games</p>")

    too_many = jax.tree.map(lambda leaf: np.broadcast_to(leaf, (1025, *leaf.shape)), one)
    zeros, toy = jax.tree.map(np.zeros_like, one), make(GAMES["toy"]).init(jax.random.key(0))
    for state, cause in (too_many, "1 to 1,024 games"), (zeros, "holds no position"):
        with pytest.raises(qt.QuarterturnError, match=cause):
            state.save_svg(tmp_path / "one.svg")
    assert (zeros._repr_html_(), ElementTree.parse(tmp_path / "one.svg").getroot().attrib) == (None, saved.attrib)
    assert (toy._repr_html_() is None) == (not GAMES["toy"].engine.has_picture)


@both_ways
def test_a_pickled_environment_plays_on_from_a_pickled_state(jax, host):
    env = make(GAMES["squares"], host=host)
    copy, state = pickle.loads(pickle.dumps((env, env.state("a1N"))))
    assert jax.tree.structure(state) == jax.tree.structure(env.state("-"))
    assert copy.position(copy.step(state, 0)) == env.game.parse("a1N").play(0)


@both_ways
@pytest.mark.extra("flax", "orbax.checkpoint")
@pytest.mark.parametrize("library", ["flax", "orbax"])
def test_states_that_flax_or_orbax_saved_play_on(jax, host, library, tmp_path):
    import flax.serialization
    import orbax.checkpoint

    env = make(GAMES["squares"], host=host)
    saved, like = ({"states": env.state(qt.States(map(env.game.parse, texts)))} for texts in (["a1N", "b2E a1S"], "--"))
    if library == "flax":
        back = flax.serialization.from_bytes(like, flax.serialization.to_bytes(saved))
    else:
        with orbax.checkpoint.StandardCheckpointer() as checkpointer:
            checkpointer.save(tmp_path / "states", saved)
            checkpointer.wait_until_finished()
            back = checkpointer.restore(tmp_path / "states", like)
    step, actions = jax.vmap(env.step), saved["states"].legal_action_mask.argmax(axis=1)
    assert_equal(leaves(jax, step(back["states"], actions)), leaves(jax, step(saved["states"], actions)))
    assert not step(back["states"], actions).terminated.any()


def test_the_host_is_called_once_for_any_number_of_axes(jax, monkeypatch):
    from quarterturn.adapters.jax.host_backend import HostBackend

    env, calls, rows = make("turning_points", board="5x3", host=True), [], HostBackend._play_rows
    monkeypatch.setattr(HostBackend, "_play_rows", lambda *given: calls.append(len(given[1])) or rows(*given))
    first, actions = env.init(jax.random.PRNGKey(0)), np.arange(6).reshape(2, 3)
    after = jax.jit(jax.vmap(jax.vmap(env.step, (None, 0)), (None, 0)))(first, actions)
    assert env.position(jax.tree.map(lambda leaf: leaf[1, 2], after)) == env.game.start().play(5)
    assert [count for count in calls if count] == [6]  # one with no games gives the shapes
    assert jax.vmap(env.step, (None, 0))(first, np.arange(0)).rewards.shape == (0, 2)


@both_ways
def test_an_id_out_of_range_forfeits(jax, host):
    env = make(GAMES["squares"], host=host)
    for action in -1, 48, 2**31 - 1, np.uint32(2**31), np.int64(2**32):
        with jax.enable_x64(isinstance(action, np.int64)), jax.numpy_dtype_promotion("strict"):
            after = env.step(env.init(jax.random.key(0)), action)
        assert (after.rewards.tolist(), after.terminated, after.legal_action_mask.all()) == ([-1, 1], True, True)


@both_ways
@pytest.mark.parametrize("ending", ["finished", "forfeited", "truncated", "cut by the user"])
def test_an_ended_game_stays_as_it_is_with_zero_rewards(jax, ending, host):
    max_cycles = 1 if ending == "truncated" else None
    env = make("turning_points", board="2x2", reward="margin", max_cycles=max_cycles, host=host)
    state = env.init(jax.random.key(0))
    while not (state.terminated or state.truncated):
        state = env.step(state, -1 if ending == "forfeited" else state.legal_action_mask.argmax())
        state = state.replace(truncated=np.True_) if ending == "cut by the user" else state
    for action in -1, state.legal_action_mask.argmax():
        assert_equal(leaves(jax, env.step(state, action)), leaves(jax, state.replace(rewards=0 * state.rewards)))


def test_zeros_count_as_an_ended_game(jax):
    env = make(GAMES["squares"])
    after = env.step(jax.tree.map(np.zeros_like, env.state("-")), 0)
    assert (after.terminated, after.rewards.any(), env.step(after, 0).terminated) == (True, False, True)
    with pytest.raises(qt.QuarterturnError, match="holds no position"):
        env.position(after)


def test_bytes_that_the_package_did_not_write_count_as_an_ended_game(jax):
    env, other = make("house_of_doors", host=True), make("house_of_doors", push="straight", host=True)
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


@both_ways
def test_a_wrong_shape_or_game_is_named_while_tracing(jax, host):
    env = make(GAMES["squares"], host=host)
    one, many = env.init(jax.random.key(0)), jax.vmap(env.init)(jax.random.split(jax.random.key(0)))
    foreign = make("house_of_doors", host=host).init(jax.random.key(0))
    same_shapes = make("turning_points", **GAMES["squares"].options | {"reward": "margin"}, host=host).state("-")
    for state, action in (many, 0), (one, np.arange(2)), (one, 0.0), (foreign, 0), (same_shapes, 0), (None, 0):
        with pytest.raises(qt.QuarterturnError, match=r"for many, use jax\.vmap"):
            jax.jit(env.step)(state, action)
    assert not env.observe(one, 2).any()


def test_the_callback_for_accelerators_gives_the_same(jax, monkeypatch):
    def play():
        jax.clear_caches()
        env = make(GAMES["doors-random"], host=True)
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

        env = qj.make("turning_points", host=True)
        states, step = jax.vmap(env.init)(jax.random.split(jax.random.key(0), 4096)), jax.jit(jax.vmap(env.step))
        for _ in range(64):
            states = step(states, states.legal_action_mask.argmax(axis=1))
        print(states.terminated.sum())
    """
    assert python(script) == "4096"
