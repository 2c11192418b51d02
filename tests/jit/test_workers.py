import threading

import numpy as np
import pytest

from quarterturn.jit.workers import Workers, answer_and_wait, compiled


def test_a_wait_that_nobody_answers_ends():
    answered, asked = np.zeros(1, np.int64), np.zeros(1, np.int64)
    thread = threading.Thread(target=compiled(answer_and_wait), args=[answered, asked, 7], daemon=True)
    thread.start()
    thread.join(60)
    assert (thread.is_alive(), answered[0]) == (False, 7)


def test_a_job_that_outlasts_the_wait_is_still_waited_for():
    def slow_in_helpers(rows):
        threading.Event().wait(0.05 * (rows[0] > 0))
        return int(rows.sum())

    assert sorted(Workers(3, 6).run(slow_in_helpers, (), [np.arange(6)])) == [1, 5, 9]


@pytest.mark.parametrize("failing", [0, 1])
def test_an_error_in_any_thread_reaches_the_caller_and_leaves_the_workers_usable(failing):
    workers, rows = Workers(2, 2), np.arange(2)
    with pytest.raises(ZeroDivisionError):
        workers.run(lambda mine: 1 / (int(mine[0]) - failing), (), [rows])
    assert workers.run(lambda add, mine: add + mine[0], (10,), [rows]) == [10, 11]


def test_the_threads_end_with_their_owner():
    workers = Workers(3, 3)
    helpers = workers.run(lambda _: threading.current_thread(), (), [np.arange(3)])[1:]
    del workers
    for thread in helpers:
        thread.join(60)
    assert [thread.is_alive() for thread in helpers] == [False, False]
