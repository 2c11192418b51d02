"""Symmetries of a seat's view, for data augmentation."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from quarterturn.core.errors import QuarterturnError
from quarterturn.jit.arrays import Integers


@dataclass(frozen=True, eq=False, repr=False)
class Symmetry:
    """A rotation or mirror image of a seat's view, under which the game stays the same."""

    # Each entry is the flat index that this entry of the image is taken from.
    _observation_source: Integers  # H x W x C
    _action_source: Integers  # one for each action

    def observation(self, observation: Any) -> Any:
        """The image of one `observation`, or of a batch of them. A tensor stays a tensor."""
        return _rearrange(observation, self._observation_source, "an observation")

    def policy(self, values: Any) -> Any:
        """The image of `values` with one entry for each action, such as a mask or logits, or of a batch of them."""
        return _rearrange(values, self._action_source, "a policy")


def _rearrange(values: Any, source: Integers, what: str) -> Any:
    values = values if hasattr(values, "shape") else np.asarray(values)  # tensors stay tensors
    shape = tuple(values.shape)
    if shape[-source.ndim :] != source.shape:
        raise QuarterturnError(f"the shape of {what} must end in {source.shape}, but it is {shape}")
    return values.reshape(*shape[: -source.ndim], source.size)[..., source]
