"""The built-in games."""

from quarterturn.core.registry import register
from quarterturn.games import house_of_doors, turning_points

register(turning_points.TurningPoints)
register(house_of_doors.HouseOfDoors)
