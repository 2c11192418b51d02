"""Random continuations of a position. On a large board their mean is far less noisy than one game's result."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import quarterturn as qt


def play_out(
    games: qt.Batch, last: qt.Step, viewers: NDArray[Any], playouts: qt.Batch, discount: float
) -> tuple[NDArray[Any], NDArray[Any]]:
    """For each game after its `last` step, the mean of the rewards to come by seat, and of its viewer's last view.

    The batch `playouts` has a whole number of rows for each game.
    """
    copies = len(playouts) // len(games)
    step = playouts.reset([games.position(row, final=cut) for row, cut in enumerate(last.truncated)] * copies)
    live, seats = np.tile(~last.terminated, copies), np.tile(viewers, copies)
    endings = np.concatenate([games.observe(viewers, final=True)[0]] * copies, dtype=np.float32)
    rewards, weight = np.zeros_like(step.rewards), 1.0
    while live.any():
        step = playouts.step(playouts.random_actions(), where=live, out=step)
        rewards += weight * step.rewards
        weight *= discount
        over = step.terminated | step.truncated
        endings[over] = playouts.observe(seats, final=True)[0][over]
        live &= ~over
    return np.mean(np.split(rewards, copies), axis=0), np.mean(np.split(endings, copies), axis=0)
