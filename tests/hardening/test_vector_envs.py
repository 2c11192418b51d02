"""Other libraries' worker processes must play the games that their own single process plays."""

import multiprocessing

import pytest

from tests.processes import python

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())]

PRELUDE = """
    import functools, gymnasium, numpy as np
    from tests.hardening import workload

    in_use = workload.kit()  # threads have run before any fork
    name = "quarterturn:quarterturn/HouseOfDoors-v0"
    makers = [functools.partial(gymnasium.make, name, opponent="mcts:20", start="random", max_cycles=4)] * 2
"""


def test_async_vector_env(method):
    script = f"""
    def play(envs):
        steps = [envs.reset(seed=1)[:1]]
        for _ in range(40):
            steps.append(envs.step(steps[-1][0]["action_mask"].argmax(1))[:4])
        envs.close()
        return steps

    steps = play(gymnasium.vector.AsyncVectorEnv(makers, context={method!r}))
    np.testing.assert_equal(steps, play(gymnasium.vector.SyncVectorEnv(makers)))
    print(sum((step[2] | step[3]).sum() for step in steps[1:]))
    """
    assert int(python(PRELUDE + script)) >= 4


@pytest.mark.extra("stable_baselines3")
def test_subproc_vec_env(method):
    script = f"""
    from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

    def play(envs):
        envs.seed(1)
        envs.reset()
        steps = [envs.step(np.argmax(envs.env_method("action_masks"), 1))[:3] for _ in range(40)]
        envs.close()
        return steps

    steps = play(SubprocVecEnv(makers, start_method={method!r}))
    np.testing.assert_equal(steps, play(DummyVecEnv(makers)))
    print(sum(step[2].sum() for step in steps))
    """
    assert int(python(PRELUDE + script)) >= 4
