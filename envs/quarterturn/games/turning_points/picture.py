"""The picture of Turning Points."""

import functools
import itertools
from collections.abc import Iterator

from quarterturn.authoring import Bytes, Disc, Line, Painter, Point, Polygon, Shape, Target, Text, grid, palette, shapes
from quarterturn.games.turning_points.layout import MARKER, Layout
from quarterturn.games.turning_points.notation import Notation

_PIECE = 0.385  # a piece's radius, in cells
_STRIP = 0.36  # how far a move's target reaches into its cell
_LINK = "#7d5a0c"
_SECONDS = 0.28  # to place an arrow, or to turn one
# Half of an arrow, as distances to the right of and ahead of the centre of a piece of radius 1.
_HALF_ARROW = ((0.0, 0.62), (0.44, 0.06), (0.11, 0.06), (0.11, -0.56))
_ARROW = (*_HALF_ARROW, *((-right, ahead) for right, ahead in _HALF_ARROW[:0:-1]))


class TurningPointsPainter(Painter):
    def __init__(self, game: Notation) -> None:
        self._game = game
        self._layout = layout = Layout(game.board, game.seats)
        self.width, self.height = layout.width, layout.height
        self._colours = [palette.STONE] * len(layout.angles)
        for seat, direction in enumerate(game.seats):
            self._colours[direction] = palette.seat_colour(seat)
        self._backdrop = functools.lru_cache(1)(lambda holes: tuple(self._empty_board(holes)))
        self._arrow = functools.cache(self._resting_arrow)  # every frame of a large board needs hundreds

    def position(self, state: Bytes) -> Iterator[Shape]:
        yield from self._backdrop(self._game.holes_in(state))
        for cell, direction in self._game.arrows(state).items():
            yield from self._arrow(cell, direction)

    def move(self, before: Bytes, action: int, after: Bytes, progress: float) -> Iterator[Shape]:
        layout, chain = self._layout, self._game.chain(before, action)
        now = min(int(progress * len(chain)), len(chain) - 1)
        part, cells = shapes.ease(progress * len(chain) - now), [cell for cell, _ in chain[: now + 1]]
        arrows = self._game.arrows(before) | dict(chain[:now])
        yield from self._backdrop(self._game.holes_in(before))
        yield from (self._tile(cell, palette.GLOW) for cell in dict.fromkeys(cells))
        radius = _PIECE * layout.pitch * (1 if now else part)
        yield from _ring(layout.centre(cells[0]), radius)

        cell, direction = chain[now]
        earlier = arrows.pop(cell, direction)
        for arrow in arrows.items():
            yield from self._arrow(*arrow)
        angle = layout.angles[earlier] + part * ((layout.angles[direction] - layout.angles[earlier]) % 360)
        colour = palette.mix(self._colours[earlier], self._colours[direction], part)
        yield from _piece(layout.centre(cell), radius, angle, colour)

        links = {link: number for number, link in enumerate(itertools.pairwise(cells), 1)}  # the latest use of each
        for (source, target), number in links.items():
            yield from self._link(source, target, layout.angles[chain[number - 1][1]], number)

    def seconds(self, before: Bytes, action: int) -> float:
        return _SECONDS * len(self._game.chain(before, action))

    def target(self, state: Bytes, action: int) -> Target:
        """The strip along the side that the arrow will face. The middle of a cell is no move's."""
        (cell, direction), layout = self._game.placement(state, action), self._layout
        ends = direction, (direction + 1) % len(layout.angles)
        outer, inner = ([layout.corners(cell, inset)[end] for end in ends] for inset in (0, _STRIP * layout.pitch))
        spot = shapes.towards(layout.centre(cell), layout.angles[direction], 0.32 * layout.pitch)
        marks, preview = (self._chevron(cell, direction),), self._arrow(cell, direction)
        return Target((*outer, *reversed(inner)), marks, preview, grid.cell_name(cell), spot)

    def badge(self, seat: int, centre: Point, radius: float) -> tuple[Shape, ...]:
        return _piece(centre, radius, self._layout.angles[self._game.seats[seat]], palette.seat_colour(seat))

    def legend(self) -> dict[str, tuple[Shape, ...]]:
        angles, seats, cell = self._layout.angles, self._game.seats, self._game.board.cells[0]
        ways, own, colour = range(len(angles)), angles[seats[0]], palette.seat_colour(0)
        tile = Polygon(self._layout.corners(cell), palette.BOARD), self._tile(cell, palette.TILE)
        empty: tuple[Shape, ...] = (*tile, *(self._chevron(cell, way) for way in ways))
        marks: dict[str, tuple[Shape, ...]] = {
            "Outside the board: the direction that a seat owns.": (*_pointer((0, 0), 9, own, colour, "0"),),
            "An arrow in a seat's colour scores for that seat.": _piece((0, 0), 9, own, colour),
            "An empty cell. Each chevron places an arrow that faces its way.": empty,
            "A ring: the arrow that was placed last.": (*_ring((0, 0), 9), *_piece((0, 0), 9, own, colour)),
            "A gold cell: its arrow was placed or turned by the last move.": (self._tile(cell, palette.GLOW),),
            "The last chain, in order: one arrow turned the next.": (*_pointer((0, 0), 9, 90, _LINK, "1"),),
        }
        if unowned := [angles[way] for way in ways if way not in seats]:
            marks["A grey arrow faces nobody's direction."] = _piece((0, 0), 9, unowned[0], palette.STONE)
        if len(self._layout.outline) > len(self._game.board.cells) or self._game.random_start:
            marks["A hole. It takes no arrow, and stops a chain."] = (self._tile(cell, palette.BOARD),)
        return marks

    def _chevron(self, cell: grid.Cell, direction: int) -> Line:
        """It points the way that an arrow would face."""
        layout, angle = self._layout, self._layout.angles[direction]
        tip = shapes.towards(layout.centre(cell), angle, 0.36 * layout.pitch)
        left, right = (shapes.towards(tip, angle + turn, 0.085 * layout.pitch) for turn in (-135, 135))
        colour = self._colours[direction] if direction in self._game.seats else palette.MUTED
        return Line((left, tip, right), palette.mix(palette.TILE, colour, 0.65), 0.035 * layout.pitch)

    def _empty_board(self, holes: tuple[grid.Cell, ...]) -> Iterator[Shape]:
        layout, board = self._layout, self._game.board
        yield from (Polygon(layout.corners(cell), palette.BOARD, 4) for cell in layout.outline)
        yield from (self._tile(cell, palette.TILE) for cell in board.cells if cell not in holes)
        yield from (Text(at, text, max(14.0, 0.17 * layout.pitch), palette.MUTED) for text, at in layout.labels.items())
        for seat, direction in enumerate(self._game.seats):
            angle, colour = layout.angles[direction], palette.seat_colour(seat)
            if board.tiling == grid.SQUARE:
                ends = (0, board.ranks - 1), (board.files - 1, board.ranks - 1), (board.files - 1, 0), (0, 0)
                side = (layout.corners(ends[end % 4])[end % 4] for end in (direction, direction + 1))
                yield Line(tuple(shapes.towards(end, angle, 10) for end in side), colour, 5)
            yield from _pointer(layout.markers[seat], MARKER, angle, colour, str(seat))

    def _tile(self, cell: grid.Cell, colour: str) -> Polygon:
        rounding = 0.07 * self._layout.pitch
        return Polygon(self._layout.corners(cell, rounding + 0.022 * self._layout.pitch), colour, rounding)

    def _resting_arrow(self, cell: grid.Cell, direction: int) -> tuple[Shape, ...]:
        layout = self._layout
        return _piece(layout.centre(cell), _PIECE * layout.pitch, layout.angles[direction], self._colours[direction])

    def _link(self, source: grid.Cell, target: grid.Cell, angle: float, number: int) -> Iterator[Shape]:
        """Shows that one arrow turned the next. It keeps to one side, as the next may turn it back."""
        layout = self._layout
        radius = min(10.0, 0.125 * layout.pitch)
        centre = shapes.towards(
            shapes.between(layout.centre(source), layout.centre(target), 0.48), angle - 90, 1.25 * radius
        )
        yield from _pointer(centre, radius + 1.2, angle, palette.WHITE, "")
        yield from _pointer(centre, radius, angle, _LINK, str(number) if radius > 6 and number < 100 else "")


def _piece(centre: Point, radius: float, angle: float, colour: str) -> tuple[Shape, ...]:
    points = (
        shapes.towards(shapes.towards(centre, angle, ahead * radius), angle + 90, right * radius)
        for right, ahead in _ARROW
    )
    return Disc(centre, radius, colour), Polygon(tuple(points), palette.on(colour), 0.055 * radius)


def _ring(centre: Point, radius: float) -> tuple[Shape, ...]:
    return Disc(centre, 1.15 * radius, palette.INK), Disc(centre, 1.06 * radius, palette.WHITE)


def _pointer(centre: Point, radius: float, angle: float, colour: str, text: str) -> Iterator[Shape]:
    """A drop with its tip in one direction."""
    tip = shapes.towards(centre, angle, 1.7 * radius)
    yield Polygon((shapes.towards(centre, angle - 54, radius), tip, shapes.towards(centre, angle + 54, radius)), colour)
    yield Disc(centre, radius, colour)
    if text:
        yield Text(centre, text, 1.3 * radius, palette.on(colour))
