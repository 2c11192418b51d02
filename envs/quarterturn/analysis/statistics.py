"""Intervals and ratings."""

import math

import numpy as np

from quarterturn.jit.arrays import Array

_Z = 1.959964  # 95%


def interval(mean: float, samples: int) -> tuple[float, float]:
    """Wilson's 95% interval. It errs on the wide side for scores between 0 and 1, and is never empty."""
    pull = _Z**2 / samples
    centre = (mean + pull / 2) / (1 + pull)
    radius = math.sqrt(max(0.0, pull * mean * (1 - mean)) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(mean, centre - radius)), min(1.0, max(mean, centre + radius))


def elo(points: Array) -> list[float]:
    """Ratings from ``points[i, j]``, what agent i scored against j in all. The first agent is at 0.

    Each pair is given one drawn game more, which keeps a clean sweep finite.
    """
    points = points + (1 - np.eye(len(points))) / 2
    games, strength = points + points.T, np.zeros(len(points))
    for _ in range(100):  # Newton's method on the Bradley-Terry likelihood, in short steps
        expected = 1 / (1 + np.exp(strength - strength[:, None]))
        spread = games * expected * (1 - expected)
        curvature = np.diag(spread.sum(axis=1)) - spread
        step = np.linalg.solve(curvature[1:, 1:], (points - games * expected).sum(axis=1)[1:])
        strength[1:] += step / max(1.0, np.abs(step).max())
    ratings: list[float] = (strength * 400 / math.log(10)).tolist()
    return ratings
