"""`quarterturn arena`: rate agents against each other."""

import contextlib
import itertools
import sys
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from quarterturn.analysis.matches import Match, PlayedGame, match, plan
from quarterturn.analysis.ratings import standings
from quarterturn.cli.agents import AGENT_HELP, command_line_agent
from quarterturn.cli.flags import AsJson, GameName, Seed, with_game_options
from quarterturn.cli.terminal import print_json, print_table
from quarterturn.core import registry
from quarterturn.core.episodes import MaxCycles
from quarterturn.core.errors import OptionError, printable, whole_number
from quarterturn.core.progress import progress_bar
from quarterturn.core.rows import board_dtype
from quarterturn.files import atomic_write


@with_game_options
def command(
    game: GameName,
    agents: Annotated[list[str], typer.Argument(help=f"One for each seat, or more for two players: {AGENT_HELP}.")],
    options: dict[str, str],
    games: Annotated[int, typer.Option(help="Games in each match, rounded up to whole rounds of seatings.")] = 400,
    opening: Annotated[int, typer.Option(help="Random actions that open each round.")] = 0,
    max_cycles: Annotated[int | None, typer.Option(help="Rounds of turns before a game is truncated.")] = None,
    record: Annotated[
        Path | None, typer.Option(help="Write every game to this file, replacing it.", dir_okay=False)
    ] = None,
    dtype: Annotated[str, typer.Option(help="Of the observations that a policy gets: int8 or float32.")] = "int8",
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Play agents against each other in every seating order. In a two-player game, every pair meets."""
    rules = registry.game_from_text(game, options)
    if len(agents) < rules.players or len(agents) > rules.players > 2:
        wanted = "at least 2" if rules.players == 2 else rules.players
        raise OptionError(f"a game for {rules.players} players needs {wanted} agents, not {len(agents)}")
    seeds = np.random.SeedSequence(whole_number("seed", seed, 0)).generate_state(len(agents)).tolist()
    players = [command_line_agent(text, own, board_dtype(dtype)) for text, own in zip(agents, seeds, strict=True)]
    for player in players:
        player.check(rules)
    groups = list(itertools.combinations(range(len(players)), rules.players))
    orders, rounds = plan(rules.players, games)
    cycles: MaxCycles = "default" if max_cycles is None else max_cycles

    results: dict[tuple[int, ...], Match] = {}
    with (
        atomic_write(record) if record else contextlib.nullcontext() as file,
        progress_bar("games", len(groups) * len(orders) * rounds) as advance,
        contextlib.redirect_stdout(sys.stderr),  # what a policy prints is no part of the result
    ):
        try:
            for number, group in enumerate(groups):
                seated = [players[index] for index in group]
                results[group] = match(
                    rules, seated, games, seed + number, opening, max_cycles=cycles, progress=advance
                )
        except KeyboardInterrupt:
            if not results:
                raise
            print(f"Stopped after {len(results)} of {len(groups)} matches.")
        for result in results.values():
            if result.warning:
                print(printable(f"{' against '.join(result.agents)}: {result.warning}"))
            if file:
                file.writelines(_record_text(result, played).encode() for played in result.games)
    names = agents[: max(map(max, results)) + 1]
    report = {"game": rules.name, "version": rules.version, "options": rules.options, **standings(names, results)}
    if as_json:
        print_json(report)
    else:
        _print_standings(report)
    raise typer.Exit(0 if len(results) == len(groups) else 130)


def _record_text(result: Match, played: PlayedGame) -> str:
    seats = ", ".join(f"player_{seat} is {result.agents[index]}" for seat, index in enumerate(played.seating))
    return f"# {printable(seats)}\n{played.record}\n"


def _print_standings(report: dict[str, Any]) -> None:
    rows = report["agents"]
    seats = [f"seat {seat}" for seat in range(len(rows[0]["seat_scores"]))]
    rated = "cross_table" in report
    print_table(
        ["agent", "score", "95% interval", *seats, "games", "truncated", *["Elo"] * rated],
        (
            [row["agent"], f"{row['score']:.3f}", "{:.3f} to {:.3f}".format(*row["interval"])]
            + [f"{score:.3f}" for score in row["seat_scores"]]
            + [row["games"], row["truncated"], *([round(row["elo"])] if rated else [])]
            for row in rows
        ),
    )
    if rated:
        print()
        print_table(
            ["row against column", *(row["agent"] for row in rows)],
            (
                [row["agent"], *("-" if score is None else f"{score:.3f}" for score in scores)]
                for row, scores in zip(rows, report["cross_table"], strict=True)
            ),
        )
