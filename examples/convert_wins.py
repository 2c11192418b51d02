"""Start an agent in won positions of House of Doors, and count the wins that it converts against perfect defence."""

import argparse

import quarterturn as qt

BANDS = [(1, 1), (2, 2), (3, 5), (6, 10), (11, 20)]  # the winner's turns


def conversions(game: qt.Game, agent: str, games: int, seed: int = 0) -> dict[tuple[int, int], float]:
    """For each band, the share of its games that the agent wins within twice the longest win's turns."""
    table, shares = qt.tablebase(game, build=True), {}
    for band in BANDS:
        won = table.sample(100 * games, turns=band, seed=seed)  # seat 0 wins; so many that the match seldom repeats one
        # Each start that it draws is played in both seatings, and the agent has the win in one of them.
        result = qt.match(game, [agent, "perfect"], games=2 * games, seed=seed, starts=won, max_cycles=2 * band[1])
        shares[band] = result.seat_scores[0][0]
    return shares


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent", nargs="?", default="alphabeta:3")
    parser.add_argument("--size", type=int, default=3, help="3 builds its table in seconds, and 4 in minutes")
    parser.add_argument("--games", type=int, default=200, help="in each band")
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    found = conversions(qt.game("house_of_doors", size=flags.size), flags.agent, flags.games, flags.seed)
    for (low, high), share in found.items():
        print(f"win in {low if low == high else f'{low}-{high}'}: {share:.3f} converted")
    print(f"of {flags.games} games each, so within ± {0.98 / flags.games**0.5:.2f} at 95%")
