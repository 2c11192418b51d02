"""Makes the House of Doors exams from the tablebases of both push rules: python scripts/make_doors_exam.py"""

import gzip
import itertools
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import quarterturn as qt

FOLDER = Path(__file__).parents[1] / "envs/quarterturn/games/house_of_doors/exams"
DEPTHS = {"1": (1, 1), "2": (2, 2), "3": (3, 3), "4-5": (4, 5), "6-10": (6, 10), "11-20": (11, 20), "21+": (21, 127)}
IN_A_BAND = 400
FROM_A_BATCH = 25  # at most, so that a band has both seats and both actions of a turn


def batches(table: qt.Tablebase, value: int, turns: tuple[int, int] | None, seed: int) -> Iterator[qt.States]:
    """Starts of turns, and positions after a random first action that keeps the value, for each seat in turn."""
    random = np.random.default_rng(seed)
    for mover, is_second in itertools.cycle(itertools.product((0, 1), (False, True))):
        count = 1000 if value else 20_000
        states = table.sample(count, turns, int(random.integers(2**32)), value=value, mover=mover, include_exam=True)
        if is_second:
            keeps = table.lookup_actions(states)[0] == value
            states = states.play(np.argmax(keeps * (1 + random.random(keeps.shape)), axis=1))
        yield states


def band(table: qt.Tablebase, name: str, value: int, depths: tuple[int, int], seed: int) -> list[str]:
    """A win's depth is its turns. A draw's is that of the slowest loss among its wrong moves."""
    lines: dict[str, str] = {}
    for states in batches(table, value, depths if value else None, seed):
        (values, turns), own_turns = table.lookup_actions(states), table.lookup(states)[1]
        wrong = (values < value) & (states.action_masks() == 1)
        depth = own_turns if value else np.where(wrong, turns, 0).max(axis=1)
        fits = wrong.any(axis=1) & (depths[0] <= depth) & (depth <= depths[1])
        for row in np.flatnonzero(fits)[:FROM_A_BATCH]:
            state = states[row]
            right = " ".join(map(state.move, np.flatnonzero(values[row] == value)))
            line = {"band": name, "position": str(state), "value": value, "turns": int(own_turns[row]), "right": right}
            lines[str(state)] = json.dumps(line) + "\n"
        if len(lines) >= IN_A_BAND:
            break
    return list(lines.values())[:IN_A_BAND]


def main() -> None:
    for push in ("sweep", "straight"):
        table, lines = qt.tablebase("house_of_doors", push=push), []
        for seed, (value, depth) in enumerate(itertools.product((1, 0), DEPTHS)):
            name = f"win in {depth}" if value else f"draw, trap in {depth}"
            lines += band(table, name, value, DEPTHS[depth], seed)
            print(push, name, flush=True)
        (FOLDER / f"4x4-8-{push}.jsonl.gz").write_bytes(gzip.compress("".join(lines).encode(), mtime=0))


if __name__ == "__main__":
    main()
