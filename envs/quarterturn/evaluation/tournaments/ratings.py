"""What a population's results say: ratings, cycles, and the mixture that nobody beats."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from quarterturn.evaluation.statistics import quantile
from quarterturn.extras import require
from quarterturn.jit.arrays import Array, Integers

_ELO = 400 / math.log(10)  # points for a factor of e in the odds


def elo(tables: Integers, wins: Sequence[Array], worths: Array) -> tuple[Array, Array]:
    """Each agent's rating, the first at 0, and the radius of its 95% interval.

    `tables` is tables x places: who played. `wins` has rounds x places for each table: the games won there.
    `worths` has the share of each table's games that count.
    An agent wins a table in proportion to 10 ** (rating / 400). Each table is given one drawn game more, which
    keeps a clean sweep finite.
    """
    agents, places = tables.max() + 1, tables.shape[1]
    won = np.array([rounds.sum(axis=0) for rounds in wins]) * worths[:, None] + 1 / places
    games = won.sum(axis=1, keepdims=True)

    def over_agents(blocks: Array) -> Array:
        """The sum of a places x places block for each table, without the first agent, who is fixed."""
        total = np.zeros((agents, agents))
        np.add.at(total, (tables[:, :, None], tables[:, None, :]), blocks)
        return total[1:, 1:]

    strength = np.zeros(agents)
    for _ in range(200):  # Newton's method, in short steps, which yields the curvature that the intervals need
        odds = np.exp(strength[tables])
        chances = odds / odds.sum(axis=1, keepdims=True)
        curvature = over_agents(games[:, :, None] * _covariance(chances))
        step = np.linalg.solve(curvature, np.bincount(tables.ravel(), (won - games * chances).ravel())[1:])
        strength[1:] += step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < 1e-10:
            break

    # Draws, shared openings and the luck of a seat all make the model's own variance wrong. So measure it.
    inverse = np.linalg.inv(curvature)
    variance = np.diag(inverse @ over_agents(np.array([*map(_scatter, wins, worths)])) @ inverse)
    rounds = np.zeros(agents)
    for table, own, worth in zip(tables, wins, worths, strict=True):
        rounds[table] += len(own) * worth
    return _ELO * strength, _ELO * quantile(rounds) * np.sqrt(np.concatenate([[0], variance]))


def _covariance(chances: Array) -> Array:
    """Of who wins one game."""
    covariance: Array = chances[..., None] * (np.eye(chances.shape[-1]) - chances[..., None, :])
    return covariance


def _scatter(rounds: Array, worth: float) -> Array:
    """The covariance of a table's total wins. Taking off the mean costs one round, which counts as a toss-up."""
    deviations, places = rounds - rounds.mean(axis=0), rounds.shape[1]
    scatter: Array = worth * deviations.T @ deviations + rounds[0].sum() * _covariance(np.full(places, 1 / places))
    return scatter


def cycles(beats: Array) -> Iterator[tuple[int, int, int]]:
    """Each triple in which every agent beats the next, with its lowest number first."""
    for first, second in np.argwhere(np.triu(beats)).tolist():
        for third in np.flatnonzero(beats[second] & beats[:, first]).tolist():
            if third > first:
                yield first, second, third


def nash(ahead: Array) -> Array:
    """Of the mixtures that no agent is ahead of, the most even one: that with the least sum of squares."""
    agents = len(ahead)
    ones, zeros, identity = np.ones((1, agents)), np.zeros((agents, agents)), np.eye(agents)
    # The unknowns are the shares, and how far each agent is behind. The last rows count only among exact solutions.
    equations = np.block([[ones, 0 * ones], [ahead - 0.5, identity], [1e-7 * identity, zeros]])
    found, _ = require("scipy.optimize", "analysis").nnls(equations, np.eye(len(equations))[0], maxiter=100 * agents)
    mixture: Array = found[:agents].round(9)
    return mixture
