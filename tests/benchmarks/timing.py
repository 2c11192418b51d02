"""Timing that a noisy machine treats alike on both sides: warmed up, interleaved and pinned."""

import contextlib
import os
import statistics
import time
from typing import NamedTuple


class Comparison(NamedTuple):
    ours: float  # median work a second
    theirs: float
    ratios: list[float]  # one for each round

    @property
    def quartiles(self):
        return statistics.quantiles(self.ratios, n=4)


@contextlib.contextmanager
def pinned(cores):
    """Threads and processes that start inside the block keep to its cores."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[-cores:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def rate(work, seconds):
    """`work()` does a little, and returns how much."""
    done, began = 0, time.perf_counter()
    while not done or time.perf_counter() - began < seconds:
        done += work()
    return done / (time.perf_counter() - began)


def compare(ours, theirs, rounds, seconds=0.15):
    return compare_rates(lambda: rate(ours, seconds), lambda: rate(theirs, seconds), rounds)


def compare_rates(ours, theirs, rounds):
    pairs = [(ours(), theirs()) for _ in range(rounds + 1)][1:]  # the first warms up
    return Comparison(*map(statistics.median, zip(*pairs, strict=True)), [first / second for first, second in pairs])
