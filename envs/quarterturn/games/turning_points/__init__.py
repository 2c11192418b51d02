"""Turning Points, by Joseph Kisenwether (2004)."""

from quarterturn.games.turning_points.definition import TurningPoints

__all__ = ["TurningPoints"]
