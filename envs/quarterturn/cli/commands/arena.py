"""`quarterturn arena`: rate agents against each other."""

import contextlib
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from quarterturn.cli.agents import AGENT_HELP, Dtype, command_line_agent, rules_for, with_snapshots
from quarterturn.cli.flags import AsJson, GameName, Seed, StartsFile, with_game_options
from quarterturn.cli.outputs import GrowingFile, check_outputs
from quarterturn.cli.standings import print_standings, standings_as_json
from quarterturn.cli.terminal import print_json
from quarterturn.core.errors import OptionError, printable, quote
from quarterturn.core.steps import MaxCycles
from quarterturn.evaluation.matches.match import Match, played_games
from quarterturn.evaluation.matches.schedule import Schedule
from quarterturn.evaluation.plots import picture_format
from quarterturn.evaluation.progress import progress_bar
from quarterturn.evaluation.spreadsheet import match_csv_text
from quarterturn.evaluation.tournaments.schedule import pairings, standings
from quarterturn.outputs import GAME_ROWS, PICTURE, RECORDS
from quarterturn.records.starts import read_starts


@with_game_options
def command(
    game: GameName,
    agents: Annotated[list[str], typer.Argument(help=f"Two or more: {AGENT_HELP}, or a run's folder of snapshots.")],
    options: dict[str, str],
    games: Annotated[int, typer.Option(help="Games in each match, rounded up to keep the seatings even.")] = 400,
    opening: Annotated[
        int | None, typer.Option(help="Random actions that open each round; by default 4 where games would repeat.")
    ] = None,
    starts: StartsFile = None,
    max_cycles: Annotated[
        str, typer.Option(help="Rounds of turns before a game is truncated, or 'never'.", metavar="N")
    ] = "default",
    record: Annotated[Path | None, typer.Option(help="Write every game's record to this file.", dir_okay=False)] = None,
    csv: Annotated[Path | None, typer.Option(help="Write a row for each game to this file.", dir_okay=False)] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the result as a .png, .svg or .pdf.", dir_okay=False)] = None,
    illegal: Annotated[str, typer.Option(help="What an illegal action does: raise, or lose its game.")] = "raise",
    dtype: Dtype = "int8",
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Play a match for each combination of the agents, in every seating order, and rate them.

    The JSON has complete, games, opening, agents, ahead, cycles, nash (null without the extra analysis), notes and
    warnings.
    """
    agents, cycles = list(with_snapshots(agents)), _read_cycles(max_cycles)
    check_outputs([(record, RECORDS), (csv, GAME_ROWS), (plot, PICTURE)], [starts])
    if plot:
        picture_format(plot)
    with contextlib.redirect_stdout(sys.stderr):  # what a policy prints is no part of the result
        players = [command_line_agent(text, None, dtype) for text in agents]
    rules = rules_for(game, options, players)
    entries, tables = pairings(rules, players, seed, dtype)
    schedule = Schedule(rules, entries, tables, games, seed, opening, read_starts(rules, starts), cycles, illegal)

    matches: list[Match] = []

    def keep(file: GrowingFile, text: Callable[[int, Match], str]) -> None:
        while file.parts < len(matches):
            file.add(text(file.parts, matches[file.parts]).encode())

    def report() -> None:
        if not matches:
            return
        result = standings(schedule, matches)
        if not (is_complete := result.games == schedule.total_games):
            whole, more = divmod(result.games, schedule.total_games // len(tables))
            rest = f", and {more:,} games of the next" * bool(more)
            print(f"Stopped after {whole} of {len(tables)} matches{rest}.", file=sys.stderr)
        if as_json:
            typed = {entry.name: text for entry, text in zip(entries, agents, strict=True)}
            print_json(standings_as_json(result, typed, is_complete))
        else:
            print_standings(result)
        if plot:
            result.plot(plot)

    # However the matches end, the stack then brings each file up to date, and reports.
    with _exit_on_sigterm(), contextlib.ExitStack() as ending:
        ending.callback(report)
        wanted = ((record, _records_text), (csv, match_csv_text))
        files = [(ending.enter_context(GrowingFile(path)), text) for path, text in wanted if path]
        for file, text in files:
            ending.callback(keep, file, text)
        with progress_bar("games", schedule.total_games) as advance, contextlib.redirect_stdout(sys.stderr):
            for finished in schedule.play(advance):
                matches.append(finished)
                for file, text in files:
                    keep(file, text)


def _read_cycles(text: str) -> MaxCycles:
    if text.lower() in ("never", "none"):
        return None
    try:
        return "default" if text == "default" else int(text)
    except ValueError:
        raise OptionError(f"--max-cycles is a whole number or 'never', not {quote(text)}") from None


def _records_text(_: int, result: Match) -> str:
    texts = []
    for played in played_games(result.log):
        seats = ", ".join(f"player_{seat} is {result.agents[index]}" for seat, index in enumerate(played.seating))
        texts.append(f"# {printable(seats)}\n{played.record}\n")
    return "".join(texts)


@contextlib.contextmanager
def _exit_on_sigterm() -> Iterator[None]:
    """By default the signal ends Python with no clean-up."""

    def leave(number: int, _: object) -> NoReturn:
        raise SystemExit(128 + number)

    before = signal.signal(signal.SIGTERM, leave)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
