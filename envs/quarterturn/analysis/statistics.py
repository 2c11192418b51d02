"""Intervals."""

import math

Z = 1.959964  # 95%


def interval(mean: float, samples: int) -> tuple[float, float]:
    """Wilson's 95% interval. It errs on the wide side for scores between 0 and 1, and is never empty."""
    pull = Z**2 / samples
    centre = (mean + pull / 2) / (1 + pull)
    radius = math.sqrt(max(0.0, pull * mean * (1 - mean)) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(mean, centre - radius)), min(1.0, max(mean, centre + radius))
