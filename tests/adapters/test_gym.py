import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from numpy.testing import assert_equal

import quarterturn as qt
from quarterturn.adapters.gym import LearnerEnv, LearnerVectorEnv
from tests import toy
from tests.adapters.learners import any_legal, scrambled
from tests.processes import python
from tests.samples import every_game

POINTS, DOORS = "quarterturn/TurningPoints-v0", "quarterturn/HouseOfDoors-v0"
SAME_STEP = {"autoreset_mode": AutoresetMode.SAME_STEP}
every_id = pytest.mark.parametrize(
    ("name", "options"),
    [(POINTS, {"board": "3x3"}), (POINTS, {"players": 3, "board": "hexagon:2", "reward": "margin"}), (DOORS, {})],
)


def finish(env, seed=0):
    seen, _ = env.reset(seed=seed)
    random, total, ended = np.random.default_rng(seed), 0.0, ()
    while not any(ended):
        seen, reward, *ended, _ = env.step(any_legal([seen["action_mask"]], random)[0])
        total += reward
    return total


@every_id
@pytest.mark.parametrize("settings", [{}, {"flat": True}, {"dtype": "float32", "seat": 1, "opponent": "greedy"}])
def test_the_checker_has_nothing_to_say(name, options, settings):
    env = gymnasium.make(name, render_mode="ansi", **options, **settings)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", "the learner forfeits")
        check_env(env.unwrapped, skip_render_check=True)
    assert env.spec.to_json()


