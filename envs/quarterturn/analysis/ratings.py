"""Standings and ratings, from the matches between some agents."""

import math
from typing import Any

import numpy as np

from quarterturn.analysis.matches import Match
from quarterturn.analysis.statistics import interval
from quarterturn.jit.arrays import Array


def standings(names: list[str], results: dict[tuple[int, ...], Match]) -> dict[str, Any]:
    rows: list[dict[str, Any]] = []
    for index, name in enumerate(names):
        own = [(result, group.index(index)) for group, result in results.items() if index in group]
        seat_scores = np.mean([result.seat_scores[place] for result, place in own], axis=0)
        score = float(seat_scores.mean())
        rows.append({
            "agent": name,
            "score": score,
            "interval": interval(score, sum(result.samples for result, _ in own)),
            "seat_scores": seat_scores.tolist(),
            "games": sum(len(result.games) for result, _ in own),
            "truncated": sum(result.truncated for result, _ in own),
        })  # fmt: skip
    games, truncated = np.sum([(len(result.games), result.truncated) for result in results.values()], axis=0).tolist()
    report: dict[str, Any] = {"games": games, "truncated": truncated, "agents": rows}
    if len(rows[0]["seat_scores"]) == 2:
        scores, points = np.full((len(names),) * 2, None), np.zeros((len(names),) * 2)
        for pair, result in results.items():
            scores[pair, pair[::-1]] = result.scores
            points[pair, pair[::-1]] = scores[pair, pair[::-1]] * len(result.games) + result.truncated / 2
        report["cross_table"] = scores.tolist()
        for row, rating in zip(rows, elo(points), strict=True):
            row["elo"] = rating
    return report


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
