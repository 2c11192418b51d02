"""What the runs of a method show together, after Agarwal and others (2021). Scores come as an array for each task."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from quarterturn.evaluation.statistics import interval, quantile
from quarterturn.experiments.figure import Figure
from quarterturn.jit.arrays import Array

FEWEST = 3  # seeds for an interval
_RESAMPLES = 5000


def mean(scores: Array) -> Figure:
    """On one task."""
    middle, seeds = float(scores.mean()), len(scores)
    ends = _around(middle, scores.std(ddof=1) / np.sqrt(seeds), seeds - 1) if seeds >= FEWEST else None
    return Figure(middle, ends, seeds)


def interquartile_mean(scores: Sequence[Array]) -> Figure:
    """The mean of the middle half of all scores. Each task weighs the same, however many seeds it has."""

    def statistic(*by_task: Array) -> Array:
        weights = np.concatenate([np.full(each.shape[1], 1 / each.shape[1] / len(by_task)) for each in by_task])
        pooled = np.concatenate(by_task, axis=1)
        inside = np.diff(weights[pooled.argsort()].cumsum(axis=1).clip(0.25, 0.75), prepend=0.25)
        means: Array = 2 * (np.sort(pooled) * inside).sum(axis=1)
        return means

    return _bootstrapped(statistic, scores)


def chance_to_beat(ours: Sequence[Array], theirs: Sequence[Array]) -> Figure:
    """That one of our runs scores more than one of theirs, on a random task. A tie counts half."""

    def statistic(*by_task: Array) -> Array:
        pairs = zip(by_task[: len(ours)], by_task[len(ours) :], strict=True)
        leads = np.mean([np.sign(a[:, :, None] - b[:, None]).mean(axis=(1, 2)) for a, b in pairs], axis=0)
        return np.asarray((1 + leads) / 2)

    # Where one method won every time, so does each resample. Yet so few runs cannot make that certain:
    # they may tell no more than as many pairs of runs would (Birnbaum and Klose, 1957).
    found = _bootstrapped(statistic, [*ours, *theirs])
    if found.interval is None:
        return found
    ends = [*found.interval, *interval(found.value, sum(map(min, map(len, ours), map(len, theirs))))]
    return replace(found, interval=(min(ends), max(ends)))


def _bootstrapped(statistic: Callable[..., Array], strata: Sequence[Array]) -> Figure:
    """Each stratum is drawn again by itself, one short: drawn in full, a few seeds would vary too little."""
    value, sizes = float(statistic(*(each[None] for each in strata))[0]), np.array([*map(len, strata)])
    if sizes.min() < FEWEST:
        return Figure(value, None, int(sizes.min()))
    random = np.random.default_rng(0)
    drawn = statistic(*(random.choice(np.sort(each), (_RESAMPLES, len(each) - 1)) for each in strata))
    return Figure(value, _around(value, drawn.std(), (sizes - 1).sum()), int(sizes.min()))


def _around(value: float, error: float, freedom: int) -> tuple[float, float]:
    """Student's interval, within 0 and 1."""
    reach = float(error * (4.303 if freedom == 2 else quantile(np.array(freedom))))
    return max(0.0, value - reach), min(1.0, value + reach)
