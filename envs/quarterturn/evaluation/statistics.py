"""Intervals."""

import math

from quarterturn.jit.arrays import Array

Z = 1.959964  # 95%


def interval(mean: float, samples: float) -> tuple[float, float]:
    """Wilson's 95% interval. It errs on the wide side for scores between 0 and 1, and is never empty."""
    pull = Z**2 / samples
    centre = (mean + pull / 2) / (1 + pull)
    radius = math.sqrt(max(0.0, pull * mean * (1 - mean)) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(mean, centre - radius)), min(1.0, max(mean, centre + radius))


def quantile(freedom: Array) -> Array:
    """Student's t for 95%, by its series in 1 / `freedom`: within 1% from three degrees of freedom on."""
    t: Array = Z + 2.37227 / freedom + 2.82250 / freedom**2 + 2.55585 / freedom**3
    return t


def effective_samples(mean: Array, rounds: Array, squares: Array, size: int) -> Array:
    """As how many independent wins and losses a mean over rounds of `size` games is certain (Korn and Graubard, 1998).

    `squares` sums the rounds' squared deviations. One round of toss-ups is added, so that no run of equal rounds
    passes for certainty.
    """
    toss_up = 1 / (4 * size)
    gain = (rounds * mean * (1 - mean) + toss_up) / (squares + toss_up)
    samples: Array = rounds * gain * (Z / quantile(rounds)) ** 2
    return samples
