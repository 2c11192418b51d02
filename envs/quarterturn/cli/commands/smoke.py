"""`quarterturn smoke`: check games with random agents."""

import math
import sys
from collections.abc import Mapping
from typing import Annotated, Any

import typer

from quarterturn.checking.checks import MAX_GAMES
from quarterturn.checking.failures import CheckFailure
from quarterturn.checking.smoke import smoke
from quarterturn.cli.flags import AsJson, Seed, with_game_options
from quarterturn.cli.terminal import print_json, print_table
from quarterturn.core import registry
from quarterturn.core.chance import check_seed
from quarterturn.core.defining.definition import Definition
from quarterturn.core.defining.options import options_as_text
from quarterturn.core.errors import OptionError, printable, whole_number
from quarterturn.core.game import Game, build


@with_game_options
def command(
    options: dict[str, str],
    game: Annotated[str | None, typer.Argument(help="Every game, in its main variants, if not given.")] = None,
    games: Annotated[int, typer.Option(help="How many games of each variant.")] = 200,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Check games with random agents, through PettingZoo and the batch."""
    whole_number("--games", games, 1, MAX_GAMES)
    check_seed(seed)
    results = {}
    for label, variant in _variants(game, options).items():
        print(f"Playing {printable(str(variant))}", file=sys.stderr, flush=True)
        try:
            results[label] = smoke(variant, games, seed)
        except CheckFailure as error:
            if as_json:
                print_json({"passed": False, "failure": str(error), "actions": error.actions})
            else:
                print("Check failed.", *map(printable, str(error).splitlines()), sep="\n")
            raise typer.Exit(1) from None
    if as_json:
        print_json({"passed": True, "results": list(results.values())})
    else:
        _print_results(results, games)


def _variants(name: str | None, options: dict[str, str]) -> dict[str, Game]:
    if name is not None:
        return {name: registry.game_from_text(name, options)}
    if options:
        raise OptionError(f"--{next(iter(options))} needs a game; name one of {', '.join(registry.game_names())}")
    return {_label(kind, variant): build(kind, variant) for kind in registry.definitions() for variant in kind.variants}


def _label(definition: type[Definition], variant: Mapping[str, Any]) -> str:
    options = (f"{name}={text}" for name, text in options_as_text(variant).items())
    return " ".join([definition.name + f"_v{definition.version}" * bool(definition.version), *options])


def _print_results(results: dict[str, dict[str, Any]], games: int) -> None:
    rows = [
        (
            label,
            " ".join(f"{share:.0%}" for share in result["win_shares"]),
            "{mean:.0f} ({min}-{max})".format(**result["length"]),
            result["truncated"],
            *(f"{speed:,}" for speed in result["steps_per_second"].values()),
        )
        for label, result in results.items()
    ]
    print_table(("game", "wins by seat", "length", "truncated", "AEC steps/s", "batch steps/s"), rows)
    error = min(1, 0.98 / math.sqrt(games))  # the widest 95% interval of a share
    print(f"\nAll checks passed. Each row is {games:,} random games, so a share is good to ±{error:.0%}.")
