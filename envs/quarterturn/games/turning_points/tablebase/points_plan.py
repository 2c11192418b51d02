"""The tablebase of one board and seating. It knows won, drawn and lost, and no margins.

A position has two bits: whether its mover can reach the goal when team 0 plays for a win, and when it plays for a draw.
The table has all the first bits and then all the second, set by set, and the index says where each set's begin.
"""

import itertools
import math

import numpy as np

from quarterturn.authoring import Array, Bytes, Integers, OptionError, grid, tablebase_plan
from quarterturn.games.turning_points.geometry import NO_CELL
from quarterturn.games.turning_points.notation import Notation
from quarterturn.games.turning_points.tablebase import reading, retrograde
from quarterturn.games.turning_points.tablebase.layers import WORK_BYTES, layers, words_for
from quarterturn.games.turning_points.tables import cell_bytes

MAX_CELLS = 16
MAX_STORED = 9  # arrows. A position with more is searched, which takes less time than its layer would take room.
_SEARCHED_AT_ONCE = 1024  # so that Ctrl-C is heard


class PointsPlan(tablebase_plan.Plan):
    def __init__(self, game: Notation) -> None:
        board, cells = game.board, len(game.board.cells)
        if game.teams != 2 or board.tiling != grid.SQUARE or cells > MAX_CELLS:
            raise OptionError(
                f"there is no tablebase for {len(game.seats)} players on {cells} {board.tiling.name} tiles; "
                f"one can be built for 2 players or 2 equal teams on up to {MAX_CELLS} square tiles, such as 4x4"
            )
        if game.random_start:
            raise OptionError("a tablebase is for one board, so draw its holes in the board, as in '..../.#../....'")
        self._game, self._cells, self._most_stored = game, cells, min(cells, MAX_STORED)
        self._order = np.argsort((game.geometry.neighbours != NO_CELL).sum(axis=1), kind="stable")
        self._cell_bytes = cell_bytes(game.geometry)[self._order]
        shape = "" if cells == board.files * board.ranks else "-" + "".join(map(grid.cell_name, board.cells))
        self.label, self.scope = (
            f"{board.files}x{board.ranks}{shape}-{''.join(game.options['seats'])}",
            "with no holes but its board's",
        )
        self.positions, self.index_size = 5**cells, 2**cells
        self._plane = sum(math.comb(cells, arrows) * self._stored_bytes(arrows) for arrows in range(cells + 1))
        self.disk = 8 * self.index_size + 2 * self._plane
        layer_bytes = [8 * math.comb(cells, arrows) * words_for(arrows) for arrows in range(cells + 1)]
        work = min(WORK_BYTES, retrograde.ROWS * max(layer_bytes))
        self.memory = self._plane + max(map(sum, itertools.pairwise(layer_bytes))) + work

    def build(self, spread: tablebase_plan.Spread) -> tablebase_plan.Entries:
        sizes = np.array([self._stored_bytes(filled.bit_count()) for filled in range(self.index_size)], np.int64)
        index, planes = sizes.cumsum() - sizes, np.empty((2, self._plane), np.uint8)
        reached, count_bits = [[0, 0] for _ in range(self._cells + 1)], self._game.compiled(retrograde.count_bits)
        for plane, goal in enumerate((1, 0)):
            for arrows, layer in layers(self._game, self._order, goal, spread):
                for filled, words in layer.items():
                    reached[arrows][plane] += count_bits(words, 4**arrows)
                    planes[plane, index[filled] :][: sizes[filled]] = words.view(np.uint8)[: sizes[filled]]
        census = [
            [min(both), max(both) - min(both), math.comb(self._cells, arrows) * 4**arrows - max(both)]
            for arrows, both in enumerate(reached)
        ]
        return tablebase_plan.Entries(index, planes.reshape(-1), census)

    def counts(self, entries: tablebase_plan.Entries) -> list[tablebase_plan.Count]:
        return [
            tablebase_plan.Count(value, self._cells - arrows, positions, arrows % len(self._game.seats), arrows)
            for arrows, results in enumerate(entries.census)
            for value, positions in zip((1, 0, -1), results, strict=True)
        ]

    def covers(self, entries: tablebase_plan.Entries, states: Bytes) -> Array:
        return np.asarray(states.take(self._cell_bytes, axis=1).all(axis=1))  # a hole's mark is 0

    def merits(self, entries: tablebase_plan.Entries, states: Bytes) -> Integers:
        if not self.covers(entries, states).all():
            raise LookupError
        game, (sets, numbers, arrows, values) = self._game, np.empty((4, len(states)), np.int64)
        game.compiled(reading.locate)(game.tables, self._cell_bytes, states, sets, numbers, arrows)
        is_stored = arrows <= self._most_stored
        places, bit = entries.index[sets[is_stored]] + (numbers[is_stored] >> 3), numbers[is_stored] & 7
        values[is_stored] = sum(entries.read(places + plane) >> bit & 1 for plane in (0, self._plane)) - 1
        values[~is_stored] = self._search(states[~is_stored])
        merits: Integers = values * (tablebase_plan.HORIZON - self._cells + arrows)
        return merits

    def search_time(self, states: Bytes) -> Array:
        game, (sets, numbers, arrows) = self._game, np.empty((3, len(states)), np.int64)
        game.compiled(reading.locate)(game.tables, self._cell_bytes, states, sets, numbers, arrows)
        return np.where(arrows < self._most_stored, 0, 6.0 ** (self._cells - arrows) / 25)

    def draw(
        self,
        entries: tablebase_plan.Entries,
        kinds: list[tablebase_plan.Count],
        count: int,
        mover: int,
        random: np.random.Generator,
    ) -> Bytes:
        """Each result gets its share, and then positions with that many arrows are tried until enough have it."""
        weights, found = np.array([kind.positions for kind in kinds]), []
        for kind, missing in zip(kinds, random.multinomial(count, weights / weights.sum()).tolist(), strict=True):
            arrows = self._cells - (kind.ends_in or 0)
            while missing > 0:
                tries = math.ceil(missing * sum(entries.census[arrows]) / kind.positions)
                states = self._random_positions(arrows, min(tries, 1 << 18), random)
                found.append(states[np.sign(self.merits(entries, states)) == kind.value][:missing])
                missing -= len(found[-1])
        return random.permutation(np.concatenate(found))

    def draw_for_checking(self, entries: tablebase_plan.Entries, most: int, random: np.random.Generator) -> Bytes:
        """As many from each stored layer. Each action from the last takes a search, so that one has fewer."""
        stored = entries.census[: self._most_stored + 1]
        counts = [min(most // len(stored), 2 * sum(results)) for results in stored]
        counts[-1] >>= (self._cells - self._most_stored) // 2
        parts = [self._random_positions(arrows, count, random) for arrows, count in enumerate(counts)]
        return random.permutation(np.concatenate(parts))

    def _stored_bytes(self, arrows: int) -> int:
        return max(1, (1 << 2 * arrows) // 8) if arrows <= self._most_stored else 0

    def _search(self, states: Bytes) -> Integers:
        game, values = self._game, np.empty(len(states), np.int64)
        moves = MAX_CELLS, reading.MOST_MOVES
        tree = reading.Tree(np.empty((*moves, game.state_size), np.uint8), np.empty(moves, np.int64))
        for first in range(0, len(states), _SEARCHED_AT_ONCE):
            rows = slice(first, first + _SEARCHED_AT_ONCE)
            game.compiled(reading.search)(game.tables, tree, states[rows], values[rows])
        return values

    def _random_positions(self, arrows: int, count: int, random: np.random.Generator) -> Bytes:
        cells = np.ascontiguousarray(random.permuted(np.tile(self._cell_bytes, (count, 1)), axis=1)[:, :arrows])
        states = np.empty((count, self._game.state_size), np.uint8)
        self._game.compiled(reading.lay_out)(self._game.tables, cells, random.integers(4, size=cells.shape), states)
        return states