@pytest.mark.extra("PIL", "pygame")
@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:the learner forfeits")
@pytest.mark.parametrize("name", [POINTS, DOORS])
def test_the_checker_passes_every_render_mode(name, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    env = gymnasium.make(name, seat=0).unwrapped
    assert env.metadata["render_modes"] == ["ansi", "rgb_array", "human"]
    check_env(env)


@every_id
@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.filterwarnings("ignore:.*the learner forfeits")
def test_the_native_vector_gives_all_that_gymnasiums_own_does(name, options, seat):
    settings = {"opponent": scrambled, "seat": seat, "max_cycles": 4, **options}
    native = gymnasium.make_vec(name, 5, **SAME_STEP, **settings)
    plain = gymnasium.make_vec(name, 5, "sync", SAME_STEP, **settings)
    assert type(native) is LearnerVectorEnv
    assert (native.observation_space, native.action_space) == (plain.observation_space, plain.action_space)
    assert native.metadata["autoreset_mode"] == plain.metadata["autoreset_mode"]
    assert_equal(native.reset(seed=0), plain.reset(seed=0))
    random, endings = np.random.default_rng(0), np.zeros(2)
    for _ in range(60):
        actions = any_legal(native.action_masks(), random)
        actions[0] = random.integers(native.single_action_space.n)
        ours, theirs = native.step(actions), plain.step(actions)
        assert ours[0] in native.observation_space
        assert [array.dtype for array in ours[1:4]] == [array.dtype for array in theirs[1:4]]
        for infos in ours[4], theirs[4]:
            infos["final_obs"] = list(infos.get("final_obs", ()))
        assert_equal(ours, theirs)
        endings += ours[2].sum(), ours[3].sum()
    assert endings[0] > 0
    assert endings[1] > 0 or "players" in options


def test_a_registered_game_gets_both_environments():
    with toy.registered():
        assert finish(gymnasium.make("quarterturn/Pebbles-v0", players=3)) in (1, -0.5)
        assert gymnasium.make_vec("quarterturn/Pebbles-v0", 3, heap=5).game == toy.game(heap=5)


def test_a_games_size_option_is_not_the_number_of_games():
    envs = gymnasium.make_vec(DOORS, 7, size=5, threads=2)
    assert envs.reset(seed=0)[0]["observation"].shape[:3] == (7, 5, 5)


@every_game
def test_the_record_has_both_sides_moves(game, tmp_path):
    env = LearnerEnv(game, max_cycles=6)
    for seed in range(5):
        total, record = finish(env, seed), env.record()
        assert record.states()[-1] == env.position
        assert record.result[env.seat] == pytest.approx(total)
    with pytest.raises(qt.QuarterturnError, match="the episode has ended: call reset"):
        env.step(0)


def test_moves_may_be_text_and_a_forfeit_is_recorded():
    env = LearnerEnv("turning_points", board="3x3", seat=0)
    env.reset(seed=0, options={"unknown": 1})
    env.step("b2N")
    with pytest.warns(UserWarning, match="b2 is occupied"):
        assert env.step("b2E")[1:] == (-1.0, True, False, {})
    assert (env.record().moves[0], len(env.record().moves), env.record().result) == ("b2N", 2, (-1, 1))
    assert not env.action_masks().any()


def test_a_vector_resets_some_games_or_each_to_its_own_position():
    envs = LearnerVectorEnv("turning_points", 3, board="3x3", seat=0)
    envs.reset(options={"position": ["a1N b1N", None, "a1E b1E"]})
    envs.reset(options={"reset_mask": np.array([False, False, True]), "position": "c1S c2S"})
    for options in {"position": ["-"]}, {"reset_mask": [1, 0, 0]}, "a1N":
        with pytest.raises(qt.QuarterturnError, match=r"list of 3|one boolean|must be a dict"):
            envs.reset(options=options)
    with pytest.raises(qt.QuarterturnError, match="cannot go with a reset_mask"):
        envs.reset(seed=0, options={"reset_mask": np.ones(3, bool)})
    assert [str(envs.position(row)) for row in range(3)] == ["a1N b1N", "-", "c1S c2S"]


def test_a_vectors_error_names_the_row():
    envs = LearnerVectorEnv("turning_points", 3, board="3x3", seat=0, illegal="raise")
    envs.reset(options={"position": ["-", "-", "a1N b1N"]})
    with pytest.raises(qt.IllegalMove, match=r"row 2: a1N .* a1 is occupied"):
        envs.step([envs.position(0).action("a1N")] * 3)


def test_the_opponent_can_be_replaced_through_wrappers():
    env, envs = gymnasium.make(DOORS), gymnasium.make_vec(DOORS, 2, "sync")
    env.get_wrapper_attr("set_opponent")("greedy")
    envs.call("set_opponent", "mcts:5")
    assert [agent.name for agent in (env.unwrapped.opponent, *envs.get_attr("opponent"))] == ["greedy", *["mcts:5"] * 2]


def test_text_frames_show_the_position(capsys):
    env, envs = gymnasium.make(POINTS, render_mode="ansi_list"), gymnasium.make_vec(POINTS, 2, render_mode="ansi")
    env.reset(seed=0), envs.reset(seed=0)
    assert env.render() == [env.unwrapped.position.diagram()]
    assert envs.render() == (envs.position(0).diagram(), envs.position(1).diagram())
    watched = LearnerEnv(toy.game(), render_mode="human", seat=1)
    finish(watched)
    assert capsys.readouterr().out == "".join(f"{state.diagram()}\n\n" for state in watched.record().states())


@pytest.mark.slow
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_worker_processes_play_as_this_one_does(method):
    script = f"""
        import gymnasium, numpy as np

        def run(mode, **vector):
            envs = gymnasium.make_vec("quarterturn:{DOORS}", 2, mode, vector, opponent="mcts:4", max_cycles=5)
            seen, _ = envs.reset(seed=0)
            steps = []
            for _ in range(30):
                seen, *outcome, _ = envs.step(seen["action_mask"].argmax(axis=1))
                steps.append((seen, outcome))
            envs.close()
            return steps

        here = run("sync")
        np.testing.assert_equal(run("async", context="{method}"), here)
        print(len({{board.tobytes() for seen, _ in here for board in seen["observation"]}}))
    """
    assert int(python(script)) > 30
