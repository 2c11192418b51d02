"""Makes an exam for 4x4 Turning Points from its tablebase: python scripts/make_points_exam.py [--teams]"""

import gzip
import itertools
import json
import sys

import numpy as np

import quarterturn as qt

OF_A_KIND = 200  # positions for each band and kind of play
SLIPS = {"random": 1, "strong": 1 / 8}  # how often a move is any legal one, and not any that keeps the result
GAMES = 250  # at a time
FEW = 50_000  # positions with one result and one number of arrows


def share(table: qt.Tablebase, value: int, arrows: int) -> int:
    """A band has two numbers of arrows. Where no position with one of them has the value, the other makes up for it."""
    possible = [each for each in (arrows, arrows ^ 1) if table.census[each][1 - value]]
    return OF_A_KIND // len(possible) * (arrows in possible)


def questions(table: qt.Tablebase, slips: float, seed: int) -> dict[tuple[int, int], dict[str, dict[str, object]]]:
    """Positions in which some move is wrong, by their value and their arrows. The first two moves are left out."""
    random, kinds = np.random.default_rng(seed), itertools.product((1, 0), range(2, 16))
    found: dict[tuple[int, int], dict[str, dict[str, object]]] = {kind: {} for kind in kinds}
    needed = {kind: share(table, *kind) for kind in found}
    for value, arrows in needed:  # some to spare, where positions are so few that both kinds of play find the same
        if table.census[arrows][1 - value] < FEW:
            needed[value, arrows] += 2 * needed[value, arrows] // 5
    while lacking := [kind[1] for kind, own in found.items() if len(own) < needed[kind]]:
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
    teams = {"players": 4, "teams": 2} if "--teams" in sys.argv else {}
    table, lines = qt.tablebase("turning_points", board="4x4", **teams), dict[str, str]()
    found = {play: questions(table, slips, seed) for seed, (play, slips) in enumerate(SLIPS.items())}
    for value, arrows, play in itertools.product((1, 0), range(2, 16), SLIPS):
        band = f"{'win' if value else 'draw'}, {arrows & ~1}-{arrows | 1} arrows"
        unused = (item for item in found[play][value, arrows].items() if item[0] not in lines)
        for position, answer in list(itertools.islice(unused, share(table, value, arrows))):
            lines[position] = json.dumps({"band": band, "position": position, "play": play, **answer}) + "\n"
    table.game.definition.exam_path().write_bytes(gzip.compress("".join(lines.values()).encode(), mtime=0))


if __name__ == "__main__":
    main()
