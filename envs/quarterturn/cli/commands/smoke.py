"""`quarterturn smoke`: random agents play, under checks and then against the clock."""

import math
import random
import sys
import time
from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any

import typer

from quarterturn.adapters import aec
from quarterturn.checking.agreement import play_both_ways
from quarterturn.checking.checks import MAX_GAMES, check
from quarterturn.checking.failures import CheckFailure
from quarterturn.cli.flags import AsJson, Seed, with_game_options
from quarterturn.cli.terminal import print_json, print_table
from quarterturn.core import registry
from quarterturn.core.batch import batch
from quarterturn.core.chance import check_seed
from quarterturn.core.defining.definition import Definition
from quarterturn.core.defining.options import options_as_text
from quarterturn.core.errors import OptionError, printable, whole_number
from quarterturn.core.game import Game, build

_GAMES_PER_FULL_CHECK = 100
_TIMED_SECONDS = 0.1
_TIMED_ROWS = 1024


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
            results[label] = _smoke(variant, games, seed)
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


def _smoke(game: Game, games: int, seed: int) -> dict[str, Any]:
    check(game, games=math.ceil(games / _GAMES_PER_FULL_CHECK), seed=seed)
    wins, truncated, lengths = [0.0] * game.players, 0, Counter[int]()
    for last, length in play_both_ways(game, games, seed):
        for seat in last.winners:
            wins[seat] += 1 / len(last.winners)
        truncated += not last.is_over
        lengths[length] += 1
    return {
        "game": game.name,
        "version": game.version,
        "options": options_as_text(game.options),
        "games": games,
        "win_shares": [won / games for won in wins],
        "truncated": truncated,
        "length": {"min": min(lengths), "mean": sum(lengths.elements()) / games, "max": max(lengths)},
        "steps_per_second": {"aec": _aec_speed(game, seed), "batch": _batch_speed(game, seed)},
    }


def _aec_speed(game: Game, seed: int) -> int:
    env, choice = aec.env(game), random.Random(seed).choice
    env.reset(seed)
    steps, began = 0, time.perf_counter()
    while (seconds := time.perf_counter() - began) < _TIMED_SECONDS or not steps:
        for agent in env.agent_iter():
            if env.terminations[agent] or env.truncations[agent]:
                break
            env.step(choice(env.observe(agent)["action_mask"].nonzero()[0].tolist()))
            steps += 1
        env.reset()
    return round(steps / seconds)


def _batch_speed(game: Game, seed: int) -> int:
    rows = batch(game, _TIMED_ROWS, seed=seed)
    step = rows.reset()
    steps, began = 0, time.perf_counter()
    while (seconds := time.perf_counter() - began) < _TIMED_SECONDS or not steps:
        rows.step(rows.random_actions(), out=step)
        steps += len(rows)
    return round(steps / seconds)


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
