"""The tablebase of one size, push rule and number of doors: its cost, and the order of the work."""

import itertools
import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from quarterturn.authoring import Array, Bytes, Integers, OptionError, Tables, tablebase_plan
from quarterturn.games.house_of_doors.notation import Notation
from quarterturn.games.house_of_doors.tablebase import numbering, retrograde
from quarterturn.games.house_of_doors.tablebase.house import CELLS, EDGES, SYMMETRIES, build_house
from quarterturn.games.house_of_doors.tablebase.retrograde import Graph, Progress, Question

MAX_SIZE, MAX_SETS = 4, math.comb(EDGES, 8)  # the standard game is the largest
_BYTES_FOR_SET, _BYTES_FOR_LINK = 186, 8  # in the arrays of `build`, besides the entries


class DoorsPlan(tablebase_plan.TablebasePlan):
    images = SYMMETRIES

    def __init__(self, game: Notation, doors: int) -> None:
        size, cells, edges = game.size, game.size**2, len(game.geometry.edge_names)
        self._sets = sets = math.comb(edges, doors)
        self.positions = sets * cells * (cells - 1)
        if size > MAX_SIZE or sets > MAX_SETS:
            raise OptionError(
                f"there is no tablebase for size={size} with {doors} doors, which has {self.positions:,} positions; "
                f"the largest is for size={MAX_SIZE} with 8 doors"
            )
        self._game, self._doors, self.label = game, doors, f"{size}x{size}-{doors}-{game.push}"
        self.scope = f"with {doors} door{'s' * (doors != 1)}"
        self.index_size = -(-sets // numbering.SETS_IN_WORD)
        links = 8 * cells * doors * (edges - doors) / (edges * (edges - 1))  # from the average set
        self.disk = 8 * self.index_size + sets // SYMMETRIES * cells**2
        self.memory = self.disk + int(sets // SYMMETRIES * (_BYTES_FOR_SET + _BYTES_FOR_LINK * links))

    @cached_property
    def _house(self) -> Tables:
        return build_house(self._game.geometry, self._game.size, self._game.push, self._doors)

    def build(self, spread: tablebase_plan.Spread) -> tablebase_plan.Entries:
        index, graph = self._link(spread)
        count, cells, house, compiled = len(graph.sets), self._game.size**2, self._house, self._game.compiled
        placings = np.where(np.eye(cells, dtype=np.bool_), tablebase_plan.UNUSED, tablebase_plan.DRAW).astype(np.uint8)
        ends_in, undecided, not_won = _each(placings, count), _each(house.others, count), _each(house.others, count)
        progress = Progress(ends_in, undecided, *np.ones((2, count), np.uint8))
        questions = [
            Question(goal, np.zeros(goal.shape, np.uint16), np.zeros(len(graph.links), np.uint16))
            for goal in (not_won, np.zeros(not_won.shape, np.uint16))
        ]

        def run(kernel: Callable[..., int | None], turn: int, *arguments: Any) -> int:
            def job(start: int, stop: int) -> int | None:
                spare = np.zeros((house.doors + 2, CELLS), np.uint16)
                return kernel(house, graph, progress, *arguments, start, stop, spare)

            return spread(f"turn {turn}", job, count)

        second_actions, first_actions = compiled(retrograde.second_actions), compiled(retrograde.first_actions)
        census: list[int] = []
        for turn in itertools.count():
            run(second_actions, turn, questions[turn % 2])
            decided = run(first_actions, turn, questions[turn % 2], questions[1 - turn % 2].goal, turn)
            if not decided:
                break
            if turn > tablebase_plan.LONGEST:
                raise OptionError(f"some games of {self.label} last {turn} turns or more, longer than a table can hold")
            census.append(decided)
        return tablebase_plan.Entries(index, ends_in.reshape(-1), tuple(census))

    def _link(self, spread: tablebase_plan.Spread) -> tuple[Integers, Graph]:
        house, compiled = self._house, self._game.compiled
        index, sets = np.zeros(self.index_size, np.int64), np.empty(self._sets, np.int64)
        count = spread("listing the doors", lambda *_: compiled(numbering.list_sets)(house, index, sets), 1)
        graph = Graph(sets[:count].copy(), np.empty(count, np.int64), np.zeros(count + 1, np.int64), np.empty(0, "u4"))
        spread("listing the swings", partial(compiled(retrograde.find_corners), house, graph), count)
        graph = graph._replace(links=np.empty(graph.first_link.cumsum(out=graph.first_link)[-1], "u4"))
        spread("following the swings", partial(compiled(retrograde.find_links), house, graph, index), count)
        return index, graph

    def locate(self, index: Integers, states: Bytes) -> Integers:
        entries = np.empty(len(states), np.int64)
        self._game.compiled(numbering.locate)(self._house, index, states, entries)
        return entries

    def place(self, index: Integers, entries: Integers, images: Integers, mover: int) -> Bytes:
        states, images = np.zeros((len(entries), self._game.state_size), np.uint8), images.copy()
        self._game.compiled(numbering.place)(self._game.tables, self._house, index, mover, entries, images, states)
        return states[images >= 0]


def _each(pattern: Array, count: int) -> Array:
    return np.repeat(pattern[None], count, axis=0)
