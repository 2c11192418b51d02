"""Goes backwards from the full board, a layer for each number of arrows, with a set of cells for each job."""

import collections
import functools
import queue
import threading
from collections.abc import Iterator

import numpy as np

from quarterturn.authoring import Array, Integers, tablebase_plan
from quarterturn.games.turning_points.geometry import NO_CELL
from quarterturn.games.turning_points.notation import Notation
from quarterturn.games.turning_points.tablebase import retrograde
from quarterturn.games.turning_points.tablebase.retrograde import INNER, ROWS, WORDS, Work

WORK_BYTES = 2**31  # for all threads together; where one needs more, it works alone
_WORDS_IN_A_JOB = 1 << 16

Layer = dict[int, Array]  # the bits of each set of cells, by the bit mask of its cells' places in the order


def words_for(arrows: int) -> int:
    return max(WORDS, (1 << 2 * arrows) // 64)


def layers(game: Notation, order: Integers, goal: int, spread: tablebase_plan.Spread) -> Iterator[tuple[int, Layer]]:
    """Each number of arrows and its layer, which is used up when the next is asked for.

    Team 0's goal is a lead of at least `goal`, and team 1's is to prevent that. `order` has the cells by their digits.
    """
    places = {cell: place for place, cell in enumerate(order.tolist())}
    neighbours = [[places.get(cell) for cell in faced] for faced in game.geometry.neighbours[order].tolist()]
    layer = {(1 << len(order)) - 1: _full_board(game.seats, len(order), goal)}
    for arrows in range(len(order), 0, -1):
        yield arrows, layer
        stage = f"{'wins' if goal else 'draws'} with {arrows - 1} arrows"
        layer = _layer_before(game, neighbours, layer, arrows, functools.partial(spread, stage))
    yield 0, layer


def _full_board(sides: list[int], cells: int, goal: int) -> Array:
    points = np.zeros(4, np.int8)
    points[sides[::2]], points[sides[1::2]] = 1, -1  # the even seats are one team, and the odd ones the other

    def leads(arrows: int) -> Array:
        return functools.reduce(np.add.outer, [points] * arrows, np.zeros(1, np.int8)).ravel()

    inner, outer = np.resize(leads(min(cells, INNER)), 64 * WORDS), leads(max(0, cells - INNER))
    reached = (np.arange(-cells, cells + 1)[:, None] + inner >= goal) != cells % 2  # by the outer arrows' lead
    words: Array = np.packbits(reached, axis=1, bitorder="little").view(np.uint64)[outer + cells]
    return words.ravel()


def _layer_before(
    game: Notation, neighbours: list[list[int | None]], layer: Layer, arrows: int, spread: functools.partial[int]
) -> Layer:
    run_chains, take_back = game.compiled(retrograde.run_chains), game.compiled(retrograde.take_back)
    sets, words, stop = sorted(layer), words_for(arrows), np.zeros(1, np.bool_)
    before: Layer = {}
    locks = collections.defaultdict[int, threading.Lock](threading.Lock)
    spare = queue.LifoQueue[Array]()  # only those that come into use take memory
    for _ in range(min(len(sets), 256, max(1, WORK_BYTES // (8 * ROWS * words)))):
        spare.put(np.empty((ROWS * words // WORDS, WORDS), np.uint64))

    def job(first: int, last: int) -> None:
        rows = spare.get()
        try:
            for filled in sets[first:last]:
                places = [place for place in range(len(neighbours)) if filled >> place & 1]
                digits: dict[int | None, int] = {place: digit for digit, place in enumerate(places)}
                faced = np.array([[digits.get(other, NO_CELL) for other in neighbours[place]] for place in places])
                run_chains(work := Work(faced, rows, stop), layer.pop(filled))
                for digit, place in enumerate(() if stop[0] else places):
                    with locks[subset := filled ^ 1 << place]:
                        if subset not in before:
                            before[subset] = np.zeros(words_for(arrows - 1), np.uint64)
                        take_back(work, words // WORDS, digit, before[subset], before[subset].view(np.uint16))
        finally:
            spare.put(rows)

    try:
        spread(job, len(sets), max(1, _WORDS_IN_A_JOB // words))
    finally:
        stop[0] = True
    return before
