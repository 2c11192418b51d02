"""A tournament's result, as tables or as JSON."""

import math
from collections.abc import Mapping
from typing import Any

from quarterturn.agents.names import short_names
from quarterturn.cli.terminal import print_table
from quarterturn.evaluation.tournaments.tournament import Tournament, remarks
from quarterturn.jit.arrays import Array

_NAMED_COLUMNS = 6  # with more agents than this, the columns of the cross-table are numbered


def standings_as_json(result: Tournament, given: Mapping[str, str], is_complete: bool) -> dict[str, Any]:
    """`given` has what the user typed for each name."""
    agents = [
        {
            "agent": given[name],
            "name": name,
            "score": result.scores[index],
            "interval": result.intervals[index],
            "seat_scores": result.seat_scores[index],
            "seat_intervals": result.seat_intervals[index],
            "forfeits": result.forfeits[index],
            "games": sum(result.outcomes[index].values()),
            **result.outcomes[index],
            "elo": result.ratings[index],
            "elo_interval": result.rating_intervals[index],
        }
        for index, name in enumerate(result.names)
    ]
    return {
        "game": result.game.name,
        "version": result.game.version,
        "options": result.game.options,
        "complete": is_complete,
        "games": result.games,
        "truncated": result.truncated,
        "opening": result.opening,
        "agents": agents,
        "ahead": _without_gaps(result.ahead),
        "cycles": result.cycles,
        "nash": _nash(result),
        "notes": result.notes,
        "warnings": result.warnings,
    }


def print_standings(result: Tournament) -> None:
    names, nash = short_names(result.names), _nash(result)
    columns: dict[str, list[Any]] = {
        "agent": names,
        "Elo": [round(rating) for rating in result.ratings],
        "95% interval": [f"{round(low)} to {round(high)}" for low, high in result.rating_intervals],
        **({"Nash": [f"{share:.2f}" for share in nash]} if nash else {}),
        **{kind: [counts[kind] for counts in result.outcomes] for kind in result.outcomes[0]},
        **({"forfeits": list(result.forfeits)} if any(result.forfeits) else {}),
    }
    print_table([*columns], zip(*columns.values(), strict=True))
    print()
    print_table(
        ["agent", "score", "95% interval", *(f"seat {seat}" for seat in range(result.game.players))],
        (
            [name, f"{score:.3f}", f"{low:.3f} to {high:.3f}", *map(_with_interval, by_seat, bounds)]
            for name, score, (low, high), by_seat, bounds in zip(
                names, result.scores, result.intervals, result.seat_scores, result.seat_intervals, strict=True
            )
        ),
    )
    print()
    is_numbered = len(names) > _NAMED_COLUMNS
    print_table(
        ["row ahead of column", *(map(str, range(1, len(names) + 1)) if is_numbered else names)],
        (
            [f"{row + 1} " * is_numbered + names[row]]
            + ["-" if share is None or column == row else f"{share:.2f}" for column, share in enumerate(shares)]
            for row, shares in enumerate(_without_gaps(result.ahead))
        ),
    )
    print("", *remarks(result), sep="\n")


def _with_interval(score: float, bounds: tuple[float, float]) -> str:
    return "{:.3f} ({:.2f} to {:.2f})".format(score, *bounds)


def _without_gaps(table: Array) -> list[list[float | None]]:
    return [[None if math.isnan(share) else share for share in row] for row in table.tolist()]


def _nash(result: Tournament) -> tuple[float, ...] | None:
    try:
        return result.nash
    except ModuleNotFoundError:  # the rest needs no extra
        return None
