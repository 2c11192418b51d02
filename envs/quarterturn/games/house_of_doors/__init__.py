"""House of Doors, by Randy Cox (2003)."""

from quarterturn.games.house_of_doors.definition import HouseOfDoors

__all__ = ["HouseOfDoors"]
