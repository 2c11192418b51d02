"""Means, and their 95% intervals."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from quarterturn.jit.arrays import Array

Z = 1.959964  # 95%


def interval(mean: float, samples: float) -> tuple[float, float]:
    """Wilson's, for so many independent wins and losses. It is never empty."""
    low, high = _wilson(mean, samples)
    return float(low), float(high)


def quantile(freedom: Array) -> Array:
    """Student's t for 95%, by its series in 1 / `freedom`: within 1% from three degrees of freedom on."""
    t: Array = Z + 2.37227 / freedom + 2.82250 / freedom**2 + 2.55585 / freedom**3
    return t


class Rounds(NamedTuple):
    """What one match adds to some figures. The games of a round may depend on each other, but rounds do not."""

    figures: Any  # an index into them
    means: Array  # rounds x figures: of values from 0 to 1
    weights: Array | int  # how many values lie behind each mean
    games: Array | int  # and how many games
    samples: Array | int  # the independent results in all, as if the games that may depend on each other were one
    worth: float  # the share of the games that are no forced repeat


def estimate(shape: tuple[int, ...], parts: Iterable[Rounds]) -> tuple[Array, Array]:
    """The figures, and their 95% intervals on a last axis. They are NaN where nothing was played.

    The spread of the rounds tells as how many independent wins and losses a figure is certain (Korn and Graubard,
    1998). Taking off a match's mean costs one round, which counts as toss-ups, so no run of equal rounds passes for
    certainty.
    """
    weights, totals, scatter, toss_ups, rounds, samples = np.zeros((6, *shape))
    for part in parts:
        at, count, toss_up = part.figures, len(part.means) * part.worth, 1 / (4 * part.games)
        weight = part.weights * len(part.means)
        weights[at] += weight
        totals[at] += weight * part.means.mean(axis=0)
        scatter[at] += (weight / count) ** 2 * (count * part.means.var(axis=0) + toss_up)
        toss_ups[at] += toss_up
        rounds[at] += count
        samples[at] += part.samples
    weights[weights == 0] = rounds[rounds == 0] = np.nan
    means = totals / weights
    effective = (means * (1 - means) + toss_ups / rounds) * weights**2 / scatter * (Z / quantile(rounds)) ** 2
    return means, np.stack(_wilson(means, np.maximum(effective, samples)), axis=-1)


def _wilson(mean: Any, samples: Any) -> tuple[Any, Any]:
    pull = Z**2 / samples
    centre = (mean + pull / 2) / (1 + pull)
    radius = np.sqrt(np.maximum(0, pull * mean * (1 - mean)) + pull**2 / 4) / (1 + pull)
    return np.clip(centre - radius, 0, mean), np.clip(centre + radius, mean, 1)
