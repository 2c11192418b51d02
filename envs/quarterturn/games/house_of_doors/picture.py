"""The picture of House of Doors."""

from collections.abc import Iterator

from quarterturn.authoring import (
    MOVER,
    Bytes,
    Disc,
    Line,
    Painter,
    Point,
    Polygon,
    Shape,
    Target,
    Text,
    grid,
    palette,
    shapes,
)
from quarterturn.games.house_of_doors.encoding import TOKENS
from quarterturn.games.house_of_doors.geometry import KIND_SIDES, KINDS
from quarterturn.games.house_of_doors.notation import Notation

_LEFT, _TOP, _SIDE = 56, 36, 448  # of the house
_DOOR, _LOCKED_DOOR, _TRAIL = "#4a3b32", "#b07d12", "#c99a2e"
_TOKEN = 0.27  # a token's radius, in cells
_DIAGONAL = 0.5**0.5  # from a cell's centre to its corners


class HouseOfDoorsPainter(Painter):
    width, height = 2 * _LEFT + _SIDE, _TOP + _SIDE + 48

    def __init__(self, game: Notation) -> None:
        self._game = game
        self._pitch = _SIDE / game.size

    def position(self, state: Bytes) -> Iterator[Shape]:
        yield from self._floor()
        yield from self._doors(state)
        for seat in range(2):
            yield from self.badge(seat, self._token(state, seat), _TOKEN * self._pitch)

    def move(self, before: Bytes, action: int, after: Bytes, progress: float) -> Iterator[Shape]:
        cell, (side, landing), part = action // KINDS, KIND_SIDES[action % KINDS], shapes.ease(progress)
        yield from self._floor()
        if landing is not None:
            hinge, start, end = self._swing(cell, side, landing)
            angle = start + part * (end - start)
            yield from self._wake(hinge, start, angle)
        for seat in range(2):
            yield from self._footprint(seat, self._token(before, seat), self._token(after, seat), part)
        if landing is None or progress == 1:
            yield from self._doors(after)
        else:
            yield from self._doors(before, without=self._edge(cell, side))
            yield from self._door(hinge, angle, _DOOR)
        for seat in range(2):  # a pushed token hurries, to stay ahead of the door
            pace = part if landing is None else shapes.ease(1.5 * progress)
            centre = shapes.between(self._token(before, seat), self._token(after, seat), pace)
            yield from self.badge(seat, centre, _TOKEN * self._pitch)

    def seconds(self, before: Bytes, action: int) -> float:
        return 0.32 if KIND_SIDES[action % KINDS][1] is None else 0.56

    def target(self, state: Bytes, action: int) -> Target:
        """A step is the middle of the room that it enters, and a swing is the corner that it turns about."""
        cell, (side, landing), pitch = action // KINDS, KIND_SIDES[action % KINDS], self._pitch
        colour = palette.seat_colour(state[MOVER])
        if landing is None:
            cell = int(self._game.tables.neighbour[cell, side])
            centre = self._centre(cell)
            mark = self._dot(centre, colour)
            preview = tuple(self.badge(state[MOVER], centre, _TOKEN * pitch))
            return Target(shapes.arc(centre, 0.33 * pitch, 0, 270, 3), (mark,), preview, self._name(cell))
        centre, (hinge, start, end) = self._centre(cell), self._swing(cell, side, landing)
        rim = [shapes.towards(centre, 90 * way, reach * pitch) for way in (side, landing) for reach in (0.33, 0.5)]
        marks = self._curved_arrow(hinge, 0.33 * pitch, start, end, palette.mix(palette.TILE, colour, 0.8))
        sweep = Polygon(
            (hinge, *shapes.arc(hinge, 0.96 * pitch, start, end, 24)), palette.mix(palette.TILE, colour, 0.25)
        )
        preview = sweep, *self._curved_arrow(hinge, 0.84 * pitch, start, end, colour), *self._door(hinge, end, colour)
        spot = shapes.between(hinge, centre, 0.28)  # between the hinge and the curved arrow
        return Target((rim[0], rim[1], hinge, rim[3], rim[2]), marks, preview, self._name(cell), spot)

    def legend(self) -> dict[str, tuple[Shape, ...]]:
        pitch, origin, colour = self._pitch, (0.0, 0.0), palette.seat_colour(0)
        tile = shapes.box(0, 0, 0.4 * pitch, 0.4 * pitch, palette.TILE, 0.07 * pitch)
        step = tile, self._dot((0.2 * pitch, 0.2 * pitch), colour)
        swing = tile, *self._curved_arrow(origin, 0.33 * pitch, 90, 180, colour)
        return {
            "A token, with its seat's number.": (*self.badge(0, origin, 9),),
            "A door. It blocks steps and pushes.": (*self._door(origin, 90, _DOOR),),
            "A dot: you can step here.": step,
            "A curved arrow: you can swing a door this way.": swing,
            "A padlock: the door that the second action may not swing.": (*_padlock(origin, 9),),
            "A gold quarter circle: the last swing, from the pale door.": (*self._wake(origin, 90, 180),),
            "A small ring with a line: where a token came from.": (*self._footprint(0, origin, (0.4 * pitch, 0), 1),),
        }

    def _dot(self, centre: Point, colour: str) -> Disc:
        return Disc(centre, 0.09 * self._pitch, palette.mix(palette.TILE, colour, 0.6))

    def _wake(self, hinge: Point, start: float, angle: float) -> Iterator[Shape]:
        """What a door leaves behind as it swings from one angle to another."""
        yield Polygon((hinge, *shapes.arc(hinge, 0.96 * self._pitch, start, angle, 24)), palette.GLOW)
        yield from self._door(hinge, start, palette.mix(palette.BOARD, _TRAIL, 0.45))
        if abs(angle - start) > 45:
            yield from self._curved_arrow(hinge, 0.84 * self._pitch, start, angle, _TRAIL)

    def _floor(self) -> Iterator[Shape]:
        size, pitch, label_size = self._game.size, self._pitch, max(14.0, 0.14 * self._pitch)
        yield shapes.box(_LEFT - 12, _TOP - 12, _LEFT + _SIDE + 12, _TOP + _SIDE + 12, palette.BOARD, 16)
        for x, y in map(self._centre, range(size * size)):
            reach = 0.475 * pitch
            yield shapes.box(x - reach, y - reach, x + reach, y + reach, palette.TILE, 0.07 * pitch)
        for line in range(size):
            x, y = self._centre(line * (size + 1))
            yield Text((x, _TOP + _SIDE + 29), grid.FILES[line], label_size, palette.MUTED)
            yield Text((_LEFT - 29, y), str(line + 1), label_size, palette.MUTED)

    def _doors(self, state: Bytes, without: Point | None = None) -> Iterator[Shape]:
        locked = self._game.doors(state, locked=True)
        for cell, side in self._game.doors(state):
            middle = self._edge(cell, side)
            if middle != without:
                hinge = shapes.towards(middle, 90 * side - 90, self._pitch / 2)
                yield from self._door(hinge, 90 * side + 90, _LOCKED_DOOR if (cell, side) in locked else _DOOR)
        for edge in locked:
            if self._edge(*edge) != without:
                yield from _padlock(self._edge(*edge), 0.15 * self._pitch)

    def _door(self, hinge: Point, angle: float, colour: str) -> Iterator[Shape]:
        """It stops short of both corners, so that doors in a row can be counted."""
        ends = shapes.towards(hinge, angle, 0.09 * self._pitch), shapes.towards(hinge, angle, 0.91 * self._pitch)
        yield Line(ends, colour, 0.115 * self._pitch)
        yield from (Disc(end, 0.02 * self._pitch, palette.mix(colour, palette.WHITE, 0.6)) for end in ends)

    def _footprint(self, seat: int, start: Point, end: Point, part: float) -> Iterator[Shape]:
        if start != end:
            colour = palette.mix(palette.TILE, palette.seat_colour(seat), 0.4)
            yield Line((start, shapes.between(start, end, part)), colour, 0.05 * self._pitch)
            yield Disc(start, 0.11 * self._pitch, colour)
            yield Disc(start, 0.06 * self._pitch, palette.TILE)

    def _curved_arrow(self, hinge: Point, radius: float, start: float, end: float, colour: str) -> tuple[Shape, ...]:
        sense, gap = (1 if end > start else -1), 7 * self._pitch / radius  # degrees that keep it off the doors
        points = shapes.arc(hinge, radius, start + sense * gap, end - sense * 1.4 * gap, 8)
        head = shapes.arrowhead(points[-1], end + sense * (90 - 1.3 * gap), 0.052 * self._pitch, colour)
        return Line(points, colour, 0.028 * self._pitch), head

    def _swing(self, cell: int, side: int, landing: int) -> tuple[Point, float, float]:
        """The hinge, and the directions in which the door points from it before and after."""
        turn = 1 if (landing - side) % 4 == 1 else -1
        hinge = shapes.towards(self._centre(cell), 90 * side + 45 * turn, _DIAGONAL * self._pitch)
        return hinge, 90 * (side - turn), 90 * (side - 2 * turn)

    def _centre(self, cell: int) -> Point:
        rank, file = divmod(cell, self._game.size)
        return _LEFT + (file + 0.5) * self._pitch, _TOP + _SIDE - (rank + 0.5) * self._pitch

    def _edge(self, cell: int, side: int) -> Point:
        """Its middle, rounded so that it is the same from the cells on both sides."""
        x, y = shapes.towards(self._centre(cell), 90 * side, self._pitch / 2)
        return round(x, 3), round(y, 3)

    def _token(self, state: Bytes, seat: int) -> Point:
        return self._centre(int(state[TOKENS + seat]))

    def _name(self, cell: int) -> str:
        return grid.cell_name((cell % self._game.size, cell // self._game.size))


def _padlock(centre: Point, radius: float) -> Iterator[Shape]:
    x, y = centre
    yield Disc(centre, radius, _LOCKED_DOOR)
    shackle = (
        (x - 0.27 * radius, y),
        *shapes.arc((x, y - 0.3 * radius), 0.27 * radius, -90, 90, 6),
        (x + 0.27 * radius, y),
    )
    yield Line(shackle, palette.WHITE, 0.14 * radius)
    yield shapes.box(
        x - 0.47 * radius, y - 0.12 * radius, x + 0.47 * radius, y + 0.55 * radius, palette.WHITE, 0.1 * radius
    )
