"""Makes the exam for 4x4 Turning Points from its tablebase: python scripts/make_points_exam.py"""

import gzip
import itertools
import json
from pathlib import Path

import numpy as np

import quarterturn as qt

FILE = Path(__file__).parents[1] / "envs/quarterturn/games/turning_points/exams/4x4.jsonl.gz"
OF_A_KIND = 100  # positions for each result, number of arrows and kind of play
SLIPS = {"random": 1, "strong": 1 / 8}  # how often a move is any legal one, and not any that keeps the result
GAMES = 250  # at a time


def questions(table: qt.Tablebase, slips: float, seed: int) -> dict[tuple[int, int], dict[str, dict[str, object]]]:
    """Positions in which some move is wrong, by their value and their arrows. The first two moves are left out."""
    random, kinds = np.random.default_rng(seed), itertools.product((1, 0), range(2, 16))
    found: dict[tuple[int, int], dict[str, dict[str, object]]] = {kind: {} for kind in kinds}
    # Some to spare, since the two kinds of play have early positions in common.
    while lacking := [arrows for (_, arrows), own in found.items() if len(own) < OF_A_KIND + 40 * (arrows < 4)]:
        states = qt.States([table.game.start()] * GAMES)
        for arrows in range(max(lacking) + 1):
            choices = legal = states.action_masks() == 1
            if arrows in lacking or slips < 1:
                values, turns = table.lookup_actions(states)
                right = values == values.max(axis=1, keepdims=True)
                choices = np.where(random.random((GAMES, 1)) < slips, legal, right)
                for row in np.flatnonzero((legal & ~right).any(axis=1)):
                    state, best = states[row], values[row].argmax()
                    line = {"value": int(values[row, best]), "turns": int(turns[row, best])}
                    moves = " ".join(sorted(map(state.move, np.flatnonzero(right[row]))))
                    found.get((line["value"], arrows), {})[str(state)] = {**line, "right": moves}
            states = states.play(np.argmax(choices * (1 + random.random(choices.shape)), axis=1))
    return found


def main() -> None:
    table, lines = qt.tablebase("turning_points", board="4x4"), dict[str, str]()
    found = {play: questions(table, slips, seed) for seed, (play, slips) in enumerate(SLIPS.items())}
    for value, arrows, play in itertools.product((1, 0), range(2, 16), SLIPS):
        band = f"{'win' if value else 'draw'}, {arrows & ~1}-{arrows | 1} arrows"
        unused = (item for item in found[play][value, arrows].items() if item[0] not in lines)
        for position, answer in list(itertools.islice(unused, OF_A_KIND)):
            lines[position] = json.dumps({"band": band, "position": position, "play": play, **answer}) + "\n"
    FILE.parent.mkdir(exist_ok=True)
    FILE.write_bytes(gzip.compress("".join(lines.values()).encode(), mtime=0))


if __name__ == "__main__":
    main()
