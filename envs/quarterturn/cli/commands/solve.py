"""`quarterturn solve`: exact answers."""

import dataclasses
import time
from typing import Annotated

import typer

from quarterturn.cli.flags import AsJson, GameName, Seed, with_game_options
from quarterturn.cli.terminal import print_json
from quarterturn.core import registry
from quarterturn.core.game import State
from quarterturn.solving.solve import MEGABYTES, look_up, prepare
from quarterturn.solving.solver import Solution


@with_game_options
def command(
    game: GameName,
    options: dict[str, str],
    position: Annotated[str | None, typer.Option(help="Position text; the start if not given.")] = None,
    turns: Annotated[int | None, typer.Option(help="Look at most this many turns of each player ahead.")] = None,
    seconds: Annotated[float | None, typer.Option(help="Stop after this long.")] = None,
    megabytes: Annotated[int, typer.Option(help="The most memory for the transposition table.")] = MEGABYTES,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Prove the value of a position of two players or two teams. Ctrl-C stops it and prints what is proven."""
    rules = registry.game_from_text(game, options)
    state = rules.start(seed) if position is None else rules.parse(position)
    search = prepare(state, turns, seconds, megabytes)
    began, status, stored = time.monotonic(), 0, look_up(state)
    try:
        if stored is None:
            search.solve(state, turns, seconds)
    except KeyboardInterrupt:
        status = 130
    solution, elapsed = stored or search.solution, time.monotonic() - began
    best = sorted(map(state.move, solution.actions))
    if as_json:
        facts = {"position": str(state), "mover": state.mover, "best": best, "seconds": round(elapsed, 3)}
        print_json(dataclasses.asdict(solution) | facts)
    else:
        print(f"position: {state}\nvalue: {_verdict(state, solution)}")
        if solution.value is not None and not state.is_over:
            line = " ".join(solution.line) or ("never ends" if stored else "unproven")
            print(f"best moves: {' '.join(best) or 'unproven'}\nbest play: {line}")
        effort = f"{solution.depth} turns deep in full, {solution.nodes:,} positions, {elapsed:.2f} s"
        print(f"searched: {'nothing, as the tablebase has the answer' if stored and not stored.depth else effort}")
    raise typer.Exit(status)


def _verdict(state: State, solution: Solution) -> str:
    if solution.value is None:
        return "unproven"
    verdict = f"{('a loss', 'a draw', 'a win')[solution.value + 1]} for the mover, player_{state.mover}"
    if solution.margin:
        return f"{verdict}, by {abs(solution.margin)}"
    if solution.turns:
        return f"{verdict}, in {solution.turns} of the winner's turns"
    return verdict
