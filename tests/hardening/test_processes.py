"""Inside a training program's workers. Each test has a process of its own, so a hang or a crash only fails it."""

import multiprocessing

import pytest

import quarterturn as qt
from tests.hardening import workload
from tests.processes import python

pytestmark = pytest.mark.slow
every_method = pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())


@pytest.fixture(scope="module")
def expected():
    return [workload.fresh(name) for name in qt.game_names()]


@every_method
def test_a_child_plays_on_with_its_parents_objects_and_with_new_ones(method, expected):
    script = f"""
        import multiprocessing, quarterturn as qt
        from tests.hardening import workload
        context = multiprocessing.get_context({method!r})
        kits, queue = [workload.kit(name) for name in qt.game_names()], context.Queue()
        child = context.Process(target=workload.report, args=(queue, kits))
        child.start()
        found = queue.get(timeout=120)
        child.join()
        print([*found, [workload.digest(*kit) for kit in kits], child.exitcode])
    """
    assert python(script) == str([expected] * 3 + [0])


def test_threads_that_all_meet_the_kernels_at_once(expected):
    script = """
        import sys, quarterturn as qt
        from concurrent.futures import ThreadPoolExecutor
        from tests.hardening import workload
        sys.setswitchinterval(1e-5)
        print(list(ThreadPoolExecutor(8).map(workload.fresh, qt.game_names() * 4)))
    """
    assert python(script) == str(expected * 4)


def test_every_kernel_runs_from_the_cache_without_numbas_compiler(expected):
    script = """
        import numpy as np, quarterturn as qt
        from numba.core import event
        from numba.core.runtime import rtsys
        from tests.hardening import workload
        with event.install_recorder("numba:compile") as compiles:
            for name in qt.game_names():
                workload.fresh(name)
                qt.check(name, games=1)
                batch = qt.batch(name, 2)
                batch.reset()
                batch.observe(0)
                qt.search(batch, lambda views, masks: (masks / masks.sum(1, keepdims=True), np.zeros((len(masks), 2))))
            qt.solve(qt.game("house_of_doors").start(), turns=1)
        print(len(compiles.buffer), rtsys._init)
    """
    python(script)
    assert python(script) == "0 False"
